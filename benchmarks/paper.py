"""The paper's measurements for the bundled subjects, from the committed maps and on inputs that did not build them.

docs/figures.md has the method.
"""

import argparse
import os
import platform
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from importlib.metadata import version
from itertools import cycle, islice
from statistics import fmean, median
from typing import Any

import yaml

from benchmarks.subjects import NAMES, ROOT
from compas_ci.config import load_config
from compas_ci.errors import CompasError
from compas_ci.execution.lanes import cores
from compas_ci.execution.layout import locate_head
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.featuremap.anchor import Anchors, same_file
from compas_ci.featuremap.model import MUTATED, UNREACHED, FeatureMap, Route
from compas_ci.inputs.specs import supply_of
from compas_ci.inputs.supply import Supply
from compas_ci.jobs.map_check import check_map
from compas_ci.mapping.stored import require_map
from compas_ci.mapping.workers import map_runner
from compas_ci.model.result import Terms
from compas_ci.model.slices import Recipe, Slice

TRIES = 8
"""The least number of inputs behind a slice's hit rate, and those of each value in the whole suite."""
NEARLY_ALL = 0.99
MOST_INPUTS = 2000
"""For reaching nearly all that the whole suite does."""
_STEP = 50
PAPER = {
    "png": {"animation=animated": 109},
    "elf": {"symbols=symtab": 50, "notes=note": 45, "symtab=dynamic": 36, "relocations=rela": 29},
    "pdf": {"filter=run_length": 21, "filter=flate": 14, "filter=ascii_hex": 10, "filter=ascii85": 8},
    "toml": {"value=array": 23, "value=inline_table": 22, "value=bool": 4},
}
"""The exclusive lines that the paper reports, under our names for its values."""


@dataclass(frozen=True)
class Run:
    data: bytes
    accepted: bool
    points: set[int]


@dataclass(frozen=True)
class Region:
    """A value's exclusive statements, and the shares of inputs that reach at least one of them."""

    value: str
    size: int
    unsliced: float
    sliced: float
    mapped: float
    is_sure: bool = False
    """The map says that the value alone is enough for one of them."""


@dataclass(frozen=True)
class Suite:
    inputs: int
    accepted: int
    distinct: int
    reached: frozenset[int]


@dataclass(frozen=True)
class Race:
    """Towards nearly all the statements that the whole suite reaches."""

    inputs: int
    share: float
    """Of those statements, reached by then."""

    def __str__(self) -> str:
        return f"{self.inputs:,}" if self.share >= NEARLY_ALL else f"over {self.inputs:,} ({self.share:.1%})"


@dataclass(frozen=True)
class Measured:
    name: str
    values: int
    regions: list[Region]
    unsliced: Suite
    sliced: Suite
    cover_size: int
    cover: Race
    plain: Race
    reading: Counter[str]
    """How many of the `reading` statements have each kind of route."""
    left: Counter[str]


