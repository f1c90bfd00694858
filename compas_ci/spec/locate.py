"""Where a spec's files are."""

import os
from pathlib import Path

from compas_ci.errors import SpecError, did_you_mean

BUILTIN = "builtin:"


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
    return root / reference


def bundled_harness(reference: str) -> Path:
    return _bundled(reference) / "harness.py"


def find_include(name: str, folders: list[Path]) -> Path:
    """An included file: in `folders`, in their order, then where Fandango keeps shared specs."""
    if name.startswith(BUILTIN):
        return spec_path(name, Path())
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    data_dirs = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    searched = [
        *folders,
        *(Path(folder) for folder in os.environ.get("FANDANGO_PATH", "").split(":") if folder),
        *(Path(folder, "fandango") for folder in [data_home, *data_dirs.split(":")]),
    ]
    for folder in searched:
        if (folder / name).is_file():
            return folder / name
    raise SpecError(f"the included file `{name}` is not in {folders[0]} or on FANDANGO_PATH.")
