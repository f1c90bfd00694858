"""The one search with feedback: generations of inputs, partly from recipes and partly edits of what a pool keeps."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

from compas_ci.generation.generator import Input
from compas_ci.inputs.aiming import SMALL, Aimer
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import NO_TREE
from compas_ci.model.slices import Recipe
from compas_ci.samples.material import cheap

_GENERATIONS, _SMALLEST_GENERATION = 16, 50
"""Of a search, and in inputs. Each generation is sent to both sides at once, and learns nothing until the next."""
_TRIES = 4
"""For an edit that the search has not run yet."""
_AIMED, _AIMED_IN_A_SMALL_INPUT = 0.65, 0.2
"""The share of edits that go where the change reads. In a small input, any edit is near that place."""
_MOST_SOLVED = 0.6
"""Of a search's edits."""


class _Editing:
    def __init__(self, supply: Supply, pool: Pool, rng: Random, confined: bool, aimer: Aimer | None) -> None:
        self._supply = supply
        self._pool = pool
        self._rng = rng
        self._confined = confined
        self._aimer = aimer
        self._seen: set[int] = set()
        self._handy = supply.handy(pool.size_needed())

    def _child(self, parents: Callable[[], Input], donor: Callable[[], bytes]) -> Input:
        rng = self._rng
        parent = cheap(parents, lambda one: one.weight, self._handy, rng)
        share = _AIMED if len(parent.data) > SMALL else _AIMED_IN_A_SMALL_INPUT
        if self._aimer and rng.random() < share and (aimed := self._aimer.damaged(rng, donor)):
            return aimed
        child = self._supply.edit(parent, rng, donor, self._confined)
        if self._aimer:
            self._aimer.note_parent(child, parent)
        return child

    def children(self, fresh: Sequence[Input]) -> Iterator[Input]:
        """While the pool is empty, the generation's own inputs stand in for it."""
        pool = self._pool
        rng = self._rng

        def parent() -> Input:
            return pool.parent(rng) if pool else rng.choice(fresh)

        def donor() -> bytes:
            portions = self._supply.portions((pool.any(rng) if pool else rng.choice(fresh)).data)
            return (rng.choice(portions) if len(portions) > 1 else portions[0]).data

        while pool or fresh:
            for _ in range(_TRIES):
                child = self._child(parent, donor)
                key = hash((child.data, child.mask & self._supply.options_mask))
                if key not in self._seen:
                    break
            self._seen.add(key)
            yield replace(child, tree=NO_TREE)


def generations(
    supply: Supply,
    pool: Pool,
    recipes: Sequence[Recipe],
    edits: int,
    seed: str,
    make: Callable[[Sequence[Recipe]], list[Input]],
    confined: bool = False,
    aimer: Aimer | None = None,
) -> Iterator[list[Input]]:
    """The recipes' inputs and so many edits, evenly mixed. The caller offers each generation to the pool.

    They are a function of the arguments and of what the pool is offered, so any lane or shard makes the same.
    """
    rng = Random(seed)
    editing = _Editing(supply, pool, rng, confined, aimer)
    count = min(math.ceil((len(recipes) + edits) / _SMALLEST_GENERATION), _GENERATIONS) if edits else 1
    to_solve = int(_MOST_SOLVED * edits)
    for number in range(count):
        # One solution opens the next comparison, so they follow each other at once.
        while aimer and min(to_solve, edits) > 0:
            with supply.batch():
                solved = aimer.solved(min(to_solve, edits), rng)
            if not solved:
                break
            to_solve -= len(solved)
            edits -= len(solved)
            yield solved
        fresh = make(recipes[len(recipes) * number // count : len(recipes) * (number + 1) // count])
        wanted = edits // (count - number)
        edits -= wanted
        with supply.batch():
            children = list(islice(editing.children(fresh), wanted))
        yield fresh + children
