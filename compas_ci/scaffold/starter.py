"""From the guesses to a first config, a first harness, and perhaps a first spec."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import FILE_NAME
from compas_ci.errors import CompasError
from compas_ci.files import read_bytes
from compas_ci.progress import Progress
from compas_ci.scaffold import texts
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.formats import bundled_formats
from compas_ci.scaffold.grammars import MOST_TRIED, Drawn, drawn, fan_files, grammar_files, is_aside
from compas_ci.scaffold.harness import Harness, settled_harness, untried_harness
from compas_ci.scaffold.protocols import blank_harness, party_of
from compas_ci.scaffold.proving import Proven, Prover
from compas_ci.scaffold.suite import Suite
from compas_ci.spec.locate import BUILTIN, SPEC_LIMIT_MB, bundled_names, spec_path
from compas_ci.spec.notations.kinds import notation_of, split_start

_LONGEST_NAME = 64
_FEW_SAMPLES = 8
"""Fewer do not tell the entry points apart, so a grammar's inputs are added."""
_GRAMMAR_FITS = 0.2
"""The share of a grammar's inputs that the harness must accept. A map build learns to avoid much of the rest."""


@dataclass(frozen=True)
class Starter:
    files: dict[Path, str]
    harness: Path
    tests: list[str]
    report: list[str]
    """What was guessed and why, and what is left to the user."""


def spec_reference(root: Path, argument: str) -> str:
    """What a config says for a bundled format or a file. Refuses one that is not there."""
    file, start = split_start(argument)
    if file.endswith(".fan") or notation_of(file) or "/" in file or (root / file).is_file():
        read_bytes(root / file, "spec", SPEC_LIMIT_MB)
        return os.path.relpath(root / file, root) + (f"#{start}" if start else "")
    reference = BUILTIN + argument.removeprefix(BUILTIN)
    spec_path(reference, root)
    return reference


@dataclass(frozen=True)
class _Choice:
    spec: str
    tests: list[str]
    harness: Harness
    report: list[str]
    """On the inputs."""
    figures: Sequence[str] = ()
    party: str = ""


def _format_name(spec: str) -> str | None:
    return spec.removeprefix(BUILTIN) if spec.startswith(BUILTIN) else None


def _untried(root: Path, package: Path | None, spec: str, report: list[str]) -> _Choice:
    bundled = _format_name(spec)
    harness = settled_harness(root, package, bundled) or untried_harness(root, package, bundled)
    return _Choice(spec, [], harness, report)


def _named(root: Path, package: Path | None, spec: str) -> _Choice:
    party = party_of(root, spec)
    if not party:
        return _untried(root, package, spec, [])
    harness = settled_harness(root, package, _format_name(spec)) or blank_harness()
    return _Choice(spec, [], harness, [party.told(f"the `party` {party.value}")], party=party.value)


def _without_samples(root: Path, package: Path | None, formats: Sequence[Guess[str]], why: str) -> _Choice:
    if len(formats) == 1:
        return _untried(root, package, BUILTIN + formats[0].value, [why, _on_format(formats[0])])
    because = f"the code has parts of {', '.join(one.value for one in formats)}" if formats else "nothing points to one"
    line = (
        f"Guessed no format, because {because}. {texts.SPEC_FILE} is only an example: describe yours there,"
        f" put `tests` with a folder of samples in its place, or set `spec` to a bundled one:"
        f" {BUILTIN}{', '.join(bundled_names())}."
    )
    return _untried(root, package, texts.SPEC_FILE, [why, line])


def _unproven(root: Path, package: Path, suite: Suite, formats: Sequence[Guess[str]], why: str) -> _Choice:
    """The harness that the user writes will need the tests."""
    if sum(not one.is_fragment for one in suite.harvested.samples) < suite.enough:
        return _without_samples(root, package, formats, why)
    report = [*_on_tests(suite, ()), why]
    if len(formats) != 1:
        return replace(_untried(root, package, "", report), tests=suite.entries)
    report.append(_on_format(formats[0]))
    return replace(_untried(root, package, BUILTIN + formats[0].value, report), tests=suite.entries)


def _on_format(found: Guess[str]) -> str:
    return found.told(f"the format {found.value}")


def _on_tests(suite: Suite, folders: Sequence[str]) -> list[str]:
    count = sum(not one.is_fragment for one in suite.harvested.samples)
    skipped = "".join(f"; skipped {reason}: {number:,}" for reason, number in suite.harvested.skipped)
    guesses = [Guess(folder, "the harness accepts its samples") for folder in folders]
    if count:
        guesses.insert(0, Guess(", ".join(suite.entries), f"there are {count:,} literals and samples in it{skipped}"))
    return [guess.told(f"`tests` {guess.value}") for guess in guesses]


def _loadable(root: Path, package: Path, report: list[str]) -> list[Drawn]:
    found = []
    for spec in grammar_files(root, package)[:MOST_TRIED]:
        try:
            found.append(drawn(root, spec))
        except CompasError as error:
            report.append(f"The grammar {spec} does not load: {error}")
    return [one for one in found if one.inputs]


