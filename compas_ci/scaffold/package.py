"""Guessing which of a project's code is the parser."""

import re
from pathlib import Path

from compas_ci.languages.python.modules import PACKAGE_FILE, SUFFIX
from compas_ci.scaffold.evidence import Guess

_NOT_THE_PARSER = re.compile(
    r"(test\w*|docs?|examples?|bench\w*|fuzz(ers?|ing|_\w+)?|scripts|tools|setup|conftest|noxfile)"
)
_MOST_FILES = 500
"""It keeps a guess quick in a huge package."""


def files_of(package: Path) -> list[Path]:
    if package.is_file():
        return [package]
    return [path for path in sorted(package.glob(f"**/*{SUFFIX}")) if path.is_file()][:_MOST_FILES]


def _size(package: Path) -> int:
    return sum(file.stat().st_size for file in files_of(package))


def main_package(root: Path) -> Guess[Path] | None:
    """The project's largest package; failing that, its largest module."""
    homes = [home for home in (root / "src", root / "lib", root) if home.is_dir()]
    for kind, pattern in (("package", f"*/{PACKAGE_FILE}"), ("module", f"*{SUFFIX}")):
        files = (file for home in homes for file in sorted(home.glob(pattern)) if file.is_file())
        paths = (file.parent if kind == "package" else file for file in files)
        importable = (path for path in paths if path.name.removesuffix(SUFFIX).isidentifier())
        found = [path for path in importable if not _NOT_THE_PARSER.fullmatch(path.stem)]
        if len(found) == 1:
            return Guess(found[0], f"it is the only {kind} here, tests and tools aside")
        if found:
            return Guess(max(found, key=_size), f"it is the largest of {len(found)} {kind}s here")
    return None
