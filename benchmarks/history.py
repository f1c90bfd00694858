"""Replays a library's real commits, each against its parent, with one map that is never refreshed.

The clone is only read: its package is copied, commit by commit, into a scratch repository. Each new
finding is then checked by a plain Python process on each side, which uses none of the product.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from benchmarks.subjects import ROOT, git
from compas_ci.config import Config, load_config
from compas_ci.jobs.map_build import build_map
from compas_ci.model.enums import Mode
from compas_ci.model.result import Finding, Plan
from compas_ci.planning.subjects import plan_change
from compas_ci.search.options import RunOptions
from compas_ci.search.running import execute


@dataclass(frozen=True)
class Library:
    package: str
    harness: str
    """The text of a file that defines `read`."""
    settings: dict[str, Any]


_PDF = yaml.safe_load((ROOT / "compas.yml").read_text(encoding="utf-8"))["subjects"]["pdf"]
LIBRARIES = {
    "toml": Library(
        "tomli",
        "import tomli\n\n\ndef read(data):\n    return tomli.loads(data.decode())\n",
        {"rejects": ["tomli.TOMLDecodeError", "UnicodeDecodeError"]},
    ),
    "pdf": Library("pypdf", (ROOT / "specs/pdf/harness.py").read_text(encoding="utf-8"), _PDF),
}
_FOLDERS = ("src", ".")
_BY_HAND = """
import json, os, pydoc, re, runpy, sys
harness, file, options, rejects, package, *folders = sys.argv[1:]
sys.path[:0] = map(os.path.abspath, folders)
read = runpy.run_path(harness)["read"]
assert sys.modules[package].__file__.startswith(os.getcwd()), "an installed copy was imported"
try:
    result = repr(read(open(file, "rb").read(), **json.loads(options)))
    outcome = ["ok", re.sub(r" at 0x\\w+|(?<=, )\\d{12,}(?=\\))", "", result)]  # Without objects' addresses.
except Exception as error:
    is_refusal = isinstance(error, tuple(filter(None, map(pydoc.locate, rejects.split()))))
    outcome = ["rejected" if is_refusal else "crash", type(error).__name__]
print(json.dumps(outcome))
"""
_ON_HEAD = {"crash": "crash", "hang": "hang", "rejected": "rejected", "changed": "ok", "accepted": "ok"}


@dataclass
class Row:
    commit: str
    title: str
    plan: Plan | None = None
    error: str = ""
    findings: list[tuple[str, bool]] = field(default_factory=list)
    """The kind of each new finding, and whether it reproduced."""


class Replay:
    def __init__(self, clone: Path, name: str, folder: Path) -> None:
        self.clone, self.name, self.folder, self.library = clone, name, folder, LIBRARIES[name]
        self.root = folder / "repository"
        self.paths = [Path(top, self.library.package).as_posix() for top in _FOLDERS]

    def commits(self, count: int) -> list[str]:
        """The latest that touch the package's Python files, the oldest first."""
        patterns = [f"{path}/*.py" for path in self.paths]
        return git(self.clone, "rev-list", "--first-parent", f"-{count}", "HEAD", "--", *patterns).split()[::-1]

    def export(self, commit: str, target: Path) -> None:
        target.mkdir(exist_ok=True)
        for path in self.paths:
            shutil.rmtree(target / path, ignore_errors=True)
        present = git(self.clone, "ls-tree", "--name-only", commit, "--", *self.paths).split()
        archive = self.folder / "package.tar"
        git(self.clone, "archive", f"--output={archive}", commit, *present)
        shutil.unpack_archive(archive, target, filter="data")

    def start(self, commit: str, given_map: Path | None, inputs: int | None) -> Config:
        self.export(commit, self.root)
        subject = self.library.settings | {
            "spec": f"builtin:{self.name}",
            "harness": "harness.py:read",
            "sources": [self.library.package],
            "pythonpath": list(_FOLDERS),
        }
        (self.root / "compas.yml").write_text(yaml.safe_dump({"subjects": {self.name: subject}}))
        (self.root / "harness.py").write_text(self.library.harness, encoding="utf-8")
        (self.root / ".gitignore").write_text("__pycache__/\n")
        git(self.root, "init", "--quiet")
        config = load_config(self.root)
        if given_map:
            (self.root / "maps").mkdir()
            shutil.copy(given_map, config.map_path(config.subjects[self.name]))
        else:
            build_map(config, config.subjects[self.name], inputs, jobs=1)
        self._commit(commit)
        return config

    def _commit(self, message: str) -> None:
        git(self.root, "add", "--all")
        git(self.root, "commit", "--quiet", "--allow-empty", "-m", message)

    def step(self, config: Config, commit: str, inputs: int) -> Row:
        row = Row(commit[:8], git(self.clone, "log", "-1", "--format=%s", commit).strip())
        self.export(commit, self.root)
        self._commit(row.title)
        out = self.folder / "out" / row.commit
        try:
            planning = plan_change(config, "HEAD^")
            row.plan = planning.subjects[0].selection.plan
            found = execute(planning, RunOptions(out=out, inputs=inputs, jobs=1)).findings if inputs else []
        except Exception:
            row.error = traceback.format_exc()
            return row
        if any(finding.new is None for finding in found):
            row.error = "The base did not load."
        if new := [finding for finding in found if finding.new]:
            self.export(f"{commit}^", self.folder / "base")
            row.findings = [(finding.kind, self._reproduces(finding, out)) for finding in new]
        return row

    def _reproduces(self, finding: Finding, out: Path) -> bool:
        """The base runs twice, or a result that is never the same would pass for a difference."""
        trees = (self.folder / "base", self.folder / "base", self.root)
        base, again, head = (self._by_hand(tree, finding, out) for tree in trees)
        return ["no outcome"] != base == again != head and head[0] == _ON_HEAD[finding.kind]

    def _by_hand(self, tree: Path, finding: Finding, out: Path) -> list[str]:
        arguments = [str(self.root / "harness.py"), str(out / (finding.input or "")), json.dumps(finding.options)]
        arguments += [" ".join(self.library.settings["rejects"]), self.library.package, *_FOLDERS]
        try:
            done = subprocess.run(
                [sys.executable, "-B", "-c", _BY_HAND, *arguments],
                cwd=tree,
                env={"PYTHONHASHSEED": "0"},
                capture_output=True,
                timeout=60,
            )
        except subprocess.TimeoutExpired:
            return ["hang"]
        return ["no outcome"] if done.returncode else list(json.loads(done.stdout.splitlines()[-1]))