class SliceRuns:
    """Runs the first inputs of slices, each once, with the harness alone."""

    def __init__(self, supply: Supply, points: Points, runner: Runner, seed: int) -> None:
        self._supply = supply
        self._points = points
        self._worker = runner.workers[0]
        self._seed = seed
        self.runs: dict[Terms, list[Run]] = {}

    def first(self, terms: Terms, count: int) -> list[Run]:
        runs, supply = self.runs.setdefault(terms, []), self._supply
        if made := supply.make(Recipe(self._seed, Slice.of(terms), index) for index in range(len(runs), count)):
            outcomes = self._worker.run(supply.cases(made, traced=True), bare=True)
            for one, outcome in zip(made, outcomes, strict=True):
                reached = self._points.reached(outcome.arcs) if outcome.status in (OK, REJECTED) else set()
                runs.append(Run(one.data, outcome.status == OK, reached))
        return runs[:count]

    def suite(self, slices: Sequence[Terms], inputs: int, statements: Iterable[int]) -> Suite:
        """The slices take turns."""
        runs = [run for terms, n in Counter(islice(cycle(slices), inputs)).items() for run in self.first(terms, n)]
        reached = frozenset(statements) & set[int]().union(*(run.points for run in runs))
        return Suite(len(runs), sum(run.accepted for run in runs), len({run.data for run in runs}), reached)

    def race(self, slices: Sequence[Terms], goal: frozenset[int]) -> Race:
        """The slices take turns."""
        left = set(goal)
        step = max(_STEP // len(slices), TRIES)
        for number in range(MOST_INPUTS):
            index, turn = divmod(number, len(slices))
            for run in self.first(slices[turn], (index // step + 1) * step)[index : index + 1]:
                left -= run.points
            if len(left) <= (1 - NEARLY_ALL) * len(goal):
                break
        return Race(number + 1, 1 - len(left) / len(goal))

    def hit_rate(self, terms: Terms, region: set[int]) -> float:
        runs = self.first(terms, max(TRIES, len(self.runs.get(terms, ()))))
        return sum(not region.isdisjoint(run.points) for run in runs) / max(len(runs), 1)


def routes_by_point(found: FeatureMap, points: Points) -> dict[int, Route]:
    """Of a subject with a writer, only its reading code."""
    anchors = Anchors(found)
    patterns = about(found.subject)["reading"]
    return {
        points.of(key, statement): entry.route
        for key in points.keys
        if (source := points.layout.source(key))
        for name in source.functions
        if not points.layout.subject.rewrite or is_named(patterns, key, name)
        for statement, entry in anchors.function(key, source, name)[0].items()
    }


def mapped_slice(value: str, routes: Iterable[Route]) -> Terms:
    """What the map advises for the region's likeliest statement: the value, and any others that it takes."""
    route = max(routes, key=lambda route: (route.rate, route.needs == (value,), -len(route.needs)))
    return (*route.best, *route.slices)[0]


def regions(found: FeatureMap, routes: dict[int, Route], runner: SliceRuns) -> list[Region]:
    owned: dict[str, set[int]] = {}
    for point, route in routes.items():
        for value in found.exclusive_to(route):
            owned.setdefault(value, set()).add(point)
    measured = []
    for value, region in sorted(owned.items()):
        ways = [routes[point] for point in sorted(region)]
        rates = [runner.hit_rate(terms, region) for terms in ((), (value,), mapped_slice(value, ways))]
        is_sure = any(way.rate == 100 and way.needs == (value,) and not way.via for way in ways)
        measured.append(Region(value, len(region), rates[0], rates[1], rates[2], is_sure))
    return measured


def about(name: str) -> Any:
    return yaml.safe_load((ROOT / "specs" / name / "subject.yml").read_text(encoding="utf-8"))


def is_named(patterns: Iterable[str], key: str, function: str) -> bool:
    parts = (pattern.partition("::") for pattern in patterns)
    return any(
        same_file(file, key) and fnmatchcase(function.partition("#")[0], names or "*") for file, _, names in parts
    )


def reading(found: FeatureMap) -> tuple[Counter[str], Counter[str]]:
    """The routes of the statements that `reading` names, and the unreached ones of each function."""
    patterns = about(found.subject)["reading"]
    kinds, left = Counter[str](), Counter[str]()
    for key, functions in found.files.items():
        for name, entries in functions.items():
            if is_named(patterns, key, name):
                kinds.update(entry.route.by for entry in entries)
                left.update(name.partition("#")[0] for entry in entries if entry.route.by == UNREACHED)
    return kinds, left


def measure(name: str, seed: int, inputs: int) -> Measured:
    config = load_config(ROOT)
    subject = config.subjects[name]
    found, layout, fit = require_map(config, subject), locate_head(config, subject), check_map(config, subject)
    if not fit.same_spec or fit.known < fit.total:
        raise CompasError(f"The map of {name} is for another spec or release. `compas map build {name}` renews it.")
    supply, points = supply_of(config, subject), Points(layout, layout.files)
    routes = routes_by_point(found, points)
    each: list[Terms] = [(value,) for value in found.values]
    with map_runner(points, supply.probes) as runner:
        runs = SliceRuns(supply, points, runner, seed)
        unsliced = runs.suite([()], inputs, routes)
        sliced = runs.suite(each, TRIES * len(each), routes)
        hits = regions(found, routes, runs)
        cover, plain = (runs.race(slices, sliced.reached) for slices in (found.cover, [()]))
    return Measured(name, len(found.values), hits, unsliced, sliced, len(found.cover), cover, plain, *reading(found))


def table(title: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {columns} |\n|{' --- |' * (columns.count('|') + 1)}")
    for cells in rows:
        print(f"| {' | '.join(f'{cell:,}' if isinstance(cell, int) else str(cell) for cell in cells)} |")


def _suites(m: Measured) -> list[object]:
    two = (m.unsliced, m.sliced)
    shares = [*(f"{s.accepted / s.inputs:.1%}" for s in two), *(f"{s.distinct / s.inputs:.1%}" for s in two)]
    return [m.name, *shares, len(m.sliced.reached), m.cover_size, m.cover, m.plain]


def _hits(name: str, values: int, found: list[Region]) -> list[object]:
    rates = [[r.unsliced for r in found], [r.sliced for r in found], [r.mapped for r in found]]
    waits = [f"{1 / middle:.1f}" if (middle := median(rate)) else "never" for rate in rates[:2]]
    ratios = [r.sliced / r.unsliced for r in found if r.unsliced]
    gains = [f"{median(ratios):.1f}", f"{max(ratios):.0f}", rates[0].count(0)]
    sure = [r.sliced for r in found if r.is_sure]
    means = (f"{fmean(rate):.1%}" for rate in rates)
    return [name, values, len(found), *means, len(sure), f"{fmean(sure or [0]):.1%}", *waits, *gains]


def _reading(m: Measured) -> list[object]:
    total = m.reading.total()
    reached = total - m.reading[UNREACHED]
    left = ", ".join(f"`{name}` {count}" for name, count in m.left.most_common(4))
    return [m.name, total, f"{(reached - m.reading[MUTATED]) / total:.1%}", f"{reached / total:.1%}", left]


def report(measured: list[Measured]) -> None:
    columns = "subject | accepted, unsliced | sliced | distinct, unsliced | sliced"
    columns += " | statements | slices in the cover | inputs to 99%, cover | unsliced"
    table("Validity, diversity and coverage", columns, map(_suites, measured))
    columns = "subject | values | with exclusive lines | hit rate, unsliced | value's slice | map's slice"
    columns += " | sure regions | their hit rate"
    columns += " | inputs to a hit, unsliced | sliced | ratio, median | largest | never hit unsliced"
    total = _hits("**all**", sum(m.values for m in measured), [r for m in measured for r in m.regions])
    table("Reaching a region", columns, [*(_hits(m.name, m.values, m.regions) for m in measured), total])
    rows: list[list[object]] = []
    for m in measured:
        for value, lines in PAPER.get(m.name, {}).items():
            r = next((r for r in m.regions if r.value == value), Region(value, 0, 0, 0, 0))
            rows.append([m.name, f"`{value}`", lines, r.size, f"{r.unsliced:.0%}", f"{r.sliced:.0%}"])
    table("The values that the paper names", "subject | value | paper | ours | hit rate, unsliced | sliced", rows)
    table("Reading code", "subject | statements | valid inputs | with mutated | most left", map(_reading, measured))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=NAMES, action="append")
    parser.add_argument("--inputs", type=int, default=1000, help="unsliced ones")
    parser.add_argument("--seed", type=int, default=1)
    given, began = parser.parse_args(), time.monotonic()
    names, config = given.format or NAMES, load_config(ROOT)
    try:
        slowest = sorted(names, key=lambda name: -require_map(config, config.subjects[name]).cost)
        with ProcessPoolExecutor(cores()) as pool:
            measured = list(pool.map(partial(measure, seed=given.seed, inputs=given.inputs), slowest))
    except CompasError as error:
        raise SystemExit(str(error)) from None
    measured.sort(key=lambda m: names.index(m.name))
    report(measured)
    libraries = sorted({about(name)["library"] for name in names} - {"standard library"})
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in libraries)]
    took = f"{time.monotonic() - began:.0f} seconds, {sum(os.times()[:4]):.0f} of CPU"
    print(f"\n{', '.join(versions)}; seed {given.seed}; {took}.")


if __name__ == "__main__":
    main()
