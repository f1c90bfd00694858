"""Several implementations of one format, asked about the same inputs."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from compas_ci.config import FILE_NAME, Config, Scalar, Subject
from compas_ci.errors import CompasError, did_you_mean
from compas_ci.execution.building import build
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.layout import Layout, interpreter, locate, locate_head
from compas_ci.execution.outcome import HANG, OK, Outcome
from compas_ci.execution.worker.canonical import digest, encode
from compas_ci.jobs.bench import Supply, refuses_everything, warm

_PATIENCE = 3
"""After so many hangs that outlast the whole timeout, an implementation only gets the brief one."""


def _home(target: str) -> tuple[str, ...]:
    """A harness file's own folder comes first for imports, as a script's does; for a package, the one above."""
    folders = Path(target).absolute().parents if target.endswith(".py") else ()
    return next(((str(folder),) for folder in folders if not (folder / "__init__.py").is_file()), ())


def _code(worker: Worker) -> object:
    """Equal for two copies of a harness that load the very same files."""
    layout, file = worker.layout, worker.layout.harness_file()
    if not file or not file.is_file():
        return worker
    loaded = {os.path.realpath(path) for path in worker.modules.values()} - {os.path.realpath(file)}
    function = layout.subject.harness.rpartition(":")[2]
    return layout.harness_text(), function, repr(layout.subject.options), loaded


def implementation(config: Config, text: str, spec: Subject) -> Layout:
    """`text` is a subject, a command with `{file}`, or a harness, for which any exception is a refusal."""
    if text in config.subjects:
        return locate_head(config, config.subjects[text])
    bare = Subject(text, spec.spec, place="the command line")
    if "{file}" in text:
        try:
            subject = replace(bare, command=tuple(shlex.split(text)), options=spec.options)
        except ValueError as error:
            raise CompasError(f"The command `{text}` cannot be split into arguments: {error}.") from None
    elif re.fullmatch(r".+:[\w.]+", text):
        subject = replace(bare, harness=text, rejects=("Exception",), pythonpath=_home(text.rpartition(":")[0]))
    else:
        raise CompasError(
            f"`{text}` is not an implementation.{did_you_mean(text, config.subjects)} Give a subject of {FILE_NAME},"
            " a harness as `file.py:function`, or a command with `{file}`, in quotes."
        )
    return locate(subject, interpreter(config), Path.cwd())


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


@dataclass(frozen=True)
class Split:
    """How the implementations stand on one input. Equal splits are taken to have related causes."""

    stances: tuple[tuple[str, int], ...]
    """For each: its status, and the first implementation that did the same."""
    causes: tuple[str, ...]
    """For each that did not return: its exception or complaint, and where that came from."""

    @property
    def is_unanimous(self) -> bool:
        return len(set(self.stances)) == 1


def _cause(outcome: Outcome) -> str:
    if not outcome.error or outcome.status == HANG:
        return ""
    name, message, frames = outcome.error
    return f"{name} {frames[-1] if frames and name != 'RecursionError' else re.sub(r'[0-9]+', '', message)}"


def split_of(outcomes: Sequence[Outcome]) -> Split:
    answers = [(outcome.status, outcome.digest) for outcome in outcomes]
    return Split(tuple((answer[0], answers.index(answer)) for answer in answers), tuple(map(_cause, outcomes)))


class Panel:
    def __init__(self, layouts: Sequence[Layout], stack: ExitStack) -> None:
        """Builds each implementation and starts loading it."""
        for layout in layouts:
            build(layout.subject, layout.root, layout.python)
        self.workers = [stack.enter_context(Worker(layout, layout, {})) for layout in layouts]
        self.has_program = any(layout.subject.command for layout in layouts)
        self.brief = 0.25
        """A first limit for one input."""
        self._hangs: Counter[Worker] = Counter()

    @staticmethod
    def _cases(worker: Worker, cases: Sequence[Case]) -> list[Case]:
        """Each gets the options that it has: with the input's setting, or else its own first."""
        own: Mapping[str, Mapping[str, Scalar]] = worker.layout.subject.options
        first = {name: next(iter(settings.values())) for name, settings in own.items()}
        return [(data, {name: given.get(name, first[name]) for name in own}, False) for data, given, _ in cases]

    def check(self, supply: Supply) -> None:
        """Warms each worker, and stops if one accepts no valid input or two are the same."""
        probes = supply.probes()
        for worker in self.workers:
            (outcomes,), took = warm([worker], self._cases(worker, probes))
            self.brief = max(self.brief, 2 * took)
            if refuses_everything(worker, outcomes):
                outcomes += worker.run(self._cases(worker, supply.each_value()), hangs=1)
            if error := refuses_everything(worker, outcomes):
                raise error
        for first, second in combinations(self.workers, 2):
            files = [one.layout.harness_file() for one in (first, second)]
            if len({file and file.parent for file in files}) == 2 and _code(first) == _code(second):
                raise CompasError(
                    f"`{first.layout.subject.name}` and `{second.layout.subject.name}` are copies of one harness and"
                    " import the same files, so they run the same code. Make each a subject with its own `sources`."
                )

    def _comparable(self, outcome: Outcome) -> Outcome:
        if not self.has_program or outcome.status != OK or outcome.tree is None:
            return outcome
        tree = as_printed(outcome.tree)
        return outcome._replace(tree=tree, digest=digest(tree))

    def _patiently(self, worker: Worker, case: Case, outcome: Outcome) -> Outcome:
        if outcome.status == HANG and self._hangs[worker] < _PATIENCE:
            outcome = worker.run(self._cases(worker, [case]), detail=True)[0]
            self._hangs[worker] += outcome.status == HANG
        return outcome

    def ask(self, cases: Sequence[Case]) -> list[tuple[Outcome, ...]]:
        """Every implementation's outcome for each case."""
        for worker in self.workers:
            limit = min(self.brief, worker.layout.subject.timeout)
            worker.submit(self._cases(worker, cases), timeout=limit, detail=self.has_program)
        columns = [
            [self._comparable(self._patiently(worker, *pair)) for pair in zip(cases, worker.collect(), strict=True)]
            for worker in self.workers
        ]
        return list(zip(*columns, strict=True))

    def confirm(self, case: Case, times: int) -> tuple[Outcome, ...] | None:
        """The outcomes with their results, if they are the same in so many fresh processes."""
        for worker in self.workers:
            worker.submit(self._cases(worker, [case] * times), isolate=True, detail=True, hangs=1)
        columns = [[self._comparable(outcome) for outcome in worker.collect()] for worker in self.workers]
        is_steady = all(len({(outcome.status, outcome.digest) for outcome in column}) == 1 for column in columns)
        return tuple(column[0] for column in columns) if is_steady else None
