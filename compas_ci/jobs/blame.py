"""Checking the values that a reduced disagreement seems to need against all inputs of the comparison.

Changing one choice of one input can mislead both ways. It can lose the disagreement by chance, with
the data that the choice held; and it can run into another disagreement, which looks the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from compas_ci.generation.generator import Generator
from compas_ci.jobs.panel import Split
from compas_ci.model.slices import Recipe, Slice

_MOST_NEEDED = 6
"""More values than this are those of an input that was hardly reduced, and say nothing."""
_IDLE = 2
"""A value is dropped unless inputs with it disagree more than so many times as often as those without."""
_TELLING, _LEAST_SPLIT = 4, 8
"""A value is added if they disagree so many times as often, and at least so many of them do."""


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    mask: int
    size: int
    split: Split


def _rate(splits: Sequence[bool]) -> float:
    """Drawn towards a half where there are few inputs."""
    return (sum(splits) + 0.5) / (len(splits) + 1)


def borne_out(generator: Generator, values: Sequence[str], mask: int, split: Split, pool: Sequence[Trial]) -> list[str]:
    """`mask` has the reduced input's values, and `pool` the inputs that no other disagreement accounts for."""
    model, logic = generator.model, generator.logic
    labels = [value for value in model.labels(mask) if value not in logic.fixed.required]
    inputs = [(trial.mask, trial.split.stances == split.stances) for trial in pool]

    def implies(inner: str, outer: str) -> bool:
        return inner != outer and logic.implies(Slice((inner,)), outer)

    def with_and_without(value: str, others: Sequence[str]) -> tuple[list[bool], list[bool]]:
        needs, bit = model.mask(others), model.bit[value]
        alike = [(has & bit, splits) for has, splits in inputs if has & needs == needs]
        return [splits for has, splits in alike if has], [splits for has, splits in alike if not has]

    def lift(value: str) -> float:
        having, lacking = with_and_without(value, kept)
        return _rate(having) / _rate(lacking) if sum(having) >= _LEAST_SPLIT else 0

    kept = list(values) if len(values) <= _MOST_NEEDED else []
    while (best := max((v for v in labels if v not in kept), key=lift, default="")) and lift(best) >= _TELLING:
        kept.append(best)
    untried = list(kept)
    while untried:
        value = untried.pop()
        outer = [v for v in labels if v not in kept and implies(value, v) and not implies(v, value)]
        others = [v for v in kept if v != value] + outer
        having, lacking = with_and_without(value, others)
        if others and any(lacking) and _IDLE * sum(lacking) / len(lacking) >= _rate(having):
            kept, untried = others, [*outer, *untried]
    for value in [value for value in kept if value not in values or len(values) > _MOST_NEEDED]:
        if any(implies(other, value) for other in kept):
            kept.remove(value)
    return kept
