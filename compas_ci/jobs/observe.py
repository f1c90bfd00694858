"""Tracing inputs for a map."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from compas_ci.execution.client import Worker
from compas_ci.execution.lanes import Lanes
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.points import Points
from compas_ci.featuremap.evidence import Evidence
from compas_ci.jobs.bench import Supply, check_code_runs, refuses_everything, warm
from compas_ci.model.slices import Recipe, Slice

BATCH = 60
_Report = tuple[Evidence, dict[Slice, str], int]


class _Lane:
    def __init__(self, supply: Supply, points: Points, isolate: bool) -> None:
        self.supply, self.points, self._isolate = supply, points, isolate
        self.worker = Worker(points.layout, points.layout, points.numbers)
        self._is_warm = False

    def warm(self) -> None:
        if not self._is_warm:
            warm([self.worker], self.supply.probes())
            self._is_warm = True

    def do(self, recipes: Sequence[Recipe]) -> _Report:
        self.warm()
        made, evidence, failed = self.supply.make(recipes), Evidence(), 0
        # A fork for each fresh input keeps a cache or a global from crediting a line to the wrong
        # values. Edited inputs only show what can be reached, and share one to save its cost.
        alone, edited = [one for one in made if not one.recipe.steps], [one for one in made if one.recipe.steps]
        outcomes = self.worker.run([self.supply.case(one, traced=True) for one in alone], isolate=self._isolate)
        outcomes += self.worker.run([self.supply.case(one, traced=True) for one in edited])
        for one, outcome in zip([*alone, *edited], outcomes, strict=True):
            # An input that crashes stays out: its recipe in a committed map would publish the crash.
            if outcome.status in (OK, REJECTED):
                points = self.points.reached(outcome.arcs)
                evidence.add(one.recipe, len(one.data), one.mask, points, outcome.status == OK)
            else:
                failed += 1
        return evidence, self.supply.empty, failed

    def close(self) -> None:
        self.worker.close()


class Observer:
    def __init__(self, supply: Supply, points: Points, lanes: Lanes[Sequence[Recipe], _Report]) -> None:
        self.supply, self.points, self._lanes = supply, points, lanes
        self.failed = 0
        """How many inputs crashed or hung."""

    def observe(self, recipes: Sequence[Recipe], advance: Callable[[int], None] = lambda _count: None) -> Evidence:
        batches = [recipes[at : at + BATCH] for at in range(0, len(recipes), BATCH)]
        evidence = Evidence()
        for batch, (part, empty, failed) in zip(batches, self._lanes.map(batches), strict=True):
            evidence.extend(part)
            self.supply.empty.update(empty)
            self.failed += failed
            advance(len(batch))
        return evidence


@contextmanager
def observing(supply: Supply, layout: Layout, jobs: int, isolate: bool = True) -> Iterator[Observer]:
    """Checks the harness before any work starts. Without `isolate`, evidence shows reach but is unfit for a map."""
    points = Points(layout, layout.files)
    own = _Lane(supply, points, isolate)
    with own.worker as worker:
        own.warm()
        outcomes = worker.run(supply.probes(), hangs=2)
        if refuses_everything(worker, outcomes):
            outcomes += worker.run(supply.each_value(), hangs=2)
        if error := refuses_everything(worker, outcomes):
            raise error
        check_code_runs(worker, supply)
        for key in layout.files:
            layout.source(key)
        with Lanes(jobs, lambda: _Lane(supply, points, isolate), own) as lanes:
            yield Observer(supply, points, lanes)
