"""Several implementations of one format, asked about the same inputs."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import combinations
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, Outcome
from compas_ci.execution.runner import IMPLEMENTATIONS, Row, Runner
from compas_ci.execution.worker.canonical import digest, encode
from compas_ci.execution.workers import start_worker
from compas_ci.findings.confirming import REPEATS
from compas_ci.inputs.health import check_accepts
from compas_ci.inputs.supply import Supply


def _without_tuples(tree: Any) -> Any:
    if isinstance(tree, list):
        return [_without_tuples(item) for item in tree]
    if isinstance(tree, tuple) and tree[0] == "tuple":
        return _without_tuples(tree[1])
    if isinstance(tree, tuple) and tree[0] == "dict":
        return "dict", tuple((key, _without_tuples(item)) for key, item in tree[1])
    return tree


def as_printed(tree: Any) -> Any:
    """A result in the form that a harness and a program can share: JSON data, else text, else bytes."""
    try:
        tree = tree.decode() if isinstance(tree, bytes) else tree
        return encode(json.loads(tree)) if isinstance(tree, str) else _without_tuples(tree)
    except (ValueError, RecursionError):
        return tree


def _code(worker: Worker) -> object:
    """Equal for two copies of a harness that load the very same files."""
    layout = worker.layout
    file = layout.harness_file()
    if not file or not file.is_file():
        return worker
    loaded = {os.path.realpath(path) for path in worker.modules.values()} - {os.path.realpath(file)}
    function = layout.subject.harness.rpartition(":")[2]
    return layout.harness_text(), function, repr(layout.subject.options), loaded


def _check_distinct(first: Worker, second: Worker) -> None:
    files = [worker.layout.harness_file() for worker in (first, second)]
    folders = {file and file.parent for file in files}
    if len(folders) == 2 and _code(first) == _code(second):
        raise CompasError(
            f"`{first.layout.subject.name}` and `{second.layout.subject.name}` are copies of one harness and"
            " import the same files, so they run the same code. Make each a subject with its own `sources`."
        )


def _with_own_options(worker: Worker, case: Case) -> Case:
    """Each gets the options that it has: with the input's setting, or else its own first."""
    own = worker.layout.subject.options
    options = {name: case.options.get(name, next(iter(settings.values()))) for name, settings in own.items()}
    return Case(case.data, options)


def start_workers(layouts: Sequence[Layout], stack: ExitStack) -> list[Worker]:
    """Starts loading each implementation. Only their readers are compared."""
    readers = (replace(layout, subject=replace(layout.subject, rewrite="", feed="")) for layout in layouts)
    return [stack.enter_context(start_worker(layout, layout, {})) for layout in readers]


class Panel:
    def __init__(self, workers: Sequence[Worker], supply: Supply) -> None:
        """Stops if a worker accepts no valid input, or two are the same."""
        self.layouts = [worker.layout for worker in workers]
        self._has_program = any(layout.subject.command for layout in self.layouts)
        self._runner = Runner(workers, supply.probes, IMPLEMENTATIONS, _with_own_options)
        check_accepts(self._runner, supply)
        for first, second in combinations(workers, 2):
            _check_distinct(first, second)

    def _as_printed(self, outcome: Outcome) -> Outcome:
        if outcome.status != OK or outcome.tree is None:
            return outcome
        tree = as_printed(outcome.tree)
        return outcome._replace(tree=tree, digest=digest(tree))

    def _comparable(self, row: Row) -> Row:
        return tuple(map(self._as_printed, row)) if self._has_program else row

    def ask(self, cases: Sequence[Case]) -> list[Row]:
        return [self._comparable(row) for row in self._runner.run(cases, detail=self._has_program)]

    def confirm(self, case: Case) -> Row | None:
        """The outcomes with their results, if they are the same in every fresh process."""

        def answers(row: Row) -> list[tuple[str, bytes]]:
            return [(outcome.status, outcome.digest) for outcome in self._comparable(row)]

        row = self._runner.confirm(
            case, REPEATS, lambda one, other: answers(one) == answers(other), detail=True, hangs=1
        )
        return self._comparable(row) if row else None
