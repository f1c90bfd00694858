"""Behind the pytest decorator: feed a test the inputs of a slice, and reduce the first that fails it."""

import functools
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from compas_ci.config import Config, Scalar, nearest_config
from compas_ci.errors import CompasError
from compas_ci.findings.minimizer import Effort, Minimal, Minimizer
from compas_ci.generation.generator import Input
from compas_ci.inputs.accepted import sample_inputs
from compas_ci.inputs.specs import Resolved, resolve
from compas_ci.inputs.supply import Supply
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.locate import BUILTIN
from compas_ci.spec.notations.kinds import notation_of

DEFAULT_COUNT = 200
"""A fraction of a second for most parsers."""
_EFFORT = Effort(reducing=2000, naming=2000)
"""A call in pytest's own process costs no fork."""
_EVERY_VALUE = -1

Test = Callable[[bytes, tuple[str, ...], Mapping[str, Scalar]], BaseException | None]
"""Takes an input, its labels and its options. Returns the error by which it failed."""


@dataclass(frozen=True)
class Feed:
    """What is None comes from the config."""

    spec: str
    values: tuple[str, ...]
    mutated: bool
    count: int | None
    seed: int | None


@functools.cache
def _supply(spec: str, folder: Path) -> tuple[Config, Resolved, Supply]:
    """`folder` is the test file's: the config, and a spec's path, are looked for from there."""
    found = nearest_config(folder, Path.cwd())
    if not spec.startswith(BUILTIN) and not spec.endswith(".fan") and not notation_of(spec):
        if not found:
            raise CompasError(f"`{spec}` is neither `builtin:NAME` nor a grammar's file, and there is no compas.yml.")
        found.only([spec])
    config = found or Config.empty(folder)
    resolved = resolve(spec, config, (folder, config.root, Path.cwd()))
    return config, resolved, resolved.supply()


def _place(error: BaseException) -> tuple[type, str, int | None]:
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    return type(error), frame.f_code.co_filename, line


def _reduced(
    supply: Supply, failure: Callable[[bytes, int], BaseException | None], made: Input, error: BaseException
) -> Minimal:
    """The test may rely on its slice, so no input outside the slice is tried."""
    required = supply.model.mask(made.recipe.slice.required)
    forbidden = supply.model.mask(made.recipe.slice.forbidden)

    def fails_alike(data: bytes, mask: int) -> bool:
        if mask & required != required or mask & forbidden:
            return False
        other = failure(data, mask)
        return other is not None and _place(other) == _place(error)

    # The test sees the labels, so equal bytes with other labels are another input.
    minimizer = Minimizer(supply, fails_alike, _EVERY_VALUE, _EFFORT)
    if supply.has_spec:
        return minimizer.minimize(made.tree, not made.recipe.mutated)
    return minimizer.pare(made.data, made.mask)


def first_failure(feed: Feed, folder: Path, test: Test) -> BaseException | None:
    """The test's error for the reduced input, with notes that show it."""
    __tracebackhide__ = True
    config, resolved, supply = _supply(feed.spec, folder)
    seed = config.seed if feed.seed is None else feed.seed
    chosen = Slice.of(feed.values)

    def failure(data: bytes, mask: int) -> BaseException | None:
        return test(data, tuple(supply.model.labels(mask)), supply.options(mask))

    count = feed.count or config.inputs or DEFAULT_COUNT
    if supply.has_spec:
        inputs: Iterable[Input] = (supply.make_one(Recipe.fresh(seed, chosen, at, feed.mutated)) for at in range(count))
    else:
        inputs = list(islice(sample_inputs(supply, resolved.layout, chosen, seed, feed.mutated), count))
    for index, made in enumerate(inputs):
        error = failure(made.data, made.mask)
        if error is None:
            continue
        minimal = _reduced(supply, failure, made, error)
        again = failure(minimal.data, minimal.mask)
        if again is None:
            minimal = Minimal(made.data, made.mask)
            error.add_note("The test does not fail every time with this input.")
        else:
            error = again
        error.add_note(f"Input: {minimal.data!r}\nFeatures: {', '.join(minimal.needed) or 'none in particular'}")
        error.add_note(f"Seed: {seed} (input {index}; rerun with --compas-seed {seed})")
        return error
    return None
