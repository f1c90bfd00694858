"""Does a plan find what running every slice finds, with a tenth of the inputs?

Faults are planted one at a time, by generic operators, in statements that the full suite runs or
that run at import. A fault counts as detected when an input's outcome differs between base and
head. The plan goes through the product's own planner, mix and steering, but stops at the first
difference and skips confirming and reducing it.
"""

import argparse
import gc
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.faults import Fault, faults_of
from benchmarks.subjects import scratch
from compas_ci.changes.change import Change, FileChange
from compas_ci.config import Config
from compas_ci.execution.client import Case, LoadFailure, Worker
from compas_ci.execution.lanes import Lanes
from compas_ci.execution.layout import Layout, locate, locate_head
from compas_ci.execution.outcome import Outcome
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Pair, Sides
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import read_map
from compas_ci.findings.oracles import symptom_of
from compas_ci.generation.generator import Input
from compas_ci.inputs.specs import supply_of
from compas_ci.inputs.supply import Supply
from compas_ci.jobs.map_build import build_map
from compas_ci.model.slices import Slice
from compas_ci.planning.planner import Planner
from compas_ci.search.campaign import Campaign
from compas_ci.search.lane import Batch, Report, SearchLane
from compas_ci.search.mix import Mix
from compas_ci.search.opening import opening
from compas_ci.search.options import RunOptions
from compas_ci.search.schedule import Cutoff, Schedule
from compas_ci.search.watch import Watch

SUBJECTS = ("mp3", "png", "gif", "html", "toml")
OLDER = {"png": "pillow==10.4.0", "gif": "pillow==10.4.0", "mp3": "mutagen==1.45.1",
         "toml": "tomli==1.2.3"}  # fmt: skip
INPUTS = 500
SUITE = 10 * INPUTS
_CHUNK = 100


@dataclass
class Row:
    name: str
    planted: int = 0
    detectable: int = 0
    at_import: int = 0
    found: dict[str, list[int]] = field(default_factory=dict)
    """For each way of choosing inputs: how many it took to detect each fault that it did."""
    modes: Counter[str] = field(default_factory=Counter)
    misses: list[str] = field(default_factory=list)


class _Detected(Exception):
    pass


class _UntilDetected:
    """A lane that ends the campaign at the first difference."""

    def __init__(self, lane: SearchLane) -> None:
        self._lane = lane

    def do(self, batch: Batch) -> Report:
        report = self._lane.do(batch)
        if orders := [group[0].order for symptom, group in report.tally.candidates.items() if symptom.new]:
            raise _Detected(min(orders) + 1)
        return report


class Corpus:
    """Fixed inputs with the base's outcomes, so that each fault only costs runs on the head."""

    def __init__(self, supply: Supply, made: list[Input], base: Worker, points: Points) -> None:
        self.cases: list[Case] = supply.cases(made)
        self.mutated = [one.recipe.mutated for one in made]
        self.outcomes: list[Outcome] = []
        self.reaching: dict[int, list[int]] = {}
        for start in range(0, len(made), _CHUNK):
            for outcome in base.run([case._replace(traced=True) for case in self.cases[start : start + _CHUNK]]):
                for point in points.reached(outcome.arcs):
                    self.reaching.setdefault(point, []).append(len(self.outcomes))
                self.outcomes.append(outcome._replace(arcs=None))

    def differences(self, head: Worker, sides: Sides, point: int | None, every: bool = False) -> list[int]:
        """The inputs whose outcome changed; without `every`, only the first few."""
        chosen = list(range(len(self.cases))) if point is None else self.reaching.get(point, [])
        chosen, found = [at for at in chosen if self.outcomes[at].status != "hang"], list[int]()
        while chosen and (every or not found):
            outcomes = head.run([self.cases[at] for at in chosen[:_CHUNK]], hangs=1)
            for at, outcome in zip(chosen, outcomes, strict=False):
                if (symptom := symptom_of(Pair(outcome, self.outcomes[at]), sides)) and symptom.new:
                    found.append(at)
            chosen = chosen[len(outcomes) :] if len(found) < 50 else []
        return found


class _NoJury:
    """The first difference counts, unconfirmed."""

    def begin(self, candidates: object) -> None:
        pass

    def fails(self, searched: object) -> bool:
        return False


def _older_map(name: str, folder: Path) -> FeatureMap:
    site = folder / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, OLDER[name]],
                   check=True, capture_output=True)  # fmt: skip
    if name == "toml":  # tomllib is tomli, under another name.
        for file in (site / "tomli").rename(site / "tomllib").glob("*.py"):
            file.write_text(file.read_text(encoding="utf-8").replace("from tomli.", "from tomllib."), encoding="utf-8")
    config = scratch(name, folder / "older", site)
    config.map_path(config.subjects[name]).unlink(missing_ok=True)
    return build_map(config, config.subjects[name], jobs=1).map


def _planned(
    supply: Supply, sides: Sides, base: Worker, found: FeatureMap, change: Change, seed: int
) -> tuple[int, str, bool]:
    """After how many inputs the plan detects the fault (0 if it does not), its mode, and if it got there."""
    head = sides.head
    selection = Planner(head, found).plan(change)
    plan, mix = opening(selection, supply, RunOptions(inputs=INPUTS, seed=seed))
    watch = Watch(head, selection)
    schedule = Schedule(inputs=INPUTS)
    cutoff = Cutoff(schedule)
    with Worker(head, head, watch.files) as worker:
        runner = Runner([worker, base], supply.probes)
        own = SearchLane(supply, sides, watch, runner, cutoff, watch.decisions(runner, Config.loop_rounds))
        lane = _UntilDetected(own)
        lanes = Lanes(1, lambda: nullcontext(lane), lane)
        campaign = Campaign(supply, mix, watch, lanes, schedule, cutoff, own.reads_through)
        try:
            searched = campaign.run(_NoJury())
        except _Detected as detected:
            return detected.args[0], plan.mode, True
    return 0, plan.mode, any(searched.tally.reached.values())


