"""Whole commands: inputs a second, start-up, and two workers."""

from statistics import geometric_mean, median
from typing import Any

from benchmarks.speed.measure import Section, Setup, figure, one_a_core, python, table
from benchmarks.speed.pulls import Pull
from benchmarks.subjects import ROOT
from compas_ci.search.schedule import USUAL_INPUTS
from compas_ci.spec.locate import spec_path

INPUTS = USUAL_INPUTS
_QUICK_FORMAT = "toml"
"""Its parser reads an input several times as fast as one is made."""
_LOAD = "import sys; from fandango import Fandango; Fandango(open(sys.argv[1], encoding='utf-8'))"


def loading_seconds(name: str = _QUICK_FORMAT, times: int = 3) -> float:
    """Of a process in which Fandango loads a bundled spec: the yardstick for whole commands."""
    return median(python("-c", _LOAD, spec_path(f"builtin:{name}", ROOT))[0] for _ in range(times))


def warmed(setup: Setup, name: str) -> Pull:
    """A harmless pull request, after a first run has filled the caches."""
    pull = Pull.new(setup, name).refactor()
    pull.run("--base", "HEAD", "--inputs", 1, "--jobs", 1)
    return pull


def throughput(setup: Setup) -> list[Section]:
    def measure(name: str) -> Any:
        return warmed(setup, name).run("--base", "HEAD", "--inputs", setup.count(INPUTS), "--jobs", 1, bare=True)

    rows, running, whole, runs = [], [], [], one_a_core(measure, setup.names)
    for name, run in zip(setup.names, runs, strict=True):
        inputs, busy = run["result"]["inputs"], run["ended"] - run["started"]
        running.append(run["bare"] / busy)
        whole.append(run["bare"] / run["seconds"])
        shares = [f"{running[-1]:.0%}", run["started"], run["seconds"], f"{whole[-1]:.0%}"]
        rows.append([name, inputs / run["bare"], inputs / busy, *shares, run["megabytes"]])
    mean, peak = geometric_mean(running), max(run["megabytes"] for run in runs)
    title = "Inputs a second in a run, beside the bare harness"
    heads = ["format", "bare", "ours", "share", "start-up s", "whole run s", "share of the whole run", "peak MB"]
    verdicts = [
        (title, "60%", f"{mean:.0%}; {geometric_mean(whole):.0%} with start-up and reducing", mean >= 0.6),
        ("The largest process of those runs", "under 300 MB", f"{peak:.0f} MB", peak < 300),
    ]
    if quick := dict(zip(setup.names, running, strict=True)).get(_QUICK_FORMAT):
        verdicts.insert(1, (f"The same for {_QUICK_FORMAT}", "25%", f"{quick:.0%}", quick >= 0.25))
    return [Section(verdicts, title, f"{setup.count(INPUTS):,} inputs each, on one core.\n\n" + table(heads, rows))]


def startup(setup: Setup) -> list[Section]:
    def seconds(*arguments: object) -> float:
        return median(python(*arguments)[0] for _ in range(setup.count(3)))

    def measure(name: str) -> list[float]:
        code, docs = Pull.new(setup, name).refactor(), Pull.new(setup, name)
        (docs.root / "README.md").write_text("Only words have changed.\n")
        return [
            seconds("-m", "compas_ci", *code.command("select", "--base", "HEAD")),
            seconds("-m", "compas_ci", *docs.command("run", "--base", "HEAD", "--out", docs.out)),
            loading_seconds(name, setup.count(3)),
        ]

    names = setup.among("toml", "png")
    times = one_a_core(measure, names)
    shares = [max(select, run) / load for select, run, load in times]
    rows = [[name, *row, f"{share:.0%}"] for name, row, share in zip(names, times, shares, strict=True)]
    title = "`select` and a docs-only `run`, beside loading the spec in Fandango"
    details = table(["format", "`select` s", "docs-only `run` s", "Fandango s", "the slower one's share"], rows)
    return [Section([(title, "33%", f"{max(shares):.0%} at most", max(shares) <= 1 / 3)], title, details)]


def workers(setup: Setup) -> list[Section]:
    rows, gains = [], []
    for name in setup.among("toml", "png"):
        pull = warmed(setup, name)
        options = ("--base", "HEAD", "--inputs", setup.count(16_000 if name == "toml" else 4000), "--jobs")
        turns = []
        for _ in range(3):
            pinned = one_a_core(lambda pull: pull.run(*options, 1)["seconds"], [pull])[0]  # noqa: B023
            turns.append([pinned, *(pull.run(*options, jobs)["seconds"] for jobs in (1, 2))])
        pinned, one, two = map(median, zip(*turns, strict=True))
        gains.append((pinned / two, one / two))
        rows.append([name, options[3], pinned, one, two, *gains[-1]])
    on_one, on_two = (geometric_mean(column) for column in zip(*gains, strict=True))
    title = "Two workers, beside one"
    text = f"{figure(on_one)} times one on one core; {figure(on_two)} times one on two"
    heads = ["format", "inputs", "one, one core s", "one, two cores s", "two s", "times the first", "times the second"]
    return [Section([(title, "1.7 times", text, on_one >= 1.7)], title, table(heads, rows))]
