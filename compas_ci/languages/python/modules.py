"""How Python's module names and files correspond."""

from pathlib import Path

SUFFIX = ".py"
PACKAGE_FILE = "__init__.py"


def is_package(folder: Path) -> bool:
    return (folder / PACKAGE_FILE).is_file()


def module_in(folder: Path, name: str) -> Path | None:
    """The file or the folder that a dotted name means there."""
    path = folder.joinpath(*name.split("."))
    file = path.with_name(path.name + SUFFIX)
    if file.is_file() and not is_package(path):
        return file
    return path if path.is_dir() and any(path.glob(f"**/*{SUFFIX}")) else None


def module_name(file: Path, home: Path) -> str:
    """`home` is the folder that holds its top-level package."""
    return ".".join(file.relative_to(home).with_suffix("").parts).removesuffix(".__init__")


def main_files(name: str) -> tuple[str, str]:
    """The files that `python -m name` may run."""
    path = name.replace(".", "/")
    return path + SUFFIX, f"{path}/__main__.py"
