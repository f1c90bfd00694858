"""Asking the two sides about one input again: quickly while reducing it, and thoroughly before anyone is blamed."""

from collections.abc import Callable, Sequence

from compas_ci.execution.client import How
from compas_ci.execution.outcome import OK, Outcome, failure_of
from compas_ci.execution.runner import Row, Runner
from compas_ci.execution.sides import Pair, Sides
from compas_ci.execution.worker.feeding import Cuts
from compas_ci.findings.blame import Blame, ChangedCode, Marks
from compas_ci.findings.describing import summary
from compas_ci.findings.identity import opening_words
from compas_ci.findings.oracles import symptom_of
from compas_ci.findings.pieces import IN_PIECES
from compas_ci.findings.pinpointing import Cure
from compas_ci.findings.round_trips import OTHER_BYTES
from compas_ci.findings.symptoms import Symptom
from compas_ci.inputs.supply import Supply
from compas_ci.model.enums import Kind

REPEATS = 8
"""A finding shows so many times in a row. A failure that strikes every other time gets through once in 256."""
_HEAD_RETURNS = (Kind.CHANGED, Kind.ACCEPTED, Kind.ROUND_TRIP)
"""For every other kind, the head's status is the kind's own word."""

Changes = Callable[[Outcome], set[int]]
"""The changed statements that a traced input reached."""


def _digests(row: Row) -> list[bytes]:
    return [outcome.digest for outcome in row]


def _written(row: Row) -> list[bytes]:
    return [outcome.written.digest for outcome in row if outcome.written]


class Confirmer:
    def __init__(
        self,
        runner: Runner,
        sides: Sides,
        supply: Supply,
        changes: Changes = lambda _: set(),
        code: ChangedCode | None = None,
        within: Marks | None = None,
    ) -> None:
        """With `within`, an input that is blamed on anything else shows another bug."""
        self.code = code or ChangedCode()
        self._within = within
        self.runner = runner
        self.sides = sides
        self.supply = supply
        self._changes = changes
        self._head = runner.workers[0]

    @property
    def brief(self) -> float:
        """A time that no input needs unless it hangs."""
        return self.runner.brief_for(self._head)

    def symptom(self, data: bytes, mask: int) -> Symptom | None:
        return symptom_of(Pair(*self.runner.alone(self.supply.case(data, mask))), self.sides)

    def details(self, data: bytes, mask: int, kind: Kind, cuts: Cuts = ()) -> Pair:
        """With the results themselves."""
        case = self.supply.case(data, mask)
        return Pair(*self.runner.alone(case, briefly=kind == Kind.HANG, detail=True, cuts=cuts))

    def _may_show(self, symptom: Symptom, head: Outcome) -> bool:
        if symptom == IN_PIECES:  # The whole may be accepted or refused.
            return bool(head.fed and head.fed.misfits)
        if head.status != (OK if symptom.kind in _HEAD_RETURNS else symptom.kind):
            return False
        return head.status == OK or failure_of(head, self.sides.head).key == symptom.key

    def shows(self, symptom: Symptom, data: bytes, mask: int) -> bool:
        """One quick try. The base is only asked if the head's outcome fits."""
        cases = [self.supply.case(data, mask)]
        head = self.runner.ask_one(self._head, cases, timeout=self.brief)[0]
        if not self._may_show(symptom, head):
            return False
        base = [self.runner.ask_briefly(worker, cases[0]) for worker in self.runner.workers[1:]]
        if symptom_of(Pair(head, *base), self.sides) != symptom:
            return False
        return self._within is None or self.blame(symptom, data, mask).marks <= self._within

    def within(self, marks: Marks) -> "Confirmer":
        return Confirmer(self.runner, self.sides, self.supply, self._changes, self.code, marks)

    def confirms(self, symptom: Symptom, data: bytes, mask: int, digest: bytes = b"") -> bool:
        """The same symptom every time. A changed result must itself be the same, and have the `digest` if given."""

        def agrees(first: Row, row: Row) -> bool:
            if symptom_of(Pair(*row), self.sides) != symptom:
                return False
            if symptom == OTHER_BYTES:
                return _written(row) == _written(first)
            return symptom.kind != Kind.CHANGED or (digest in (b"", row[0].digest) and _digests(row) == _digests(first))

        return self.runner.confirm(self.supply.case(data, mask), REPEATS, agrees) is not None

    def changes_reached(self, data: bytes, mask: int) -> set[int]:
        cases = [self.supply.case(data, mask, traced=True)]
        return self._changes(self.runner.ask_one(self._head, cases, timeout=self.brief)[0])

    def cures(self, mask: int, inputs: Sequence[bytes]) -> list[Cure | None]:
        """For each edit of a failing input, how well it does away with the fault. A hang ends the list."""
        how: How = {"timeout": self.brief, "hangs": 1}
        heads = self.runner.ask_one(self._head, [self.supply.case(data, mask, traced=True) for data in inputs], **how)
        cases = [self.supply.case(data, mask) for data in inputs[: len(heads)]]
        bases = [self.runner.ask_one(worker, cases, **how) for worker in self.runner.workers[1:]]
        return [self._cure(Pair(*row)) for row in zip(heads, *bases, strict=False)]

    def _cure(self, pair: Pair) -> Cure | None:
        if symptom_of(pair, self.sides):
            return None
        is_through = bool(self.code.by_point and self._changes(pair.head))
        if pair.head.status == OK:
            return Cure.ACCEPTED_THROUGH_THE_CHANGE if is_through else Cure.ACCEPTED
        return Cure.REFUSED_THROUGH_THE_CHANGE if is_through else None

    def blame(self, symptom: Symptom, data: bytes, mask: int) -> Blame:
        if not self.sides.head.subject.command:
            return self.code.blame(self.changes_reached(data, mask) if self.code.by_point else ())
        if symptom.kind in (Kind.CHANGED, Kind.HANG):
            return Blame()
        worker = self.runner.workers[-1] if symptom.kind == Kind.ACCEPTED else self._head
        outcome = self.runner.ask_one(worker, [self.supply.case(data, mask)])[0]
        return Blame(frozenset([opening_words(summary(failure_of(outcome, worker.layout)))]), is_complaint=True)
