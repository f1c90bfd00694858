"""`compas replay`: one stored finding on the working tree. It needs neither the spec, nor the map, nor the base."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import built_head
from compas_ci.execution.client import Case, LoadFailure
from compas_ci.execution.costs import measure, yardstick
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, Outcome
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings.describing import takes, with_failure, with_outcomes
from compas_ci.findings.pace import limit_of
from compas_ci.findings.pieces import misfit_of, with_misfit
from compas_ci.findings.round_trips import is_still_broken
from compas_ci.findings.storage import Stored, read_finding
from compas_ci.model.enums import Kind
from compas_ci.model.result import WRITTEN, Finding, amount
from compas_ci.search.options import DEFAULT_OUT

_COLD_START = 2
"""So many timeouts: no probe has made the harness import what it needs."""
_PATIENCE, _MEASUREMENTS = 5, 2
"""For a slow input: so many timeouts, and the lowest of so many costs."""


@dataclass(frozen=True)
class Replayed:
    subject: str
    now: Finding
    """The finding, with what the working tree does today as its `head`."""
    reproduces: bool


def _folder(path: Path) -> Path:
    if path.exists():
        return path
    for lead in ("", "*-"):
        for folder in DEFAULT_OUT.glob(f"findings/{lead}{glob.escape(path.name)}"):
            return folder
    raise CompasError(f"`{path}` is neither a finding's folder nor the id of one in {DEFAULT_OUT}/findings.")


def _reproduces(stored: Stored, outcome: Outcome) -> bool:
    match stored.finding.kind:
        case Kind.ROUND_TRIP:
            return is_still_broken(stored.finding, outcome.written)
        case Kind.CHANGED if stored.finding.cuts:
            return outcome.status in (CRASH, HANG) or misfit_of(stored.finding, outcome) is not None
        case Kind.CHANGED if stored.finding.difference == WRITTEN:
            return not outcome.written or outcome.written.digest.hex() != stored.expected
        case Kind.CHANGED:
            return outcome.digest.hex() != stored.expected
        case Kind.ACCEPTED:
            return outcome.status != REJECTED
        case Kind.REJECTED:
            return outcome.status != OK
    return outcome.status in (CRASH, HANG)


def _replay_slow(subject: Subject, sides: Sides, finding: Finding, data: bytes) -> Replayed:
    """The input runs once before it is measured, so that no import counts."""
    case = Case(data, finding.options)
    of_memory = bool(finding.growth and finding.growth.of_memory)
    limit = limit_of(finding, yardstick())
    with sides.runner({}, probes=[case]) as runner:
        usages = [measure(runner.workers[0], [case], _PATIENCE * subject.timeout)[0] for _ in range(_MEASUREMENTS)]
    usage = min(usages, key=lambda one: one.memory if of_memory else one.seconds)
    head = f"{takes(usage, of_memory)}; {amount(limit, of_memory)} would pass"
    now = replace(finding, base="", head=head, growth=finding.growth and replace(finding.growth, costs=()))
    return Replayed(subject.name, now, (usage.memory if of_memory else usage.seconds) > limit)


def replay(config: Config, path: Path) -> Replayed:
    """`path` is the finding's folder, or its id if that lies in the default output folder."""
    stored, data = read_finding(_folder(path))
    subject = config.only([stored.subject])
    finding = replace(stored.finding, trace=(), place=None, difference="")
    if finding.kind == Kind.ROUND_TRIP or stored.finding.difference == WRITTEN:
        finding = replace(finding, base="", difference=WRITTEN if finding.kind == Kind.CHANGED else "")
        if not subject.rewrite:
            raise CompasError(f"{subject.place}: this finding is about writing, and the subject has no `rewrite`.")
    if finding.cuts and not subject.feed:
        raise CompasError(f"{subject.place}: this finding is about an input in pieces, and the subject has no `feed`.")
    sides = Sides(built_head(config, subject))
    if finding.kind == Kind.SLOW:
        return _replay_slow(subject, sides, finding, data)
    try:
        with sides.runner({}, probes=()) as runner:
            case = Case(data, finding.options)
            row = runner.alone(case, detail=True, timeout=_COLD_START * subject.timeout, cuts=finding.cuts)
    except LoadFailure as error:
        if not finding.is_load_failure:
            raise
        return Replayed(subject.name, with_failure(finding, error.failure), reproduces=True)
    now = with_outcomes(finding, Pair(*row), sides)
    if finding.kind == Kind.CHANGED:
        now = replace(now, base="")  # It told of one place in the result, and `head` now has the whole.
        if misfit := misfit_of(finding, row[0]):
            now = with_misfit(now, row[0], misfit, sides)
    return Replayed(subject.name, now, _reproduces(stored, row[0]))
