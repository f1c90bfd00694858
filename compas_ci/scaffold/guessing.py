"""Guessing from a project's code: its package, its format, its entry point and its exceptions."""

import re
from dataclasses import dataclass
from pathlib import Path

from compas_ci.languages.python import outline
from compas_ci.languages.python.language import PYTHON
from compas_ci.languages.python.modules import PACKAGE_FILE, SUFFIX, module_name
from compas_ci.spec.locate import bundled_names

_NOT_THE_PARSER = re.compile(r"(tests?|testing|docs?|examples?|bench\w*|fuzz\w*|scripts|tools|setup|conftest|noxfile)$")
_TAKE_CONTENT = ("loads", "parse", "parse_string", "parse_bytes", "decode", "from_bytes")
_TAKE_A_FILE = ("load", "read", "open")
_MOST_FILES = 500
_MOST_BYTES = 200_000
"""Of each file. With `_MOST_FILES`, it keeps a guess quick in a huge package."""
_LEAST_MENTIONS = 5
"""Code that names a format less often only does so in passing."""
_MOST_REJECTS = 8
"""The user has to check each, on one line of the config."""


@dataclass(frozen=True)
class EntryPoint:
    module: str
    function: str
    takes_text: bool
    takes_file: bool


def _files(package: Path) -> list[Path]:
    if package.is_file():
        return [package]
    return [path for path in sorted(package.glob(f"**/*{SUFFIX}")) if path.is_file()][:_MOST_FILES]


def main_package(root: Path) -> Path | None:
    """The repository's largest package; failing that, its largest module."""
    homes = [home for home in (root / "src", root / "lib", root) if home.is_dir()]
    for pattern in (f"*/{PACKAGE_FILE}", f"*{SUFFIX}"):
        files = (file for home in homes for file in sorted(home.glob(pattern)))
        paths = (file.parent if file.name == PACKAGE_FILE else file for file in files)
        found = [path for path in paths if path.stem.isidentifier() and not _NOT_THE_PARSER.match(path.stem)]
        if found:
            return max(found, key=lambda path: sum(file.stat().st_size for file in _files(path)))
    return None


def bundled_format(package: Path) -> str | None:
    """By the package's name, or else by the word that its code says most."""
    names = bundled_names()
    for name in names:
        if name in package.stem.lower().replace("self", ""):  # It has "elf" in it.
            return name
    text = " ".join(PYTHON.decode(file.read_bytes()[:_MOST_BYTES]) for file in _files(package)).lower()
    text = re.sub(r"https?://\S+|\bzip\(", "", text)
    counts = {name: len(re.findall(rf"(?<![a-z]){name}(?![a-z])", text)) for name in names}
    best = max(counts, key=lambda name: counts[name])
    return best if counts[best] >= _LEAST_MENTIONS else None


def rejects(package: Path) -> list[str]:
    """The package's own exceptions that derive from no other of its own."""
    public = {
        found.name: (module_name(file, package.parent), found.bases)
        for file in _files(package)
        for found in outline.classes(file)
        if not found.name.startswith("_")
    }
    roots = [
        f"{module}.{name}"
        for name, (module, bases) in public.items()
        if any(base.endswith(("Error", "Exception")) and base not in public for base in bases)
    ]
    return roots[:_MOST_REJECTS]


def _takes_text(hint: str, is_text_format: bool) -> bool:
    if "bytes" in hint or "Binary" in hint:
        return False
    return "str" in hint or "Text" in hint or is_text_format


def entry_point(package: Path, is_text_format: bool) -> EntryPoint | None:
    """The function with the likeliest name, nearest to the package's top."""
    files = sorted(_files(package), key=lambda file: (file.name != PACKAGE_FILE, len(file.parts)))
    functions = [(file, function) for file in files for function in outline.functions(file)]
    for name in (*_TAKE_CONTENT, *_TAKE_A_FILE):
        for file, function in functions:
            if function.name == name:
                top = files[0]
                is_exported = top.name == PACKAGE_FILE and re.search(rf"\b{name}\b", PYTHON.decode(top.read_bytes()))
                module = package.stem if is_exported else module_name(file, package.parent)
                return EntryPoint(module, name, _takes_text(function.hint, is_text_format), name in _TAKE_A_FILE)
    return None


def install_command(root: Path) -> str:
    """What a workflow runs to install the subject's dependencies."""
    if (root / "pyproject.toml").is_file() or (root / "setup.py").is_file():
        return "python -m pip install -e ."
    if (root / "requirements.txt").is_file():
        return "python -m pip install -r requirements.txt"
    return "echo 'Install the dependencies here.'"
