"""The lines that we trace for each input, against those that gcov counts."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.native.subjects import SPEC, Scratch
from compas_ci.config import load_config
from compas_ci.execution.client import Case
from compas_ci.execution.layout import Layout
from compas_ci.execution.points import Points
from compas_ci.execution.workers import start_worker
from compas_ci.inputs.specs import Resolved
from compas_ci.languages.compiled.statements import CompiledSource
from compas_ci.model.slices import MUTATION, Recipe, Slice

_INPUTS = 100
Line = tuple[str, int]


class Gcov:
    """A build of its own: gcc with no optimisation, none of our hooks and no sanitizer."""

    def __init__(self, scratch: Scratch, layout: Layout, folder: Path) -> None:
        assert layout.products
        self._top = shutil.copytree(scratch.root, folder / "top")
        engine = str(layout.products.toolchain.engine)
        variables = {"CC": "gcc", "CFLAGS": "-O0 --coverage", "LIB_FUZZING_ENGINE": engine, "OUT": "."}
        subprocess.run(layout.subject.build, shell=True, cwd=self._top, env=os.environ | variables, check=True)

    def counts(self, data: bytes) -> dict[Line, int]:
        """For each line with code."""
        for old in self._top.glob("*.gcda"):
            old.unlink()
        (self._top / "input").write_bytes(data)
        subprocess.run(["./read", "input"], cwd=self._top, capture_output=True)
        command = ["gcov", "--json-format", "--stdout", *self._top.glob("*.gcda")]
        said = subprocess.run(command, cwd=self._top, capture_output=True, text=True).stdout
        files = (file for unit in said.splitlines() for file in json.loads(unit)["files"])
        return {(file["file"], line["line_number"]): line["count"] for file in files for line in file["lines"]}


def _cases(scratch: Scratch, layout: Layout) -> list[Case]:
    """Every other one is damaged."""
    config = load_config(scratch.root)
    supply = Resolved(config.subjects[SPEC], config, False).supply(layout)
    recipes = (Recipe(0, Slice(), index, (MUTATION,) * (index % 2)) for index in range(_INPUTS))
    return supply.cases(supply.make(recipes), traced=True)


def _lines_of_points(points: Points) -> dict[Line, set[int]]:
    """The lines on which a statement begins, but for a function's head."""
    found: dict[Line, set[int]] = {}
    for key in points.keys:
        source = points.layout.source(key)
        for statement in source.compiled if isinstance(source, CompiledSource) else ():
            if not statement.at_import:
                found.setdefault((key, statement.line), set()).add(points.of(key, statement))
    return found


def _pairs(scratch: Scratch) -> Iterator[tuple[set[Line], set[Line]]]:
    """For each input, the lines that ran by our account and by gcov's, among those of which both speak."""
    layout = scratch.built()
    points = Points(layout, layout.files)
    lines = _lines_of_points(points)
    cases = _cases(scratch, layout)
    with start_worker(layout, layout, points.numbers) as worker, tempfile.TemporaryDirectory() as folder:
        gcov = Gcov(scratch, layout, Path(folder))
        for case, outcome in zip(cases, worker.run(cases), strict=True):
            counts = gcov.counts(case.data)
            reached = points.reached(outcome.arcs)
            known = lines.keys() & counts.keys()
            yield {line for line in known if lines[line] & reached}, {line for line in known if counts[line]}


def agreement(scratch: Scratch) -> list[str]:
    """Recall and precision."""
    pairs = list(_pairs(scratch))
    shared = sum(len(ours & theirs) for ours, theirs in pairs)
    recall = shared / sum(len(theirs) for _, theirs in pairs)
    precision = shared / sum(len(ours) for ours, _ in pairs)
    return [f"{recall:.1%}", f"{precision:.1%}"]
