"""All that the report page shows: maps laid over today's source, and a run's result."""

from dataclasses import dataclass, field, replace

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import locate_head
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, UNREACHED, VALUES, By, Entry, FeatureMap, Route
from compas_ci.mapping.overview import Overview, overview
from compas_ci.mapping.stored import require_map
from compas_ci.model.result import Result, SubjectResult, Terms
from compas_ci.model.slices import feature_of
from compas_ci.report import words
from compas_ci.report.evidence import frames

RUN = By("run")
"""Of a statement to which the map knows no way, and which the result's own inputs got to."""
_STAGES: dict[str, int] = {COMMON: 0, SOME: 2, MUTATED: 3, RUN: 4}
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
    """Of the first statement that inputs reach."""
    statements: int
    """How many of its statements inputs reach."""


@dataclass(frozen=True)
class MapView:
    map: FeatureMap
    overview: Overview
    """Of today's statements, like every count on the page."""
    files: tuple[File, ...]
    parents: dict[str, str]
    """For a feature that comes up only within a value, the innermost such value."""
    reading: dict[Terms, list[Visit]]
    """Each reached function once, under a value for each way into it, or else under the kind of its route."""


@dataclass(frozen=True)
class Page:
    maps: dict[str, MapView]
    result: Result | None = None
    notes: tuple[str, ...] = ()
    wholes: dict[str | None, dict[str, str]] = field(default_factory=dict)
    out: str = words.OUT
    """The result's folder."""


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


def ways_in(found: FeatureMap, route: Route) -> Terms:
    """The value to name for each way to a statement: the rarest of those that it needs."""

    def rarest(terms: Terms) -> str:
        known = [value for value in terms if value in found.values]
        return min(known, key=lambda v: (found.values[v].share, -len(found.values[v].implies), v), default="")

    ways = ((route.needs,) if route.needs else route.via) if route.by == VALUES else ()
    return tuple(dict.fromkeys(filter(None, map(rarest, ways))))


def _reading_order(found: FeatureMap, files: tuple[File, ...]) -> dict[Terms, list[Visit]]:
    groups: dict[Terms, list[Visit]] = {}
    for file in files:
        for function in file.functions:
            if reached := [(line, route) for line, _, route in function.statements if route and route.by != UNREACHED]:
                line, route = reached[0]
                ways = tuple(sorted(ways_in(found, route))) or (SOME if route.by == VALUES else route.by,)
                groups.setdefault(ways, []).append(Visit(file.path, function.name, line, len(reached)))
    order = sorted(
        groups, key=lambda ways: (_STAGES.get(ways[0], 1), -sum(visit.statements for visit in groups[ways]), ways)
    )
    return {ways: sorted(groups[ways], key=lambda visit: -visit.statements) for ways in order}


def _lines_run(ran: SubjectResult) -> dict[str, set[int]]:
    places = [(line.file, line.line) for line in ran.changed if line.reached]
    for finding in words.shown(ran):
        places += [(frame.file, frame.line) for frame in frames(finding)]
        places += [(finding.place.file, finding.place.line)] if finding.place else []
    lines: dict[str, set[int]] = {}
    for file, line in places:
        lines.setdefault(file, set()).add(line)
    return lines


def _route(entry: Entry | None, has_run: bool) -> Route | None:
    if has_run and (entry is None or entry.route.by == UNREACHED):
        return Route(RUN)
    return entry.route if entry else None


def _of_today(found: FeatureMap, files: tuple[File, ...]) -> FeatureMap:
    def entries(function: Function) -> tuple[Entry, ...]:
        return tuple(Entry("", route) for _, _, route in function.statements if route)

    return replace(found, files={file.path: {one.name: entries(one) for one in file.functions} for file in files})


def map_view(config: Config, subject: Subject, notes: list[str], ran: SubjectResult | None = None) -> MapView:
    if not subject.has_map:
        raise CompasError(f"{subject.name} is a command, so it has no map.")
    found = require_map(config, subject)
    layout = locate_head(config, subject)
    anchors = Anchors(found)
    lines_run = _lines_run(ran) if ran else {}
    files = []
    for key in sorted(layout.files):
        if (source := layout.source(key)) is None:
            notes.append(f"{key} does not parse as Python, and is left out.")
            continue
        run = {statement for line in lines_run.get(key, ()) for statement in source.at(line)[-1:]}
        functions = []
        for name, statements in source.functions.items():
            entries = anchors.function(key, source, name)[0]
            spans = tuple((s.line, s.end, _route(entries.get(s), s in run)) for s in statements)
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
    shown = tuple(files)
    return MapView(
        found, overview(_of_today(found, shown)), shown, feature_parents(found), _reading_order(found, shown)
    )
