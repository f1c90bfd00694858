"""What the two outcomes of one input mean. An oracle is a plain function; the first that sees a symptom decides."""

from collections.abc import Callable
from dataclasses import replace

from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, failure_of
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings.pieces import depends_on_pieces
from compas_ci.findings.round_trips import OTHER_BYTES, newly_lost, refusal_of
from compas_ci.findings.symptoms import Symptom
from compas_ci.findings.transcripts import forbidden_reply
from compas_ci.model.enums import Kind

Oracle = Callable[[Pair, Sides], Symptom | None]
_FAILED = (CRASH, HANG)


def failure(pair: Pair, sides: Sides) -> Symptom | None:
    """The head crashes or hangs."""
    if pair.head.status not in _FAILED:
        return None
    kind = Kind(pair.head.status)
    ours = failure_of(pair.head, sides.head)
    if pair.base is None or sides.base is None:
        return Symptom(kind, None, ours.key, exit_key=ours.exit_key)
    theirs = failure_of(pair.base, sides.base)
    base_failed = theirs.status in _FAILED
    if theirs.status == REJECTED and set(sides.base.subject.rejects) - set(sides.head.subject.rejects):
        # What the change takes out of `rejects` was raised before too; only its name is new.
        theirs = replace(theirs.root, status=CRASH)
    is_new = not ours.is_same(theirs, sides.head)
    return Symptom(kind, is_new, ours.key, over_old=is_new and base_failed, exit_key=ours.exit_key)


def changed_result(pair: Pair, sides: Sides) -> Symptom | None:
    head, base = pair
    if base and head.status == base.status == OK and sides.shares_harness and head.digest != base.digest:
        return Symptom(Kind.CHANGED, True)
    return None


def new_refusal(pair: Pair, sides: Sides) -> Symptom | None:
    head, base = pair
    if base and head.status == REJECTED and base.status == OK:
        refusal = failure_of(head, sides.head)
        return Symptom(Kind.REJECTED, True, refusal.key, exit_key=refusal.exit_key)
    return None


def new_acceptance(pair: Pair, sides: Sides) -> Symptom | None:
    head, base = pair
    if base and sides.base and head.status == OK and base.status == REJECTED:
        refusal = failure_of(base, sides.base)
        return Symptom(Kind.ACCEPTED, True, refusal.key, exit_key=refusal.exit_key)
    return None


def broken_round_trip(pair: Pair, sides: Sides) -> Symptom | None:
    """The head cannot write or read back what the base can, or a part of the result comes back otherwise."""
    head, base = pair
    if not base or not base.written or not head.written or base.written.status != OK or not sides.shares_harness:
        return None
    if head.written.status != OK:
        return Symptom(Kind.ROUND_TRIP, True, (head.written.status, *refusal_of(head.written, sides.head).key[1:]))
    # If the sides read the input differently, their parts cannot be matched.
    is_comparable = not base.written.lost or head.digest == base.digest
    return Symptom(Kind.ROUND_TRIP, True) if is_comparable and newly_lost(head.written, base.written) else None


def changed_output(pair: Pair, sides: Sides) -> Symptom | None:
    head, base = pair
    if base and base.written and head.written and sides.shares_harness and head.written.digest != base.written.digest:
        return OTHER_BYTES
    return None


ORACLES: list[Oracle] = [
    failure,
    forbidden_reply,
    depends_on_pieces,
    broken_round_trip,
    changed_result,
    changed_output,
    new_refusal,
    new_acceptance,
]


def _without_misuse(pair: Pair, sides: Sides) -> Pair:
    """If the harness itself failed on the base, the base's parser was not even asked."""
    if pair.base and sides.base and pair.base.status == CRASH and failure_of(pair.base, sides.base).is_misuse:
        return Pair(pair.head)
    return pair


def symptom_of(pair: Pair, sides: Sides) -> Symptom | None:
    pair = _without_misuse(pair, sides)
    for oracle in ORACLES:
        if symptom := oracle(pair, sides):
            return symptom
    return None


def is_fixed(pair: Pair, sides: Sides) -> bool:
    """Only the base crashes or hangs."""
    head, base = _without_misuse(pair, sides)
    return base is not None and base.status in _FAILED and head.status not in _FAILED


def symptom_of_base(pair: Pair, sides: Sides) -> Symptom | None:
    """How the base crashes or hangs, whatever the head does."""
    base = _without_misuse(pair, sides).base
    return failure(Pair(base), Sides(sides.base)) if base and sides.base else None
