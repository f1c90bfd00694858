"""The seeds of a map's inputs, and which of those inputs are traced with care."""

from compas_ci.generation.sequences import HANGING_UP
from compas_ci.model.slices import Recipe

MAP_SEED = 9_000_000
"""Apart from the seeds that people type, so that runs get other inputs than the map had. Later stages add to it."""
CAREFUL_SEED = MAP_SEED + 100
COVER_SEED = MAP_SEED + 200
_ONE_CAREFUL_IN = 8
"""Of the survey's inputs, beginning with the first of each slice. Such an input costs as much as five others."""


def is_careful(recipe: Recipe) -> bool:
    """Whether the input also gets a process of its own, and goes to `rewrite` and `feed`."""
    if recipe.steps and not recipe.sample:  # Without a spec, every input is a sample or an edit of one.
        return False
    is_surveyed = recipe.seed in (MAP_SEED, HANGING_UP)
    return recipe.seed == CAREFUL_SEED or (is_surveyed and recipe.index % _ONE_CAREFUL_IN == 0)
