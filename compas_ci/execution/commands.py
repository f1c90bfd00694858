"""A `command` subject on one side: pointed at that side's files, and made to prove that it uses them."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from compas_ci.execution.layout import Layout, subject_environment

_SPOILED = b"\n) this file is spoiled (\n"


@dataclass(frozen=True)
class Invocation:
    arguments: list[str]
    environment: dict[str, str]
    """Only the variables that differ from ours."""


def invocation(layout: Layout) -> Invocation:
    """A path into the user's checkout becomes this side's, wherever this side has such a file."""

    def moved(found: re.Match[str]) -> str:
        there = f"{layout.root}{found[1] or ''}"
        return there if os.path.exists(there) else found[0]

    def on_this_side(text: str) -> str:
        return re.sub(rf"(?<![\w./-]){re.escape(str(layout.head))}(/[^:]*)?(?![^:])", moved, text)

    ours = subject_environment()
    theirs = {name: on_this_side(value) for name, value in ours.items()}
    # Ahead of an installed copy, in case the program is Python.
    homes = [*layout.import_path, *(home for _, home in layout.modules.values() if home.is_relative_to(layout.root))]
    if homes and not layout.installed:
        entries = [*map(str, dict.fromkeys(homes)), theirs.get("PYTHONPATH", "")]
        theirs["PYTHONPATH"] = os.pathsep.join(filter(None, entries))
    changed = {name: value for name, value in theirs.items() if value != ours.get(name)}
    return Invocation([on_this_side(word) for word in layout.subject.command], changed)


def sources_within(base: Layout, top: Path) -> set[Path]:
    """The real paths of the sources, but for those that a link takes out of the exported tree."""
    paths = ((base.root / entry).resolve() for entry in base.owned if entry not in base.installed)
    files = (file.resolve() for path in paths for file in (path, *path.glob("**/*")))
    return {file for file in files if file.is_relative_to(top) and file.is_file()}


@contextmanager
def spoiled(base: Layout, top: Path, files: set[Path]) -> Iterator[None]:
    """For a while, the exported tree has nonsense in these files, and nothing that was built from them."""
    aside = top.rename(top.with_name(f"{top.name}.aside"))
    try:
        if not base.subject.build:
            shutil.copytree(aside, top, symlinks=True, copy_function=os.link)
        base.root.mkdir(parents=True, exist_ok=True)
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)  # It is a hard link to the real one.
            file.write_bytes(_SPOILED)
            file.chmod(0o755)
        yield
    finally:
        shutil.rmtree(top, ignore_errors=True)
        aside.rename(top)
