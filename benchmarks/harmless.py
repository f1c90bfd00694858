"""Do harmless edits pass? `python -m benchmarks.harmless` exits with status 1 if any run does not.

A round makes one random edit in the reading code of each library, and runs `compas run` on it with a seed of its own.
Every third round is loaded: all of its runs and a busy loop share one core.
"""

import argparse
import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.faults import Fault
from benchmarks.speed.pulls import Pull
from benchmarks.subjects import NAMES, scratch
from compas_ci.languages.python.language import tree_of
from compas_ci.languages.source import Source, Statement

SUBJECTS = ("toml", "png", "mp3", "zip", "html")
"""Text and binary, pure Python and partly C, with and without old crashes."""
COLUMNS = ("runs", "loaded", "inputs", "reached the edit", "met an old failure", "twice the cost", "slow", "failed")
TWICE = {
    "toml": ("src/tomllib/_parser.py", "loads"),
    "png": ("src/PIL/PngImagePlugin.py", "_crc32"),
    "mp3": ("src/mutagen/id3/_specs.py", "EncodedTextSpec.read"),
    "zip": ("src/zipfile.py", "ZipFile.read"),
    "html": ("src/html/__init__.py", "unescape"),
}
"""Functions without side effects, which every fifth round has do their work twice."""
_DOUBLING = """
_once = {0}

def _twice(*arguments, **named):
    _once(*arguments, **named)
    return _once(*arguments, **named)

{0} = _twice
"""


def rewrites(file: str, statement: Statement) -> list[Fault]:
    """Edits that change the compiled code, and not what it does."""
    node = tree_of(statement)
    if isinstance(node, ast.If | ast.While):
        return [Fault(file, statement, "condition", node.test, f"bool(({ast.unparse(node.test)}))")]
    if not isinstance(node, ast.Assign | ast.AugAssign | ast.Return | ast.Expr) or node.value is None:
        return []
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring.
        return []
    return [
        Fault(file, statement, "value", node.value, f"[({ast.unparse(node.value)})][0]"),
        Fault(file, statement, "statement", node, f"unused_ = None; {ast.unparse(node)}"),
    ]


@dataclass(frozen=True)
class Library:
    pull: Pull
    edits: list[tuple[Source, Fault]]

    @staticmethod
    def new(name: str, folder: Path) -> "Library":
        pull = Pull(name, scratch(name, folder / name))
        return Library(pull, [(source, edit) for key, source, one in pull.statements() for edit in rewrites(key, one)])

    def run(self, seed: int, inputs: int) -> Counter[str]:
        pull = self.pull
        source, edit = Random(f"{pull.name} {seed}").choice(self.edits)
        doubles = seed % 5 == 4 and pull.name in TWICE
        file = pull.root / (TWICE[pull.name][0] if doubles else edit.file)
        before = file.read_bytes()
        text = before.decode() + _DOUBLING.format(TWICE[pull.name][1]) if doubles else edit.planted(source)
        file.write_text("# This moves every line.\n" + text, encoding="utf-8")
        shutil.rmtree(pull.out, ignore_errors=True)
        arguments = pull.command("run", "--base", "HEAD", "--inputs", inputs, "--seed", seed, "--jobs", 1)
        command = [sys.executable, "-m", "compas_ci", *arguments, "--out", str(pull.out)]
        done = subprocess.run(command, cwd=pull.root, capture_output=True, text=True)
        file.write_bytes(before)
        counts = Counter(runs=1)
        if done.returncode:
            print(f"{pull.name}, seed {seed}, status {done.returncode}: {edit}\n{done.stdout}{done.stderr}", flush=True)
            counts["failed"] = 1
            return counts
        result = json.loads((pull.out / "result.json").read_bytes())["subjects"][0]
        counts["inputs"] = result["inputs"]
        counts["reached the edit"] = int(any(line["reached"] for line in result["changed"]))
        counts["met an old failure"] = int(any(not finding["new"] for finding in result["findings"]))
        counts["twice the cost"] = int(doubles)
        counts["slow"] = int(any(finding["new"] and finding["kind"] == "slow" for finding in result["findings"]))
        return counts


@contextmanager
def one_busy_core() -> Iterator[None]:
    """For the threads and processes that start meanwhile."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as loop:
        try:
            yield
        finally:
            loop.kill()
            os.sched_setaffinity(0, cores)


def play_round(libraries: list[Library], seed: int, inputs: int) -> list[Counter[str]]:
    if seed % 3 != 2:
        return [library.run(seed, inputs) for library in libraries]
    with one_busy_core(), ThreadPoolExecutor(len(libraries)) as pool:
        return [counts + Counter(loaded=1) for counts in pool.map(lambda one: one.run(seed, inputs), libraries)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS, help=f"of {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first round")
    parser.add_argument("--inputs", type=int, default=500, help="of each run")
    options = parser.parse_args()
    totals = {name: Counter[str]() for name in options.subjects}
    with tempfile.TemporaryDirectory() as folder:
        libraries = [Library.new(name, Path(folder)) for name in totals]
        for seed in range(options.first, options.first + options.rounds):
            for total, counts in zip(totals.values(), play_round(libraries, seed, options.inputs), strict=True):
                total.update(counts)
            print(f"Round {seed} is done.", file=sys.stderr, flush=True)
    totals["all"] = sum(totals.values(), Counter[str]())
    print("subject", *COLUMNS, sep=" | ")
    for name, total in totals.items():
        print(name, *(total[column] for column in COLUMNS), sep=" | ")
    return int(totals["all"]["failed"] + totals["all"]["slow"] > 0)


if __name__ == "__main__":
    sys.exit(main())
