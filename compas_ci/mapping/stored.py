"""A subject's map in the user's checkout."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError, NewerFormat
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import read_map
from compas_ci.samples.corpus import Kept, corpus_path, read_corpus

T = TypeVar("T")


def require_map(config: Config, subject: Subject) -> FeatureMap:
    found = read_map(config.map_path(subject))
    if found is None:
        raise CompasError(f"{subject.name} has no map at {config.map_path(subject)}. `compas map build` writes it.")
    return found


def _replaced(read: Callable[[Path], T], path: Path) -> T | None:
    """A file that a build replaces. A damaged one counts as none."""
    try:
        return read(path)
    except NewerFormat:
        raise
    except CompasError:
        return None


def previous_map(config: Config, subject: Subject) -> FeatureMap | None:
    return _replaced(read_map, config.map_path(subject))


def previous_corpus(config: Config, subject: Subject) -> list[Kept]:
    return _replaced(read_corpus, corpus_path(config.map_path(subject))) or []
