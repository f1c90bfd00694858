"""From the inputs that split the implementations to a few reduced disagreements.

All else varies within a slice, so one disagreement shows among the inputs of nearly every value.
A value is therefore only blamed if a reduced disagreement needs it.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from compas_ci.comparison.causes import borne_out
from compas_ci.comparison.panel import Panel
from compas_ci.comparison.splits import Judged, Split, split_of
from compas_ci.config import Scalar
from compas_ci.execution.outcome import HANG
from compas_ci.execution.runner import Row
from compas_ci.findings.minimizer import Effort, Minimizer
from compas_ci.inputs.supply import Supply
from compas_ci.progress import Progress

MOST_REDUCED = 24
"""More disagreements than anyone works through at once."""
_EFFORT = Effort(reducing=500, naming=500)
"""Each call asks every implementation, and some are programs."""
_EFFORT_FOR_HANGS = Effort(reducing=60, naming=60)
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Reduced:
    split: Split
    needs: int
    data: bytes
    options: dict[str, Scalar]
    outcomes: Row
    count: int = 0

    def accounts_for(self, split: Split, mask: int) -> bool:
        """A parser that loses its way gives up at many places, so needed values count for more than the cause."""
        if not self.needs:
            return split == self.split
        return split.stances == self.split.stances and mask & self.needs == self.needs

    def covers(self, other: "Reduced") -> bool:
        return self.accounts_for(other.split, other.needs) or (self.data, self.options) == (other.data, other.options)


@dataclass(frozen=True)
class Disagreements:
    found: list[Reduced]
    flaky: int
    """Inputs whose outcomes did not repeat."""
    left: int
    """Inputs that were still waiting at the limit of reductions."""


def _confirm(panel: Panel, supply: Supply, data: bytes, mask: int, split: Split) -> Row | None:
    outcomes = panel.confirm(supply.case(data, mask))
    return outcomes if outcomes and split_of(outcomes) == split else None


def _examine(
    panel: Panel, supply: Supply, judged: Judged, pool: Sequence[Judged], known: Sequence[Reduced]
) -> Reduced | None:
    """None if the input does not split the implementations in the same way every time."""
    made = supply.generator.make(judged.recipe)
    split = judged.split
    valid = not judged.recipe.mutated
    first = _confirm(panel, supply, made.data, made.mask, split)
    if not first:
        return None

    def splits(data: bytes, mask: int) -> bool:
        if valid and any(other.accounts_for(split, mask) for other in known):
            return False  # It would slip into a disagreement that is known already.
        return split_of(panel.ask([supply.case(data, mask)])[0]) == split

    effort = _EFFORT_FOR_HANGS if HANG in split.statuses else _EFFORT
    minimizer = Minimizer(supply, splits, supply.options_mask, effort)
    # Fresh rivals would often disagree for another reason, and clear a needed value.
    minimal = minimizer.minimize(made.tree, valid, fresh_rivals=False)
    needs = supply.model.mask(borne_out(supply.generator, minimal.needed, minimal.mask, split, pool))
    if outcomes := _confirm(panel, supply, minimal.data, minimal.mask, split):
        return Reduced(split, needs, minimal.data, supply.options(minimal.mask), outcomes)
    return Reduced(split, needs, made.data, supply.options(made.mask), first)


def _absorbing(new: Reduced, found: Sequence[Reduced]) -> tuple[Reduced, list[Reduced]]:
    """`new` with the earlier disagreements that it covers, and the others."""
    covered = [old for old in found if new.covers(old)]
    for old in covered:
        new = replace(new, needs=new.needs & old.needs, count=new.count + old.count)
    return new, [old for old in found if old not in covered]


def reduce_splits(panel: Panel, supply: Supply, inputs: Sequence[Judged], show: Progress) -> Disagreements:
    unanimous = [one for one in inputs if one.split.is_unanimous]
    waiting = sorted((one for one in inputs if not one.split.is_unanimous), key=lambda one: one.size)
    total = len(waiting)
    found: list[Reduced] = []
    tries: Counter[Split] = Counter()
    flaky = 0
    while waiting and tries.total() < MOST_REDUCED:
        show("Reducing", total - len(waiting), total)
        _log.info("reducing one of %d inputs that no disagreement accounts for", len(waiting))
        # Each kind of split gets its turn before any has a second.
        judged = min(waiting, key=lambda one: tries[one.split])
        tries[judged.split] += 1
        others = [one for one in waiting if one is not judged]
        new = _examine(panel, supply, judged, [*unanimous, *others], found)
        if new is None:
            flaky += 1
            waiting = others
            continue
        new, found = _absorbing(new, found)
        # A valid input that slipped into another disagreement stays, to be reduced again.
        rest = [
            one for one in (others if judged.recipe.mutated else waiting) if not new.accounts_for(one.split, one.mask)
        ]
        found.append(replace(new, count=new.count + len(waiting) - len(rest)))
        waiting = rest
    return Disagreements(found, flaky, len(waiting))
