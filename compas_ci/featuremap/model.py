"""A map: for each statement of a subject's functions, the route by which inputs get there."""

from dataclasses import dataclass, field

from compas_ci.model.codec import stored_as
from compas_ci.model.enums import OpenEnum
from compas_ci.model.result import Terms

FINGERPRINT_LENGTH = 6
"""In hex digits. A fingerprint need only tell apart the statements of one function."""
_USUAL_SHARE = 90
"""In percent. A slice of a value that so many inputs have is hardly narrower than no slice."""


class By(OpenEnum):
    """Which inputs get to a statement."""

    COMMON = "common"
    """Most."""
    VALUES = "values"
    """Those of the route's slices."""
    SOME = "some"
    """Valid ones, with no rule found for which."""
    MUTATED = "mutated"
    """Only mutated ones."""
    UNREACHED = "unreached"


COMMON = By.COMMON
VALUES = By.VALUES
SOME = By.SOME
MUTATED = By.MUTATED
UNREACHED = By.UNREACHED


@dataclass(frozen=True)
class Route:
    by: By = UNREACHED
    needs: Terms = ()
    """The values that every input that got here had, beyond chance."""
    via: tuple[Terms, ...] = ()
    """Where there are several ways here: a slice for each."""
    rate: int = 0
    """Of the inputs in `slices`, roughly how many percent get here."""
    best: tuple[Terms, ...] = ()
    """Narrower slices that got here more often."""
    witnesses: tuple[str, ...] = field(default=(), metadata=stored_as("seeds"))
    """Where few inputs get here: recipes of some that did."""
    left_out: bool = False
    """No input can get here: the build made no code of it."""

    @property
    def slices(self) -> tuple[Terms, ...]:
        return self.via or ((self.needs,) if self.needs else self.best)


@dataclass(frozen=True)
class Entry:
    fingerprint: str
    route: Route
    otherwise: Route | None = None
    """For a branch, the route to its condition being false, where that says more than `route`."""


@dataclass(frozen=True)
class ValueFacts:
    share: int
    """Roughly how many percent of unsliced inputs have the value."""
    implies: Terms = ()
    """The values that every input with this one has too, but for those that all inputs have."""
    refused: int = 0
    """Roughly how many percent of the inputs with the value the harness refuses because of it."""
    example: str = ""
    """A shortest input with the value, or its own part of one."""

    @property
    def is_usual(self) -> bool:
        return self.share >= _USUAL_SHARE


@dataclass(frozen=True)
class FeatureMap:
    subject: str
    spec: str
    """The digest of the spec that the map was built with."""
    values: dict[str, ValueFacts]
    cover: tuple[Terms, ...]
    cost: int = 0
    """Roughly how many statements one input reaches: a measure of work that no machine changes."""
    files: dict[str, dict[str, tuple[Entry, ...]]] = field(default_factory=dict)
    setup: dict[str, str] = field(default_factory=dict)
    """Digests of the harness and the settings that it was built with."""
    imports: tuple[str, ...] | None = None
    """The other packages that the subject imported then. None if that was not recorded."""

    @property
    def refusals(self) -> dict[str, int]:
        return {value: facts.refused for value, facts in self.values.items()}

    def exclusive_to(self, route: Route) -> set[str]:
        """The values that get to a statement while none of their siblings does."""
        implied = (self.values[value].implies for value in route.needs if value in self.values)
        return set(route.needs).union(*implied) if route.by == VALUES else set()
