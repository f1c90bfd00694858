"""Coverage feedback: the inputs that a search keeps, and which of them it edits next.

An input is kept while it is the smallest known to reach a point, or to take its path (its set of
points) through the changed functions. A slow input counts as larger. Accepted and refused inputs are
kept apart, so that the shorter refused ones do not crowd the others out.
"""

from collections import Counter
from collections.abc import Hashable, Sequence, Set
from dataclasses import dataclass
from random import Random
from statistics import median_high
from typing import Generic, NamedTuple, TypeVar

from compas_ci.generation.generator import Input
from compas_ci.samples.spellings import Value

K = TypeVar("K")
Swept = set[tuple[Value, int]]
"""The values that were read, each with the number of a step of its sweep that it has had."""
_MOST_PATHS = 3000
"""Of each sort. A long function has far more than a search could edit."""
_BURST = 6
"""Edits that an input gets at once if it reaches a new point: what lies behind that is the nearest news."""
_NEWS_SHARE = 0.4
_DIFFERING = 0.3
"""The share of the change's parents on which the sides differ inside: one more step may bring that out."""
_MOST_UNWATCHED = 64
_WATCHED_OF_AN_ARM = 4
"""The first input to take an arm may lack what the next condition reads."""
_TRIMMED_AT_ONCE = 2
_RIVALS = 3
"""A parent is the best of so many, drawn at random."""
_ON_THE_CHANGE, _IN_ITS_FUNCTIONS = 0.65, 0.85
"""Running shares of the parents: those that reach the change, then its functions. The rest may lead there later."""


@dataclass(frozen=True)
class Focus:
    aimed: Set[int] = frozenset()
    """The points of the change."""
    around: Set[int] = frozenset()
    """All points of the functions that hold them."""


class Way(NamedTuple):
    """How an input went through the changed functions, on both sides."""

    arms: Set[int] = frozenset()
    """Negative numbers, which a pool takes as points of those functions."""
    paths: Sequence[int] = ()
    differs: bool = False
    """The sides decided otherwise, or returned other values."""


_NO_WAY = Way()


class _Smallest(Generic[K]):
    """For each key, the smallest input that has it."""

    def __init__(self) -> None:
        self.holders: dict[K, Input] = {}
        self.keys: list[K] = []

    def offer(self, key: K, made: Input) -> bool:
        """Returns whether the key is new."""
        holder = self.holders.get(key)
        if holder is None:
            self.keys.append(key)
        if holder is None or made.weight < holder.weight:
            self.holders[key] = made
        return holder is None

    def add(self, other: "_Smallest[K]") -> None:
        for key, made in other.holders.items():
            self.offer(key, made)

    def small(self, rng: Random) -> Input:
        """Any may come up, a small one more often."""
        first = self.holders[rng.choice(self.keys)]
        second = self.holders[rng.choice(self.keys)]
        return first if first.weight <= second.weight else second


