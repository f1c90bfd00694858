"""What a run saw that makes its verdict worth less, though it is no finding."""

from compas_ci.featuremap.model import FeatureMap
from compas_ci.features.model import FeatureModel
from compas_ci.jobs.trials import Tally
from compas_ci.model.result import Plan

_ENOUGH_TO_TELL = 3


def doubts(plan: Plan, found: FeatureMap | None, model: FeatureModel, tally: Tally) -> list[str]:
    notes = [reason for chosen, reason in sorted(tally.empty.items()) if tuple(chosen.terms) in plan.slices][:3]
    # A parser may refuse a corner of its format for good; that is news only for a selected or a new value.
    watched = [value for value in model.values if value in plan.features or (found and value not in found.values)]
    refused = [
        v for v in watched if tally.refused[model.bit[v]] >= _ENOUGH_TO_TELL and not model.bit[v] & tally.accepted
    ]
    if refused:
        notes.append(f"No valid input with {' or '.join(f'`{value}`' for value in refused[:4])} was accepted.")
    return notes + sorted(tally.misuses)[:1]
