"""From a part that may cost too much to the sizes at which it surely does, or to nothing."""

import logging
import math
import time
from dataclasses import dataclass, replace
from enum import Enum, auto

from compas_ci.execution.client import Case
from compas_ci.execution.costs import Usage, measure
from compas_ci.execution.outcome import CRASH, failure_of
from compas_ci.execution.runner import Runner
from compas_ci.findings.pace import FACTOR, Curves, Table
from compas_ci.inputs.shapes import Shape
from compas_ci.inputs.supply import Supply

FIRST_LIMIT = 0.3
"""Seconds for an input whose cost is not known yet. Many that pass it would never end."""
_HEADROOM = 8
"""An input gets so many times what the last one took: twice the size of a cubic cost."""
_DEAREST = 1.0
"""In seconds. An input that takes longer is not made larger."""
_DEAREST_OLD = 0.05
"""Likewise, if it is as slow on the base."""
_MOST_STEPS = 20
_STEEPEST = 16
"""If the cost rises more from one size to the next, the sizes are taken closer together."""
_REPEATS, _REPEATS_OF_DEAR = 2, 1
_DEAR = 0.25
"""In seconds. Chance does not add so much twice."""
_PROMISING_RATIO = 1.3
"""Less is within reach of chance."""
_RISE_OF_A_STEP, _RISE_OF_TWO = 1.5, 2.5
"""Of what the head adds, as a share of the base's cost. A worse order doubles it with the size; a factor keeps it."""
_log = logging.getLogger(__name__)


class Trouble(Enum):
    TIME = auto()
    MEMORY = auto()
    OLD = auto()
    """The time grows too fast on both sides."""


@dataclass(frozen=True)
class Slowdown:
    shape: Shape
    table: Table
    trouble: Trouble

    @property
    def curves(self) -> Curves:
        return self.table.memory if self.trouble == Trouble.MEMORY else self.table.time

    @property
    def is_secret(self) -> bool:
        """Whether a still larger input may harm the base too."""
        crashes = any(one.status == CRASH for one in self.table.base)
        return crashes or self.table.time.may_be_bad_on_base or self.table.memory.may_be_bad_on_base


def _spaced(count: int, step: float) -> list[int]:
    middle = min(round(count / step), count - 1)
    return [min(round(count / step**2), middle - 1), middle, count]


def _is_promising(curves: Curves) -> bool:
    """Whether a larger input may settle it."""
    ratios = curves.ratios
    if ratios[-1] >= FACTOR / 2 and not curves.is_large:
        return True
    first, middle, last = (ratio - 1 for ratio in ratios)
    return ratios[-1] >= _PROMISING_RATIO and last >= min(_RISE_OF_A_STEP * middle, _RISE_OF_TWO * first)


class Pursuer:
    def __init__(self, runner: Runner, supply: Supply, deadline: float) -> None:
        self.head, self.base = runner.workers
        self.supply = supply
        self.deadline = deadline
        self._runner = runner

    def _cases(self, shape: Shape, counts: list[int]) -> list[Case] | None:
        """After a small one, which pays for what is done once."""
        grown = [shape.grown(count) for count in (min(counts[0], 2), *counts)]
        cases = [self.supply.case(data, shape.mask) for data in grown if data is not None]
        return cases if len(cases) == len(grown) else None

    def _table(self, cases: list[Case], counts: list[int], head: list[Usage], limit: float) -> Table | None:
        """None unless both sides finish each input."""
        base = measure(self.base, cases, limit)
        if any(len(side) < len(cases) or any(one.is_cut_off for one in side) for side in (head, base)):
            return None
        return Table(counts, [len(case.data) for case in cases[1:]], base[1:], head[1:])

    def _does_the_same(self, shape: Shape, table: Table) -> bool:
        """A change that makes more of an input may take longer over it."""
        case = self.supply.case(shape.grown(table.counts[0]) or b"", shape.mask)
        head, base = self._runner.alone(case, timeout=_HEADROOM * _DEAREST)
        refusals = failure_of(head, self.head.layout), failure_of(base, self.base.layout)
        statuses = [one.status for one in table.head] == [one.status for one in table.base]
        return statuses and head.digest == base.digest and refusals[0].is_same(refusals[1], self.head.layout)

    def _trouble(self, shape: Shape, table: Table, seeks_old: bool) -> Trouble | None:
        for trouble, curves in ((Trouble.TIME, table.time), (Trouble.MEMORY, table.memory)):
            # What is built once stays in memory at every size.
            is_many_times = curves.is_many_times and (trouble == Trouble.TIME or curves.head[-1] > 2 * curves.head[0])
            if curves.is_worse_order or (is_many_times and self._does_the_same(shape, table)):
                return trouble
        is_old = table.time.is_large and table.time.is_bad_on_base and not _is_promising(table.time)
        return Trouble.OLD if is_old and seeks_old else None

    def pursue(self, shape: Shape, low: int, count: int, seeks_old: bool) -> Slowdown | None:
        """The head is known to finish an input with `low` parts, and `count` looked too dear."""
        high = shape.most + 1
        step = 2.0
        limit = FIRST_LIMIT
        for _ in range(_MOST_STEPS):
            counts = _spaced(count, step)
            cases = self._cases(shape, counts) if counts[0] > 0 and time.monotonic() < self.deadline else None
            if not cases:
                return None
            head = measure(self.head, cases, limit)
            if head[-1].is_cut_off or head[-1].status == CRASH:
                high = [*counts[:1], *counts][len(head) - 1]
                low = min(low, high - 1)
                count = max(math.isqrt(low * high), low)
                continue
            seconds = head[-1].seconds
            limit = max(limit, _HEADROOM * seconds)
            if seconds > _STEEPEST * head[-2].seconds and seconds > FIRST_LIMIT / 30 and counts[1] < count - 1:
                step = math.sqrt(step)
                continue
            table = self._table(cases, counts, head, limit)
            if table is None:
                return None
            _log.debug("%s x %s: head %s, base %s", shape.pattern, counts, table.time.head, table.time.base)
            if trouble := self._trouble(shape, table, seeks_old):
                return Slowdown(shape, table, trouble)
            may_be_old = seeks_old and table.time.steepens_on_base and seconds < _DEAREST_OLD
            low = count
            count = min(math.ceil(step * count), (count + high) // 2)
            if count == low or seconds > _DEAREST:
                return None
            if not (may_be_old or _is_promising(table.time) or _is_promising(table.memory)):
                return None
        return None

    def confirm(self, seen: Slowdown, shape: Shape) -> Slowdown | None:
        """Measures again in fresh processes, with `shape` in the place of its own. The lowest costs must show it."""
        counts = list(seen.table.counts)
        cases = self._cases(shape, counts)
        seconds = seen.table.head[-1].seconds
        limit = max(FIRST_LIMIT, _HEADROOM * seconds)
        table = seen.table if shape is seen.shape else None
        for _ in range((_REPEATS_OF_DEAR if seconds > _DEAR else _REPEATS) + (table is None)):
            again = self._table(cases, counts, measure(self.head, cases, limit), limit) if cases else None
            if again is None:
                return None
            table = table.lowest(again) if table else again
        if table is None or self._trouble(shape, table, seeks_old=True) != seen.trouble:
            return None
        return replace(seen, shape=shape, table=table)