class Pool:
    def __init__(self, focus: Focus) -> None:
        self._focus = focus
        self._points = {True: _Smallest[int](), False: _Smallest[int]()}
        """By whether the harness accepted the input."""
        self._paths = _Smallest[int]()
        """Through the changed functions, of the inputs that miss the change."""
        self._aimed_paths = _Smallest[int]()
        """Likewise, of those that reach it."""
        self._contexts = _Smallest[int]()
        """Their paths through all traced code. A change to a function without branches has only these."""
        self._calls = _Smallest[int]()
        """The paths of single calls, in which the order and the rounds of loops count."""
        self._differing = _Smallest[int]()
        self._firsts: dict[int, Input] = {}
        """For each point of the changed functions. The smallest input often lacks the very field that they read."""
        self._trimmed: set[bytes] = set()
        self.swept: Swept = set()
        """The steps of sweeps that no search needs to take again."""
        self.inferred: dict[Hashable, Set[int]] = {}
        """For a way through the changed functions, the points there of a traced input that took it."""
        self._hits: Counter[int] = Counter()
        self._news: list[Input] = []
        self._unwatched: list[Input] = []

    def __bool__(self) -> bool:
        return bool(self._hits)

    def _tables(self) -> Sequence[_Smallest[int]]:
        return *self._points.values(), self._paths, self._aimed_paths, self._contexts, self._calls, self._differing

    def add(self, other: "Pool") -> None:
        """What was news to the other is none here."""
        for ours, theirs in zip(self._tables(), other._tables(), strict=True):
            ours.add(theirs)
        self._hits |= other._hits
        self._trimmed |= other._trimmed
        self.swept |= other.swept
        self.inferred = other.inferred | self.inferred
        self._firsts = other._firsts | self._firsts

    def copy(self) -> "Pool":
        pool = Pool(self._focus)
        pool.add(self)
        return pool

    def smallest(self) -> dict[int, Input]:
        """For each point, the smallest input that reaches it."""
        both = _Smallest[int]()
        for table in self._points.values():
            both.add(table)
        return both.holders

    def offer(self, made: Input, points: Set[int], accepted: bool, way: Way = _NO_WAY) -> None:
        """The input must neither crash nor hang."""
        points = points | way.arms
        table = self._points[accepted]
        holders = table.holders
        size = made.weight
        better = [point for point in points if point not in holders or size < holders[point].weight]
        is_news = sum(table.offer(point, made) for point in sorted(better)) > 0
        self._hits.update(points)
        is_worth_watching = False
        if inside := points & self._focus.around | way.arms:
            for point in sorted(inside - self._firsts.keys()):
                self._firsts[point] = made
            path = hash((frozenset(inside), accepted))
            if self._focus.aimed.isdisjoint(inside):
                is_worth_watching = self._offer_path(self._paths, path, made)
            else:
                is_worth_watching = self._offer_path(self._aimed_paths, path, made)
                is_news |= is_worth_watching
                self._offer_path(self._contexts, hash(frozenset(points)), made)
            if way.differs:
                is_news |= self._offer_path(self._differing, path, made)
        is_worth_watching |= sum(self._offer_path(self._calls, path, made) for path in way.paths) > 0
        if is_worth_watching or any(self._hits[arm] <= _WATCHED_OF_AN_ARM for arm in way.arms):
            self._unwatched.append(made)
        if is_news:
            self._news += [made] * _BURST

    @staticmethod
    def _offer_path(table: _Smallest[int], path: int, made: Input) -> bool:
        return (len(table.keys) < _MOST_PATHS or path in table.holders) and table.offer(path, made)

    def take_unwatched(self) -> list[Input]:
        """The latest inputs with a new path through the changed functions."""
        taken = self._unwatched[-_MOST_UNWATCHED:]
        self._unwatched = []
        return taken

    def _holders(self) -> dict[int, Input]:
        """For each point, the smallest accepted input, or else the smallest."""
        return self._points[False].holders | self._points[True].holders

    def size_needed(self) -> int | None:
        """How large an input must be, as a rule, to reach the change or else its functions. None if none has."""
        holders = self._holders()
        points = self._firsts.keys() & self._focus.aimed or self._firsts
        return median_high(holders[point].weight for point in points) if points else None

    def take_heavy(self, handy: int) -> list[Input]:
        """Large inputs that alone reach a point of the changed functions, each once, the change first."""
        holders = self._holders()
        points = sorted(self._firsts, key=lambda point: (point not in self._focus.aimed, self._hits[point], point))
        heavy = {holders[point].data: holders[point] for point in points if holders[point].weight > handy}
        taken = [one for data, one in heavy.items() if data not in self._trimmed][:_TRIMMED_AT_ONCE]
        self._trimmed.update(one.data for one in taken)
        return taken

    def _is_around(self, point: int) -> bool:
        return point < 0 or point in self._focus.around

    def arms(self) -> set[int]:
        return {point for point in self._hits if point < 0}

    def frontier(self, most: int) -> list[Input]:
        """The inputs at the rarest points of those functions."""
        holders = self._holders()
        rarest = sorted(self._firsts, key=lambda point: (self._hits[point], point))
        inputs = (table[point] for table in (holders, self._firsts) for point in rarest)
        return list({one.data: one for one in inputs}.values())[:most]

    def _at_rare_point(self, rng: Random, near: bool) -> Input:
        tables = [table for table in self._points.values() if table.keys]
        table = rng.choices(tables, [len(table.keys) for table in tables])[0]
        points = rng.choices(table.keys, k=_RIVALS * _RIVALS if near else _RIVALS)
        return table.holders[min(points, key=lambda point: (near and not self._is_around(point), self._hits[point]))]

    def parent(self, rng: Random) -> Input:
        """The pool must not be empty."""
        if self._news and rng.random() < _NEWS_SHARE:
            return self._news.pop()
        return self.any(rng)

    def any(self, rng: Random) -> Input:
        roll = rng.random()
        if roll < _ON_THE_CHANGE * _DIFFERING and self._differing.keys:
            return self._differing.small(rng)
        if roll < _ON_THE_CHANGE and self._aimed_paths.keys:
            calls = self._calls if self._calls.keys else self._aimed_paths
            return rng.choice((self._aimed_paths, self._contexts, calls)).small(rng)
        if roll < _IN_ITS_FUNCTIONS and self._paths.keys and rng.random() < 0.5:
            return self._paths.small(rng)
        return self._at_rare_point(rng, near=roll < _IN_ITS_FUNCTIONS)
