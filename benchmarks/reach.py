"""The lines that valid and mutated inputs reach, against Atheris in the same CPU time.

Ours is the map build, cut off when the time is up; if it ends sooner, its exploring stage goes on. Atheris starts from
valid inputs of the same spec. The corpus that it leaves is traced afterwards, so that both are counted in one way:
statements in the functions of `sources`, reached by an input that neither crashes nor hangs. Loading the spec or the
library is not timed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

from benchmarks.subjects import NAMES, ROOT
from compas_ci.config import load_config
from compas_ci.execution.client import Worker
from compas_ci.execution.layout import locate_head
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.featuremap.evidence import Evidence
from compas_ci.inputs.specs import supply_of
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.observing import BATCH, Observer, observing
from compas_ci.mapping.stages import explorations, gather
from compas_ci.model.slices import Recipe, Slice

SEEDS = 20
_INPUTS_A_SECOND = 80
"""The size of the map build, for each second of the budget."""
_ROUND = 300
_FUZZER = """
import os, runpy, sys, time, warnings
import atheris

harness, corpus, seconds, seed, *sources = sys.argv[1:]
for name in [name for name in sys.modules if name.partition(".")[0] in sources]:
    del sys.modules[name]
with atheris.instrument_imports(include=sources):
    read = runpy.run_path(harness)["read"]
atheris.enabled_hooks.add("RegEx")
warnings.simplefilter("ignore")
runs, end = 0, time.process_time() + float(seconds)

def one(data):
    global runs
    if time.process_time() > end:
        os.write(1, b"%d" % runs)
        os._exit(0)
    runs += 1
    try:
        read(data)
    except Exception:
        pass

atheris.Setup([harness, corpus, f"-seed={seed}", f"-artifact_prefix={corpus}/../"], one)
atheris.Fuzz()
"""


@dataclass(frozen=True)
class Reach:
    inputs: int
    points: set[int]


def cpu_seconds() -> float:
    """Of this process, its workers and their forks."""
    times = (child.cpu_times() for child in psutil.Process().children())
    return time.process_time() + sum(float(t.user + t.system + t.children_user + t.children_system) for t in times)


class Timed(Observer):
    """Observes until the time is up. A batch that ends too late does not count."""

    def __init__(self, inner: Observer, seconds: float) -> None:
        self.supply, self._inner = inner.supply, inner
        self._end = cpu_seconds() + seconds

    def is_over(self) -> bool:
        return cpu_seconds() > self._end

    def observe(self, recipes: Sequence[Recipe], advance: Callable[[int], None] = lambda _count: None) -> Evidence:
        evidence = Evidence()
        for at in range(0, len(recipes), BATCH):
            if self.is_over():
                break
            part = self._inner.observe(recipes[at : at + BATCH], advance)
            if not self.is_over():
                evidence.extend(part)
        return evidence


def ours(observer: Observer, seconds: float) -> tuple[Reach, set[int]]:
    """All that was reached, and what valid inputs alone did."""
    timed, rounds = Timed(observer, seconds), count(100)
    evidence = gather(timed, int(_INPUTS_A_SECOND * seconds), lambda *_: None)
    while not timed.is_over():
        evidence.extend(timed.observe(explorations(evidence, next(rounds), _ROUND)))
    valid = {point for point, hits in evidence.hits.items() if hits & evidence.valid}
    return Reach(len(evidence.recipes), set(evidence.hits)), valid


def atheris(supply: Supply, points: Points, seconds: float, seed: int) -> Reach:
    layout = points.layout
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        for made in supply.make(Recipe(seed, Slice(), index) for index in range(SEEDS)):
            (corpus / f"seed{made.recipe.index}").write_bytes(made.data)
        packages = {source.partition(".")[0] for source in supply.subject.sources}
        command = [sys.executable, "-c", _FUZZER, layout.harness_file(), corpus, seconds, seed, *packages]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise SystemExit(f"Atheris stopped early:\n{done.stderr[-2000:]}")
        cases = [supply.case(file.read_bytes(), 0, traced=True) for file in corpus.iterdir()]
    with Worker(layout, layout, points.numbers) as worker:
        Runner([worker], supply.probes)
        traces = [one.arcs for one in worker.run(cases, isolate=True) if one.status in (OK, REJECTED)]
    return Reach(int(done.stdout), set[int]().union(*map(points.reached, traces)))


def statements(points: Points) -> dict[int, str]:
    sources = ((key, source) for key in points.keys if (source := points.layout.source(key)))
    return {
        points.of(key, statement): f"{key}:{statement.line} `{source.text(statement.line)}`"
        for key, source in sources
        for function in source.functions.values()
        for statement in function
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=NAMES, action="append")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1, help="for Atheris and its first inputs")
    given, config, notes = parser.parse_args(), load_config(ROOT), list[str]()
    print("| format | valid | valid and mutated | inputs | Atheris | inputs | only Atheris |")
    print("| --- |" + " ---: |" * 6)
    for subject in config.pick(given.format or ["toml", "png"]):
        supply = supply_of(config, subject)
        with observing(supply, locate_head(config, subject), 1) as observer:
            own, valid = ours(observer, given.seconds)
        peer = atheris(supply, observer.points, given.seconds, given.seed)
        lines = statements(observer.points)
        first, second = own.points & lines.keys(), peer.points & lines.keys()
        cells = [len(valid & lines.keys()), len(first), own.inputs, len(second), peer.inputs, len(second - first)]
        print(f"| {subject.name} | {' | '.join(f'{cell:,}' for cell in cells)} |", flush=True)
        notes += [f"- Only Atheris: {lines[point]}" for point in sorted(second - first)]
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
