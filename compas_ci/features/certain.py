"""What every derivation has, from the rules alone. For a grammar without clauses that needs no solver."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_, or_

from compas_ci.features.model import FeatureModel
from compas_ci.model.grammar import Alt, Expr, Repeat

EVERYTHING = -1
"""The marks of a site, or of a side, that has no derivation."""


def is_plain(model: FeatureModel) -> bool:
    """Such a grammar may have thousands of values, and a solver takes milliseconds for each."""
    return model.grammar.is_borrowed and not model.runtime.has_code and not model.grammar.party


def certain(model: FeatureModel, marks: Mapping[Expr, Sequence[int]]) -> dict[Expr, int]:
    """For each site, the marks that all of its derivations have. `marks` has one for each side of a choice."""

    def step(expr: Expr, table: Mapping[Expr, int]) -> int:
        parts = [table[part] for part in model.shape.below[expr]]
        if isinstance(expr, Repeat) and not expr.low:
            parts.insert(0, 0)
        elif not isinstance(expr, Alt):
            return reduce(or_, parts, 0)
        sides = marks.get(expr) or [0] * len(parts)
        return reduce(and_, map(or_, sides, parts), EVERYTHING)

    return model.shape.solve(EVERYTHING, step)


def possible(model: FeatureModel, live: set[Expr]) -> int:
    """The values that some input has. `live` are the sites that one can pass."""
    sizes = model.shape.sizes()
    mask = 0
    for site in live.intersection(model.marks):
        parts = model.shape.below[site]
        ends = [sizes[part] < math.inf for part in parts]
        for bit, has_end in zip(model.marks[site], ends if isinstance(site, Alt) else [True, *ends], strict=True):
            mask |= bit * has_end
    return mask
