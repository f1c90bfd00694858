"""What a set of traced inputs showed. A set of inputs is an integer with one bit for each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from compas_ci.model.derivation import bits_of
from compas_ci.model.result import Terms
from compas_ci.model.slices import Recipe, Slice

WITNESS_CANDIDATES = 8
"""Witnesses come from the first so many hits, so that more inputs do not change a map's choice."""


@dataclass
class Evidence:
    recipes: list[Recipe] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    having: dict[int, int] = field(default_factory=dict)
    """For each value's mask, the inputs that have it."""
    hits: dict[int, int] = field(default_factory=dict)
    """For each point, the inputs that reached it."""
    fresh: int = 0
    """Valid inputs that were drawn on their own. Only such independent ones can show a cause."""
    mutants: int = 0
    """Likewise, with one mutation each."""
    valid: int = 0
    accepted: int = 0
    """By the harness."""
    careful: int = 0
    """In a map build, the inputs that also had a process of their own, and went to `rewrite` and `feed`."""
    doubtful: set[int] = field(default_factory=set)
    """The points that one of those reached only alone, or only after other inputs, as happens with a cache."""
    beside: dict[int, int] = field(default_factory=dict)
    """For each point, those that reached it only through `rewrite` or `feed`."""

    def add(
        self, recipe: Recipe, size: int, mask: int, points: Iterable[int], accepted: bool, valid: bool | None = None
    ) -> None:
        """Unless `valid` is given, the recipe tells."""
        valid = not recipe.mutated if valid is None else valid
        bit = 1 << len(self.recipes)
        hits = self.hits
        having = self.having
        self.recipes.append(recipe)
        self.sizes.append(size)
        for point in points:
            hits[point] = hits.get(point, 0) | bit
        for value in bits_of(mask):
            having[value] = having.get(value, 0) | bit
        self.valid |= bit if valid else 0
        self.accepted |= bit if accepted else 0
        if not recipe.sample and len(recipe.steps) == recipe.mutated:
            self.fresh |= 0 if recipe.mutated else bit
            self.mutants |= bit if recipe.mutated else 0

    def add_unspecified(self, recipe: Recipe, size: int, mask: int, points: Iterable[int], accepted: bool) -> None:
        """For a subject without a spec. There an input is valid if it is accepted, and all count as drawn."""
        bit = 1 << len(self.recipes)
        self.add(recipe, size, mask, points, accepted, valid=accepted)
        self.fresh = self.fresh & ~bit | (bit if accepted else 0)
        self.mutants = self.mutants & ~bit | (0 if accepted else bit)

    def note_care(self, doubtful: Iterable[int], beside: Iterable[int]) -> None:
        """Of the latest input."""
        bit = 1 << len(self.recipes) - 1
        self.careful |= bit
        self.doubtful.update(doubtful)
        for point in beside:
            self.beside[point] = self.beside.get(point, 0) | bit

    def among(self, inputs: int) -> "Evidence":
        """As if only these had been traced, for explaining hits that all lie among them."""
        having = {value: theirs & inputs for value, theirs in self.having.items()}
        return replace(
            self, having=having, fresh=self.fresh & inputs, mutants=self.mutants & inputs, valid=self.valid & inputs
        )

    def extend(self, other: "Evidence") -> None:
        shift = len(self.recipes)
        self.recipes += other.recipes
        self.sizes += other.sizes
        for ours, theirs in ((self.hits, other.hits), (self.having, other.having), (self.beside, other.beside)):
            for key, inputs in theirs.items():
                ours[key] = ours.get(key, 0) | inputs << shift
        self.fresh |= other.fresh << shift
        self.mutants |= other.mutants << shift
        self.valid |= other.valid << shift
        self.accepted |= other.accepted << shift
        self.careful |= other.careful << shift
        self.doubtful |= other.doubtful

    @property
    def samples(self) -> int:
        """The inputs that are samples as they were found."""
        return sum(1 << at for at, recipe in enumerate(self.recipes) if recipe.sample and not recipe.steps)

    @property
    def cost(self) -> int:
        """The points that a fresh input reaches, to one digit, so that it seldom changes."""
        total = sum((hits & self.fresh).bit_count() for hits in self.hits.values())
        return int(float(f"{total / max(self.fresh.bit_count(), 1):.1g}"))

    def by_slice(self) -> dict[Terms, int]:
        """The inputs that were made for each slice, as opposed to those that happen to lie in it."""
        found: dict[Slice, int] = {}
        for at, recipe in enumerate(self.recipes):
            found[recipe.slice] = found.get(recipe.slice, 0) | 1 << at
        return {tuple(chosen.terms): inputs for chosen, inputs in found.items()}

    def witnesses(self, inputs: int, count: int) -> list[Recipe]:
        """The simplest among the first few of these inputs."""
        first = [bit.bit_length() - 1 for _, bit in zip(range(WITNESS_CANDIDATES), bits_of(inputs), strict=False)]
        first.sort(key=lambda at: (len(self.recipes[at].steps), self.sizes[at]))
        return [self.recipes[at] for at in first[:count]]
