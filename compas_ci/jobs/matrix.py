"""`compas matrix`: how many machines a job is worth."""

import math

from compas_ci.config import Config
from compas_ci.featuremap.store import read_map
from compas_ci.mapping.stages import MOST_INPUTS
from compas_ci.model.enums import Mode
from compas_ci.model.shards import Shard
from compas_ci.planning.planned import Planned
from compas_ci.planning.subjects import plan_change
from compas_ci.search.schedule import USUAL_INPUTS

_WORK_OF_A_SHARD = 4_000_000
"""Inputs times the statements that each reaches: about half a minute on two cores."""
_MOST_UNASKED = 8
"""Each shard installs everything and repeats the steering rounds, so more would save little."""
_INPUTS_OF_A_WIDE_PLAN = 6000
"""Halfway to where a run gives up on a line."""
_COST_WITHOUT_A_MAP = 500
"""That of a middling bundled subject."""


def _work_of_run(config: Config, planned: Planned) -> int:
    selection = planned.selection
    inputs = config.inputs or (USUAL_INPUTS if selection.mode == Mode.SLICES else _INPUTS_OF_A_WIDE_PLAN)
    return inputs * (selection.map.cost if selection.map else _COST_WITHOUT_A_MAP)


def matrix(config: Config, base: str | None, shards: int | None) -> list[Shard]:
    """For the run against `base`, or without one for a map build. There is always at least one shard."""
    if base is None:
        maps = (read_map(config.map_path(subject)) for subject in config.mapped(()))
        work = sum(MOST_INPUTS * found.cost for found in maps if found)
    else:
        affected = [one for one in plan_change(config, base).subjects if one.selection.mode != Mode.NONE]
        if not affected:
            return [Shard()]
        work = sum(_work_of_run(config, planned) for planned in affected)
    count = shards or min(max(math.ceil(work / _WORK_OF_A_SHARD), 1), _MOST_UNASKED)
    return [Shard(part, count) for part in range(1, count + 1)]
