"""What a run saw that makes its verdict worth less, though it is no finding."""

from compas_ci.featuremap.model import FeatureMap
from compas_ci.features.model import FeatureModel
from compas_ci.model.result import Plan
from compas_ci.search.tally import Tally

_ENOUGH_REFUSALS = 3
"""Fewer may all be for other values of the same inputs."""
_MOST_EMPTY, _MOST_REFUSED = 3, 4
"""How many a comment names."""


def doubts(plan: Plan, found: FeatureMap | None, model: FeatureModel, tally: Tally) -> list[str]:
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
