"""The quick edits of a search on a fuzzer. Few show anything, and only those go the way of other inputs."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from random import Random

from compas_ci.execution.native.sieve import Sieve
from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import Supply
from compas_ci.samples.material import cheap
from compas_ci.samples.quick_edits import quickly_edited
from compas_ci.search.schedule import Cutoff
from compas_ci.search.tally import Tally

_USUAL_COST = 24_000
"""In steps: that of an input on both sides, as for a small image. A faster parser gets more edits in the same time."""
_OF_A_PARENT = 8 * _USUAL_COST
"""Each parent gets about the same time, so a cheap one gets more edits."""
_FEWEST, _MOST = 2, 96
"""Edits of a parent that is drawn once."""
_LEAST_AT_ONCE = 300
"""Each batch costs three forks."""
_FEWEST_PARENTS, _MOST_PARENTS = 16, 128
"""Of a batch. One that finds a fault ends the search, so it must not take long."""


class QuickEdits:
    def __init__(self, supply: Supply, pool: Pool, sieve: Sieve, tally: Tally, cutoff: Cutoff, seed: str) -> None:
        self._stock = supply.stock
        self._pool = pool
        self._sieve = sieve
        self._tally = tally
        self._cutoff = cutoff
        self._rng = Random(f"quick {seed}")
        self._costs: dict[bytes, int] = {}
        """Of the parents."""
        self._credit = 0
        """In steps. What one batch overspends, the next saves."""

    def _parent(self) -> Input:
        return cheap(partial(self._pool.parent, self._rng), lambda one: len(one.data), self._stock.handy, self._rng)

    def _parents(self, count: int) -> list[Input]:
        """Of so many draws, each once for each of its edits."""
        drawn = [self._parent() for _ in range(count)]
        unknown = dict.fromkeys(one.data for one in drawn if one.data not in self._costs)
        self._costs |= self._sieve.costs(list(unknown), self._cutoff.at)
        parents = []
        for one in drawn:
            edits = _OF_A_PARENT // self._costs.get(one.data, _OF_A_PARENT)
            parents += [one] * min(max(edits, _FEWEST), _MOST)
        return parents

    def _telling(self, parents: list[Input]) -> list[Input]:
        """Of an edit of each. The others are only counted."""
        draw = self._stock.draw(self._rng)
        inputs = [quickly_edited(parent.data, draw) for parent in parents]
        ran, telling, cost = self._sieve.sift(inputs, self._cutoff.at)
        self._credit -= cost
        for _, same in groupby(parents[:ran], key=id):
            alike = list(same)
            self._tally.ran[alike[0].recipe.slice, True] += len(alike)
        self._tally.ran.subtract((parents[at].recipe.slice, True) for at in telling)
        return [self._stock.patched(parents[at], inputs[at]) for at in telling]

    def _exactly(self, count: int) -> Iterator[list[Input]]:
        parents: list[Input] = []
        while len(parents) < count:
            parents += self._parents(math.ceil((count - len(parents)) * _USUAL_COST / _OF_A_PARENT))
        yield self._telling(parents[:count])

    def _in_the_time_of(self, count: int) -> Iterator[list[Input]]:
        """That of so many usual inputs."""
        self._credit += count * _USUAL_COST
        while self._credit >= _FEWEST_PARENTS * _OF_A_PARENT and not self._cutoff.is_past:
            yield self._telling(self._parents(min(self._credit // _OF_A_PARENT, _MOST_PARENTS)))

    def among(
        self, generations: Iterable[list[Input]], ordinary: int, quick: int, is_exact: bool
    ) -> Iterator[list[Input]]:
        """The generations of a search of so many ordinary inputs, each followed by its share of the quick edits."""
        passed = served = 0
        for made in generations:
            yield made
            passed += len(made)
            due = quick * passed // ordinary - quick * served // ordinary
            if self._pool and (due >= _LEAST_AT_ONCE or passed == ordinary):
                yield from self._exactly(due) if is_exact else self._in_the_time_of(due)
                served = passed
