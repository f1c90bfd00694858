"""The public Python API. Plans and results are returned as the commands' JSON, which is the one promise."""

import json
import os
import runpy
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from compas_ci.config import Config, load_config
from compas_ci.dice import Dice
from compas_ci.errors import CompasError, check_whole
from compas_ci.execution.worker.canonical import digest, encode
from compas_ci.jobs import run as run_job
from compas_ci.jobs.features import features
from compas_ci.jobs.generate import Request, labelled_inputs
from compas_ci.jobs.map_build import build_map
from compas_ci.jobs.select import select_patch, select_since
from compas_ci.search.options import RunOptions
from compas_ci.spec import locate
from compas_ci.testing import Sample, for_inputs

__all__ = ["CompasError", "Sample", "for_inputs"]

PathLike = str | os.PathLike[str]


def _config(config: PathLike | None) -> Config:
    return load_config(Path(config) if config else None)


def list_features(spec: PathLike) -> dict[str, list[str]]:
    """Each feature of a spec with its values. `spec` is a grammar's file, `builtin:NAME`, or a subject."""
    with Dice().swapped():
        model = features(os.fspath(spec))
    return {name: list(feature.sides) for name, feature in model.features.items()}


def generate(spec: PathLike, *values: str, count: int = 10, seed: int = 0, mutated: bool = False) -> Iterator[Sample]:
    """Up to `count` different inputs of the slice with these values; fewer only if it has no more."""
    check_whole(0, count=count, seed=seed)
    dice = Dice()
    with dice.swapped():
        made = labelled_inputs(Request(os.fspath(spec), values, count, seed, mutated))
    return (Sample(data, labels, options) for data, labels, options in dice.each(made))


def build_maps(*subjects: str, config: PathLike | None = None, inputs: int | None = None) -> list[Path]:
    """Builds the maps of the named subjects, or of all. Returns their paths."""
    check_whole(1, inputs=inputs)
    loaded = _config(config)
    with Dice().swapped():
        return [build_map(loaded, subject, inputs).path for subject in loaded.mapped(subjects)]


def select(*, base: str | None = None, diff: str | bytes | None = None, config: PathLike | None = None) -> Any:
    """What `compas select --json` prints. `diff` is the text of a patch."""
    if (base is None) == (diff is None):
        raise CompasError("Give either `base` or `diff`.")
    if diff is None:
        return select_since(_config(config), base or "").as_json()
    return select_patch(_config(config), diff.encode() if isinstance(diff, str) else diff, "the diff").as_json()


def run(
    base: str | None = None,
    *,
    subjects: Sequence[str] = (),
    inputs: int | None = None,
    budget: float | None = None,
    seed: int | None = None,
    out: PathLike = "compas-out",
    config: PathLike | None = None,
) -> Any:
    """Does what `compas run` does, and returns what it writes to `result.json`."""
    run_job.discard_verdict(Path(out))
    check_whole(1, inputs=inputs)
    check_whole(0, seed=seed)
    if budget is not None and not (isinstance(budget, int | float) and budget > 0):
        raise CompasError(f"`budget` must be a number of seconds above 0, not {budget!r}.")
    target = run_job.Target(subjects=[subjects] if isinstance(subjects, str) else subjects, base=base)
    options = RunOptions(out=Path(out), inputs=inputs, budget=budget, seed=seed)
    with Dice().swapped():
        result = run_job.run(Path(config) if config else None, target, options)
    return json.loads(result.to_json())


def bundled_harness(name: str, function: str = "read") -> Callable[..., object]:
    """The harness `builtin:NAME`, or its `rewrite` or `feed`. The library that it calls must be installed."""
    harness: Callable[..., object] = runpy.run_path(str(locate.bundled_harness(name)))[function]
    return harness


def result_digest(result: object) -> str:
    """A short text that is equal for two results exactly when a run takes them as equal."""
    return digest(encode(result)).hex()
