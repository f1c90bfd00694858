"""Which ways to grow an input deserve the time: those that make the change run again for each further part."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import islice
from random import Random
from typing import NamedTuple

from compas_ci.execution.costs import Usage, measure
from compas_ci.execution.outcome import CRASH
from compas_ci.findings.pursuing import FIRST_LIMIT, Pursuer
from compas_ci.generation.generator import Input
from compas_ci.inputs.growing import Grower
from compas_ci.inputs.shapes import Shape
from compas_ci.search.screening import SMALL

_BATCH = 32
_DRAWS = 8
"""For each shape. A short input has few, and most draws repeat one."""
_HOT_TURNS = 4
"""A likely sort of shape gets so many turns for each of another's."""
_LARGER, _STEEP = 4, 8
"""With so many times the parts, a line that runs so many times as often is in a loop within a loop."""
_TRIED_OF_A_SORT = 2
_log = logging.getLogger(__name__)

Line = tuple[str, int]


class _Prospect(NamedTuple):
    shape: Shape
    sort: Hashable
    """Shapes of one sort are likely to cost alike."""
    heat: float
    """How often the change's own lines run again, for each byte."""
    reaches: bool

    @property
    def turns(self) -> int:
        """Repeating the change, and making a search within one of its lines fail late, are the usual ways."""
        pattern = self.shape.pattern
        return _HOT_TURNS if self.heat or (pattern.is_run and pattern.middle) else 1


class Prospects:
    def __init__(self, pursuer: Pursuer, profile: dict[str, list[int]], seed: int) -> None:
        """`profile` has the change's lines."""
        self._head = pursuer.head
        self._supply = supply = pursuer.supply
        self._profile = profile
        self._rng = Random(f"growth {supply.subject.name} {seed}")
        self._grower = cache(lambda start: Grower(supply, start, self._rng))
        self._drawn: set[tuple[bytes, int]] = set()
        self._relatives: list[Shape] = []
        self._loops: set[frozenset[Line]] = set()
        self._usual: dict[Input, Usage] = {}
        self._sorts: dict[Hashable, list[_Prospect]] = defaultdict(list)
        self._taken: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
        self._steep: dict[Hashable, Shape] = {}
        self._grown: set[tuple[Hashable, Shape]] = set()

    def _new(self, starts: Sequence[Input], draws: int) -> Iterator[tuple[Shape, bytes]]:
        """With a few parts. The earlier a start is, the more it gets."""
        for _ in range(draws):
            start = starts[int((len(starts) + 1) ** self._rng.random()) - 1]
            shape = self._relatives.pop() if self._relatives else self._grower(start).shape()
            data = shape.grown(SMALL) if shape else None
            if shape and data and (data, shape.mask & self._supply.options_mask) not in self._drawn:
                self._drawn.add((data, shape.mask & self._supply.options_mask))
                yield shape, data

    def _usages(self, inputs: Sequence[tuple[bytes, int]], end: float) -> list[Usage]:
        """Code that cannot be profiled gives each input the same."""
        cases = [self._supply.case(data, mask) for data, mask in inputs]
        usages = measure(self._head, cases, FIRST_LIMIT, end, self._profile) if self._profile else []
        return usages + [Usage("")] * (len(cases) - len(usages))

    def _is_aimed(self, line: Line) -> bool:
        return line[1] in self._profile[line[0]]

    def _rises(self, shape: Shape, usage: Usage) -> dict[Line, float]:
        usual = self._usual[shape.start].lines
        return {line: hits - usual.get(line, (0,))[0] for line, (hits, _) in usage.lines.items()}

    def _note(self, shape: Shape, usage: Usage) -> _Prospect:
        rises = self._rises(shape, usage)
        loop = frozenset(line for line, rise in rises.items() if rise >= SMALL / 2)
        heat = max((rises[line] for line in loop if self._is_aimed(line)), default=0) / shape.pattern.step
        if loop and loop not in self._loops:
            self._loops.add(loop)
            self._relatives += self._grower(shape.start).relatives(shape)
        pattern = shape.pattern
        reaches = usage.is_cut_off or any(map(self._is_aimed, rises))
        if reaches and not heat:
            self._relatives += self._grower(shape.start).interrupted(shape)
        # Without a loop, the work is inside one call, and only the bytes tell shapes apart.
        looks = pattern.opening[:2], bool(pattern.middle), shape.is_whole, shape.lead_in
        sort = (loop, usage.status, pattern.way) if loop else (frozenset(rises), looks)
        self._sorts[sort].append(_Prospect(shape, sort, heat, reaches))
        return self._sorts[sort][-1]

    def _count_again(self, hot: Sequence[_Prospect], end: float) -> None:
        """Counts show a worse order long before the clock does, where a parser's linear work is dear."""
        grown = [(one, data) for one in hot if (data := one.shape.grown(_LARGER * SMALL))]
        usages = self._usages([(data, one.shape.mask) for one, data in grown], end) if grown else []
        for (one, _), usage in zip(grown, usages, strict=True):
            rises = {line: rise for line, rise in self._rises(one.shape, usage).items() if self._is_aimed(line)}
            hottest = max(rises, key=rises.__getitem__, default=None)
            if hottest and rises[hottest] > _STEEP * one.heat * one.shape.pattern.step:
                self._steep.setdefault((hottest, one.shape.pattern.way), one.shape)

    def probe(self, starts: Sequence[Input], count: int, end: float) -> None:
        """Draws shapes, and counts the lines that each runs with a few parts."""
        for done in range(0, count, _BATCH):
            size = min(_BATCH, count - done)
            batch = list(islice(self._new(starts, _DRAWS * size), size))
            unseen = list(dict.fromkeys(shape.start for shape, _ in batch if shape.start not in self._usual))
            inputs = [(one.data, one.mask) for one in unseen] + [(data, shape.mask) for shape, data in batch]
            usages = self._usages(inputs, end)
            self._usual |= zip(unseen, usages, strict=False)
            probed = zip(batch, usages[len(unseen) :], strict=True)
            noted = [self._note(shape, usage) for (shape, _), usage in probed if usage.status != CRASH]
            self._count_again(
                [one for one in noted if one.heat and one in self._sorts[one.sort][:_TRIED_OF_A_SORT]], end
            )
            if not batch or time.monotonic() > end:
                return

    def steep(self, count: int, depth: Hashable) -> list[Shape]:
        """That have not grown to this depth, and run a changed line more than in proportion to their size."""
        chosen = [shape for shape in self._steep.values() if (depth, shape) not in self._grown][:count]
        for shape in chosen:
            self._grown.add((depth, shape))
            _log.info("a changed line runs more than in proportion to the size of a part")
        return chosen

    def best(self, count: int, depth: Hashable) -> list[Shape]:
        """That have not grown to this depth: of each sort in turn, the hottest first."""
        taken = self._taken[depth]
        turns: list[tuple[tuple[bool, float, float], _Prospect]] = []
        for sort, prospects in self._sorts.items():
            fresh = sorted(
                (one for one in prospects if (depth, one.shape) not in self._grown), key=lambda one: -one.heat
            )
            for turn, one in enumerate(fresh[:count], taken[sort] + 1):
                turns.append(((not one.reaches, turn / one.turns, -one.heat), one))
        chosen = [one for _, one in sorted(turns, key=lambda turn: turn[0])[:count]]
        for one in chosen:
            taken[one.sort] += 1
            self._grown.add((depth, one.shape))
            _log.debug("%s: %s, heat %.2f", depth, one.shape.pattern, one.heat)
        return [one.shape for one in chosen]
