"""Telling, at little cost, which of many inputs show anything on a fuzzer's sides."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from compas_ci.execution.client import Case
from compas_ci.execution.native.fuzzer import Ended, FuzzerWorker
from compas_ci.execution.native.records import Ending
from compas_ci.execution.runner import Runner

_STEPS_OF_A_FAILURE = 1_000_000
"""A sanitizer's report and the next fork take about as long as so many blocks."""


class Sifted(NamedTuple):
    ran: int
    """Fewer than all, if some hung or the deadline came."""
    telling: list[int]
    """The inputs that fail, differ between the sides, or run a block of the head that no earlier one did."""


def _result(ended: Ended) -> bytes | None:
    return None if ended.record.is_refusal else ended.printed


class Sieve:
    """Its answers depend on nothing but the inputs that it has had."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._workers = [worker for worker in runner.workers if isinstance(worker, FuzzerWorker)]
        self._blocks: dict[bool, set[int]] = {True: set(), False: set()}
        """By whether the input was refused."""
        self._steps = 0
        self._inputs = 0

    @property
    def steps(self) -> float:
        """The blocks that an input runs on the head, repeats included: a cost that no machine or load changes."""
        return self._steps / max(self._inputs, 1)

    def _tells(self, row: Sequence[Ended]) -> bool:
        head, base = row[0], row[-1]
        self._steps += head.record.steps
        self._inputs += 1
        if head.record.ending != Ending.RETURNED or base.record.ending != Ending.RETURNED:
            self._steps += _STEPS_OF_A_FAILURE
            return True
        known = self._blocks[head.record.is_refusal]
        before = len(known)
        known.update(array("Q", head.record.blocks))
        return len(known) > before or _result(head) != _result(base)

    def sift(self, inputs: Sequence[bytes], most_hangs: int, deadline: float) -> Sifted:
        cases = [Case(data, {}, traced=True) for data in inputs]
        for worker in self._workers:
            worker.submit(cases, timeout=self._runner.brief_for(worker, cases), hangs=most_hangs, deadline=deadline)
        rows = list(zip(*(worker.collect_plainly() for worker in self._workers), strict=False))
        return Sifted(len(rows), [at for at, row in enumerate(rows) if self._tells(row)])
