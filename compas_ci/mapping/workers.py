"""The worker that traces for a map: by marks where the subject bears them, else as in a run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from compas_ci.execution.client import Case, LoadFailure, Worker
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import CRASH, OK
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.execution.workers import start_worker

_OK_FOR_A_CRASH = 2
"""Among the probes. Fewer crashes are taken for the subject's own."""


class MarkedWorker(Worker):
    def _setup(self, traced: Mapping[str, int]) -> dict[str, Any]:
        return super()._setup(traced) | {"marks": True}


def is_native(layout: Layout) -> bool:
    return bool(layout.subject.fuzzer or layout.products)


def _bearing(worker: MarkedWorker, probes: Sequence[Case]) -> Runner | None:
    """Code that reads or compiles its own bytecode may fail with marks."""
    try:
        runner = Runner([worker], probes)
    except LoadFailure:
        return None
    statuses = [outcome.status for outcome in runner.probed[0]]
    return runner if statuses.count(OK) > _OK_FOR_A_CRASH * statuses.count(CRASH) else None


@contextmanager
def map_runner(points: Points, probes: Sequence[Case], marks: bool = True) -> Iterator[Runner]:
    layout = points.layout
    if marks and not is_native(layout):
        with MarkedWorker(layout, layout, points.numbers, trace_imports=True) as worker:
            if runner := _bearing(worker, probes):
                yield runner
                return
    with start_worker(layout, layout, points.numbers, trace_imports=not is_native(layout)) as plain:
        yield Runner([plain], probes)
