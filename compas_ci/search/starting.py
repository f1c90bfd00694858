"""Bringing up both sides of a subject: built, loaded with a harness that works on each, and warm."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import built_head
from compas_ci.execution.checkout import BaseTree, base_layout
from compas_ci.execution.client import LoadFailure, Worker
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import CRASH, Failure, failure_of
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Sides
from compas_ci.execution.workers import start_worker
from compas_ci.inputs.specs import Resolved
from compas_ci.inputs.stocking import Bearings
from compas_ci.inputs.supply import Supply
from compas_ci.planning.planned import Planned


@dataclass(frozen=True)
class Started:
    supply: Supply
    sides: Sides
    workers: tuple[Worker, ...]
    """The head's, which may still be loading; then the base's, if there is one."""
    notes: tuple[str, ...]

    def warm(self, seconds: float = math.inf) -> Runner:
        """Raises `LoadFailure` if the head does not load."""
        return Runner(self.workers, self.supply.probes, warming=seconds)


def _misuse(worker: Worker, supply: Supply) -> Failure | None:
    """How the head's harness goes wrong by itself on some valid input, if it does."""
    outcomes = worker.run([*supply.probes, *supply.each_value()], hangs=1)
    failures = (failure_of(outcome, worker.layout) for outcome in outcomes if outcome.status == CRASH)
    return next((failure for failure in failures if failure.is_misuse), None)


def _said(failure: Failure) -> str:
    return f"{failure.exception}: {failure.message}".strip(": ")


def _problem_on_base(head: Worker, base: Worker, supply: Supply) -> Failure | None:
    """A changed harness may load on the base, and only fail when it calls what the change adds or renames."""
    is_changed = base.layout.harness_text() != head.layout.harness_text()
    try:
        base.ready()
        failure = _misuse(base, supply) if is_changed else None
    except LoadFailure as error:
        failure = error.failure
    own = _misuse(head, supply) if failure and is_changed else None
    if failure and own and _said(own) == _said(failure):
        place = f"{own.frames[-1].file}:{own.frames[-1].line}"
        raise CompasError(f"{supply.subject.name}: the changed harness fails on valid inputs at {place}: {_said(own)}.")
    return failure


def _with_own_harness(base: Layout, stack: ExitStack) -> Worker | None:
    file = base.harness_file()
    if file is None or file.is_file():
        with suppress(LoadFailure):
            return stack.enter_context(start_worker(base, base, {})).ready()
    return None


def built(config: Config, planned: Planned, tree: BaseTree) -> Planned:
    """With the head's layout after `build`. The base is built too, and `tree` keeps it."""
    if not planned.layout.subject.build:
        return planned
    head = built_head(config, planned.layout.subject)
    base_layout(tree, head, planned.old, [])
    return replace(planned, layout=head)


def start(
    config: Config,
    head: Layout,
    old: Subject | None,
    tree: BaseTree,
    stack: ExitStack,
    traced: Mapping[str, int],
    trace_imports: bool = False,
    warns: bool = True,
    bearings: Callable[[], Bearings] = Bearings,
) -> Started:
    """The head must be built. The base gets the head's harness if that works there, else its own."""
    notes: list[str] = []
    worker = stack.enter_context(start_worker(head, head, traced, trace_imports))
    base = base_layout(tree, head, old, notes)
    other = stack.enter_context(start_worker(base, head, {})) if base else None
    supply = Resolved(head.subject, config, warns).supply(head, bearings())  # While the workers load.
    if not base or not other:
        return Started(supply, Sides(head), (worker,), tuple(notes))
    problem = _problem_on_base(worker, other, supply)
    if not problem and base.products and base.products.has_own_harness:
        note = "The head's harness does not build on the base, so results are not compared."
        return Started(supply, Sides(head, base, shares_harness=False), (worker, other), (*notes, note))
    if not problem:
        return Started(supply, Sides(head, base), (worker, other), tuple(notes))
    if own := _with_own_harness(base, stack):
        note = f"The head's harness does not work on the base ({_said(problem)}), so results are not compared."
        return Started(supply, Sides(head, base, shares_harness=False), (worker, own), (*notes, note))
    note = f"There is no base to compare with: the harness does not work there ({_said(problem)})."
    return Started(supply, Sides(head), (worker,), (*notes, note))
