"""Guessing what a workflow must set up: the version of Python, and the project with the extras that it needs."""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from compas_ci.languages.python import outline
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.metadata import Metadata, read_metadata

_USUAL_PYTHON = "3.12"
_PYTHONS = (_USUAL_PYTHON, "3.13", "3.14", "3.11", "3.10", "3.15")
"""In order of preference. The action needs a second Python beside 3.10."""
_NEWEST_PATCH = 99
"""Stands for the release that setup-python picks for a version without a patch level."""
_FOR_DEVELOPERS = re.compile(r"(dev(el\w*)?|test(s|ing)?|docs?|lint\w*|typing|bench\w*|fuzz\w*)")
_OTHERWISE_NAMED = {
    "PIL": ["pillow"], "bs4": ["beautifulsoup4"], "Crypto": ["pycryptodome"], "Cryptodome": ["pycryptodomex"],
    "cv2": ["opencv-python"], "elftools": ["pyelftools"], "attr": ["attrs"],
}  # fmt: skip
"""Modules whose distribution cannot be told from their name, in case it is not installed here."""


@dataclass(frozen=True)
class Environment:
    python: str
    install: str
    """A shell command, or empty."""
    report: list[str]


NATIVE_ENVIRONMENT = Environment(
    _USUAL_PYTHON, "", ["The workflows install nothing: add a step for the packages that `build` needs."]
)


def _python(declared: Metadata) -> Guess[str] | None:
    try:
        allowed = SpecifierSet(declared.python)
    except InvalidSpecifier:
        return None
    fitting = [version for version in _PYTHONS if f"{version}.{_NEWEST_PATCH}" in allowed]
    fitting += [version for version in re.findall(r"3\.1\d(?:\.\d+)?", declared.python) if version in allowed]
    if not fitting:
        return None
    # With `==3.11`, only the first release will do.
    is_first_only = fitting[0].count(".") == 1 and f"{fitting[0]}.{_NEWEST_PATCH}" not in allowed
    version = f"{fitting[0]}.0" if is_first_only else fitting[0]
    return Guess(version, f"{declared.file} requires `{declared.python}`")


def _names(requirements: Iterable[str]) -> set[str]:
    starts = (re.match(r"[\w.-]+", requirement) for requirement in requirements)
    return {canonicalize_name(start[0]) for start in starts if start}


def _extras(metadata: Sequence[Metadata], imported: Collection[str]) -> list[Guess[str]]:
    """For each module that only an extra brings, the smallest such extra."""
    offered = {
        name: _names(requirements)
        for declared in metadata
        for name, requirements in declared.extras.items()
        if re.fullmatch(r"[\w.-]+", name) and not _FOR_DEVELOPERS.fullmatch(name)
    }
    brought = _names(requirement for declared in metadata for requirement in declared.required)
    installed = packages_distributions() if offered else {}
    chosen = []
    for module in sorted(imported):
        known = [*installed.get(module, ()), *_OTHERWISE_NAMED.get(module, ())]
        providers = _names([module, f"py{module}", f"python-{module}", *known])
        fitting = [name for name in offered if offered[name] & providers]
        if fitting and not brought & providers:
            smallest = min(fitting, key=lambda name: len(offered[name]))
            brought |= offered[smallest]
            chosen.append(Guess(smallest, f"it brings `{module}`, which the code imports"))
    return chosen


def _install(root: Path, metadata: Sequence[Metadata], extras: Sequence[Guess[str]]) -> Guess[str] | None:
    if metadata:
        names = ",".join(sorted(extra.value for extra in extras))
        target = shlex.quote(f".[{names}]" if names else ".")
        return Guess(f"python -m pip install -e {target}", f"{metadata[0].file} describes a package")
    if (root / "requirements.txt").is_file():
        return Guess("python -m pip install -r requirements.txt", "that file is here, and no packaging file")
    return None


def environment(root: Path, package: Path | None, code: Iterable[Path]) -> Environment:
    """`code` are the files of the parser and of its harness."""
    metadata = read_metadata(root)
    report = []
    declared = next((one for one in metadata if one.python), None)
    python = _python(declared) if declared else None
    if python:
        report.append(python.told(f"Python {python.value} for the workflows"))
    elif declared:
        report.append(
            f"No Python from 3.10 on is known to fit `{declared.python}` in {declared.file}."
            f" The workflows have {_USUAL_PYTHON}: check `python-version` there."
        )
    else:
        report.append(f"The project names no version of Python. The workflows have {_USUAL_PYTHON}.")
    imported = {module for file in code for module in outline.imports(file)} - {package.stem if package else ""}
    extras = _extras(metadata, imported)
    report += [extra.told(f"the extra `{extra.value}`") for extra in extras]
    install = _install(root, metadata, extras)
    if install:
        report.append(install.told(f"`{install.value}`"))
    else:
        report.append("Found no packaging file and no requirements.txt, so the workflows install nothing.")
    return Environment(python.value if python else _USUAL_PYTHON, install.value if install else "", report)
