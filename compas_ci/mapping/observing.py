"""Tracing inputs for a map, on as many lanes as there are cores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from compas_ci.execution.lanes import Lanes
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import HANG, OK, REJECTED, Outcome
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Sides
from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.generator import Input
from compas_ci.inputs.generations import generations
from compas_ci.inputs.health import check_accepts, check_code_runs, check_feeds, check_rewrites
from compas_ci.inputs.pool import Focus, Pool
from compas_ci.inputs.supply import Supply
from compas_ci.model.slices import Recipe, Slice

BATCH = 60
"""Small enough that the shortest stage still keeps two lanes busy. Shards split the survey at its multiples."""
_MOST_HANGS = 30
"""So many end a search, which would otherwise keep editing its way back to them."""


class Trace(NamedTuple):
    points: set[int]
    accepted: bool


@dataclass(frozen=True)
class Search:
    number: int
    starts: Sequence[Recipe]
    edits: int


@dataclass(frozen=True)
class _Observed:
    evidence: Evidence
    empty: dict[Slice, str]
    failed: int


@dataclass(frozen=True)
class _MapLane:
    supply: Supply
    points: Points
    runner: Runner
    isolate: bool

    def do(self, task: Callable[["_MapLane"], Any]) -> Any:
        return task(self)

    def _trace_of(self, outcome: Outcome) -> Trace | None:
        """None for an input that fails: it would publish the crash, in a committed map or corpus."""
        if outcome.status not in (OK, REJECTED):
            return None
        return Trace(self.points.reached(outcome.arcs), outcome.status == OK)

    def trace(self, made: Sequence[Input], isolate: bool) -> list[Trace | None]:
        (outcomes,) = self.runner.ask_all(self.supply.cases(made, traced=True), isolate=isolate)
        return [self._trace_of(outcome) for outcome in outcomes]

    def observe(self, recipes: Sequence[Recipe]) -> _Observed:
        made = self.supply.make(recipes)
        # A fork for each drawn input keeps a cache or a global from crediting a line to the wrong values.
        # Edits and samples share one to save its cost: they only show what can be reached, or go by many inputs.
        drawn = [one for one in made if not one.recipe.steps and not one.recipe.sample]
        others = [one for one in made if one.recipe.steps or one.recipe.sample]
        traces = self.trace(drawn, self.isolate) + self.trace(others, isolate=False)
        evidence = Evidence()
        for one, trace in zip([*drawn, *others], traces, strict=True):
            if trace:
                self.supply.record(evidence, one, trace.points, trace.accepted)
        return _Observed(evidence, self.supply.empty, failed=traces.count(None))

    def search(self, search: Search) -> dict[int, Input]:
        pool = Pool(Focus())
        hangs = 0
        seed = f"map {search.number}"
        for recipes, edits in ((search.starts, 0), ((), search.edits)):
            for made in generations(self.supply, pool, recipes, edits, seed, self.supply.make_plain):
                rows = self.runner.run(self.supply.cases(made, traced=True), most_hangs=_MOST_HANGS - hangs)
                for one, (outcome,) in zip(made, rows, strict=False):
                    if trace := self._trace_of(outcome):
                        pool.offer(one, *trace)
                    hangs += outcome.status == HANG
                if hangs >= _MOST_HANGS:
                    break
        return pool.smallest()


class Observer:
    def __init__(self, supply: Supply, points: Points, lanes: Lanes[Callable[[_MapLane], Any], Any]) -> None:
        self.supply = supply
        self.points = points
        self._lanes = lanes
        self.failed = 0
        """How many inputs crashed or hung."""

    def observe(self, recipes: Sequence[Recipe], advance: Callable[[int], None] = lambda _done: None) -> Evidence:
        """`advance` is told how many of the recipes are done."""
        tasks = (partial(_MapLane.observe, recipes=recipes[at : at + BATCH]) for at in range(0, len(recipes), BATCH))
        evidence = Evidence()
        for number, observed in enumerate(self._lanes.map(tasks), 1):
            evidence.extend(observed.evidence)
            self.supply.note_empty(observed.empty)
            self.failed += observed.failed
            advance(min(number * BATCH, len(recipes)))
        return evidence

    def trace(self, made: Sequence[Input]) -> list[Trace | None]:
        """Each input in a process of its own."""
        tasks = (partial(_MapLane.trace, made=made[at : at + BATCH], isolate=True) for at in range(0, len(made), BATCH))
        return [trace for traces in self._lanes.map(tasks) for trace in traces]

    def search(self, searches: Sequence[Search]) -> dict[int, Input]:
        """For each point, the smallest input that any of the searches got there with."""
        smallest: dict[int, Input] = {}
        for finds in self._lanes.map(partial(_MapLane.search, search=search) for search in searches):
            for point, made in finds.items():
                if point not in smallest or len(made.data) < len(smallest[point].data):
                    smallest[point] = made
        return smallest


@contextmanager
def observing(supply: Supply, layout: Layout, jobs: int, isolate: bool = True) -> Iterator[Observer]:
    """Checks the harness before any work starts. Without `isolate`, evidence shows reach but is unfit for a map."""
    points = Points(layout, layout.files)
    sides = Sides(layout)

    @contextmanager
    def new_lane() -> Iterator[_MapLane]:
        with sides.runner(points.numbers, first.probes) as runner:
            yield _MapLane(supply, points, runner, isolate)

    with sides.runner(points.numbers, supply.probes) as first:
        check_feeds(first, supply)
        check_accepts(first, supply)
        check_rewrites(first, supply)
        check_code_runs(first, supply)
        for key in layout.files:
            layout.source(key)  # Once, before the lanes are forked.
        with Lanes(jobs, new_lane, _MapLane(supply, points, first, isolate)) as lanes:
            yield Observer(supply, points, lanes)
