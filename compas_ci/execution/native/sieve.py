"""Telling, at little cost, which of many inputs show anything on a fuzzer's sides."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from compas_ci.execution.client import Case
from compas_ci.execution.native.binaries import Line
from compas_ci.execution.native.fuzzer import FuzzerWorker
from compas_ci.execution.native.records import BYTES_OF_A_STEP, IS_NEAR, IS_NEW, Ending, Glance
from compas_ci.execution.runner import Runner
from compas_ci.files import MEGABYTE

_MOST_HANGS = 8
"""So many end a batch. Each is run again."""
_STEPS_OF_A_CALL = 2000
"""Making an input, passing it on and reading its record take about as long as so many blocks."""
_STEPS_OF_A_TELLING_INPUT = 200_000
"""It goes the way of other inputs."""
_STEPS_OF_A_FAILURE = 1_000_000
"""For a sanitizer's report and the next fork."""
_STEPS_OF_A_HANG = 20_000_000
"""For the brief limit, twice."""
_ONE_IN = 8
"""Of the inputs that run no changed function, the base gets one in so many: such a function may have filled a table."""
_LARGE_BLOCK = 16 * MEGABYTE
"""A damaged length that asks for more costs as much as thousands of inputs. Only a side that alone asks is news."""
_TIMES_THE_USUAL = 4
"""For a parser that takes a large block for every input."""


class Sifted(NamedTuple):
    ran: int
    """Fewer than all, if some hung or the deadline came."""
    telling: list[int]
    """The inputs that fail, differ between the sides, or run a block of the head that no earlier one did."""
    cost: int
    """In steps, which no machine or load changes."""


def _steps_of_failing(result: bytes | int | None) -> int:
    if not isinstance(result, int):
        return 0
    return _STEPS_OF_A_FAILURE if result in (Ending.DIED, Ending.GREEDY) else _STEPS_OF_A_HANG


def _is_telling(glance: Glance) -> bool:
    result, _, verdict = glance
    return bool(verdict & IS_NEW) or (isinstance(result, int) and result != Ending.GREEDY)


class Sieve:
    """Its answers depend on nothing but the inputs that it has had. A runner serves one sieve at a time."""

    def __init__(self, runner: Runner, changed: frozenset[Line] = frozenset()) -> None:
        """`changed` are the lines of the functions in which the sides differ, if they differ in nothing else."""
        self._runner = runner
        self._head, *self._bases = (worker for worker in runner.workers if isinstance(worker, FuzzerWorker))
        self._is_confined = bool(changed)
        self._head.reset_marks(changed)
        self._known_steps: list[int] = []

    def _glance(self, worker: FuzzerWorker, inputs: Sequence[bytes], deadline: float, largest: int = 0) -> list[Glance]:
        brief = self._runner.brief_for(worker, [Case(max(inputs, key=len, default=b""), {})])
        return worker.glance(inputs, worker is self._head, largest, timeout=brief, hangs=_MOST_HANGS, deadline=deadline)

    def costs(self, inputs: Sequence[bytes], deadline: float) -> dict[bytes, int]:
        """Of inputs that are known already, on one side. What they run is no longer new."""
        glances = self._glance(self._head, inputs, deadline)
        self._known_steps += (steps for _, steps, _ in glances)
        return {data: _STEPS_OF_A_CALL + steps for data, (_, steps, _) in zip(inputs, glances, strict=False)}

    def _differ(self, base: FuzzerWorker, ours: bytes | int | None, theirs: bytes | int | None) -> bool:
        if isinstance(ours, bytes) and isinstance(theirs, bytes):
            return ours != theirs and self._head.plain(ours) != base.plain(theirs)
        return ours != theirs

    def sift(self, inputs: Sequence[bytes], deadline: float) -> Sifted:
        largest = max(_LARGE_BLOCK, _TIMES_THE_USUAL * BYTES_OF_A_STEP * median_low(self._known_steps or [0]))
        glances = self._glance(self._head, inputs, deadline, largest)
        ran = len(glances)
        telling = {at for at, glance in enumerate(glances) if _is_telling(glance)}
        cost = sum(_STEPS_OF_A_CALL + steps for _, steps, _ in glances)
        cost += sum(_steps_of_failing(result) for result, _, _ in glances if isinstance(result, int))
        for base in self._bases:
            open_ones = (at for at in range(ran) if at not in telling)
            due = [at for at in open_ones if not self._is_confined or glances[at][2] & IS_NEAR or not at % _ONE_IN]
            theirs = self._glance(base, [inputs[at] for at in due], deadline, largest)
            for at, (result, _, _) in zip(due, theirs, strict=False):
                cost += _STEPS_OF_A_CALL + glances[at][1] + _steps_of_failing(result)
                if self._differ(base, glances[at][0], result):
                    telling.add(at)
            if len(theirs) < len(due):
                ran = due[len(theirs)]
        kept = sorted(at for at in telling if at < ran)
        return Sifted(ran, kept, cost + len(kept) * _STEPS_OF_A_TELLING_INPUT)
