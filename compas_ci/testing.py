"""Feeding an ordinary test function with the inputs of a slice."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from compas_ci.config import Scalar
from compas_ci.dice import Dice
from compas_ci.errors import CompasError, check_whole
from compas_ci.jobs.for_inputs import Feed, first_failure
from compas_ci.model.messages import from_lines
from compas_ci.pytest_plugin import overrides


@dataclass(frozen=True)
class Sample:
    """One input. For a mutated one, the labels are those of the valid input that it was made from."""

    data: bytes
    labels: tuple[str, ...]
    options: Mapping[str, Scalar] = field(default_factory=dict)

    @property
    def messages(self) -> list[bytes]:
        """For a protocol spec: the sequence that `data` spells, as the harness takes it."""
        return from_lines(self.data)


class _Calls:
    """Calls a test, and tells pytest's ways of ending one apart."""

    def __init__(self, test: Callable[[Sample], object], dice: Dice) -> None:
        self._test = test
        self._dice = dice
        self._skip: BaseException | None = None
        self._has_passed = False

    def failure(self, data: bytes, labels: tuple[str, ...], options: Mapping[str, Scalar]) -> BaseException | None:
        __tracebackhide__ = True
        try:
            with self._dice.swapped():
                returned = self._test(Sample(data, labels, options))
        except BaseException as error:
            if type(error).__name__ in ("Skipped", "XFailed", "SkipTest"):
                self._skip = error  # It leaves out one input, and must not hide another's failure.
                return None
            # `pytest.fail` and a `pytest.raises` that saw nothing raise no `Exception`.
            if isinstance(error, Exception) or type(error).__name__ == "Failed":
                return error
            raise
        if inspect.isawaitable(returned) or inspect.isgenerator(returned) or inspect.isasyncgen(returned):
            getattr(returned, "close", lambda: None)()
            raise CompasError("`for_inputs` needs a plain function: this test is async or yields, so it did not run.")
        self._has_passed = True
        return None

    @property
    def skip(self) -> BaseException | None:
        """The last `pytest.skip` or `pytest.xfail`, if every input ended so."""
        return None if self._has_passed else self._skip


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
            chosen_seed = seed if overrides["seed"] is None else overrides["seed"]
            feed = Feed(spec, values, mutated, overrides["inputs"] or count, chosen_seed)
            folder = Path(inspect.getfile(inspect.unwrap(test))).resolve().parent
            dice = Dice()
            calls = _Calls(lambda sample: test(*args, **kwargs, **{fed: sample}), dice)
            with dice.swapped():
                failure = first_failure(feed, folder, calls.failure)
            for ending in (failure, calls.skip):
                if ending is not None:
                    raise ending

        rest = [parameter for name, parameter in signature.parameters.items() if name != fed]
        each_input.__signature__ = signature.replace(parameters=rest)  # type: ignore[attr-defined]
        return each_input

    return decorate
