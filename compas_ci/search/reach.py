"""Do inputs get as far here as they did where the map was built?

Without an optional dependency, say, a parser may pass over whole features, and every change to them
would pass. So a few inputs are traced for the statements that the map is sure of. The base is asked
where there is one: what the change itself no longer runs is for the oracles to judge.
"""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from compas_ci.execution.client import Worker
from compas_ci.execution.conditions import changed_setup, missing_packages, named_packages
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import HANG
from compas_ci.execution.points import Points
from compas_ci.execution.sides import Sides
from compas_ci.execution.workers import start_worker
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, VALUES, FeatureMap, Route
from compas_ci.inputs.supply import Supply
from compas_ci.model.result import Shortfall, Terms
from compas_ci.model.slices import Recipe, Slice

_SURE = 75
"""In percent of a slice's inputs. All of `_TRIES` miss such a statement once in 250,000 times."""
_TRIES = (range(1), range(1, 9))
"""The inputs of a slice. The second lot runs only if the first left a statement out."""
_SLICES_AT_ONCE = 8
"""Each lot costs a fork."""
_SAMPLES_AT_ONCE = 64
_MUCH, _LEAST_LOST = 0.2, 2
"""So large a share of the sure statements, and so many, are much. With a missing package, any one is."""
_MUCH_OF_A_SLICE, _LEAST_LOST_OF_A_SLICE = 0.5, 5
"""Likewise for one feature, which may be a small part of a large parser."""
_WITHOUT_SUSPICION = 2
"""In seconds. Where time counts, that is enough if the packages and the config are those of the map."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Expected:
    """The points that the inputs of a slice reach."""

    terms: Terms
    points: frozenset[int]


def _sure_slice(route: Route) -> Terms | None:
    if route.rate < _SURE or route.by not in (COMMON, VALUES):
        return None
    return route.slices[0] if route.by == VALUES and route.slices else ()


def _sure_files(anchors: Anchors, layout: Layout) -> list[str]:
    """Told by the map alone, since reading a file takes time."""

    def is_sure(key: str) -> bool:
        functions = anchors.map.files.get(anchors.file(key) or "", {})
        return any(_sure_slice(entry.route) is not None for entries in functions.values() for entry in entries)

    return list(filter(is_sure, layout.files))


def _sure_points(anchors: Anchors, points: Points) -> Iterator[tuple[Terms, int]]:
    for key in points.keys:
        source = points.layout.source(key)
        if not source:
            continue
        for name in source.functions:
            for statement, entry in anchors.function(key, source, name)[0].items():
                terms = _sure_slice(entry.route)
                if terms is not None and not statement.is_silent:
                    yield terms, points.of(key, statement)


def _expectations(anchors: Anchors, points: Points, supply: Supply) -> list[_Expected]:
    by_slice: dict[Terms, set[int]] = {}
    for terms, point in _sure_points(anchors, points):
        by_slice.setdefault(terms, set()).add(point)
    known = set(supply.model.values)
    largest = sorted(by_slice, key=lambda terms: (-len(by_slice[terms]), terms))
    return [_Expected(terms, frozenset(by_slice[terms])) for terms in largest if known.issuperset(terms)]


class _Sample:
    def __init__(self, worker: Worker, points: Points, supply: Supply, deadline: float) -> None:
        self._worker = worker
        self._points = points
        self._supply = supply
        self._deadline = deadline
        self.reached: set[int] = set()

    def lacking(self, expected: Sequence[_Expected], indexes: range) -> list[_Expected]:
        """An input has many values, so most slices need none of their own by the time that their turn comes."""
        waiting = (one for one in expected if not one.points <= self.reached)
        tried: list[_Expected] = []
        while time.monotonic() < self._deadline and (some := list(islice(waiting, _SLICES_AT_ONCE))):
            tried += self._run(some, indexes)
        return [one for one in tried if not one.points <= self.reached]

    def has_tried_every_sample(self, expected: Sequence[_Expected]) -> bool:
        """The map's rates are of accepted inputs, and those may be few among the literals of some tests."""
        indexes = range(len(self._supply.stock.specimens))
        for start in indexes[::_SAMPLES_AT_ONCE]:
            if all(one.points <= self.reached for one in expected):
                break
            some = indexes[start : start + _SAMPLES_AT_ONCE]
            if len(self._trace([self._supply.typical(Slice(), index) for index in some])) < len(some):
                return False
        return True

    def _trace(self, recipes: Sequence[Recipe]) -> list[Recipe]:
        """Returns those that ran to an end in time."""
        made = self._supply.make(recipes, self._deadline)
        outcomes = self._worker.run(self._supply.cases(made, traced=True), hangs=1, deadline=self._deadline)
        for outcome in outcomes:
            self.reached |= self._points.reached(outcome.arcs)
        return [one.recipe for one, outcome in zip(made, outcomes, strict=False) if outcome.status != HANG]

    def _run(self, expected: Sequence[_Expected], indexes: range) -> list[_Expected]:
        """Returns those whose inputs all ran to an end in time."""
        recipes = [self._supply.typical(Slice.of(one.terms), index) for one in expected for index in indexes]
        done = {recipe.slice for recipe in self._trace(recipes) if recipe.index == indexes[-1]}
        return [one for one in expected if Slice.of(one.terms) in done]


def _is_much(lost: dict[_Expected, int], total: int) -> bool:
    if sum(lost.values()) >= max(_MUCH * total, _LEAST_LOST):
        return True
    return any(count >= max(_MUCH_OF_A_SLICE * len(one.points), _LEAST_LOST_OF_A_SLICE) for one, count in lost.items())


def shortfall(found: FeatureMap, sides: Sides, supply: Supply, deadline: float) -> Shortfall | None:
    """None if the inputs get about as far as the map says, or there was no time to tell."""
    layout = sides.base if sides.base and sides.shares_harness else sides.head
    anchors = Anchors(found)
    points = Points(layout, _sure_files(anchors, layout))
    if not points.keys:
        return None
    with start_worker(layout, sides.head, points.numbers) as worker:
        missing = missing_packages(sides.head, found.imports or ())
        setup = changed_setup(found.setup, sides.head)
        lacking = expected = _expectations(anchors, points, supply)  # While the worker loads.
        worker.ready()
        if deadline < math.inf and found.imports is not None and not missing and not setup:
            deadline = min(deadline, time.monotonic() + _WITHOUT_SUSPICION)
        sample = _Sample(worker, points, supply, deadline)
        for indexes in _TRIES:
            lacking = sample.lacking(lacking, indexes)
        if not supply.has_spec and not sample.has_tried_every_sample(lacking) and not missing and not setup:
            return None
    lost = {one: len(one.points - sample.reached) for one in lacking if not one.points <= sample.reached}
    total = sum(len(one.points) for one in expected)
    _log.info("of %d statements that the map is sure of, a sample missed %d", total, sum(lost.values()))
    if not lost:
        return None
    if not missing and not _is_much(lost, total):
        return None
    if found.imports is None:
        missing = missing_packages(sides.head, sorted(named_packages(layout, layout.files)))
    return Shortfall(total, sum(lost.values()), missing, setup)
