"""A finding of `feed`: the input gives something else in pieces than whole, and only on the head."""

from dataclasses import replace

from compas_ci.execution.cuts import tokens
from compas_ci.execution.outcome import CRASH, OK, Misfit, Outcome, failure_of
from compas_ci.execution.sides import Pair, Sides
from compas_ci.execution.worker.feeding import Given, comparable, pieces
from compas_ci.findings.describing import returns, summary
from compas_ci.findings.difference import first_difference
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding

IN_PIECES = Symptom(Kind.CHANGED, True, ("pieces",))
_MOST_SHOWN, _WIDTH = 8, 60
"""Pieces, and bytes of each."""


def _new_misfits(pair: Pair) -> list[Misfit]:
    head, base = pair
    if not head.fed or not base or not base.fed or CRASH in (head.status, base.status):
        return []
    old = {misfit.cuts for misfit in base.fed.misfits}
    return [misfit for misfit in head.fed.misfits if misfit.cuts not in old]


def depends_on_pieces(pair: Pair, sides: Sides) -> Symptom | None:
    """Cut in some way, the input gives the result of the whole on the base, and not on the head."""
    return IN_PIECES if sides.shares_harness and _new_misfits(pair) else None


def _place(data: bytes, cuts: tuple[int, ...], count: int) -> str:
    if len(cuts) > 1:
        return "byte by byte" if count == len(data) else f"in {count:,} pieces"
    inside = next((data[start:end] for start, end in tokens(data) if start < cuts[0] < end), None)
    return f"cut inside {inside[:_WIDTH]!r}" if inside else "cut between two tokens"


def _listed(given: Given, cuts: tuple[int, ...]) -> str:
    parts = pieces(given, cuts)
    texts = [repr(part[:_WIDTH]) + "…" * (len(part) > _WIDTH) for part in parts[:_MOST_SHOWN]]
    return f"{_place(b''.join(parts), cuts, len(parts))}: {', '.join(texts)}" + ", …" * (len(parts) > _MOST_SHOWN)


def _doing(outcome: Outcome, sides: Sides) -> str:
    return returns(outcome) if outcome.status == OK else summary(failure_of(outcome, sides.head))


def with_pieces(finding: Finding, data: bytes, pair: Pair, sides: Sides) -> Finding:
    """Says how the input was cut, if the finding comes from that. The outcomes must hold their results."""
    head = pair.head
    misfits = head.fed.misfits[-1:] if head.fed and head.status == CRASH else _new_misfits(pair)
    if not misfits:
        return finding
    misfit = min(misfits, key=lambda one: len(one.cuts))
    listed = _listed(list(head.messages) or data, misfit.cuts)
    finding = replace(finding, cuts=misfit.cuts, preview=f"{finding.preview}\n{listed}")
    if head.status == CRASH:
        return finding
    return replace(with_misfit(finding, head, misfit, sides), base="the same in pieces as whole")


def misfit_of(finding: Finding, outcome: Outcome) -> Misfit | None:
    """If the finding's cuts still give something else than the whole."""
    misfits = outcome.fed.misfits if outcome.fed else ()
    return next((misfit for misfit in misfits if misfit.cuts == finding.cuts), None)


def with_misfit(finding: Finding, head: Outcome, misfit: Misfit, sides: Sides) -> Finding:
    where = ""
    whole = _doing(head, sides)
    fed = _doing(Outcome(misfit.status, b"", misfit.error, None, misfit.tree), sides)
    if head.status == misfit.status:
        given = list(head.messages) or b""
        where, whole, fed = first_difference(comparable(given, head.tree), comparable(given, misfit.tree))
    return replace(finding, difference=where, place=None, trace=(), head=f"in pieces {fed}, but whole {whole}")
