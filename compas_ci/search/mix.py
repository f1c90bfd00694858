"""A plan as a stream of recipes.

Reaching a line is not revealing its fault, so even a narrow plan is a weighted mix: its slices
first, then those around them, a share of unsliced inputs, and mutated ones throughout.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain, count, cycle
from random import Random

from compas_ci.model.enums import Mode
from compas_ci.model.result import Plan
from compas_ci.model.slices import MUTATION, Edit, Recipe, Slice, Step


class _Source(Enum):
    OWN = auto()
    ALSO = auto()
    COVER = auto()
    UNSLICED = auto()
    PAIRS = auto()
    VALUES = auto()
    WIDE_PAIRS = auto()
    T_WISE = auto()
    NARROWED = auto()
    EDITS = auto()
    SAMPLES = auto()


_WEIGHTS = {
    _Source.OWN: 10,  # About half of a narrow plan, which leaves room for a map that is wrong.
    _Source.ALSO: 5,
    _Source.PAIRS: 4,  # A fault may need a second feature to show.
    _Source.UNSLICED: 1.5,
    _Source.COVER: 3,
    _Source.VALUES: 12,  # Many slices share it, and it is all there is to go by in a wide plan.
    _Source.WIDE_PAIRS: 4,
    _Source.T_WISE: 12,
    _Source.NARROWED: 8,  # What steering adds was measured on this very code, so it weighs as much as the plan.
    _Source.EDITS: 10,
    _Source.SAMPLES: 2,
}
"""docs/selection.md has what this mix detects."""
_OWN_IN_A_WIDE_PLAN = 6
"""There the slices stand for only a part of the change."""
_MUTATED, _MUTATED_FOR_ERRORS, _MUTATED_WHEN_LOST = 0.25, 0.6, 0.5
"""Shares of the inputs: as a rule; if the change handles errors; and once valid inputs have missed a line."""
_IN_A_ROW = 8
"""Inputs of one slice of the cover. Its first costs as much as dozens, so a short run keeps to the best slices."""
_GOLDEN = 0.6180339887
"""Its multiples keep the mutated share out of step with any number of slices."""
_MOST_PARENTS = 64
"""With more, each would get too few edits in a round."""
_MOST_STEPS = 8
"""An input is made by replaying its steps, so each one costs."""
_MOST_MISSES = 100
"""Beyond one for each value, so many impossible slices in a row mean that a source has none left."""
_EDITS_OF_A_SEED, _FIRST_EDIT = 10**7, 10**6
"""Keep the steps of each run's seed apart from those of other seeds, and from those in a map."""


@dataclass
class _Group:
    weight: float
    recipes: Iterator[Recipe]
    mutated: float
    """The share of its inputs that get a mutation."""
    phase: float = 0

    def next_recipe(self) -> Recipe | None:
        recipe = next(self.recipes, None)
        self.phase = (self.phase + _GOLDEN) % 1
        return recipe.then(MUTATION) if recipe and self.phase < self.mutated else recipe


