"""What a run saw that makes its verdict worth less, though it is no finding."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from compas_ci.execution.outcome import OK
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Sides
from compas_ci.execution.worker.canonical import digest, encode
from compas_ci.featuremap.model import FeatureMap
from compas_ci.features.model import Values
from compas_ci.inputs.supply import Supply
from compas_ci.model.enums import Compared
from compas_ci.model.result import ChangedLine, Finding, Plan, Shortfall
from compas_ci.planning.selection import Selection
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch

_ENOUGH_REFUSALS = 3
"""Fewer may all be for other values of the same inputs."""
_MOST_EMPTY, _MOST_REFUSED = 3, 4
"""How many a comment names."""
_CHECKING_SHARE, _LONGEST_CHECK = 0.05, 20
"""Of the budget, and in seconds. Looking for handicaps takes a second, unless the parser is large or slow."""


def doubts(plan: Plan, found: FeatureMap | None, model: Values, tally: Tally) -> list[str]:
    empty = [reason for chosen, reason in sorted(tally.empty.items()) if tuple(chosen.terms) in plan.slices]
    notes = empty[:_MOST_EMPTY]
    # A parser may refuse a corner of its format for good; that is news only for a selected or a new value.
    watched = [value for value in model.values if value in plan.features or (found and value not in found.values)]
    refused = [
        f"`{value}`"
        for value in watched
        if tally.refusals[model.bit[value]] >= _ENOUGH_REFUSALS and not model.bit[value] & tally.accepted_values
    ]
    if refused:
        notes.append(f"No valid input with {' or '.join(refused[:_MOST_REFUSED])} was accepted.")
    return notes + sorted(tally.misuses)[:1]


def deleted_lines(
    selection: Selection, watch: Watch, tally: Tally, findings: Sequence[Finding]
) -> tuple[ChangedLine, ...]:
    """A function that is gone whole counts only if the change has no line of its own to show for it."""
    # Whatever the map says, inputs got to the only edit if they tell the sides apart.
    is_shown = len(selection.deleted) == 1 and not selection.changed and any(finding.new for finding in findings)
    lines = []
    for (key, line), deletion in sorted(selection.deleted.items()):
        if deletion.next_to:
            hits = tally.reached[watch.points.of(key, deletion.next_to)]
            lines.append(ChangedLine(key, line, reached=is_shown or (hits > 0 and not deletion.is_dead)))
        elif not selection.changed and (deletion.is_dead or not selection.map):
            lines.append(ChangedLine(key, line, reached=is_shown))
    return tuple(lines)


def returns_nothing(sides: Sides, runner: Runner, supply: Supply, deadline: float) -> bool:
    """Whether the head's harness gives `None` for all the probes that it accepts, and for an input of each value."""
    nothing = digest(encode(None))
    results = {outcome.digest for outcome in runner.probed[0] if outcome.status == OK}
    if sides.compared != Compared.RESULTS or results != {nothing}:
        return False
    outcomes = runner.ask_one(runner.workers[0], supply.each_value(), hangs=1, deadline=deadline)
    return all(outcome.digest == nothing for outcome in outcomes if outcome.status == OK)


@dataclass(frozen=True)
class Handicaps:
    """What would weaken any run of a subject here, whatever the change."""

    shortfall: Shortfall | None = None
    returns_nothing: bool = False


def time_to_check(deadline: float) -> float:
    """The seconds that are kept from the search to look for handicaps."""
    return min(_CHECKING_SHARE * max(deadline - time.monotonic(), 0), _LONGEST_CHECK)
