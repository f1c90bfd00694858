"""The two sides of a run: the base exported beside the user's checkout, both built, loaded and checked."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from compas_ci.changes.change import Change
from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import build
from compas_ci.execution.client import LoadFailure, Worker
from compas_ci.execution.commands import sources_within, spoiled
from compas_ci.execution.layout import Layout, locate, relative
from compas_ci.execution.outcome import CRASH, OK, Failure, failure_of
from compas_ci.findings.judging import Judge
from compas_ci.jobs.bench import Supply


class BaseTree:
    """The base commit's files, written out when a subject first needs them."""

    def __init__(self, change: Change, stack: ExitStack) -> None:
        self.change, self._stack = change, stack
        self.notes: list[str] = []

    @cached_property
    def top(self) -> Path | None:
        repository, base = self.change.repository, self.change.base
        if not repository or not base:
            return None
        scratch = tempfile.TemporaryDirectory(prefix="compas-base-", ignore_cleanup_errors=True)
        top = Path(self._stack.enter_context(scratch)).resolve() / repository.top.name
        if missing := repository.export(base, top):
            self.notes.append(f"The base's version of these submodules is not in the clone: {', '.join(missing)}.")
        return top

    @cached_property
    def root(self) -> Path | None:
        """The config's folder."""
        if not self.top:
            return None
        root = Path(os.path.normpath(self.top / self.change.prefix))
        root.mkdir(parents=True, exist_ok=True)
        return root

    def borrow_products(self, head: Layout) -> list[str]:
        """Copies what git ignores beside the sources, such as `_version.py` or a compiled module."""
        repository, root = self.change.repository, self.root
        homes = {home / name.partition(".")[0] for name, (_, home) in head.modules.items()}
        inside = [f":(literal){home}" for home in homes if repository and home.is_relative_to(repository.top)]
        if not repository or not root or not inside or head.installed:
            return []
        copied = []
        for name in repository.listed("--others", "--ignored", "--exclude-standard", "--", *inside):
            target = root / relative(repository.top / name, head.root)
            if "__pycache__" not in name and not target.exists() and (repository.top / name).is_file():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(repository.top / name, target)
                copied.append(name)
        return copied


@dataclass(frozen=True)
class Sides:
    head: Layout
    base: Layout | None = None
    base_harness: Layout | None = None
    """The side whose harness runs on the base."""

    @property
    def judge(self) -> Judge:
        return Judge(self.head, self.base, self.base_harness is self.head)

    @property
    def compared(self) -> str:
        return "nothing" if not self.base else "results" if self.base_harness is self.head else "outcomes"

    @contextmanager
    def workers(self, traced: Mapping[str, int]) -> Iterator[tuple[Worker, Worker | None]]:
        with ExitStack() as stack:
            head = stack.enter_context(Worker(self.head, self.head, traced))
            yield (
                head,
                stack.enter_context(Worker(self.base, self.base_harness or self.head, {})) if self.base else None,
            )


def base_layout(tree: BaseTree, head: Layout, old: Subject | None, notes: list[str]) -> Layout | None:
    """The base, built; or None, with a note that says why it cannot be used."""
    if not tree.root:
        return None
    subject, old = head.subject, old or head.subject
    sources, path = (
        tuple(dict.fromkeys([*a, *b]))
        for a, b in ((subject.sources, old.sources), (old.pythonpath, subject.pythonpath))
    )
    subject = replace(
        subject, sources=sources, pythonpath=path, rejects=old.rejects, harness=old.harness or subject.harness
    )
    try:
        build(replace(subject, build=old.build or subject.build), tree.root, head.python)
    except CompasError as error:
        notes.append(f"There is no base to compare with: on the base, {str(error).partition(': ')[2].splitlines()[0]}")
        return None
    copied = [] if subject.build else tree.borrow_products(head)
    if compiled := [name for name in copied if name.endswith((".so", ".dylib"))]:
        notes.append(
            f"Both sides share the checkout's compiled code, such as {compiled[0]}. Set `build` to compare it."
        )
    layout = locate(subject, head.python, tree.root, head.root)
    # An installed copy may stand in for a side only if it does for both.
    if not set(layout.owned) - (layout.installed - head.installed) or layout.installed - head.installed:
        notes.append("There is no base to compare with: it does not have the subject's sources.")
        return None
    return layout


def _misuse(worker: Worker, supply: Supply) -> Failure | None:
    """How the head's harness goes wrong by itself on some valid input, if it does."""
    outcomes = worker.run([*supply.probes(), *supply.each_value()], hangs=1)
    failures = (failure_of(outcome, worker.layout) for outcome in outcomes if outcome.status == CRASH)
    return next((failure for failure in failures if failure.is_misuse), None)


def _said(failure: Failure) -> str:
    return f"{failure.exception}: {failure.message}".strip(": ")


def load_base(
    head: Worker, started: Worker, supply: Supply, stack: ExitStack, notes: list[str]
) -> tuple[Sides, Worker | None]:
    """With the head's harness if that works on the base, else with the base's own.

    A changed harness may load on the base and only fail when it calls what the change adds or renames.
    """
    base, ours = started.layout, head.layout
    is_changed = base.harness_text() != ours.harness_text()
    try:
        started.ready()
        failure = _misuse(started, supply) if is_changed else None
    except LoadFailure as error:
        failure = error.failure
    if failure is None:
        return Sides(ours, base, ours), started
    if is_changed and (own := _misuse(head, supply)) and _said(own) == _said(failure):
        place = f"{own.frames[-1].file}:{own.frames[-1].line}"
        raise CompasError(f"{ours.subject.name}: the changed harness fails on valid inputs at {place}: {_said(own)}.")
    file = base.harness_file()
    if file is None or file.is_file():
        with suppress(LoadFailure):
            worker = stack.enter_context(Worker(base, base, {})).ready()
            notes.append(
                f"The head's harness does not work on the base ({_said(failure)}), so results are not compared."
            )
            return Sides(ours, base, base), worker
    notes.append(f"There is no base to compare with: the harness does not work there ({_said(failure)}).")
    return Sides(ours), None


def check_command_runs(base: Worker, tree: BaseTree, supply: Supply) -> None:
    """A program cannot be traced, but one that runs the base's sources must notice if they are spoiled."""
    layout = base.layout
    if not tree.top or not (files := sources_within(layout, tree.top)):
        return
    for make in (partial(supply.probes, 2), supply.each_value):
        cases = make()
        usual = [(outcome.status, outcome.digest) for outcome in base.run(cases, hangs=1)]
        with spoiled(layout, tree.top, files), Worker(layout, layout, {}, command=base.command) as decoy:
            try:
                if [(outcome.status, outcome.digest) for outcome in decoy.run(cases, hangs=1)] != usual:
                    return
            except LoadFailure:
                return
    if any(status == OK for status, _ in usual):
        raise CompasError(
            f"{layout.subject.name}: the command `{layout.subject.command[0]}` does the same without the code in"
            f" `sources` ({', '.join(layout.subject.sources)}), so the change would not run. Name the program by a"
            " path within the repository, and set `build` if it has to be built."
        )
