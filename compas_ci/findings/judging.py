"""What two outcomes of one input mean."""

from dataclasses import dataclass, replace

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
    over_old: bool = False
    """The base fails on the input too, in another way."""

    @property
    def is_secret(self) -> bool:
        """Whether its input may break a released version."""
        return not self.new or self.over_old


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
            old = failure_of(base, self.base)
            if old.status == REJECTED and set(self.base.subject.rejects) - set(self.head.subject.rejects):
                # What the change takes out of `rejects` was raised before too; only its name is new.
                is_new = not failure.is_same(replace(old, status=CRASH), self.head)
            else:
                is_new = not failure.is_same(old, self.head)
            return Symptom(head.status, is_new, failure.key, is_new and old.status in (CRASH, HANG))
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
