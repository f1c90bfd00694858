"""What a finding says about its input, and about what each side did with it."""

from dataclasses import replace
from textwrap import shorten

from compas_ci.execution.outcome import HANG, OK, Failure, Outcome, failure_of
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings.difference import first_difference, show
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding, Place
from compas_ci.samples.cutting import record_names

_LONGEST_TEXT, _PREVIEWED_BYTES = 400, 48
"""What fits a comment without scrolling."""
_FRAMES = 5
_LONGEST_WRAPPER = 80
"""Of a message that is followed by its cause, which must not be cut off."""


def preview(data: bytes) -> str:
    """The input itself if it is short, plain text; else its start in hexadecimal, and the names of its records."""
    try:
        text = data.decode()
        if len(text) <= _LONGEST_TEXT and text.replace("\n", "").replace("\t", "").isprintable():
            return text
        if len(text) <= _LONGEST_TEXT and text.isascii() and "\0" not in text:
            return repr(data)
    except UnicodeDecodeError:
        pass
    start = data[:_PREVIEWED_BYTES].hex(" ") + (" …" if len(data) > _PREVIEWED_BYTES else "")
    names = ", ".join(record_names(data))
    return f"{start}\nrecords: {shorten(names, _LONGEST_TEXT, placeholder=' …')}" if names else start


def summary(failure: Failure) -> str:
    if failure.status == HANG:
        return "does not return"
    if failure.cause:
        wrapper = f"{failure.exception}: {failure.message:.{_LONGEST_WRAPPER}}".rstrip(": ")
        return f"{wrapper}, caused by {summary(failure.cause)}"
    return f"{failure.exception}: {failure.message}".rstrip(": ") if failure.exception else failure.message


def returns(outcome: Outcome) -> str:
    return f"returns {show(outcome.tree)}"


def with_failure(finding: Finding, failure: Failure) -> Finding:
    """`failure` is the head's."""
    at = failure.root.caller or failure.root.place
    place = Place(at.file, at.line, at.function) if at else None
    frames = [frame for frame in failure.root.frames if frame.fingerprint][-_FRAMES:]
    trace = tuple(f"{f.file}:{f.line} in {f.function or '<module>'}: {f.text:.160}" for f in frames)
    return replace(finding, head=summary(failure), place=place, trace=trace)


def with_outcomes(finding: Finding, pair: Pair, sides: Sides) -> Finding:
    """The outcomes must hold their results."""
    head, base = pair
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
