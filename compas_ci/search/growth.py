"""The search for slowdowns: inputs that reach the change grow, one part at a time, on both sides.

The seed and counts of executed lines decide which parts are tried, and in which order. Only whether one of them
is a finding, and at which sizes, rests on measuring.
"""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from compas_ci.findings.blame import ChangedCode
from compas_ci.findings.examining import Found
from compas_ci.findings.policy import Policy
from compas_ci.findings.pursuing import Pursuer
from compas_ci.findings.slowdowns import SlowExaminer, profile_of
from compas_ci.generation.generator import Input
from compas_ci.inputs.shapes import Shape
from compas_ci.model.slices import Slice
from compas_ci.planning.selection import Selection
from compas_ci.search.options import RunOptions
from compas_ci.search.prospects import Prospects
from compas_ci.search.screening import DEEP, LIGHT, MEDIUM, Screen, Suspect

SHARE = 0.2
"""Of a run's time."""
_LEAST_SECONDS, _MOST_SECONDS = 0.6, 2.5
"""For a run without a budget: enough for the first round or two, and a fifth of a slow parser's usual run."""
_LEAST_WITH_A_BUDGET = 6
"""In seconds, if a fifth of the budget is as much: enough for the sizes that show a copy for each item."""
_LEAST_INPUTS = 250
"""A run of fewer is a quick look, and grows nothing."""
_INPUTS_FOR_A_SHAPE = 16
"""With `--inputs`. A shape costs about as much as four inputs."""
_FIRST_ROUND, _ROUND = 128, 256
"""Shapes that are probed before the best of them grow."""
_PROBING_SHARE = 0.3
"""Of the time that is left, so that a slow parser has some for growing."""
_LIGHT_SHARE, _MEDIUM_SHARE = 5, 48
"""One in so many shapes of a round grows to that depth."""
_MOST_STEEP = 2
"""Shapes of a round that grow far at once. Each takes half a second, and the base may be as steep."""
_TYPICAL = 32
"""Inputs that are grown where no trace says which reach the change."""
_MOST_OLD = 2
"""So many shapes that are dear on both sides are pursued. That blames nobody."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Allowance:
    shapes: float
    end: float
    """On the monotonic clock, for screening."""


def kept_for_growth(began: float, deadline: float, options: RunOptions) -> float:
    """The seconds before the deadline at which the search for other findings ends."""
    return 0 if options.inputs or deadline == math.inf else SHARE * max(deadline - began, 0)


def allowance(began: float, deadline: float, options: RunOptions) -> Allowance:
    """For a run that began its search at `began`, and has ended it now."""
    now = time.monotonic()
    inputs = options.inputs
    if inputs:
        shapes = max(inputs // _INPUTS_FOR_A_SHAPE, _FIRST_ROUND)
        return Allowance(shapes if inputs >= _LEAST_INPUTS else 0, deadline)
    own = max((now - began) * SHARE / (1 - SHARE), _LEAST_SECONDS)
    if options.budget:
        seconds = min(kept_for_growth(began, deadline, options), max(own, _LEAST_WITH_A_BUDGET))
    else:
        seconds = min(own, _MOST_SECONDS)
    return Allowance(math.inf, min(now + seconds, deadline))


class GrowthSearch:
    def __init__(
        self, pursuer: Pursuer, selection: Selection, code: ChangedCode, policy: Policy, options: RunOptions
    ) -> None:
        aimed = {(aim.key, aim.statement.line): aim.statement for aim in selection.aims}
        self._pursuer = pursuer
        self._examiner = SlowExaminer(pursuer, code, selection.changed, aimed, options.disclose)
        self._shard = options.shard
        self._policy = policy
        self._supply = pursuer.supply
        self._prospects = Prospects(pursuer, profile_of(pursuer.head.layout, aimed), options.seed or 0)
        self._is_aimed = bool(aimed)
        self._old_left = _MOST_OLD
        self._found: dict[str, Found] = {}

    def _ours(self, shapes: Sequence[Shape]) -> Sequence[Shape]:
        return shapes[self._shard.part - 1 :: self._shard.parts]

    def _suspects(self, starts: Sequence[Input], allowed: Allowance) -> Iterator[Suspect]:
        screen = Screen(self._pursuer, allowed.end)
        left = allowed.shapes
        for size in chain([_FIRST_ROUND], repeat(_ROUND)):
            now = time.monotonic()
            if left <= 0 or now > allowed.end:
                return
            wanted = int(min(size, left))
            self._prospects.probe(starts, wanted, now + _PROBING_SHARE * (allowed.end - now))
            left -= wanted
            yield from screen.suspects(self._ours(self._prospects.steep(_MOST_STEEP, DEEP)), DEEP)
            counts = {LIGHT: wanted // _LIGHT_SHARE, MEDIUM: wanted // _MEDIUM_SHARE, DEEP: wanted // _ROUND}
            chosen = {depth: self._prospects.best(count, depth) for depth, count in counts.items()}
            if not chosen[LIGHT] and not chosen[MEDIUM]:
                return
            _log.info("growing %d parts", sum(map(len, chosen.values())))
            for depth, shapes in chosen.items():
                yield from screen.suspects(self._ours(shapes), depth)

    def run(self, starts: Sequence[Input], allowed: Allowance) -> list[Found]:
        """Up to the first new slowdown that is shown and not accepted. `starts` are the best inputs to grow."""
        if not starts and not self._is_aimed:
            typical = self._supply.make_plain(self._supply.typical(Slice(), at) for at in range(_TYPICAL))
            starts = sorted((one for one in typical if one.data), key=lambda one: len(one.data))
        for suspect in self._suspects(starts, allowed) if starts else ():
            seeks_old = self._old_left > 0
            if suspect.is_old and not seeks_old:
                continue
            self._old_left -= suspect.is_old
            seen = self._pursuer.pursue(suspect.shape, suspect.low, suspect.count, seeks_old)
            found = seen and self._examiner.examine(seen)
            if found:
                known = self._found.get(found.finding.id)
                self._found[found.finding.id] = found if not known or known.is_withheld else known
                self._old_left *= bool(found.finding.new)
                if found.finding.new and not found.is_withheld and not self._policy.may_waive(found):
                    break
            if time.monotonic() > allowed.end:
                break
        return list(self._found.values())
