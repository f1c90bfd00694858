"""What a search hands over to become findings: symptoms, and the inputs that showed them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from compas_ci.model.enums import Kind
from compas_ci.model.slices import Recipe


@dataclass(frozen=True, order=True)
class Symptom:
    """Inputs with equal symptoms are taken to show one bug."""

    kind: Kind
    new: bool | None
    """Whether the base lacks it; None if there is no base to ask."""
    key: tuple[str, ...] = ()
    over_old: bool = False
    """The base fails on the input too, in another way."""
    exit_key: tuple[str, ...] = field(default=(), compare=False)
    """As `Failure` has it."""

    @property
    def is_old(self) -> bool:
        return self.new is False

    @property
    def is_secret(self) -> bool:
        """Whether its input may break a released version."""
        return not self.new or self.over_old


@dataclass(frozen=True)
class Candidate:
    """An input that showed a symptom once."""

    order: int
    """Its number within the run."""
    symptom: Symptom
    recipe: Recipe | None
    data: bytes
    mask: int
    mutated: bool
    digest: bytes = b""
    """Of the head's result at the time, if that is known."""
    base_accepted: bool = True
    """Or it may have."""

    @property
    def worked_before(self) -> bool:
        """A crash on it harms the parser's users anew, even if other inputs have always got to that crash."""
        return self.base_accepted and not self.mutated


Candidates = Mapping[Symptom, Sequence[Candidate]]


@dataclass(frozen=True)
class Symptoms:
    """All that a search saw."""

    candidates: Candidates
    counts: Mapping[Symptom, int]
    """How many inputs showed each."""
    of_base: Collection[Symptom] = ()
    """The failures of the base that the head lacks, as a run of the base alone would have them."""
