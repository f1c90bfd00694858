"""Real commits that extend a library's Lark grammar, each with a fault planted in the code behind the new syntax.

The library is set up as a user would: `compas init` and `compas map build` on the commit's parent. Its
tests stay those of the parent, so that only the grammar can lead to the new syntax.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.grammars.cases import Shelf
from benchmarks.speed.measure import Failed, table
from benchmarks.subjects import git

_CLONE, _PACKAGE, _TESTS = "python-hcl2", "hcl2", "test"
_MAP_INPUTS, _INPUTS = 1000, 600
_TIMEOUT = 0.2
"""In seconds. The older grammar takes exponential time over an unclosed string, which many mutants have."""


@dataclass(frozen=True)
class Case:
    commit: str
    syntax: str
    file: str
    right: str
    wrong: str


_CASES = [
    Case("04c3f6d9d5", "provider functions", "hcl2/transformer.py", "for arg in args[5]", "for arg in args[6]"),
    Case(
        "5473741b70",
        "template directives",
        "hcl2/transformer.py",
        "return TemplateStringRule(args, meta)",
        "return TemplateStringRule([args[1]], meta)",
    ),
]


def _compas(folder: Path, *arguments: object) -> None:
    command = [sys.executable, "-m", "compas_ci", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        raise Failed(done.stderr)


def _run(folder: Path) -> dict[str, object]:
    _compas(folder, "run", "--base", "HEAD", "--inputs", _INPUTS, "--jobs", 1)
    (subject,) = json.loads((folder / "compas-out/result.json").read_bytes())["subjects"]
    shutil.rmtree(folder / "compas-out")
    return subject


def _row(shelf: Shelf, case: Case) -> list[object]:
    folder = shelf.folder / case.commit
    for part in (_PACKAGE, _TESTS):
        shelf.clones.export(_CLONE, f"{case.commit}~:{part}", folder / part)
    (folder / ".gitignore").write_text("*.bin\n__pycache__/\ncompas-out/\n")
    git(folder, "init", "--quiet")
    _compas(folder, "init")
    with (folder / "compas.yml").open("a") as config:
        config.write(f"    timeout: {_TIMEOUT}\n")
    _compas(folder, "map", "build", "--inputs", _MAP_INPUTS, "--jobs", 1)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "-m", "base")
    shutil.rmtree(folder / _PACKAGE)
    shelf.clones.export(_CLONE, f"{case.commit}:{_PACKAGE}", folder / _PACKAGE)
    file = folder / case.file
    if file.read_text().count(case.right) != 1:
        raise Failed(f"{case.file} does not have `{case.right}` once")
    file.write_text(file.read_text().replace(case.right, case.wrong))
    result = _run(folder)
    plan = result["plan"]
    named = [reason["slices"][0][0] for reason in plan["reasons"] if reason["text"] == "new in the grammar"]
    failing = [f"{one['head']:.50} on `{one['preview']:.40}`" for one in result["findings"] if one["fails"]]
    print(f"{case.commit}: {named}; {failing}", file=sys.stderr)  # A case takes minutes.
    return [case.commit, case.syntax, plan["mode"], ", ".join(named), result["inputs"], "; ".join(failing) or "none"]


def report(shelf: Shelf) -> str:
    heads = ["commit", "syntax", "plan", "named as new", "inputs", "failing findings"]
    return table(heads, [_row(shelf, case) for case in _CASES])
