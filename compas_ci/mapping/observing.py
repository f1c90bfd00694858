"""Tracing inputs for a map, on as many lanes as there are cores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from compas_ci.execution.lanes import Lanes
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Sides
from compas_ci.featuremap.evidence import Evidence
from compas_ci.inputs.health import check_accepts, check_code_runs
from compas_ci.inputs.supply import Supply
from compas_ci.model.slices import Recipe, Slice

BATCH = 60
"""Small enough that the shortest stage still keeps two lanes busy. Shards split the survey at its multiples."""


@dataclass(frozen=True)
class _Report:
    evidence: Evidence
    empty: dict[Slice, str]
    failed: int


@dataclass(frozen=True)
class _MapLane:
    supply: Supply
    points: Points
    runner: Runner
    isolate: bool

    def do(self, recipes: Sequence[Recipe]) -> _Report:
        made = self.supply.make(recipes)
        # A fork for each fresh input keeps a cache or a global from crediting a line to the wrong
        # values. Edited inputs only show what can be reached, and share one to save its cost.
        fresh = [one for one in made if not one.recipe.steps]
        edited = [one for one in made if one.recipe.steps]
        (outcomes,) = self.runner.ask_all(self.supply.cases(fresh, traced=True), isolate=self.isolate)
        outcomes += self.runner.ask_all(self.supply.cases(edited, traced=True))[0]
        evidence = Evidence()
        for one, outcome in zip([*fresh, *edited], outcomes, strict=True):
            # An input that crashes stays out: its recipe in a committed map would publish the crash.
            if outcome.status in (OK, REJECTED):
                points = self.points.reached(outcome.arcs)
                evidence.add(one.recipe, len(one.data), one.mask, points, outcome.status == OK)
        return _Report(evidence, self.supply.empty, failed=len(made) - len(evidence.recipes))


class Observer:
    def __init__(self, supply: Supply, points: Points, lanes: Lanes[Sequence[Recipe], _Report]) -> None:
        self.supply = supply
        self.points = points
        self._lanes = lanes
        self.failed = 0
        """How many inputs crashed or hung."""

    def observe(self, recipes: Sequence[Recipe], advance: Callable[[int], None] = lambda _done: None) -> Evidence:
        """`advance` is told how many of the recipes are done."""
        batches = [recipes[at : at + BATCH] for at in range(0, len(recipes), BATCH)]
        evidence = Evidence()
        for number, report in enumerate(self._lanes.map(batches), 1):
            evidence.extend(report.evidence)
            self.supply.note_empty(report.empty)
            self.failed += report.failed
            advance(min(number * BATCH, len(recipes)))
        return evidence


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
        check_accepts(first, supply)
        check_code_runs(first, supply)
        for key in layout.files:
            layout.source(key)  # Once, before the lanes are forked.
        with Lanes(jobs, new_lane, _MapLane(supply, points, first, isolate)) as lanes:
            yield Observer(supply, points, lanes)
