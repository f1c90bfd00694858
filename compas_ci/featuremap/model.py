"""A map: for each statement of a subject's functions, the route by which inputs get there."""

from dataclasses import dataclass, field

from compas_ci.model.result import Terms

COMMON, VALUES, SOME, MUTATED, UNREACHED = "common", "values", "some", "mutated", "unreached"
FINGERPRINT_LENGTH = 6


@dataclass(frozen=True)
class Route:
    by: str = UNREACHED
    """`common`: most inputs. `values`: those of `slices`. `some`: valid inputs, with no rule found
    for which. `mutated`: only mutated inputs. `unreached`: none."""
    needs: Terms = ()
    """The values that every input that got here had, beyond chance."""
    via: tuple[Terms, ...] = ()
    """Where there are several ways here: a slice for each."""
    rate: int = 0
    """Of the inputs in `slices`, roughly how many percent get here."""
    best: tuple[Terms, ...] = ()
    """Narrower slices that got here more often."""
    seeds: tuple[str, ...] = ()
    """Where few inputs get here: recipes of some that did."""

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

    @property
    def is_usual(self) -> bool:
        return self.share >= 90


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

    def exclusive_to(self, route: Route) -> set[str]:
        """The values that get to a statement while none of their siblings does."""
        implied = (self.values[value].implies for value in route.needs if value in self.values)
        return set(route.needs).union(*implied) if route.by == VALUES else set()
