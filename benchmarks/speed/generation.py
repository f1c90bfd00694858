"""Inputs per CPU-second, beside Fandango."""

from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.speed.measure import Section, Setup, ask, figure, one_a_core, table
from benchmarks.speed.rates import Rate

SECONDS = 2.5
"""Of CPU time for Fandango on each spec; we get a quarter of it."""


def _measure(setup: Setup, specs: Mapping[str, str], *kinds: str) -> dict[str, Any]:
    seconds = SECONDS * setup.scale
    answers = one_a_core(lambda spec: ask("rates", spec=spec, kinds=kinds, seconds=seconds), specs.values())
    return dict(zip(specs, answers, strict=True))


def _section(answers: dict[str, Any], kind: str, title: str, target: int) -> Section:
    rows, ratios, is_bound = [], [], False
    for name, answer in answers.items():
        value, ours, theirs = answer[kind][0], Rate(*answer[kind][1]), Rate(*answer[kind][2])
        ratios.append(ours.per_second / theirs.per_second)
        is_bound |= not theirs.inputs
        peer = [theirs.per_second, theirs.size] if theirs.inputs else [f"none in {theirs.seconds:.1f} s", "-"]
        ratio = ("" if theirs.inputs else "over ") + figure(ratios[-1])
        rows.append([f"{name} `{value}`" if value else name, ours.per_second, ours.size, *peer, ratio])
    mean = geometric_mean(ratios)
    text = f"{'over ' if is_bound else ''}{figure(mean)} times; least {figure(min(ratios))}"
    heads = ["spec", "ours a second", "mean bytes", "Fandango a second", "mean bytes", "times"]
    return Section([(title, f"{target} times", text, mean >= target and min(ratios) >= 1)], title, table(heads, rows))


def bundled(setup: Setup) -> list[Section]:
    answers = _measure(setup, {name: f"builtin:{name}" for name in setup.names}, "free", "forced")
    return [
        _section(answers, "free", "Valid inputs, beside Fandango's `fuzz()`", 30),
        _section(answers, "forced", "A forced value, beside Fandango with `exists`", 50),
    ]


def constrained(setup: Setup) -> list[Section]:
    paths = sorted(Path(__file__).with_name("specs").glob("*.fan"))
    answers = _measure(setup, {path.stem: str(path) for path in paths}, "solved")
    return [_section(answers, "solved", "Constrained specs, beside Fandango's solver", 3)]
