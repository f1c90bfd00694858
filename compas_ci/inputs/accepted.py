"""The inputs of a slice for a subject without a spec, where only the harness can tell which are valid."""

from collections.abc import Iterator
from itertools import chain, count, islice

from compas_ci.errors import EmptySlice
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK
from compas_ci.execution.sides import Sides
from compas_ci.generation.generator import Input
from compas_ci.inputs.supply import Supply
from compas_ci.model.slices import Recipe, Slice

_BATCH = 100
_MOST_IDLE = 20
"""So many batches in a row without a new input mean that the slice has no more to give."""


def _different(supply: Supply, recipes: Iterator[Recipe]) -> Iterator[list[Input]]:
    seen: set[tuple[bytes, int]] = set()
    while True:
        made = {(one.data, one.mask): one for one in supply.make(islice(recipes, _BATCH))}
        yield [one for key, one in made.items() if key not in seen]
        seen.update(made)


def sample_inputs(supply: Supply, layout: Layout, chosen: Slice, seed: int, mutated: bool) -> Iterator[Input]:
    """Each once: the slice's samples and then edits of them, as far as the harness accepts them.

    If `mutated`, all edits, and the harness is not asked.
    """
    supply.check(chosen)
    samples = [] if mutated else [Recipe(seed, chosen, 0, sample=name) for name in supply.stock.within(chosen)]
    batches = _different(supply, chain(samples, (Recipe(seed, chosen, index) for index in count())))
    idle = -len(samples) // _BATCH
    is_empty = True
    with Sides(layout).runner({}, probes=()) as runner:
        while idle < _MOST_IDLE:
            made = next(batches)
            if not mutated:
                rows = runner.run(supply.cases(made))
                made = [one for one, (outcome,) in zip(made, rows, strict=True) if outcome.status == OK]
            idle = min(idle, 0) if made else idle + 1
            is_empty &= not made
            yield from made
    if is_empty:
        raise EmptySlice(f"{supply.subject.name}: the harness accepts no input of the slice `{chosen}`.")