class Mix:
    def __init__(self, seed: int, values: Sequence[str], possible: Callable[[Slice], bool]) -> None:
        self.seed = seed
        self.values = values
        self._possible = possible
        self._first: list[Recipe] = []
        self._retired: set[Slice] = set()
        self._planned: dict[frozenset[str], Slice] = {}
        self._groups: dict[_Source, _Group] = {}
        self._drawn: Counter[Slice] = Counter()
        self._parents: list[Recipe] = []
        self._narrowed: list[Slice] = []
        self._edits = count()
        self._is_wide = False
        self._is_confined = False

    @property
    def is_wide(self) -> bool:
        """Whether every value has its turn."""
        return self._is_wide

    @property
    def is_confined(self) -> bool:
        """Whether some slices were asked for by name."""
        return self._is_confined

    @property
    def waiting(self) -> int:
        """How many of the inputs that run before any other are still to come."""
        return len(self._first)

    def _fresh(self, slices: Iterator[Slice]) -> Iterator[Recipe]:
        misses = 0
        for chosen in slices:
            if chosen not in self._retired and self._possible(chosen):
                misses = 0
                self._drawn[chosen] += 1
                yield Recipe(self.seed, chosen, self._drawn[chosen] - 1)
                continue
            misses += 1
            if misses > len(self.values) + _MOST_MISSES:
                return

    def _set(self, source: _Source, slices: Sequence[Slice], mutated: float, weight: float | None = None) -> None:
        if slices:
            self._groups[source] = _Group(weight or _WEIGHTS[source], self._fresh(cycle(slices)), mutated)

    def _set_pairs(self, source: _Source, slices: Sequence[Slice], mutated: float) -> None:
        self._groups[source] = _Group(_WEIGHTS[source], self._fresh(self._pairs(slices)), mutated)

    def _pairs(self, slices: Sequence[Slice]) -> Iterator[Slice]:
        """One of the slices with each value in turn."""
        rng = Random(self.seed)
        values = list(self.values)
        while values:
            rng.shuffle(values)
            for value in values:
                chosen = rng.choice(slices)
                yield Slice(tuple(sorted({*chosen.required, value})), chosen.forbidden)

    def follow(self, plan: Plan, cover: Sequence[Slice], wants_mutants: bool) -> None:
        self._planned = {frozenset(terms): Slice.of(terms) for terms in (*plan.slices, *plan.also)}
        mutated = _MUTATED_FOR_ERRORS if wants_mutants else _MUTATED
        is_narrow = plan.mode == Mode.SLICES
        named = {terms for reason in plan.reasons for terms in reason.slices}
        own = [Slice.of(terms) for terms in plan.slices if terms in named]
        self._set(_Source.OWN, own, mutated, None if is_narrow else _OWN_IN_A_WIDE_PLAN)
        self._set(_Source.ALSO, [Slice.of(terms) for terms in plan.also], mutated)
        self._set(_Source.COVER, [] if is_narrow else [one for one in cover for _ in range(_IN_A_ROW)], mutated)
        self._set(_Source.UNSLICED, [Slice()], mutated)
        if is_narrow and any(map(self._possible, own)):
            self._set_pairs(_Source.PAIRS, own, mutated)
        else:
            self.widen(pairs=plan.mode == Mode.ALL, mutated=mutated)

    def only(self, slices: Sequence[Slice]) -> None:
        self._is_confined = True
        self._set(_Source.OWN, slices, _MUTATED)

    def put_first(self, recipes: Iterable[Recipe]) -> None:
        self._first += recipes

    def combine(self, slices: Sequence[Slice]) -> None:
        """Adds a t-wise suite. One valid input of each slice comes first, so that none is left out."""
        self.put_first(Recipe(self.seed, chosen, 0) for chosen in slices)
        self._drawn.update(slices)
        self._set(_Source.T_WISE, slices, _MUTATED)

    def add_samples(self, first: Sequence[str], later: Sequence[str] = ()) -> None:
        """Each runs once as it is. Then the first ones are edited in turn."""
        recipes = [Recipe(self.seed, Slice(), 0, (), name) for name in first]
        self.put_first(recipes)
        waiting = (Recipe(self.seed, Slice(), 0, (), name) for name in later)
        mutants = (recipe.then(Step(Edit.MUTATE, next(self._edits))) for recipe in cycle(recipes))
        if first or later:
            self._groups[_Source.SAMPLES] = _Group(_WEIGHTS[_Source.SAMPLES], chain(waiting, mutants), 0)

    def retire(self, slices: Iterable[Slice]) -> list[Slice]:
        """No more inputs are drawn from these. Returns those that were not retired yet."""
        new = sorted(set(slices) - self._retired)
        self._retired.update(new)
        return new

    def widen(self, pairs: bool = False, mutated: float = _MUTATED_WHEN_LOST) -> bool:
        """Adds every value, and with `pairs`, pairs of them. Returns whether that added anything."""
        each = [Slice((value,)) for value in self.values]
        before = len(self._groups)
        self._is_wide = True
        if _Source.VALUES not in self._groups:
            self._set(_Source.VALUES, each, mutated)
        if pairs and each and _Source.WIDE_PAIRS not in self._groups:
            self._set_pairs(_Source.WIDE_PAIRS, each, mutated)
        return len(self._groups) > before

    def narrow(self, chosen: Slice) -> bool:
        """Adds a slice that should reach the change more often. Returns whether it is new."""
        if chosen in self._narrowed or not self._possible(chosen):
            return False
        self._narrowed.append(chosen)
        self._set(_Source.NARROWED, self._narrowed, _MUTATED)
        return True

    def build_on(self, parents: Sequence[Recipe]) -> int:
        """Adds edits of inputs that reached, or came near, a point that few reach. Returns how many are new."""
        new = [one for one in dict.fromkeys(parents) if one not in self._parents and len(one.steps) < _MOST_STEPS]
        if new:
            self._parents = [*new, *self._parents][:_MOST_PARENTS]
            self._groups[_Source.EDITS] = _Group(_WEIGHTS[_Source.EDITS], self._edited(self._parents), 0)
        return len(new)

    def _edited(self, parents: Sequence[Recipe]) -> Iterator[Recipe]:
        """A valid parent is varied two times in three."""
        for turn in count():
            for at, parent in enumerate(parents):
                edit = Edit.MUTATE if parent.mutated or (turn + at) % 3 == 2 else Edit.VARY
                # A sibling of a mutant, which damages the same input otherwise, is as promising as its child.
                if parent.mutated and turn % 2:
                    parent = replace(parent, steps=parent.steps[:-1])
                yield parent.then(Step(edit, self.seed * _EDITS_OF_A_SEED + _FIRST_EDIT + next(self._edits)))

    def home(self, chosen: Slice) -> Slice:
        """Pairs are many and small, so each is counted under the planned slice that it lies in."""
        terms = frozenset(chosen.terms)
        if len(terms) < 2 or terms in self._planned:
            return chosen
        return next((planned for theirs, planned in self._planned.items() if theirs <= terms), chosen)

    def take(self, total: int) -> list[Recipe]:
        """The next recipes: the sources in turn, each as often as its weight says."""
        taken = self._first[:total]
        del self._first[:total]
        turns = [(0.5 / group.weight, at, source) for at, (source, group) in enumerate(self._groups.items())]
        heapq.heapify(turns)
        while turns and len(taken) < total:
            due, at, source = heapq.heappop(turns)
            group = self._groups[source]
            if recipe := group.next_recipe():
                taken.append(recipe)
                heapq.heappush(turns, (due + 1 / group.weight, at, source))
            else:
                del self._groups[source]
        return taken
