"""What two outcomes of one input mean."""

from dataclasses import dataclass

from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, Outcome, failure_of
from compas_ci.model.slices import Recipe

CHANGED, ACCEPTED, FIXED = "changed", "accepted", "fixed"


@dataclass(frozen=True, order=True)
class Symptom:
    """Inputs with equal symptoms are taken to show one bug."""

    kind: str
    new: bool | None
    key: tuple[str, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """An input that showed a symptom once."""

    order: int
    symptom: Symptom
    recipe: Recipe | None
    data: bytes
    mask: int
    mutated: bool
    digest: bytes = b""
    """Of the head's result at the time, if that is known."""


@dataclass(frozen=True)
class Judge:
    head: Layout
    base: Layout | None
    compares_results: bool = True

    def symptom(self, head: Outcome, base: Outcome | None) -> Symptom | None:
        """None if there is nothing to say. A failure that only the base has is `fixed`."""
        if base and self.base and base.status == CRASH and failure_of(base, self.base).is_misuse:
            base = None  # The parser was not even asked.
        if head.status in (CRASH, HANG):
            failure = failure_of(head, self.head)
            if base is None or self.base is None:
                return Symptom(head.status, None, failure.key)
            return Symptom(head.status, not failure.is_same(failure_of(base, self.base), self.head), failure.key)
        if base is None or self.base is None:
            return None
        if base.status in (CRASH, HANG):
            return Symptom(FIXED, True)
        if head.status == base.status:
            differs = head.status == OK and self.compares_results and head.digest != base.digest
            return Symptom(CHANGED, True) if differs else None
        if head.status == REJECTED:
            return Symptom(REJECTED, True, failure_of(head, self.head).key)
        return Symptom(ACCEPTED, True, failure_of(base, self.base).key)
