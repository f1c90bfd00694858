"""Choosing a first harness: one that the project has, a bundled one, or one that calls the entry point."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from compas_ci.config import Scalar
from compas_ci.files import read_text
from compas_ci.scaffold import entry
from compas_ci.scaffold.drafts import BLANK
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.existing import Existing, atheris_harnesses, function_in
from compas_ci.scaffold.texts import HARNESS_FILE
from compas_ci.spec.locate import bundled_harness

_USUAL_FILES = (HARNESS_FILE, "fuzz/harness.py")
_BUNDLED_LIMIT_MB = 1


@dataclass(frozen=True)
class Harness:
    report: list[str]
    rejects: Guess[list[str]] | None
    file: str = HARNESS_FILE
    function: str = "read"
    text: str | None = None
    """None if the project has the file."""
    options: Mapping[str, Sequence[Scalar]] = field(default_factory=dict)
    rewrites: bool = False
    """Its file has a function `rewrite`."""


def kept_harness(root: Path, package: Path | None, found: Sequence[Guess[Existing]]) -> Harness:
    files = [one.value.file.relative_to(root).as_posix() for one in found]
    function = found[0].value.function
    report = [found[0].told(f"the harness {files[0]}:{function.name}")]
    if len(found) > 1:
        report.append(f"These can be further subjects: {', '.join(files[1:])}.")
    if not function.returns:
        report.append(f"`{function.name}` returns nothing. If it returned what was parsed, that would be compared too.")
    rejects = entry.rejects(package) if package else None
    rewrites = bool(function_in(found[0].value.file, "rewrite"))
    return Harness(report, rejects, files[0], function.name, options=function.options, rewrites=rewrites)


def _bundled(name: str, package: Path) -> Harness | None:
    """If it was written for this package."""
    file = bundled_harness(name)
    facts = yaml.safe_load(read_text(file.with_name("subject.yml"), "file", _BUNDLED_LIMIT_MB))
    read = function_in(file, "read")
    if not read or not any(source.partition(".")[0] == package.stem for source in facts["sources"]):
        return None
    choice = Guess(name, f"it was written for `{package.stem}`")
    return Harness(
        [choice.told(f"the bundled harness for {name}")],
        Guess(facts["rejects"], "they come with that harness"),
        text=read_text(file, "harness", _BUNDLED_LIMIT_MB),
        options=read.function.options,
        rewrites=bool(function_in(file, "rewrite")),
    )


def _calling(package: Path | None, bundled: str | None) -> Harness:
    found = entry.entry_point(package, bundled) if package else None
    rejects = entry.rejects(package) if package else None
    if not found:
        return Harness([f"Found no entry point: call your parser in {HARNESS_FILE}."], rejects, text=BLANK)
    report = [found.told(f"the entry point `{found.value.module}.{found.value.function}`")]
    takes_text = found.value.takes_text
    if takes_text:
        report.append(takes_text.told(f"that it takes {'text' if takes_text.value else 'bytes'}"))
    else:
        report.append(f"Nothing says whether it takes bytes or text. If text, decode the input in {HARNESS_FILE}.")
    if takes_text and takes_text.value:
        decodes = "the harness decodes its input"
        own = rejects.value if rejects else []
        evidence = f"the package defines {', '.join(own)} and {decodes}" if own else decodes
        rejects = Guess([*own, "UnicodeDecodeError"], evidence)
    return Harness(report, rejects, text=found.value.draft.text)


def settled_harness(root: Path, package: Path | None, bundled: str | None) -> Harness | None:
    """One that was written for Compás CI and this package. `bundled` is the format's name, if it is a bundled one."""
    usual = (function_in(root / file, "read") for file in _USUAL_FILES)
    found = [Guess(harness, "that file is already here (delete it to get a new one)") for harness in usual if harness]
    if found:
        return kept_harness(root, package, found)
    return _bundled(bundled, package) if bundled and package else None


def untried_harness(root: Path, package: Path | None, bundled: str | None) -> Harness:
    """By the text of the code alone."""
    found = atheris_harnesses(root, package) if package else []
    return kept_harness(root, package, found) if found else _calling(package, bundled)
