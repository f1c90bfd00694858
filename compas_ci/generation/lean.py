"""Drawing from a grammar that was written for a parser, which is large, deeply recursive and too generous.

A forced value is drawn first, and then the little that has to stand around it. Choices that the
harness was seen to refuse are drawn less, and names come from the subject's tests.
"""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from random import Random

from compas_ci.features.model import FeatureModel
from compas_ci.generation.drawing import Draw, Drawer, State
from compas_ci.generation.steering import Steering
from compas_ci.generation.vocabulary import Vocabulary
from compas_ci.model.derivation import Node, assemble
from compas_ci.model.distances import Distances
from compas_ci.model.grammar import Alt, Expr, Pattern, Ref, Repeat
from compas_ci.spec.patterns import draw_count

_LEAST_WEIGHT = 0.02
"""Of a choice that is always refused. A change may make the parser accept it."""
_TOLL = 12
"""In bytes: a way takes so much more text to avoid a choice that is drawn e times less."""
_SLACK = 6
"""In bytes. Without fuel, a branch that is no larger than the least by this is still drawn."""
_OPTIONAL, _OPTIONAL_WITHOUT_FUEL = 0.4, 0.06
_THRIFT = 2
"""An input gets so many times less fuel than one of a .fan file: each further part may get it refused."""
_CONTEXT_FUEL = 3
"""For what stands around a forced value."""
_WAYS = 12
"""Places for one value. A third of the inputs take the nearest."""
_WORDS = 0.6
"""The share of names and values that come from the tests, where some fit."""
_TRIES_FOR_TEXT = 3
"""A start rule may be an empty list or a lone word, and few such inputs are enough."""


@dataclass(frozen=True)
class Habits:
    """What the subject adds to its grammar."""

    refused: Mapping[str, int] = field(default_factory=dict)
    """For some values, roughly how many percent of the inputs with one are refused because of it."""
    words: Sequence[bytes] = ()


class LeanSteering(Steering):
    """One value can go wherever it can be reached, so only sets of them need a search."""

    def __init__(self, model: FeatureModel, forbidden: int, refused: Mapping[str, int]) -> None:
        super().__init__(model, forbidden)
        known = ((model.bit[value], percent) for value, percent in refused.items() if value in model.bit)
        self._weights = {bit: max((1 - percent / 100) ** 2, _LEAST_WEIGHT) for bit, percent in known}
        self.is_direct = not self.shape.calls and not model.runtime.computed
        if self._weights:
            self.sizes = self.shape.sizes(self.allowed, extra=self.toll)

    def weight(self, expr: Expr, at: int) -> float:
        return self._weights.get(self.side(expr, at), 1)

    def toll(self, expr: Expr, at: int) -> float:
        return -_TOLL * math.log(self.weight(expr, at)) if self.allowed(expr, at) else math.inf

    @cached_property
    def distances(self) -> Distances:
        return Distances(self.shape, self.sizes, self.toll)

    @cached_property
    def places(self) -> dict[int, dict[Expr, list[int]]]:
        """For each value, the sites at which it can be chosen, each with its sides there."""
        found: dict[int, dict[Expr, list[int]]] = {}
        for site, bits in self.model.marks.items():
            for at in self.branches(site) if isinstance(site, Alt) else self._sides(site):
                found.setdefault(bits[at], {}).setdefault(site, []).append(at)
        return found

    def _sides(self, site: Expr) -> list[int]:
        assert isinstance(site, Repeat)
        low, high = self.counts(site)
        return [0] * (low == 0) + [1] * (high != 0)

    def is_single(self, need: int) -> bool:
        return self.is_direct and need.bit_count() == 1

    def takers(self, expr: Alt, need: int) -> Sequence[int]:
        """An index of them would be as large as all choices times all values."""
        return [at for at in self.branches(expr) if not need & ~(self.side(expr, at) | self.reach[expr.items[at]])]

    def _holds(self, expr: Expr, need: int) -> bool:
        return bool(need & self.reach[expr]) if self.is_single(need) else super()._holds(expr, need)


