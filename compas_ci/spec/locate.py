"""Where a spec's files are."""

import contextlib
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from compas_ci.errors import SpecError, did_you_mean
from compas_ci.files import decoded, read_bytes, read_text
from compas_ci.spec.notations.kinds import companions, notation_of, split_start

BUILTIN = "builtin:"
SPEC_LIMIT_MB = 4

ReadFile = Callable[[Path], tuple[str, str]]
"""Gives a file's text and its digest."""


def bundled_folder() -> Path:
    """The bundled specs: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "_specs" if (package / "_specs").is_dir() else package.parent / "specs"


def bundled_names() -> list[str]:
    return sorted(p.stem for p in bundled_folder().glob("*/*.fan") if p.stem == p.parent.name)


def _bundled(reference: str) -> Path:
    name = reference.removeprefix(BUILTIN)
    if name not in (names := bundled_names()):
        raise SpecError(
            f"There is no bundled format `{name}`.{did_you_mean(name, names)} There are: {', '.join(names)}."
        )
    return bundled_folder() / name


def spec_path(reference: str, root: Path) -> Path:
    """The file behind `builtin:NAME`, or behind a path relative to `root`."""
    if reference.startswith(BUILTIN):
        folder = _bundled(reference)
        return folder / f"{folder.name}.fan"
    return root / split_start(reference)[0]


def bundled_harness(reference: str) -> Path:
    return _bundled(reference) / "harness.py"


def find_include(name: str, folders: list[Path]) -> Path:
    """An included file: in `folders`, in their order, then where Fandango keeps shared specs."""
    if name.startswith(BUILTIN):
        return spec_path(name, Path())
    name = split_start(name)[0]
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    data_dirs = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    on_macos = [Path(os.path.expanduser("~/Library/Fandango")), Path("/Library/Fandango")]
    searched = [
        *folders,
        *(Path(folder) for folder in os.environ.get("FANDANGO_PATH", "").split(":") if folder),
        *(on_macos if sys.platform == "darwin" else []),
        *(Path(folder, "fandango") for folder in [data_home, *data_dirs.split(":")]),
    ]
    for folder in searched:
        if (folder / name).is_file():
            return folder / name
    raise SpecError(f"the included file `{name}` is not in {folders[0]} or on FANDANGO_PATH.")


def read_spec(path: Path) -> tuple[str, str]:
    """A spec file's text and its digest, which no encoding or line end changes."""
    text = read_text(path, "spec", SPEC_LIMIT_MB)
    return text, hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


def encoding_warnings(path: Path) -> list[str]:
    found = decoded(read_bytes(path, "spec", SPEC_LIMIT_MB))
    if found.is_unicode:
        return []
    return [
        f"{path.name}: it is not Unicode, so it was read as {found.encoding}."
        " If its literals were meant otherwise, save all of it as UTF-8."
    ]


def spec_files(reference: str, root: Path) -> dict[Path, str]:
    """The digest of a spec's file and of each that it includes, found without parsing it."""
    files: dict[Path, str] = {}
    pending = [(spec_path(reference, root), list[Path]())] if reference else []
    for path, folders in pending:
        if (path := path.resolve()) not in files:
            text, files[path] = read_spec(path)
            pending += [(file, []) for file in companions(path, text)]
            for name in [] if notation_of(path) else re.findall(r"""(?m)^\s*include\s*\(\s*["'](.+?)["']\s*\)""", text):
                with contextlib.suppress(SpecError):  # Loading the spec will say so, with the line.
                    pending.append((find_include(name, [path.parent, *folders]), [path.parent, *folders]))
    return files


def spec_digest(reference: str, root: Path) -> str:
    text = "".join(spec_files(reference, root).values()) + split_start(reference)[1]
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]