def _fitting(prover: Prover, proven: Proven, grammars: Sequence[Drawn], report: list[str]) -> str:
    """The first grammar that the harness reads, if any."""
    for grammar in grammars:
        share = prover.accepted_share(proven, grammar.inputs)
        if share >= _GRAMMAR_FITS:
            report.append(
                Guess(grammar.spec, f"the harness accepts {share:.0%} of its inputs").told(f"`spec` {grammar.spec}")
            )
            return grammar.spec
        report.append(
            f"The harness does not seem to read {grammar.spec}. If it should, set `spec: {grammar.spec}#RULE`."
        )
    return ""


def _tried(
    root: Path,
    package: Path,
    suite: Suite,
    formats: Sequence[Guess[str]],
    grammars: Sequence[Drawn],
    progress: Progress,
) -> _Choice:
    bundled = formats[0].value if len(formats) == 1 else None
    prover = Prover(root, package, suite, progress)
    settled = settled_harness(root, package, bundled)
    proven = prover.given(settled) if settled else prover.best()
    if not proven:
        tried = "The harness does not accept" if settled else "Found no call of the package's Python code that accepts"
        return _unproven(root, package, suite, formats, f"{tried} the inputs of the tests.")
    folders = prover.fitting_folders(proven)
    tests = [*suite.entries, *folders] or list(suite.folders)
    report = _on_tests(suite, folders)
    spec = _fitting(prover, proven, grammars, report)
    if not spec and bundled and prover.fits(proven, BUILTIN + bundled):
        spec = BUILTIN + bundled
        report.append(_on_format(formats[0]))
    return _Choice(spec, tests, proven.harness, report, prover.figures(proven))


def _guessed(root: Path, package: Path | None, grammars: Sequence[Drawn], progress: Progress) -> _Choice:
    formats = bundled_formats(package) if package else []
    suite = Suite(root, package) if package else None
    if suite and grammars and len(suite.samples) < _FEW_SAMPLES:
        suite.samples += grammars[0].inputs
    if not package or not suite or not suite.samples:
        return _without_samples(root, package, formats, "Found no tests with literals, and no sample files.")
    try:
        return _tried(root, package, suite, formats, grammars, progress)
    except CompasError as error:
        why = (
            f"Nothing was tried: {str(error).rstrip('.')}. Once the project's code runs here, delete {FILE_NAME} and"
            f" {texts.HARNESS_FILE}, and run this again."
        )
    return _unproven(root, package, suite, formats, why)


def _chosen(root: Path, package: Path | None, spec: str | None, progress: Progress) -> _Choice:
    if spec and not notation_of(spec):
        return _named(root, package, spec)
    report: list[str] = []
    grammars = [drawn(root, spec)] if spec else _loadable(root, package or root, report)
    choice = _guessed(root, package, grammars, progress)
    if spec and choice.figures:
        return replace(choice, spec=spec)
    own = [one.spec for one in grammars if spec or not is_aside(one.spec)]
    is_open = not choice.figures and not _format_name(choice.spec)
    if own and (spec or is_open):
        guess = [] if spec else [Guess(own[0], "it is the project's own grammar").told(f"`spec` {own[0]}")]
        report += [*guess, "No call of the code was seen to read it."]
        return replace(_untried(root, package, own[0], report), tests=choice.tests)
    fan = next((name for name in fan_files(root) if name != texts.SPEC_FILE), "") if is_open else ""
    if fan:
        named = _named(root, package, fan)
        report += [Guess(fan, "it is the project's own spec").told(f"`spec` {fan}"), *named.report]
        return replace(named, tests=choice.tests, report=report)
    return replace(choice, report=[*report, *choice.report])


def _settings(root: Path, package: Path | None, choice: _Choice) -> dict[str, texts.Setting]:
    harness = choice.harness
    settings: dict[str, texts.Setting] = {}
    if choice.spec:
        settings["spec"] = choice.spec
    if choice.party:
        settings["party"] = choice.party
    if choice.tests:
        settings["tests"] = choice.tests
    settings["harness"] = f"{harness.file}:{harness.function}"
    if harness.rewrites:
        settings["rewrite"] = f"{harness.file}:rewrite"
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


def _subject_name(root: Path, package: Path | None, spec: str) -> str:
    if spec == texts.SPEC_FILE:
        return "parser"
    # A project's own grammar is often just `grammar.lark`.
    named = spec_path(spec, root) if spec and not (package and notation_of(spec)) else package or root
    return re.sub(r"\W+", "_", named.stem)[:_LONGEST_NAME]


def starter(root: Path, found: Guess[Path] | None, spec: str | None, progress: Progress) -> Starter:
    """`found` is the parser's package. Without a `spec`, its code is tried on the inputs of its tests."""
    package = found.value if found else None
    if found:
        report = [found.told(f"`sources` {found.value.relative_to(root).as_posix()}")]
    else:
        report = ["Found no Python package or module here: list the parser's files under `sources`."]
    choice = _chosen(root, package, spec, progress)
    harness = choice.harness
    files = {root / choice.spec: texts.SPEC} if choice.spec == texts.SPEC_FILE else {}
    if harness.text is not None:
        files[root / harness.file] = harness.text
    name = _subject_name(root, package, choice.spec)
    files[root / FILE_NAME] = texts.config_text(name, _settings(root, package, choice))
    report += [*choice.report, *_harness_report(harness), *choice.figures]
    return Starter(files, root / harness.file, choice.tests, report)
