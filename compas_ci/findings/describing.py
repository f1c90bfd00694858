"""What a finding says about what each side did with its input."""

from dataclasses import replace

from compas_ci.execution.costs import Usage
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import HANG, OK, Failure, Outcome, Written, failure_of
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings.difference import first_difference, in_full, shortened, show
from compas_ci.findings.round_trips import lost_part, newly_lost, only_part, part_text, refusal_of
from compas_ci.model.enums import Kind
from compas_ci.model.result import CAUSED_BY, WRITTEN, Finding, Place, amount

_FRAMES = 40
"""Different ones. The changed line may be far from the failure."""
_LEAD = 16
"""Bytes that are shown before the first in which two outputs differ."""
_LONGEST_WRAPPER = 80
"""Of a message that is followed by its cause, which must not be cut off."""


def _own_message(wrapper: Failure) -> str:
    """Without that of its cause, which many a wrapper repeats."""
    cause = wrapper.root
    for repeated in (f"{cause.exception}({cause.message!r})", f"{cause.exception}: {cause.message}", cause.message):
        if cause.message and repeated in wrapper.message and not repeated.isalnum():
            return wrapper.message.replace(repeated, "…", 1).removesuffix("…").rstrip(":;,- ")
    return "" if wrapper.message == cause.message else wrapper.message


def summary(failure: Failure) -> str:
    if failure.status == HANG:
        return "does not return"
    if failure.cause:
        wrapper = f"{failure.exception}: {shortened(_own_message(failure), _LONGEST_WRAPPER)}".rstrip(": ")
        return f"{wrapper}{CAUSED_BY}{summary(failure.cause)}"
    return f"{failure.exception}: {failure.message}".rstrip(": ") if failure.exception else failure.message


def returns(outcome: Outcome) -> str:
    return f"returns {show(outcome.tree)}"


def takes(usage: Usage, of_memory: bool) -> str:
    if usage.is_cut_off:
        return "does not finish"
    return (
        f"takes {amount(usage.memory, True)} of memory"
        if of_memory
        else f"takes {amount(usage.seconds, False)} of CPU time"
    )


def with_failure(finding: Finding, failure: Failure) -> Finding:
    """`failure` is the head's."""
    at = failure.root.caller or failure.root.place
    place = Place(at.file, at.line, at.function) if at else None
    deepest_first = dict.fromkeys(frame for frame in reversed(failure.root.frames) if frame.fingerprint)
    frames = list(deepest_first)[:_FRAMES][::-1]
    trace = tuple(f"{f.file}:{f.line} in {f.function or '<module>'}: {f.text:.160}" for f in frames)
    return replace(finding, head=summary(failure), place=place, trace=trace)


def _common_start(first: bytes, second: bytes) -> int:
    differing = (at for at, (ours, theirs) in enumerate(zip(first, second, strict=False)) if ours != theirs)
    return next(differing, min(len(first), len(second)))


def _writes(written: Written, layout: Layout, start: int = 0) -> str:
    refusal = summary(refusal_of(written, layout))
    if written.data is None:
        return f"does not write it: {refusal}"
    writes = f"writes {'…' if start else ''}{show(written.data[start:])}"
    return writes if written.status == OK else f"{writes}, and refuses that: {refusal}"


def _with_writing(finding: Finding, pair: Pair, ours: Written, sides: Sides) -> Finding:
    theirs = pair.base.written if pair.base else None
    common = _common_start(ours.data or b"", theirs.data or b"") if theirs else 0
    start = common - _LEAD if common > 2 * _LEAD else 0
    if ours.status != OK:
        finding = with_failure(finding, refusal_of(ours, sides.head))
    finding = replace(finding, head=_writes(ours, sides.head, start))
    if theirs and sides.base:
        finding = replace(finding, base=_writes(theirs, sides.base, start))
    if finding.kind != Kind.ROUND_TRIP or not ours.lost:
        return finding
    part = next(iter(newly_lost(ours, theirs)), ()) if theirs and theirs.lost else lost_part(finding)
    where, old, new = first_difference(only_part(pair.head.tree, part), only_part(ours.tree, part))
    head = f"{finding.head}, and reads back {new} in place of {old}"
    return replace(
        finding, difference=where, base=f"reads back {old}" if theirs else "", head=head, part=part_text(part)
    )


def whole_results(pair: Pair) -> dict[str, str]:
    """By side, of those that returned one."""
    sides = {"base": pair.base, "head": pair.head}
    return {side: in_full(outcome.tree) for side, outcome in sides.items() if outcome and outcome.status == OK}


def with_outcomes(finding: Finding, pair: Pair, sides: Sides) -> Finding:
    """The outcomes must hold their results."""
    head, base = pair
    if head.written and (finding.kind == Kind.ROUND_TRIP or finding.difference == WRITTEN):
        return _with_writing(finding, pair, head.written, sides)
    if head.status == OK:
        finding = replace(finding, head=returns(head))
    else:
        finding = with_failure(finding, failure_of(head, sides.head))
    if not base or not sides.base:
        return finding
    if finding.kind == Kind.CHANGED:
        where, old, new = first_difference(base.tree, head.tree)
        return replace(finding, difference=where, base=old, head=new)
    return replace(finding, base=returns(base) if base.status == OK else summary(failure_of(base, sides.base)))
