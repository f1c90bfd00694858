"""The one search with feedback: generations of inputs, partly from recipes and partly edits of what a pool keeps."""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from random import Random

from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import NO_TREE
from compas_ci.model.slices import Recipe
from compas_ci.samples.material import cheap

_GENERATIONS, _SMALLEST_GENERATION = 16, 100
"""Of a search, and in inputs. Each generation costs a fork on each side, and learns nothing until the next."""
_TRIES = 4
"""For an edit that the search has not run yet."""


def _edits(
    supply: Supply, pool: Pool, fresh: Sequence[Input], rng: Random, seen: set[int], confined: bool
) -> Iterator[Input]:
    """While the pool is empty, the generation's own inputs stand in for it."""

    # What a spec's input costs depends less on its size.
    handy = sys.maxsize if supply.has_spec and not supply.stock.specimens else supply.stock.handy

    def parent() -> Input:
        return pool.parent(rng) if pool else rng.choice(fresh)

    def donor() -> bytes:
        return (pool.any(rng) if pool else rng.choice(fresh)).data

    while pool or fresh:
        for _ in range(_TRIES):
            child = supply.edit(cheap(parent, lambda one: len(one.data), handy, rng), rng, donor, confined)
            key = hash((child.data, child.mask & supply.options_mask))
            if key not in seen:
                break
        seen.add(key)
        yield replace(child, tree=NO_TREE)


def generations(
    supply: Supply,
    pool: Pool,
    recipes: Sequence[Recipe],
    edits: int,
    seed: str,
    make: Callable[[Sequence[Recipe]], list[Input]],
    confined: bool = False,
) -> Iterator[list[Input]]:
    """The recipes' inputs and so many edits, evenly mixed. The caller offers each generation to the pool.

    They are a function of the arguments and of what the pool is offered, so any lane or shard makes the same.
    """
    rng = Random(seed)
    seen: set[int] = set()
    count = min(math.ceil((len(recipes) + edits) / _SMALLEST_GENERATION), _GENERATIONS) if edits else 1
    for number in range(count):
        fresh = make(recipes[len(recipes) * number // count : len(recipes) * (number + 1) // count])
        wanted = edits * (number + 1) // count - edits * number // count
        with supply.batch():
            children = [
                child for _, child in zip(range(wanted), _edits(supply, pool, fresh, rng, seen, confined), strict=False)
            ]
        yield fresh + children
