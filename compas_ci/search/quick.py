"""The quick edits of a search on a fuzzer. Few show anything, and only those go the way of other inputs."""

from collections.abc import Iterable, Iterator
from functools import partial
from random import Random

from compas_ci.execution.native.sieve import Sieve
from compas_ci.execution.runner import Runner
from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import Supply
from compas_ci.samples.material import cheap
from compas_ci.samples.quick_edits import quickly_edited
from compas_ci.search.schedule import Cutoff
from compas_ci.search.tally import Tally

_OF_A_PARENT = 16
_LEAST_AT_ONCE = 300
"""Each batch costs a fork on each side."""
_MOST_HANGS = 8
"""So many end a batch. Each is run again."""
_USUAL_STEPS = 8000
"""Of one input, as for a small image. A parser that takes more gets fewer quick edits, in about the same time."""
_TO_LEARN_THE_COST = 64


class QuickEdits:
    def __init__(self, supply: Supply, pool: Pool, runner: Runner, tally: Tally, cutoff: Cutoff, seed: str) -> None:
        self._stock = supply.stock
        self._pool = pool
        self._sieve = Sieve(runner)
        self._tally = tally
        self._cutoff = cutoff
        self._rng = Random(f"quick {seed}")

    def _affordable(self, due: int) -> int:
        steps = self._sieve.steps
        return min(due, int(due * _USUAL_STEPS / steps) if steps else _TO_LEARN_THE_COST)

    def _parent(self) -> Input:
        return cheap(partial(self._pool.parent, self._rng), lambda one: len(one.data), self._stock.handy, self._rng)

    def _telling(self, count: int) -> list[Input]:
        """Of so many edits. The others are only counted."""
        draw = self._stock.draw(self._rng)
        parents = [self._parent() for _ in range(0, count, _OF_A_PARENT)]
        inputs = [quickly_edited(parents[at // _OF_A_PARENT].data, draw) for at in range(count)]
        ran, telling = self._sieve.sift(inputs, _MOST_HANGS, self._cutoff.at)
        silent = sorted(set(range(ran)).difference(telling))
        self._tally.ran.update((parents[at // _OF_A_PARENT].recipe.slice, True) for at in silent)
        return [self._stock.patched(parents[at // _OF_A_PARENT], inputs[at]) for at in telling]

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
                yield self._telling(due if is_exact else self._affordable(due))
                served = passed
