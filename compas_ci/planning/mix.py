"""A plan as a stream of recipes, steered by what the run measures.

Reaching a line is not revealing its fault, so even a narrow plan is a weighted mix: its slices
first, then those around them, a share of unsliced inputs, and mutated ones throughout.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, cycle
from random import Random

from compas_ci.model.result import Plan
from compas_ci.model.slices import MUTATION, Edit, Recipe, Slice, Step

_MOST_PARENTS = 64
_MOST_STEPS = 8


@dataclass
class _Group:
    weight: float
    recipes: Iterator[Recipe]
    mutated: float
    """The share of its inputs that get a mutation."""
    debt: float = 0


@dataclass
class Mix:
    seed: int
    values: Sequence[str]
    possible: Callable[[Slice], bool]
    first: list[Recipe] = field(default_factory=list)
    """Inputs that run before any other."""
    is_wide: bool = False
    retired: set[Slice] = field(default_factory=set)
    _planned: dict[frozenset[str], Slice] = field(default_factory=dict)
    _groups: dict[str, _Group] = field(default_factory=dict)
    _drawn: Counter[Slice] = field(default_factory=Counter)
    _parents: list[Recipe] = field(default_factory=list)
    _unfolded: list[Slice] = field(default_factory=list)
    _edits: Iterator[int] = field(default_factory=count)

    def _fresh(self, slices: Iterator[Slice]) -> Iterator[Recipe]:
        misses = 0
        for chosen in slices:
            misses = 0 if (usable := chosen not in self.retired and self.possible(chosen)) else misses + 1
            if usable:
                self._drawn[chosen] += 1
                yield Recipe(self.seed, chosen, self._drawn[chosen] - 1)
            elif misses > len(self.values) + 100:
                return

    def _set(self, name: str, weight: float, slices: Sequence[Slice], mutated: float) -> None:
        if slices:
            self._groups[name] = _Group(weight, self._fresh(cycle(slices)), mutated)

    def start(self, plan: Plan, cover: Sequence[Slice], wants_mutants: bool) -> None:
        self._planned = {frozenset(terms): Slice.of(terms) for terms in (*plan.slices, *plan.also)}
        mutated = 0.6 if wants_mutants else 0.25
        named = {terms for reason in plan.reasons for terms in reason.slices}
        own = [Slice.of(terms) for terms in plan.slices if terms in named]
        self._set("own", 10 if plan.mode == "slices" else 6, own, mutated)
        self._set("also", 5, [Slice.of(terms) for terms in plan.also], mutated)
        self._set("cover", 3, cover if plan.mode != "slices" else [], mutated)
        self._set("unsliced", 1.5, [Slice()], mutated)
        if plan.mode != "slices" or not any(map(self.possible, own)):
            self.widen(pairs=plan.mode == "all", mutated=mutated)
        elif own:
            # The slice with each other value in turn: a fault may need a second feature to show.
            self._groups["pairs"] = _Group(4, self._fresh(self._pairs(own)), mutated)

    def only(self, slices: Sequence[Slice]) -> None:
        self._set("own", 1, slices, 0.25)

    def home(self, chosen: Slice) -> Slice:
        """Pairs are many and small, so each is counted under the planned slice that it lies in."""
        if len(terms := frozenset(chosen.terms)) < 2 or terms in self._planned:
            return chosen
        return next((planned for theirs, planned in self._planned.items() if theirs <= terms), chosen)

    def combine(self, slices: Sequence[Slice]) -> None:
        """Adds a t-wise suite. One valid input of each slice comes first, so that none is left out."""
        self.first += [Recipe(self.seed, chosen, 0) for chosen in slices]
        self._drawn.update(slices)
        self._set("t-wise", 12, slices, 0.25)

    def _pairs(self, slices: Sequence[Slice]) -> Iterator[Slice]:
        rng, values = Random(self.seed), list(self.values)
        while values:
            rng.shuffle(values)
            for value in values:
                chosen = rng.choice(slices)
                yield Slice(tuple(sorted({*chosen.required, value})), chosen.forbidden)

    def widen(self, pairs: bool = False, mutated: float = 0.5) -> None:
        """Adds every value, and with `pairs`, pairs of them."""
        each = [Slice((value,)) for value in self.values]
        self.is_wide = True
        if "values" not in self._groups:
            self._set("values", 12, each, mutated)
        if pairs and each and "wide pairs" not in self._groups:
            self._groups["wide pairs"] = _Group(4, self._fresh(self._pairs(each)), mutated)

    def unfold(self, slices: Sequence[Slice]) -> None:
        """Adds narrower slices that should reach the change more often."""
        if new := [chosen for chosen in slices if chosen not in self._unfolded and self.possible(chosen)]:
            self._unfolded += new
            self._set("unfolded", 8, self._unfolded, 0.25)

    def build_on(self, parents: Sequence[Recipe]) -> None:
        """Adds edits of inputs that reached, or came near, a point that few reach."""
        fresh = [p for p in dict.fromkeys(parents) if p not in self._parents and len(p.steps) < _MOST_STEPS]
        if fresh:
            self._parents = [*fresh, *self._parents][:_MOST_PARENTS]
            self._groups["edits"] = _Group(10, self._edited(self._parents), 0)

    def add_samples(self, samples: Sequence[str]) -> None:
        recipes = [Recipe(self.seed, Slice(), 0, (), name) for name in samples]
        self.first += recipes
        if recipes:
            self._groups["samples"] = _Group(
                2, (r.then(Step(Edit.MUTATE, next(self._edits))) for r in cycle(recipes)), 0
            )

    def _edited(self, parents: Sequence[Recipe]) -> Iterator[Recipe]:
        for turn in count():
            for at, parent in enumerate(parents):
                edit = Edit.MUTATE if parent.mutated or (turn + at) % 3 == 2 else Edit.VARY
                # A sibling of a mutant, which damages the same input otherwise, is as promising as its child.
                if parent.mutated and turn % 2:
                    parent = Recipe(parent.seed, parent.slice, parent.index, parent.steps[:-1], parent.sample)
                yield parent.then(Step(edit, self.seed * 10**7 + next(self._edits) + 10**6))

    def take(self, total: int) -> list[Recipe]:
        """The next recipes: the groups in turn, each as often as its weight says."""
        taken, self.first = self.first[:total], self.first[total:]
        turns = [(0.5 / group.weight, at, name) for at, (name, group) in enumerate(self._groups.items())]
        heapq.heapify(turns)
        while turns and len(taken) < total:
            due, at, name = heapq.heappop(turns)
            group = self._groups[name]
            if (recipe := next(group.recipes, None)) is None:
                del self._groups[name]
                continue
            heapq.heappush(turns, (due + 1 / group.weight, at, name))
            # The golden ratio keeps the mutated share out of step with any number of slices.
            group.debt = (group.debt + 0.6180339887) % 1
            taken.append(recipe.then(MUTATION) if group.debt < group.mutated else recipe)
        return taken