class LeanDrawer(Drawer):
    steering: LeanSteering

    def __init__(self, steering: LeanSteering, state: State, vocabulary: Vocabulary) -> None:
        super().__init__(steering, state)
        self._vocabulary = vocabulary
        for site in self.shape.order:
            if isinstance(site, Alt) and len(set(self._odds(site, range(len(site.items))))) > 1:
                self._tables[site] = None  # A table's entries are equally likely.

    def draw(self, expr: Expr, need: int = 0) -> Node:
        is_whole = expr is self.shape.grammar.start
        fuel = self.state.fuel // _THRIFT if is_whole else self.state.fuel
        for _ in range(_TRIES_FOR_TEXT if is_whole else 1):
            self.state.fuel = fuel
            node = super().draw(expr, need)
            if node.data.strip() and (need or self.state.fuel < fuel):
                break
        return node

    def _with_words(self, expr: Expr, draw: Draw) -> Draw:
        words, random = self._vocabulary.fitting(expr), self._random
        return (lambda: words[int(random() * len(words))] if random() < _WORDS else draw()) if words else draw

    def _pattern(self, expr: Pattern) -> Draw:
        return self._with_words(expr, super()._pattern(expr))

    def _ref(self, expr: Ref, need: int = 0) -> Draw:
        """ABNF spells its names out in rules."""
        draw = super()._ref(expr, need)
        is_plain = not self.steering.reach[expr] and not isinstance(self.shape.resolve(expr), Pattern)
        return self._with_words(expr, draw) if is_plain and self.steering.is_direct else draw

    def _odds(self, expr: Alt, branches: Sequence[int]) -> list[float]:
        return [self.steering.weight(expr, at) * (expr.weights[at] if expr.weights else 1) for at in branches]

    def _alt(self, expr: Alt) -> Draw:
        """Only a step away from the least text takes fuel, or a ladder of precedences would use it all up."""
        steering, state, random, free, marks = self.steering, self.state, self._random, self.free, self.marks
        every = steering.branches(expr)
        sizes = {at: steering.sizes[expr.items[at]] + steering.toll(expr, at) for at in every}
        least = min(sizes.values())
        costs = {
            at: 0 if size == least else 2 if self.shape.recurses(expr.items[at]) else int(size > least + _SLACK)
            for at, size in sizes.items()
        }
        exits = [at for at in every if not costs[at]]
        with_fuel = (every, list(accumulate(self._odds(expr, every))))
        without_fuel = (exits, list(accumulate(self._odds(expr, exits))))

        def draw() -> Node:
            branches, sums = with_fuel if state.fuel > 0 else without_fuel
            at = branches[bisect(sums, random() * sums[-1], hi=len(sums) - 1)]
            state.fuel -= costs[at]
            return assemble(marks, expr, (free[expr.items[at]](),), at)

        return draw

    def _repeat(self, expr: Repeat) -> Draw:
        low, high = self.steering.counts(expr)
        if expr.bounds or low == high or self.run(expr):
            return super()._repeat(expr)
        state, random, free, marks, item = self.state, self._random, self.free, self.marks, expr.item
        odds = self.steering.weight(expr, 1) / self.steering.weight(expr, 0)
        is_small = not self.steering.reach[item] and self.steering.sizes[item] < 2 and not self.shape.recurses(item)
        fuelled = _chance(_OPTIONAL, odds)
        spent = fuelled if is_small else 0 if self.shape.recurses(item) else _chance(_OPTIONAL_WITHOUT_FUEL, odds)

        def draw() -> Node:
            count = low
            if random() < (fuelled if state.fuel > 0 else spent):
                count = draw_count(random, low + 1, high, 0.7) if state.fuel > 0 else low + 1
                state.fuel -= (count - low) * (not is_small)
            return assemble(marks, expr, [free[item]() for _ in range(count)])

        return draw

    def _steer(self, expr: Expr, need: int) -> Draw:
        if not self.steering.is_single(need):
            return super()._steer(expr, need)
        state, random, places = self.state, self._random, self.steering.places[need]

        @cache
        def way(number: int) -> tuple[Expr, list[tuple[Expr, int]]]:
            return self.steering.distances.way(expr, places, Random(number) if number else None)

        def draw() -> Node:
            site, wholes = way(0 if random() < 1 / 3 else int(random() * _WAYS))
            side = places[site][int(random() * len(places[site]))]
            state.fuel //= 2
            if isinstance(site, Repeat) and not side:
                node = assemble(self.marks, site, ())
            else:
                node = self._around(site, side * isinstance(site, Alt), None)
            state.fuel = min(state.fuel, _CONTEXT_FUEL)
            for whole, at in wholes:
                node = self._around(whole, at, node)
            return node

        return draw

    def _around(self, whole: Expr, at: int, node: Node | None) -> Node:
        """A derivation of the whole that has this node as its part number `at`."""
        parts = self.shape.below[whole]
        node = node or self.free[parts[at]]()
        if isinstance(whole, Alt | Ref):
            return assemble(self.marks, whole, (node,), at if isinstance(whole, Alt) else None)
        if isinstance(whole, Repeat):
            return assemble(self.marks, whole, [node, *(self.free[whole.item]() for _ in range(whole.low - 1))])
        return assemble(self.marks, whole, [node if n == at else self.free[part]() for n, part in enumerate(parts)])


def _chance(usual: float, odds: float) -> float:
    return usual * odds / (usual * odds + 1 - usual)
