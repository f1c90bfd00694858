"""A first config for a project that has libFuzzer harnesses. Nothing is built or run."""

import re
from pathlib import Path

from compas_ci.config import FILE_NAME
from compas_ci.files import decode
from compas_ci.scaffold import texts
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.formats import formats_in
from compas_ci.scaffold.metadata import read_metadata
from compas_ci.scaffold.native_builds import build_of
from compas_ci.scaffold.native_tree import NativeTree
from compas_ci.scaffold.starter import Starter
from compas_ci.spec.locate import BUILTIN

_MOST_SUBJECTS = 4
"""Each is built on both sides, and they share a run's budget."""
_LONGEST_NAME = 64
_PRINTS = re.compile(r"\b(printf|puts|putchar|stdout|cout|print(ln)?!)")


def fuzzed_tree(root: Path, package: Path | None) -> NativeTree | None:
    """None if there is no harness, or the project is a Python package that only carries some."""
    if package and read_metadata(root):
        return None
    tree = NativeTree(root)
    return tree if tree.harnesses and tree.parser else None


def _format(tree: NativeTree, harness: str, project: str) -> Guess[str] | None:
    """Of a library that reads several, the one that the harness is named after."""
    code = "\n".join(decode(tree.text(name)) for name in tree.parser)
    found = formats_in(project, code)
    named = [one for one in found if one.value in Path(harness).stem.lower()]
    fitting = named or found
    return fitting[0] if len(fitting) == 1 else None


def _inputs(
    tree: NativeTree, harness: str, project: str, spec: str | None
) -> tuple[dict[str, texts.Setting], list[str]]:
    settings: dict[str, texts.Setting] = {}
    report = []
    if spec:
        settings["spec"] = spec
    elif found := _format(tree, harness, project):
        settings["spec"] = BUILTIN + found.value
        report.append(found.told(f"the format {found.value}"))
    # A corpus also has invalid inputs, which `seeds` must not have beside a spec.
    if tests := sorted({*tree.seeds(harness), *tree.tests}):
        settings["tests"] = tests
        report.append(Guess(tests, "their names promise samples or tests").told(f"`tests` {', '.join(tests)}"))
    if not settings:
        report.append("Found no samples. Unless `build` leaves a seed corpus in $OUT, add `tests` or a `spec`.")
    return settings, report


def native_starter(root: Path, tree: NativeTree, spec: str | None) -> Starter:
    sources = Guess(tree.sources, "that is the code here, tests and tools aside")
    report = [sources.told(f"`sources` {', '.join(sources.value)}")]
    subjects: dict[str, dict[str, texts.Setting]] = {}
    for harness in tree.harnesses[:_MOST_SUBJECTS]:
        build = build_of(tree, harness)
        fuzzer = build.value.fuzzer
        if fuzzer[:_LONGEST_NAME] in subjects:
            continue
        inputs, on_inputs = _inputs(tree, harness, root.name, spec)
        subjects[fuzzer[:_LONGEST_NAME].replace("+", "_")] = {
            **inputs,
            "fuzzer": fuzzer,
            "build": build.value.command,
            "sources": list(sources.value),
        }
        report.append(Guess(fuzzer, f"{harness} is a libFuzzer harness").told(f"the `fuzzer` {fuzzer}"))
        report += [build.told(f"`{build.value.command}`"), *on_inputs]
        if not _PRINTS.search(decode(tree.text(harness))):
            report.append("A harness that prints nothing can show only crashes: have it print what it read.")
    if others := tree.harnesses[_MOST_SUBJECTS:]:
        report.append(f"Left out {', '.join(others)}: add a subject for each that matters.")
    files = {root / FILE_NAME: texts.subjects_text(subjects)}
    return Starter(files, root / tree.harnesses[0], [*sources.value, *tree.tests], list(dict.fromkeys(report)))
