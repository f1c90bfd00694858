"""From the guesses to a first config, a first harness, and perhaps a first spec."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import FILE_NAME
from compas_ci.files import read_bytes
from compas_ci.scaffold import texts
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.formats import bundled_formats
from compas_ci.scaffold.harness import Harness, choose_harness
from compas_ci.spec.locate import BUILTIN, SPEC_LIMIT_MB, bundled_names, spec_path

_LONGEST_NAME = 64


@dataclass(frozen=True)
class Starter:
    files: dict[Path, str]
    harness: Path
    report: list[str]
    """What was guessed and why, and what is left to the user."""


def spec_reference(root: Path, argument: str) -> str:
    """What a config says for a bundled format or a file. Refuses one that is not there."""
    if argument.endswith(".fan") or "/" in argument or (root / argument).is_file():
        read_bytes(root / argument, "spec", SPEC_LIMIT_MB)
        return os.path.relpath(root / argument, root)
    reference = BUILTIN + argument.removeprefix(BUILTIN)
    spec_path(reference, root)
    return reference


def _guessed_spec(package: Path | None) -> tuple[str, str]:
    """The spec, and a line for the report."""
    found = bundled_formats(package) if package else []
    if len(found) == 1:
        return BUILTIN + found[0].value, found[0].told(f"the format {found[0].value}")
    why = f"the code has parts of {', '.join(one.value for one in found)}" if found else "nothing points to one"
    return texts.SPEC_FILE, (
        f"Guessed no format, because {why}. {texts.SPEC_FILE} is only an example: describe yours there,"
        f" or set `spec` to a bundled one: {BUILTIN}{', '.join(bundled_names())}."
    )


def _settings(root: Path, package: Path | None, spec: str, harness: Harness) -> dict[str, texts.Setting]:
    settings: dict[str, texts.Setting] = {"spec": spec, "harness": f"{harness.file}:{harness.function}"}
    if package and package.parent != root:
        settings["pythonpath"] = [package.parent.name]
    settings["sources"] = [package.relative_to(root).as_posix()] if package else []
    settings["rejects"] = harness.rejects.value if harness.rejects else []
    if harness.options:
        settings["options"] = harness.options
    return settings


def _harness_report(harness: Harness) -> list[str]:
    report = list(harness.report)
    if harness.options:
        options = Guess(", ".join(harness.options), "the harness takes them as flags or literals")
        report.append(options.told(f"the `options` {options.value}"))
    if harness.rejects:
        report.append(harness.rejects.told(f"`rejects` {', '.join(harness.rejects.value)}"))
    else:
        report.append("Found no exception of the parser's own: list those that refuse an input under `rejects`.")
    return report


def starter(root: Path, found: Guess[Path] | None, spec: str | None) -> Starter:
    """`found` is the parser's package. Without a `spec`, the format is guessed."""
    package = found.value if found else None
    if found:
        report = [found.told(f"`sources` {found.value.relative_to(root).as_posix()}")]
    else:
        report = ["Found no Python package or module here: list the parser's files under `sources`."]
    files = {}
    if not spec:
        spec, line = _guessed_spec(package)
        report.append(line)
    if spec == texts.SPEC_FILE:
        name = "parser"
        files[root / spec] = texts.SPEC
    else:
        name = re.sub(r"\W+", "_", spec_path(spec, root).stem)[:_LONGEST_NAME]
    harness = choose_harness(root, package, name if spec.startswith(BUILTIN) else None)
    if harness.text is not None:
        files[root / harness.file] = harness.text
    files[root / FILE_NAME] = texts.config_text(name, _settings(root, package, spec, harness))
    return Starter(files, root / harness.file, [*report, *_harness_report(harness)])
