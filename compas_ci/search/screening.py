"""A first, cheap look at many ways to grow an input: which of them cost the head suspiciously much."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from compas_ci.execution.client import Case, Worker
from compas_ci.execution.costs import Usage, measure
from compas_ci.execution.outcome import CRASH
from compas_ci.findings.pace import FACTOR, LEAST_MEMORY
from compas_ci.findings.pursuing import FIRST_LIMIT, Pursuer
from compas_ci.inputs.shapes import Shape

SMALL = 8
"""So many parts cost little even if the cost is exponential."""
_LEAST_STEP, _GREATEST_STEP = 2, 8
"""From one size to the next."""
_SUSPICIOUS_RATIO, _SUSPICIOUS_EXPONENT = 1.5, 1.1
_OLD_EXPONENT = 1.7
_NOISE = 0.0001
"""In seconds."""


class Depth(NamedTuple):
    """A part grows until it adds so many seconds, or has so many bytes."""

    seconds: float
    size: int


LIGHT = Depth(0.002, 32 << 10)
"""Shows a quadratic loop or regular expression."""
MEDIUM = Depth(0.02, 256 << 10)
"""Shows a search of a list for each item."""
DEEP = Depth(0.15, 1 << 20)
"""Shows a copy of the whole for each item."""


@dataclass(frozen=True)
class Suspect:
    shape: Shape
    low: int
    count: int
    is_old: bool = False
    """It looks as dear on the base."""


@dataclass
class _Climb:
    shape: Shape
    count: int = SMALL
    case: Case = Case(b"", {})  # noqa: RUF009
    usage: Usage = Usage("")  # noqa: RUF009
    fixed: float = math.inf
    """The seconds of the smallest input."""
    low: int = 1
    low_seconds: float = 0
    """What the size before added to those."""

    @property
    def added(self) -> float:
        return max(self.usage.seconds - self.fixed, _NOISE)

    @property
    def exponent(self) -> float:
        return math.log(self.added / max(self.low_seconds, _NOISE)) / math.log(self.count / self.low)

    def goes_on(self, depth: Depth) -> bool:
        """Moves to the next size, if there is one."""
        most = min(self.shape.most, depth.size // self.shape.pattern.step)
        is_dear = self.added >= max(depth.seconds, self.fixed) or self.usage.memory >= LEAST_MEMORY
        if is_dear or self.usage.status == CRASH or self.count * _LEAST_STEP > most:
            return False
        step = min(max(1.2 * max(depth.seconds, self.fixed) / self.added, _LEAST_STEP), _GREATEST_STEP)
        self.low = self.count
        self.low_seconds = self.added
        self.count = min(int(self.count * step), most)
        return True


class Screen:
    def __init__(self, pursuer: Pursuer, end: float) -> None:
        self._pursuer = pursuer
        self._end = end

    def _measured(self, worker: Worker, climbs: Sequence[_Climb], depth: Depth) -> Iterator[tuple[_Climb, Usage]]:
        """With the memory that each input added to the peak."""
        rest = list(climbs)
        while rest and time.monotonic() < self._end:
            small = rest[0].case._replace(data=rest[0].shape.grown(1) or b"")
            limit = FIRST_LIMIT + _GREATEST_STEP * depth.seconds
            usages = measure(worker, [small, *(one.case for one in rest)], limit, self._end)
            for climb, (before, usage) in zip(rest, pairwise(usages), strict=False):
                yield climb, usage._replace(memory=usage.memory - (0 if before.is_cut_off else before.memory))
            rest = rest[max(len(usages) - 1, 1) :]

    def _with_inputs(self, climbs: Sequence[_Climb]) -> Iterator[_Climb]:
        for climb in climbs:
            data = climb.shape.grown(climb.count) if time.monotonic() < self._end else None
            if data is not None:
                climb.case = self._pursuer.supply.case(data, climb.shape.mask)
                yield climb

    def suspects(self, shapes: Sequence[Shape], depth: Depth) -> Iterator[Suspect]:
        """In the order of the shapes, but that one which passes the limit of time comes at once."""
        climbs = [_Climb(shape) for shape in shapes]
        waiting = climbs
        done: list[_Climb] = []
        while waiting := list(self._with_inputs(waiting)):
            measured = self._measured(self._pursuer.head, waiting, depth)
            waiting = []
            for climb, usage in measured:
                climb.usage = usage
                climb.fixed = min(climb.fixed, usage.seconds)
                if usage.is_cut_off:
                    yield Suspect(climb.shape, climb.low, max(math.isqrt(climb.low * climb.count), 3))
                else:
                    (waiting if climb.goes_on(depth) else done).append(climb)
        dear = [one for one in done if one.usage.seconds >= LIGHT.seconds / 2 or one.usage.memory >= LEAST_MEMORY / 8]
        order = {shape: at for at, shape in enumerate(shapes)}
        dear.sort(key=lambda one: order[one.shape])
        for climb, base in list(self._measured(self._pursuer.base, dear, depth)):
            if suspect := _suspect(climb, base):
                yield suspect


def _suspect(climb: _Climb, base: Usage) -> Suspect | None:
    head = climb.usage
    ratio = head.seconds / max(base.seconds, _NOISE)
    is_steep = ratio >= _SUSPICIOUS_RATIO and climb.exponent >= _SUSPICIOUS_EXPONENT
    is_large = head.memory >= LEAST_MEMORY / 8 and head.memory > FACTOR / 2 * base.memory
    is_new = is_steep or is_large or ratio >= FACTOR / 2
    if is_new or (climb.exponent >= _OLD_EXPONENT and climb.added >= LIGHT.seconds):
        return Suspect(climb.shape, climb.low, climb.count, is_old=not is_new)
    return None
