"""Asking a map questions: about one line, about its features, about how well it still fits."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, locate_head
from compas_ci.featuremap.anchor import Anchors, same_file
from compas_ci.featuremap.model import COMMON, MUTATED, UNREACHED, FeatureMap, Route
from compas_ci.featuremap.store import read_map
from compas_ci.languages.source import Source, Statement
from compas_ci.planning.routes import Located, Router
from compas_ci.spec.locate import spec_digest


def require_map(config: Config, subject: Subject) -> FeatureMap:
    found = read_map(config.map_path(subject))
    if found is None:
        raise CompasError(f"{subject.name} has no map at {config.map_path(subject)}. `compas map build` writes it.")
    return found


def parse_place(text: str) -> tuple[str, int]:
    file, _, line = text.rpartition(":")
    if not file or not line.isdecimal() or not 0 < len(line) < 9 or int(line) < 1:
        raise CompasError(f"`{text}` is not a place. Write FILE:LINE, as in src/parser.py:120.")
    return file.replace("\\", "/"), int(line)


def source_key(layout: Layout, file: str) -> str | None:
    """The key of a source, from a path as typed: from here, from the config, or with another prefix."""
    for path in (Path(file), layout.root / file):
        if key := layout.keys.get(os.path.realpath(path)):
            return key
    matches = [key for key in layout.files if same_file(key, file.removeprefix("./"))]
    places = (Path(file).resolve(), (layout.root / file).resolve())
    if any(path.is_relative_to(layout.root) and path.is_file() for path in places):
        # It is a file of its own in this checkout, so it can only stand for installed code.
        matches = [key for key in matches if layout.files[key] != Path(os.path.normpath(layout.root / key))]
    if len(matches) > 1:
        raise CompasError(f"`{file}` could be any of: {', '.join(matches[:5])}.")
    return matches[0] if matches else None


def statement_at(layout: Layout, key: str, line: int) -> tuple[Source, Statement | None]:
    source = layout.source(key)
    if source is None:
        raise CompasError(f"{key} does not parse as Python.")
    if line > len(source.lines) - (not source.lines[-1]):
        raise CompasError(f"{key} has no line {line}: it ends at line {len(source.lines) - (not source.lines[-1])}.")
    return source, next(iter(source.at(line)), None)


@dataclass(frozen=True)
class Why:
    subject: str
    file: str
    line: int
    text: str
    function: str = ""
    routes: tuple[Route, ...] = ()
    """None for a line that is no code."""
    exclusive: tuple[str, ...] = ()
    indirect: str = ""
    """How the routes were found, if the map does not have the statement itself."""


def why(config: Config, place: str) -> list[Why]:
    """One answer for each subject that has the file."""
    (file, line), answers, unmapped = parse_place(place), [], ""
    for subject in config.subjects.values():
        layout = locate_head(config, subject)
        if not (key := source_key(layout, file)):
            continue
        if subject.command:
            unmapped = subject.why_no_map
            continue
        found = require_map(config, subject)
        (source, statement), anchors = statement_at(layout, key, line), Anchors(found)
        if statement is None:
            answers.append(Why(subject.name, key, line, source.text(line)))
        elif entry := anchors.entry(key, source, statement):
            exclusive = tuple(sorted(found.exclusive_to(entry.route)))
            answers.append(Why(subject.name, key, line, source.text(line), statement.scope, (entry.route,), exclusive))
        else:
            ways = Router(anchors, layout).ways(Located(key, source, statement))
            routes = tuple(dict.fromkeys(ways.own))
            answers.append(Why(subject.name, key, line, source.text(line), statement.scope, routes, (), ways.why))
    if not answers:
        raise CompasError(unmapped or f"{file} is not among the Python `sources` of any subject in {config.path.name}.")
    return answers


@dataclass(frozen=True)
class Rank:
    value: str
    exclusive: int
    """Statements that only this value leads to."""
    shared: int
    """Statements to which it is one of several ways."""
    function: str
    """Where most of its own statements are: the place to start reading."""


@dataclass(frozen=True)
class Overview:
    statements: int
    reached: int
    common: int
    mutated: int
    ranking: tuple[Rank, ...]


def overview(found: FeatureMap) -> Overview:
    kinds, shared = Counter[str](), Counter[str]()
    homes: dict[str, Counter[str]] = {value: Counter() for value in found.values}
    for file, functions in found.files.items():
        for name, entries in functions.items():
            for route, count in Counter(entry.route for entry in entries).items():
                kinds[route.by] += count
                own = found.exclusive_to(route)
                for value in own:
                    homes.setdefault(value, Counter())[f"{file}::{name}"] += count
                shared.update(dict.fromkeys({value for terms in route.via for value in terms} - own, count))
    ranks = [Rank(v, home.total(), shared[v], home.most_common(1)[0][0] if home else "") for v, home in homes.items()]
    ranks.sort(key=lambda rank: (-rank.exclusive, -rank.shared, rank.value))
    return Overview(kinds.total(), kinds.total() - kinds[UNREACHED], kinds[COMMON], kinds[MUTATED], tuple(ranks))


@dataclass(frozen=True)
class Fit:
    known: int
    total: int
    stale: tuple[str, ...]
    """The functions with statements that the map lacks, the worst first."""
    same_spec: bool

    @property
    def percent(self) -> int:
        return 100 * self.known // self.total if self.total else 100


def check_map(config: Config, subject: Subject) -> Fit:
    found, layout = require_map(config, subject), locate_head(config, subject)
    anchors, unknown, total = Anchors(found), Counter[str](), 0
    for key in layout.files:
        if not (source := layout.source(key)):
            if key in found.files:
                raise CompasError(f"{key} does not parse as Python.")
            continue
        for name, statements in source.functions.items():
            unknown[f"{key}::{name}"] = len(statements) - len(anchors.function(key, source, name)[0])
            total += len(statements)
    if not total:
        raise CompasError(f"{subject.place}: `sources` has no Python function, so there is nothing for a map to fit.")
    stale = tuple(name for name, count in unknown.most_common() if count)
    return Fit(total - unknown.total(), total, stale, found.spec == spec_digest(subject.spec, config.root))
