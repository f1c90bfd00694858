"""What the costs of one input at three sizes, on both sides, say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from compas_ci.execution.costs import Usage
from compas_ci.model.result import Cost, Finding, Growth

FACTOR = 10
"""So many times the base's cost, at two sizes, is a finding."""
LEAST_SECONDS = 0.03
LEAST_MEMORY = 16 << 20
"""Of the head at the largest size. Less is within reach of chance, and harms nobody."""
_GRAIN_SECONDS = 0.0002
_GRAIN_MEMORY = 1 << 20
"""What a fork's first touch of its pages may cost. No cost counts as less."""
_SUPERLINEAR = 1.35
"""An exponent. Sorting, and caches that overflow, stay below it."""
_QUADRATIC = 1.6
"""A linear part of the cost keeps a quadratic one below 2."""
_LEAST_GAP = 3.5
"""A worse order must have come to so many times the base's cost. Load can make equal costs differ by half."""
_LEAST_WIDENING = 1.8
"""And that ratio must have grown so much over the sizes. A cost that is twice as high throughout keeps its ratio."""
_WIDEST_GAP = 16
"""A mended input need not be as cheap as on a base that refused it at once."""


@dataclass(frozen=True)
class Curves:
    """One measure on both sides. The counts say how many times the input has its part."""

    counts: Sequence[int]
    base: Sequence[float]
    head: Sequence[float]
    least: float

    @property
    def ratios(self) -> list[float]:
        return [head / base for head, base in zip(self.head, self.base, strict=True)]

    def exponents(self, costs: Sequence[float]) -> list[float]:
        """Of each step."""
        steps = zip(pairwise(costs), pairwise(self.counts), strict=True)
        return [math.log(new / old) / math.log(large / small) for (old, new), (small, large) in steps]

    def exponent(self, costs: Sequence[float]) -> float:
        return min(self.exponents(costs))

    @property
    def is_large(self) -> bool:
        return self.head[-1] >= self.least

    @property
    def is_worse_order(self) -> bool:
        ratios = self.ratios
        widens = ratios[-1] >= max(_LEAST_GAP, _LEAST_WIDENING * ratios[0])
        return self.is_large and widens and self.exponent(self.head) >= _SUPERLINEAR

    @property
    def is_many_times(self) -> bool:
        return self.is_large and min(self.ratios[-2:]) >= FACTOR

    @property
    def is_bad_on_base(self) -> bool:
        return self.base[-1] >= self.least / 2 and self.exponent(self.base) >= _QUADRATIC

    @property
    def may_be_bad_on_base(self) -> bool:
        return self.base[-1] >= self.least / 10 and self.exponent(self.base) >= _QUADRATIC

    @property
    def steepens_on_base(self) -> bool:
        return self.exponents(self.base)[-1] >= _SUPERLINEAR


@dataclass(frozen=True)
class Table:
    counts: Sequence[int]
    sizes: Sequence[int]
    base: Sequence[Usage]
    head: Sequence[Usage]

    @property
    def time(self) -> Curves:
        base, head = ([max(one.seconds, _GRAIN_SECONDS) for one in side] for side in (self.base, self.head))
        return Curves(self.counts, base, head, LEAST_SECONDS)

    @property
    def memory(self) -> Curves:
        base, head = ([max(one.memory, _GRAIN_MEMORY) for one in side] for side in (self.base, self.head))
        return Curves(self.counts, base, head, LEAST_MEMORY)

    def lowest(self, other: "Table") -> "Table":
        """Load only ever adds to a cost."""

        def lower(first: Usage, second: Usage) -> Usage:
            return Usage(first.status, min(first.seconds, second.seconds), min(first.memory, second.memory))

        base = list(map(lower, self.base, other.base))
        return Table(self.counts, self.sizes, base, list(map(lower, self.head, other.head)))

    def growth(self, of_memory: bool, yardstick: float) -> Growth:
        base, head = (
            [one.memory if of_memory else round(one.seconds, 5) for one in side] for side in (self.base, self.head)
        )
        return Growth(tuple(map(Cost, self.sizes, base, head)), of_memory, round(yardstick, 5))


def limit_of(finding: Finding, yardstick: float = 0) -> float:
    """What a slow finding's input may cost once it is mended, on a machine with that yardstick."""
    if not finding.growth or not finding.growth.costs:
        return math.inf
    cost = finding.growth.costs[-1]
    limit = max(math.sqrt(max(cost.base * cost.head, 0)), cost.head / math.sqrt(_WIDEST_GAP))
    if finding.growth.of_memory or not yardstick or finding.growth.yardstick <= 0:
        return limit
    return limit * yardstick / finding.growth.yardstick
