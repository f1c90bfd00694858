"""A subject's map in the user's checkout."""

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError, NewerFormat
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import read_map


def require_map(config: Config, subject: Subject) -> FeatureMap:
    found = read_map(config.map_path(subject))
    if found is None:
        raise CompasError(f"{subject.name} has no map at {config.map_path(subject)}. `compas map build` writes it.")
    return found


def previous_map(config: Config, subject: Subject) -> FeatureMap | None:
    """The one that a build replaces. A damaged one counts as none."""
    try:
        return read_map(config.map_path(subject))
    except NewerFormat:
        raise
    except CompasError:
        return None
