"""All that the report page shows: maps laid over today's source, and a run's result."""

from dataclasses import dataclass

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import locate_head
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, UNREACHED, VALUES, FeatureMap, Route
from compas_ci.mapping.overview import Overview, overview
from compas_ci.mapping.stored import require_map
from compas_ci.model.result import Result
from compas_ci.model.slices import feature_of

_STAGES: dict[str, int] = {COMMON: 0, SOME: 2, MUTATED: 3}
"""The reading order. The code of each value comes second."""
_STALE = 0.1
"""A map that lacks a larger share of the statements gets a note."""


@dataclass(frozen=True)
class Function:
    name: str
    line: int
    statements: tuple[tuple[int, int, Route | None], ...]
    """Each one's first and last line, and its route if the map knows it."""


@dataclass(frozen=True)
class File:
    path: str
    lines: list[str]
    functions: tuple[Function, ...]


@dataclass(frozen=True)
class Visit:
    file: str
    function: str
    line: int
    statements: int
    """How many of its statements inputs reach."""


@dataclass(frozen=True)
class MapView:
    map: FeatureMap
    overview: Overview
    files: tuple[File, ...]
    parents: dict[str, str]
    """For a feature that comes up only within a value, the innermost such value."""
    reading: dict[str, list[Visit]]
    """Each reached function once, under the value that leads into it, or else under the kind of its route."""


@dataclass(frozen=True)
class Page:
    maps: dict[str, MapView]
    result: Result | None = None
    notes: tuple[str, ...] = ()


def feature_parents(found: FeatureMap) -> dict[str, str]:
    within: dict[str, set[str]] = {}
    for value, facts in found.values.items():
        feature = feature_of(value)
        outer = {other for other in facts.implies if other in found.values and feature_of(other) != feature}
        within[feature] = within.get(feature, outer) & outer
    parents: dict[str, str] = {}

    def is_below(feature: str, top: str) -> bool:
        while feature != top and feature in parents:
            feature = feature_of(parents[feature])
        return feature == top

    for feature, outer in within.items():
        if possible := sorted(value for value in outer if not is_below(feature_of(value), feature)):
            parents[feature] = max(possible, key=lambda value: len(found.values[value].implies))
    return parents


def owner(found: FeatureMap, route: Route) -> str:
    """The one value to name for a statement: the rarest of those that it needs, or of its first way."""
    terms = route.needs or (route.via[0] if route.via else ())
    known = [value for value in terms if value in found.values] if route.by == VALUES else []
    return min(known, key=lambda v: (found.values[v].share, -len(found.values[v].implies), v), default="")


def _reading_order(found: FeatureMap, files: tuple[File, ...]) -> dict[str, list[Visit]]:
    groups: dict[str, list[Visit]] = {}
    for file in files:
        for function in file.functions:
            if routes := [route for _, _, route in function.statements if route and route.by != UNREACHED]:
                visit = Visit(file.path, function.name, function.line, len(routes))
                groups.setdefault(owner(found, routes[0]) or routes[0].by, []).append(visit)
    order = sorted(
        groups, key=lambda value: (_STAGES.get(value, 1), -sum(visit.statements for visit in groups[value]), value)
    )
    return {value: sorted(groups[value], key=lambda visit: -visit.statements) for value in order}


def map_view(config: Config, subject: Subject, notes: list[str]) -> MapView:
    if not subject.has_map:
        raise CompasError(f"{subject.name} is a command, so it has no map.")
    found = require_map(config, subject)
    layout = locate_head(config, subject)
    anchors = Anchors(found)
    files = []
    for key in sorted(layout.files):
        if (source := layout.source(key)) is None:
            notes.append(f"{key} does not parse as Python, and is left out.")
            continue
        functions = []
        for name, statements in source.functions.items():
            entries = anchors.function(key, source, name)[0]
            spans = tuple((s.line, s.end, entries[s].route if s in entries else None) for s in statements)
            functions.append(Function(name, source.definitions[name].line, spans))
        if any(source.lines):
            files.append(File(key, source.lines[: None if source.lines[-1] else -1], tuple(functions)))
    routes = [route for file in files for function in file.functions for _, _, route in function.statements]
    unknown = routes.count(None)
    if unknown > _STALE * len(routes):
        notes.append(
            f"The map of {subject.name} lacks {unknown:,} of the code's {len(routes):,} statements."
            " `compas map build` refreshes it."
        )
    return MapView(found, overview(found), tuple(files), feature_parents(found), _reading_order(found, tuple(files)))
