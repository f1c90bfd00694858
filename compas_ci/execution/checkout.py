"""The base of a change, exported beside the user's checkout and built."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from compas_ci.changes.change import Change
from compas_ci.config import Subject
from compas_ci.execution.layout import Layout, locate, relative
from compas_ci.execution.native.building import native_base
from compas_ci.execution.shell import BuildFailure, build


class BaseTree:
    """The base commit's files, written out when a subject first needs them."""

    def __init__(self, change: Change, stack: ExitStack) -> None:
        self.change, self._stack = change, stack
        self.notes: list[str] = []
        self.built: dict[str, tuple[Layout | None, list[str]]] = {}
        """By subject, what `base_layout` has found."""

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


def _on_base(subject: Subject, old: Subject) -> Subject:
    """The change may have moved the sources, so those of both configs count."""
    return replace(
        subject,
        sources=tuple(dict.fromkeys([*subject.sources, *old.sources])),
        pythonpath=tuple(dict.fromkeys([*old.pythonpath, *subject.pythonpath])),
        rejects=old.rejects,
        harness=subject.harness and (old.harness or subject.harness),
        fuzzer=subject.fuzzer and (old.fuzzer or subject.fuzzer),
        rewrite=old.rewrite if subject.harness else "",
        feed=old.feed if subject.harness else "",
    )


def base_layout(tree: BaseTree, head: Layout, old: Subject | None, notes: list[str]) -> Layout | None:
    """The base, built; or None, with a note that says why it cannot be used. `old` is from the base's config."""
    name = head.subject.name
    if name not in tree.built:
        own: list[str] = []
        tree.built[name] = _built_base(tree, head, old or head.subject, own), own
    notes += tree.built[name][1]
    return tree.built[name][0]


def _built_base(tree: BaseTree, head: Layout, old: Subject, notes: list[str]) -> Layout | None:
    if not tree.top or not tree.root:
        return None
    subject = _on_base(head.subject, old)
    if old.build and bool(old.fuzzer) == bool(subject.fuzzer):
        subject = replace(subject, build=old.build)
    try:
        native = native_base(head, subject, tree.top, tree.root) if head.products else None
        if not native:
            build(subject, tree.root, head.python)
    except BuildFailure as failure:
        notes.append(f"There is no base to compare with: on the base, {failure.problem.splitlines()[0]}")
        return None
    copied = [] if head.subject.build else tree.borrow_products(head)
    compiled = [name for name in copied if name.endswith((".so", ".dylib"))]
    if compiled:
        notes.append(
            f"Both sides share the checkout's compiled code, such as {compiled[0]}. Set `build` to compare it."
        )
    layout = native or locate(subject, head.python, tree.root, head.root)
    # An installed copy may stand in for a side only if it does for both.
    if not layout.owned or layout.installed - head.installed:
        notes.append("There is no base to compare with: it does not have the subject's sources.")
        return None
    return layout
