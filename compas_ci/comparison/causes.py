"""Checking the values that a reduced disagreement seems to need against all inputs of the comparison.

Changing one choice of one input can mislead both ways. It can lose the disagreement by chance, with
the data that the choice held; and it can run into another disagreement, which looks the same.
"""

from collections.abc import Sequence

from compas_ci.comparison.splits import Judged, Split
from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Slice

_MOST_NEEDED = 6
"""More values than this are those of an input that was hardly reduced, and say nothing."""
_IDLE = 2
"""A value is dropped unless inputs with it disagree more than so many times as often as those without."""
_TELLING, _LEAST_SPLIT = 4, 8
"""A value is added if they disagree so many times as often, and at least so many of them do."""


def _rate(splits: Sequence[bool]) -> float:
    """Drawn towards a half where there are few inputs."""
    return (sum(splits) + 0.5) / (len(splits) + 1)


def borne_out(
    generator: Generator, values: Sequence[str], mask: int, split: Split, pool: Sequence[Judged]
) -> list[str]:
    """`mask` has the reduced input's values, and `pool` the inputs that no other disagreement accounts for."""
    model = generator.model
    logic = generator.logic
    labels = [value for value in model.labels(mask) if value not in logic.fixed.required]
    inputs = [(one.mask, one.split.stances == split.stances) for one in pool]

    def implies(inner: str, outer: str) -> bool:
        return inner != outer and logic.implies(Slice((inner,)), outer)

    def with_and_without(value: str, others: Sequence[str]) -> tuple[list[bool], list[bool]]:
        needs = model.mask(others)
        bit = model.bit[value]
        alike = [(has & bit, splits) for has, splits in inputs if has & needs == needs]
        return [splits for has, splits in alike if has], [splits for has, splits in alike if not has]

    def lift(value: str) -> float:
        having, lacking = with_and_without(value, kept)
        return _rate(having) / _rate(lacking) if sum(having) >= _LEAST_SPLIT else 0

    kept = list(values) if len(values) <= _MOST_NEEDED else []
    while rest := [value for value in labels if value not in kept]:
        best = max(rest, key=lift)
        if lift(best) < _TELLING:
            break
        kept.append(best)
    untried = list(kept)
    while untried:
        value = untried.pop()
        outer = [v for v in labels if v not in kept and implies(value, v) and not implies(v, value)]
        others = [v for v in kept if v != value] + outer
        having, lacking = with_and_without(value, others)
        if others and any(lacking) and _IDLE * sum(lacking) / len(lacking) >= _rate(having):
            kept = others
            untried = [*outer, *untried]
    for value in [value for value in kept if value not in values or len(values) > _MOST_NEEDED]:
        if any(implies(other, value) for other in kept):
            kept.remove(value)
    return kept
