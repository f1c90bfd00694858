"""Finding the harnesses that a project already has."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from compas_ci.languages.python import outline
from compas_ci.languages.python.modules import SUFFIX
from compas_ci.scaffold.evidence import Guess

_NOT_ITS_CODE = ("node_modules", "site-packages", "__pycache__", "build", "dist")
_MARKS_OF_OTHERS = ("pyvenv.cfg", "conda-meta", ".git", "compas.yml")
"""A folder with one of these is an environment, or a project of its own."""
_MOST_FILES = 5000
"""It keeps the search quick in a huge repository."""


@dataclass(frozen=True)
class Existing:
    file: Path
    function: outline.Function


def function_in(file: Path, name: str) -> Existing | None:
    return next((Existing(file, found) for found in outline.functions(file) if found.name == name), None)


def own_files(root: Path) -> Iterator[Path]:
    for folder, names, files in os.walk(root):
        own = (name for name in names if name not in (*_NOT_ITS_CODE, ".git"))
        names[:] = sorted(n for n in own if not any(os.path.exists(Path(folder, n, m)) for m in _MARKS_OF_OTHERS))
        yield from (Path(folder, file) for file in sorted(files))


def atheris_harnesses(root: Path, package: Path) -> list[Guess[Existing]]:
    """Those that import the package. Hidden folders count, since ClusterFuzzLite keeps its harnesses in one."""
    found = []
    for file in islice((file for file in own_files(root) if file.name.endswith(SUFFIX)), _MOST_FILES):
        if "atheris" not in outline.text(file):
            continue
        imported = outline.imports(file)
        if "atheris" not in imported or not (package.stem in imported or file.is_relative_to(package)):
            continue
        harness = function_in(file, outline.atheris_target(file) or "TestOneInput")
        if harness:
            found.append(Guess(harness, f"it is an Atheris harness for `{package.stem}`"))
    return found
