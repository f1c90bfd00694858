"""Tracing inputs for a map, on as many lanes as there are cores.

The inputs of a batch share a process, since a fork costs more than most of them. But then a cache could credit a
line to the first input alone. So the *careful* ones come last, and run again in a process of their own: a point
on which their two traces differ is *doubtful*. Only they go to `rewrite` and `feed`, which cost several times as
much as the harness.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Unpack

from compas_ci.execution.client import How, Worker
from compas_ci.execution.lanes import Lanes
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import HANG, OK, REJECTED, Outcome
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.generator import Input
from compas_ci.inputs.generations import generations
from compas_ci.inputs.health import check_accepts, check_code_runs, check_feeds, check_rewrites
from compas_ci.inputs.pool import Focus, Pool
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.seeds import is_careful
from compas_ci.mapping.workers import MarkedWorker, map_runner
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
    failed: list[Recipe]


@dataclass(frozen=True)
class _MapLane:
    supply: Supply
    points: Points
    runner: Runner

    def do(self, task: Callable[["_MapLane"], Any]) -> Any:
        return task(self)

    def _trace_of(self, outcome: Outcome) -> Trace | None:
        """None for an input that fails: it would publish the crash, in a committed map or corpus."""
        if outcome.status not in (OK, REJECTED):
            return None
        return Trace(self.points.reached(outcome.arcs), outcome.status == OK)

    def trace(self, made: Sequence[Input], **how: Unpack[How]) -> list[Trace | None]:
        outcomes = self.runner.ask_all(self.supply.cases(made, traced=True), **how)[0] if made else []
        return [self._trace_of(outcome) for outcome in outcomes]

    def _traces(self, made: Sequence[Input], **how: Unpack[How]) -> dict[Recipe, Trace | None]:
        return dict(zip((one.recipe for one in made), self.trace(made, **how), strict=True))

    def observe(self, recipes: Sequence[Recipe]) -> _Observed:
        made = self.supply.make_plain(recipes)
        careful = [one for one in made if is_careful(one.recipe)]
        shared = self._traces(sorted(made, key=lambda one: is_careful(one.recipe)), bare=True)
        # Samples are many, and a point's route rests on the drawn inputs beside them.
        alone = shared | self._traces([one for one in careful if not one.recipe.sample], bare=True, isolate=True)
        whole = alone | self._traces(careful if self.supply.subject.companions else [])
        evidence = Evidence()
        failed = []
        for one in made:
            first, trace, full = (traces[one.recipe] for traces in (shared, alone, whole))
            if not trace or not full:
                failed.append(one.recipe)
                continue
            self.supply.record(evidence, one, trace.points, trace.accepted)
            if is_careful(one.recipe):
                evidence.note_care(trace.points ^ (first or trace).points, full.points - trace.points)
        return _Observed(evidence, self.supply.empty, failed)

    def reach(self, recipes: Sequence[Recipe]) -> list[Trace | None]:
        return self.trace(self.supply.make_plain(recipes), bare=True)

    def failing(self, recipes: Sequence[Recipe]) -> list[Recipe]:
        made = self.supply.make_plain(recipes)
        (outcomes,) = self.runner.ask_all(self.supply.cases(made))
        return [one.recipe for one, outcome in zip(made, outcomes, strict=True) if not self._trace_of(outcome)]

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
    def __init__(
        self, supply: Supply, points: Points, lanes: Lanes[Callable[[_MapLane], Any], Any], first: Worker
    ) -> None:
        self.modules = first.modules
        """The files of those that the probes have loaded."""
        self.at_import = set[int]().union(*map(points.reached, first.import_arcs))
        """The points that loading them ran."""
        self.supply = supply
        self.points = points
        self._lanes = lanes
        self.failed: list[Recipe] = []
        """The inputs that crashed or hung."""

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

    def reach(self, groups: Sequence[Sequence[Recipe]]) -> list[list[Trace | None]]:
        """By the harness alone, with a process for each group."""
        return list(self._lanes.map(partial(_MapLane.reach, recipes=group) for group in groups))

    def failing(self, recipes: Sequence[Recipe]) -> list[Recipe]:
        """Those that crash or hang, in the harness or in `rewrite` or `feed`."""
        tasks = (partial(_MapLane.failing, recipes=recipes[at : at + BATCH]) for at in range(0, len(recipes), BATCH))
        failed = [recipe for some in self._lanes.map(tasks) for recipe in some]
        self.failed += failed
        return failed

    def search(self, searches: Sequence[Search]) -> dict[int, Input]:
        """For each point, the smallest input that any of the searches got there with."""
        smallest: dict[int, Input] = {}
        for finds in self._lanes.map(partial(_MapLane.search, search=search) for search in searches):
            for point, made in finds.items():
                if point not in smallest or len(made.data) < len(smallest[point].data):
                    smallest[point] = made
        return smallest


@contextmanager
def observing(supply: Supply, layout: Layout, jobs: int) -> Iterator[Observer]:
    """Checks the harness before any work starts."""
    points = Points(layout, layout.files)

    @contextmanager
    def new_lane() -> Iterator[_MapLane]:
        with map_runner(points, first.probes, marks=isinstance(first.workers[0], MarkedWorker)) as runner:
            yield _MapLane(supply, points, runner)

    with map_runner(points, supply.probes) as first:
        check_feeds(first, supply)
        check_accepts(first, supply)
        check_rewrites(first, supply)
        check_code_runs(first, supply)
        for key in layout.files:
            layout.source(key)  # Once, before the lanes are forked.
        with Lanes(jobs, new_lane, _MapLane(supply, points, first)) as lanes:
            yield Observer(supply, points, lanes, first.workers[0])
