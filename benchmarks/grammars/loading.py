"""Do public grammars load, and does each of their values get an input?"""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.grammars.apart import apart
from benchmarks.grammars.cases import Shelf
from benchmarks.speed.measure import table
from compas_ci.inputs.specs import Resolved, resolve
from compas_ci.model.slices import Recipe, Slice

_ENOUGH = 0.9
_SECONDS = 120
_MOST_VALUES, _SAMPLE = 2500, 200
"""Of a grammar with more values, only a sample is tried."""


@dataclass(frozen=True)
class Loaded:
    rules: int
    values: int
    tried: int
    covered: int
    seconds: float
    size: float
    warnings: int

    @property
    def is_enough(self) -> bool:
        return self.covered >= _ENOUGH * self.tried


def _measure(path: Path) -> Loaded:
    began = time.process_time()
    supply = Resolved(resolve(str(path)).subject, warns=False).supply()
    seconds = time.process_time() - began
    model = supply.generator.model
    tried = model.values if len(model.values) <= _MOST_VALUES else Random(0).sample(model.values, _SAMPLE)
    made = supply.make_plain([Recipe(0, Slice(), 0), *(Recipe(0, Slice((value,)), 0) for value in tried)])
    mask = 0
    for one in made:
        mask |= one.mask
    size = statistics.median(len(one.data) for one in made) if made else 0
    covered = (mask & model.mask(tried)).bit_count() if made else -1
    return Loaded(len(model.grammar.rules), len(model.values), len(tried), covered, seconds, size, len(model.warnings))


def report(shelf: Shelf, notation: str) -> str:
    paths = getattr(shelf, notation)()
    rows = []
    good = 0
    for path in paths:
        found = apart(_SECONDS, _measure, path)
        if isinstance(found, str):
            rows.append([path.name, "", "", "", "", "", found])
            continue
        good += found.is_enough
        covered = f"{found.covered} of {found.tried}"
        rows.append([path.name, found.rules, found.values, covered, found.seconds, found.size, found.warnings])
    heads = ["grammar", "rules", "values", "with an input", "first load, s", "median bytes", "warnings"]
    return f"{table(heads, rows)}\n\n{good} of {len(paths)} load and give inputs for {_ENOUGH:.0%} of their values."