def _line(row: Row, with_reasons: bool) -> str:
    plan = row.plan or Plan(Mode("error"))
    findings = [kind if reproduced else f"{kind} (NOT REPRODUCED)" for kind, reproduced in row.findings]
    lines = [f"{row.commit} {plan.mode:6} {row.title:.70} {list(plan.features)} {' '.join(findings)}", row.error]
    for reason in plan.reasons if with_reasons else ():
        lines.append(f"    {reason.mode}: {reason.text}: {reason.file} {list(reason.lines)} {list(reason.slices)}")
    return "\n".join(filter(None, lines))


def table(name: str, rows: list[Row]) -> str:
    plans = [row.plan for row in rows if row.plan]
    modes = Counter(plan.mode for plan in plans)
    named = [len(plan.features) for plan in plans if plan.mode == "slices"]
    findings = [reproduced for row in rows for _, reproduced in row.findings]
    cells = {
        "library": LIBRARIES[name].package,
        "commits": len(rows),
        **{f"`{mode}`": modes[mode] for mode in Mode},
        "`slices` naming 3 or fewer": sum(count <= 3 for count in named),
        "most named": max((len(plan.features) for plan in plans), default=0),
        "tool errors": sum(bool(row.error) for row in rows),
        "new findings": len(findings),
        "not reproduced": findings.count(False),
    }
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in (cells, ["---"] * len(cells), cells.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone of tomli or pypdf, with its history")
    parser.add_argument("--subject", required=True, choices=LIBRARIES)
    parser.add_argument("--commits", type=int, default=60, help="how many of the latest to replay")
    parser.add_argument("--inputs", type=int, default=60, help="for each commit; 0 only plans")
    parser.add_argument("--map", type=Path, help="use this map [default: build one before the first commit]")
    parser.add_argument("--map-inputs", type=int, help="for building the map")
    parser.add_argument("--reasons", action="store_true", help="print each plan's reasons")
    parser.add_argument("--keep", type=Path, help="work in this new folder, and leave it")
    given = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory(prefix="compas-history-") as scratch:
        folder = (given.keep or Path(scratch, "work")).resolve()
        replay = Replay(given.clone.resolve(), given.subject, folder)
        if not (commits := replay.commits(given.commits)):
            parser.error(f"no commit of {given.clone} touches {replay.library.package}")
        folder.mkdir(parents=True)
        config = replay.start(f"{commits[0]}^", given.map, given.map_inputs)
        for commit in commits:
            rows.append(replay.step(config, commit, given.inputs))
            print(_line(rows[-1], given.reasons), file=sys.stderr, flush=True)
    print(table(given.subject, rows))
    return any(row.error or not all(reproduced for _, reproduced in row.findings) for row in rows)


if __name__ == "__main__":
    sys.exit(main())