def _candidates(layout: Layout, points: Points, suite: Corpus, rng: Random) -> list[Fault]:
    """One fault a statement, so that a long table does not crowd out the rest; a sixth at import."""
    groups: dict[bool, list[Fault]] = {True: [], False: []}
    for key in layout.files:
        source = layout.source(key)
        statements = source.statements if source else []
        if any(points.of(key, s) in suite.reaching for s in statements):
            for statement in statements:
                if (statement.at_import or points.of(key, statement) in suite.reaching) and (
                    all_ := faults_of(key, statement)
                ):
                    groups[statement.at_import].append(rng.choice(all_))
    at_import, others = (rng.sample(group, len(group)) for group in groups.values())
    return [group.pop() for n in range(9999) if (group := at_import if n % 6 == 0 else others)]


def measure(name: str, count: int, seed: int, older: bool) -> Row:
    gc.set_threshold(200_000, 50, 100)
    with tempfile.TemporaryDirectory() as temporary:
        folder, row = Path(temporary).resolve(), Row(name)
        config, original = scratch(name, folder / "head"), scratch(name, folder / "base")
        subject = replace(config.subjects[name], timeout=0.4)
        maps = {"plan": read_map(config.map_path(subject))}
        maps |= {"older map": _older_map(name, folder)} if older and name in OLDER else {}
        supply, clean = supply_of(config, subject), locate_head(config, subject)
        old = locate(subject, clean.python, original.root, config.root)
        points, values = Points(old, old.files), supply.generator.model.values
        with Worker(old, clean, points.numbers) as base:
            Runner([base], supply.probes)
            corpora = []
            for slices, size in (([Slice((value,)) for value in values], SUITE), ([Slice()], INPUTS)):
                # Another seed than the plan's, so that the plan cannot meet the suite's own inputs.
                (mix := Mix(seed + 1000, values, supply.possible)).only(slices)
                corpora.append(Corpus(supply, supply.make(mix.take(size)), base, points))
            for fault in _candidates(old, points, corpora[0], Random(f"{seed} {name}"))[:count]:
                source, path = old.source(fault.file), clean.files[fault.file]
                assert source
                before, after = path.read_bytes(), fault.planted(source).encode()
                path.write_bytes(after)
                head = locate_head(config, subject)
                change = Change([FileChange(fault.file, fault.file, partial(bytes, before), partial(bytes, after))])
                point = None if fault.statement.at_import else points.of(fault.file, fault.statement)
                _try(row, fault, Sides(head, old), supply, base, corpora, maps, change, point, seed)
                path.write_bytes(before)
    print(row, file=sys.stderr)  # The whole takes minutes.
    return row


def _try(
    row: Row, fault: Fault, sides: Sides, supply: Supply, base: Worker, corpora: Sequence[Corpus],
    maps: dict[str, FeatureMap | None], change: Change, point: int | None, seed: int,
) -> None:  # fmt: skip
    suite, unsliced = corpora
    with Worker(sides.head, sides.head, {}) as head:
        try:
            Runner([head], supply.probes)
        except LoadFailure:
            return  # Any way of testing finds a broken import, so it is not counted.
        row.planted += 1
        if not suite.differences(head, sides, point):
            return
        row.detectable += 1
        row.at_import += fault.statement.at_import
        row.found.setdefault("unsliced", []).extend(at + 1 for at in unsliced.differences(head, sides, point)[:1])
        for label, found in maps.items():
            assert found
            took, mode, reached = _planned(supply, sides, base, found, change, seed)
            row.found.setdefault(label, []).extend([took] if took else [])
            row.modes[mode] += label == "plan"
            if not took:
                showing = suite.differences(head, sides, point, every=True)
                sort = "mutated" if all(suite.mutated[at] for at in showing) else "valid"
                got = "at import" if point is None else "line reached" if reached else "line not reached"
                row.misses.append(f"| {label} | {fault} | {mode}, {got} | {len(showing)}, {sort} |")


def _cell(rows: Sequence[Row], label: str) -> str:
    rows = [row for row in rows if label in row.found]
    took, total = [n for row in rows for n in row.found[label]], sum(row.detectable for row in rows)
    return f"{len(took)} ({len(took) / total:.1%}), mean {statistics.mean(took):.0f}" if took else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", default=SUBJECTS)
    parser.add_argument("--faults", type=int, default=106, help="for each subject")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--no-older", action="store_true", help="skip the maps of older releases")
    given = parser.parse_args()
    with ProcessPoolExecutor(given.jobs) as pool:
        one = partial(measure, count=given.faults, seed=given.seed, older=not given.no_older)
        rows = list(pool.map(one, given.subjects))
    print("| subject | planted | every slice detects | of those at import | plan | older map | unsliced |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name, group in [*((row.name, [row]) for row in rows), ("all", rows)]:
        counts = [str(sum(getattr(row, key) for row in group)) for key in ("planted", "detectable", "at_import")]
        print(
            f"| {' | '.join([name, *counts, *(_cell(group, label) for label in ('plan', 'older map', 'unsliced'))])} |"
        )
    print(f"\nModes: {dict(sum((row.modes for row in rows), Counter[str]()))}\n")
    print(f"| map | missed fault | plan | inputs of {SUITE:,} that show it |\n| --- | --- | --- | --- |")
    print("\n".join(miss for row in rows for miss in row.misses))


if __name__ == "__main__":
    main()
