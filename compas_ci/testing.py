"""Feeding an ordinary test function with the inputs of a slice."""

import functools
import inspect
import math
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compas_ci.config import Config, Scalar, Subject, find_config, load_config
from compas_ci.errors import CompasError, check_whole
from compas_ci.findings.needs import needed_values
from compas_ci.findings.reduction import Budgeted, Reducer, reduce_bytes
from compas_ci.generation.generator import Input
from compas_ci.jobs.bench import Supply
from compas_ci.jobs.specs import subject_generator
from compas_ci.model.derivation import whole_bytes
from compas_ci.model.slices import Recipe, Slice
from compas_ci.pytest_plugin import overrides
from compas_ci.spec.locate import BUILTIN

DEFAULT_COUNT = 200
_CALLS = 2000


@dataclass(frozen=True)
class Sample:
    """One input. For a mutated one, the labels are those of the valid input that it was made from."""

    data: bytes
    labels: tuple[str, ...]
    options: Mapping[str, Scalar] = field(default_factory=dict)


@functools.cache
def _supply(spec: str, folder: Path) -> tuple[Config, Supply]:
    """`folder` is the test file's: the config, and a spec's path, are looked for from there."""
    path = find_config(folder) or find_config(Path.cwd())
    config = load_config(path) if path else Config(folder / "compas.yml", {})
    subject = config.subjects.get(spec)
    if subject is None and (spec.startswith(BUILTIN) or spec.endswith(".fan")):
        file = next((home / spec for home in (folder, config.root, Path.cwd()) if (home / spec).is_file()), None)
        subject = Subject("", str(file or spec))
    if subject is None and not path:
        raise CompasError(f"`{spec}` is neither `builtin:NAME` nor a .fan file, and there is no compas.yml.")
    subject = subject or config.only([spec])
    return config, Supply(subject, subject_generator(config, subject))


def _place(error: BaseException) -> tuple[type, str, int | None]:
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    return type(error), frame.f_code.co_filename, line


class _Trial:
    def __init__(self, test: Callable[[Sample], object], supply: Supply, required: int) -> None:
        self._test, self._supply, self._required = test, supply, required
        self.skip: BaseException | None = None
        """The last `pytest.skip` or `pytest.xfail`. It leaves out one input, and must not hide another's failure."""
        self.has_passed = False

    def failure(self, data: bytes, mask: int) -> BaseException | None:
        __tracebackhide__ = True
        try:
            labels = tuple(self._supply.generator.model.labels(mask))
            returned = self._test(Sample(data, labels, self._supply.options(mask)))
        except BaseException as error:
            if type(error).__name__ in ("Skipped", "XFailed", "SkipTest"):
                self.skip = error
                return None
            # `pytest.fail` and a `pytest.raises` that saw nothing raise no `Exception`.
            if isinstance(error, Exception) or type(error).__name__ == "Failed":
                return error
            raise
        if inspect.isawaitable(returned) or inspect.isgenerator(returned) or inspect.isasyncgen(returned):
            getattr(returned, "close", lambda: None)()
            raise CompasError("`for_inputs` needs a plain function: this test is async or yields, so it did not run.")
        self.has_passed = True
        return None

    def reduced(self, made: Input, error: BaseException) -> tuple[bytes, int, tuple[str, ...]]:
        """The test may rely on its slice, so no input outside the slice is tried."""
        generator, valid, place = self._supply.generator, not made.recipe.mutated, _place(error)

        def same(data: bytes, mask: int) -> bool:
            banned = generator.model.mask(made.recipe.slice.forbidden)
            other = self.failure(data, mask) if mask & self._required == self._required and not mask & banned else None
            return other is not None and _place(other) == place

        fails = Budgeted(same, -1, _CALLS, math.inf)
        reducer = Reducer(generator, fails, valid)
        tree = reducer.reduce(made.tree)
        data = whole_bytes(tree.data)
        data = data if valid else reduce_bytes(data, lambda shorter: fails(shorter, tree.mask))
        fails.limit += _CALLS
        return data, tree.mask, needed_values(generator, reducer, tree, fails, valid)


def for_inputs(
    spec: str, *values: str, mutated: bool = False, count: int | None = None, seed: int | None = None
) -> Callable[[Callable[..., object]], Callable[..., None]]:
    """Calls a test once for each input of a slice, as its first parameter. The others stay fixtures.

    `spec` is a subject, `builtin:NAME` or a `.fan` file. A failure is reduced before it is shown.
    """
    check_whole(1, count=count)
    check_whole(0, seed=seed)

    def decorate(test: Callable[..., object]) -> Callable[..., None]:
        signature = inspect.signature(test)
        fed = next((name for name in signature.parameters if name not in ("self", "cls")), None)
        if fed is None:
            raise CompasError(f"{test.__name__} needs a parameter for its input.")

        @functools.wraps(test)
        def each_input(*args: Any, **kwargs: Any) -> None:
            __tracebackhide__ = True
            config, supply = _supply(spec, Path(inspect.getfile(inspect.unwrap(test))).resolve().parent)
            used = next(s for s in (overrides["seed"], seed, config.seed) if s is not None)
            chosen, generator = Slice.of(values), supply.generator
            trial = _Trial(lambda one: test(*args, **kwargs, **{fed: one}), supply, generator.tools(chosen).required)
            for index in range(overrides["inputs"] or count or config.inputs or DEFAULT_COUNT):
                made = generator.make(Recipe.fresh(used, chosen, index, mutated))
                if error := trial.failure(made.data, made.mask):
                    data, mask, features = trial.reduced(made, error)
                    if not (again := trial.failure(data, mask)):
                        data, features = made.data, ()
                        error.add_note("The test does not fail every time with this input.")
                    error = again or error
                    error.add_note(f"Input: {data!r}\nFeatures: {', '.join(features) or 'none in particular'}")
                    error.add_note(f"Seed: {used} (input {index}; rerun with --compas-seed {used})")
                    raise error
            if trial.skip and not trial.has_passed:
                raise trial.skip

        rest = [parameter for name, parameter in signature.parameters.items() if name != fed]
        each_input.__signature__ = signature.replace(parameters=rest)  # type: ignore[attr-defined]
        return each_input

    return decorate
