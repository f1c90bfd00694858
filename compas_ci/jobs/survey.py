"""All that the report page shows: maps laid over today's source, and a run's result."""

from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import FILE_NAME, Config, Subject, find_config, load_config
from compas_ci.errors import CompasError, did_you_mean
from compas_ci.execution.layout import locate_head
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, UNREACHED, VALUES, FeatureMap, Route
from compas_ci.jobs.explain import Overview, overview, require_map
from compas_ci.model.result import Result, read_result
from compas_ci.model.slices import feature_of

_STAGES = {COMMON: 0, SOME: 2, MUTATED: 3}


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
class Stop:
    file: str
    function: str
    line: int
    statements: int
    """How many of its statements inputs reach."""


@dataclass(frozen=True)
class MapSurvey:
    map: FeatureMap
    overview: Overview
    files: tuple[File, ...]
    parents: dict[str, str]
    """For a feature that comes up only within a value, the innermost such value."""
    reading: dict[str, list[Stop]]
    """Each reached function once, under the value that leads into it, or else under the kind of its route."""


@dataclass(frozen=True)
class Survey:
    maps: dict[str, MapSurvey]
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


def _reading_order(found: FeatureMap, files: tuple[File, ...]) -> dict[str, list[Stop]]:
    groups: dict[str, list[Stop]] = {}
    for file in files:
        for function in file.functions:
            if routes := [route for _, _, route in function.statements if route and route.by != UNREACHED]:
                stop = Stop(file.path, function.name, function.line, len(routes))
                groups.setdefault(owner(found, routes[0]) or routes[0].by, []).append(stop)
    order = sorted(
        groups, key=lambda value: (_STAGES.get(value, 1), -sum(stop.statements for stop in groups[value]), value)
    )
    return {value: sorted(groups[value], key=lambda stop: -stop.statements) for value in order}


def survey_map(config: Config, subject: Subject, notes: list[str]) -> MapSurvey:
    if subject.command:
        raise CompasError(f"{subject.name} is a command, so it has no map.")
    found, layout = require_map(config, subject), locate_head(config, subject)
    anchors, files = Anchors(found), []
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
    if (unknown := routes.count(None)) > 0.1 * len(routes):
        notes.append(
            f"The map of {subject.name} lacks {unknown:,} of the code's {len(routes):,} statements."
            " `compas map build` refreshes it."
        )
    return MapSurvey(found, overview(found), tuple(files), feature_parents(found), _reading_order(found, tuple(files)))


def _survey_result(path: Path, config: Config | None) -> Survey:
    """A result stands by itself; the maps and sources of its subjects are added where they are at hand."""
    result, maps, notes = read_result(path), {}, list[str]()
    for name in (subject.name for subject in result.subjects):
        try:
            if not config:
                raise CompasError(f"There is no {FILE_NAME} here or above.")
            maps[name] = survey_map(config, config.pick([name])[0], notes)
        except CompasError as error:
            notes.append(f"The page has no source for {name}. {error}")
    return Survey(maps, result, tuple(notes))


def survey(target: str | None = None, config_path: Path | None = None) -> Survey:
    """`target` is a subject, or a result's file or folder. Without one, it is every subject with a map."""
    config_path = config_path or find_config(Path.cwd())
    config = load_config(config_path) if config_path else None
    names = config.subjects if config else {}
    if target is not None and target not in names:
        if not Path(target).exists():
            raise CompasError(f"`{target}` is neither a subject nor a result.{did_you_mean(target, names)}")
        return _survey_result(Path(target), config)
    config, notes = config or load_config(), list[str]()
    if not (subjects := config.mapped([target] if target else [])):
        raise CompasError("Every subject is a command, so there is no map. Name a run's result instead.")
    if built := [subject for subject in subjects if config.map_path(subject).exists()]:
        notes += [f"{subject.name} has no map, and is left out." for subject in subjects if subject not in built]
    maps = {subject.name: survey_map(config, subject, notes) for subject in built or subjects}
    return Survey(maps, None, tuple(notes))
