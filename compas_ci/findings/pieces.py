"""A finding of `feed`: the input gives something else in pieces than whole, and only on the head."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from compas_ci.execution.cuts import tokens
from compas_ci.execution.outcome import CRASH, OK, Misfit, Outcome, failure_of
from compas_ci.execution.sides import Pair, Sides
from compas_ci.execution.worker.feeding import Cuts, Given, comparable, pieces
from compas_ci.findings.cut_parts import MOST_NAMED, CutPart
from compas_ci.findings.describing import returns, summary
from compas_ci.findings.difference import first_difference
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding

IN_PIECES = Symptom(Kind.CHANGED, True, ("pieces",))
_MOST_SHOWN, _WIDTH = 8, 60
"""Pieces, and bytes of each."""
_MOST_TRIES = 40
"""For fewer cuts. Finding one among 512 takes up to 18."""


def _new_misfits(pair: Pair) -> list[Misfit]:
    head, base = pair
    if not head.fed or not base or not base.fed or CRASH in (head.status, base.status):
        return []
    old = {misfit.cuts for misfit in base.fed.misfits}
    return [misfit for misfit in head.fed.misfits if misfit.cuts not in old]


def depends_on_pieces(pair: Pair, sides: Sides) -> Symptom | None:
    """Cut in some way, the input gives the result of the whole on the base, and not on the head."""
    return IN_PIECES if sides.shares_harness and _new_misfits(pair) else None


def telling_misfit(pair: Pair) -> Misfit | None:
    """The way of cutting that a finding shows: the one that crashed, or the new one with the fewest cuts."""
    head = pair.head
    misfits = head.fed.misfits[-1:] if head.fed and head.status == CRASH else _new_misfits(pair)
    return min(misfits, key=lambda one: len(one.cuts), default=None)


def fewest_cuts(cuts: Cuts, shows: Callable[[Cuts], bool]) -> Cuts:
    """Drops halves, then quarters, and so on."""
    width = len(cuts) // 2
    start = 0
    for _ in range(_MOST_TRIES):
        if start >= len(cuts):
            start = 0
            width //= 2
        if not width or len(cuts) == 1:
            break
        fewer = cuts[:start] + cuts[start + width :]
        if fewer and shows(fewer):
            cuts = fewer
        else:
            start += width
    return cuts


def _place(data: bytes, cut: int, part: CutPart | None) -> str:
    """A token reaches no further than the spec's part does. Between two tokens, a short part is named whole."""
    first, last = part.span if part else (0, len(data))
    around = [(max(start, first), min(end, last)) for start, end in tokens(data) if start < cut < end]
    if part and last - first <= _WIDTH:
        around.append(part.span)
    place = f"inside {data[slice(*around[0])][:_WIDTH]!r}" if around else "between two tokens"
    return f"{place} of <{part.rule}>" if part and part.rule else place


def _listed(given: Given, cuts: Cuts, parts: Mapping[int, CutPart]) -> str:
    fed = pieces(given, cuts)
    data = b"".join(fed)
    if len(cuts) <= MOST_NAMED:
        how = "cut " + " and ".join(dict.fromkeys(_place(data, cut, parts.get(cut)) for cut in cuts))
    else:
        how = "byte by byte" if len(fed) == len(data) else f"in {len(fed):,} pieces"
    return f"{how}: {', '.join(map(_piece, fed[:_MOST_SHOWN]))}" + ", …" * (len(fed) > _MOST_SHOWN)


def _piece(data: bytes) -> str:
    """Of a long one, both ends, since that is where the cuts are."""
    half = _WIDTH // 2
    return repr(data) if len(data) <= _WIDTH else f"{data[:half]!r}…{data[-half:]!r}"


def _doing(outcome: Outcome, sides: Sides) -> str:
    return returns(outcome) if outcome.status == OK else summary(failure_of(outcome, sides.head))


def with_pieces(finding: Finding, data: bytes, pair: Pair, sides: Sides, parts: Mapping[int, CutPart]) -> Finding:
    """Says how the input was cut, if the finding comes from that. The outcomes must hold their results."""
    head = pair.head
    misfit = telling_misfit(pair)
    if not misfit:
        return finding
    listed = _listed(list(head.messages) or data, misfit.cuts, parts)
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
