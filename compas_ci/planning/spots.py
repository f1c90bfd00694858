"""Planning for lines that a person or a static analyser suspects, in place of a diff."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from compas_ci.changes.change import Change
from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, locate_unbuilt
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.store import read_map
from compas_ci.files import parse_json, read_text
from compas_ci.model.enums import Mode
from compas_ci.planning.places import source_key, statement_at
from compas_ci.planning.planned import Planned, Planning
from compas_ci.planning.routes import Located, Router
from compas_ci.planning.selection import NO_MAP_YET, Selection

SARIF_LIMIT_MB = 64
_MOST_NAMED = 10
Spot = tuple[str, int]
"""A file and a line; 0 if an alarm names none."""


def _alarm(run: Any, result: Any) -> Spot:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
    artifact = place.get("artifactLocation", {})
    if "uri" not in artifact and "index" in artifact:
        artifact = run["artifacts"][artifact["index"]]["location"]
    file = unquote(urlsplit(artifact.get("uri", "")).path).replace("\\", "/")
    line = place.get("region", {}).get("startLine")
    return file, line if file and type(line) is int and line > 0 else 0


def read_alarms(path: Path) -> list[Spot]:
    """The first location of each result in a SARIF file."""
    log = parse_json(read_text(path, "SARIF file", SARIF_LIMIT_MB), str(path))
    try:
        return list(dict.fromkeys(_alarm(run, result) for run in log["runs"] for result in run.get("results") or ()))
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise CompasError(f"{path} is not a SARIF log: it needs `runs`, each with `results`.") from None


def _aim(layout: Layout, selection: Selection, router: Router | None, spot: Spot) -> bool:
    """Returns whether the spot is a statement of this subject."""
    file, line = spot
    key = source_key(layout, file) if layout.subject.has_map and line else None
    if not key:
        return False
    source, statement = statement_at(layout, key, line)
    if statement is None or statement.is_silent:
        return False
    selection.suspect(key, line, statement)
    if router:
        selection.follow(replace(router.ways(Located(key, source, statement)), why="suspected lines"), key, line)
    else:
        selection.widen(Mode.ALL, NO_MAP_YET)
    return True


def _shown(spot: Spot) -> str:
    file, line = spot
    return f"{file}:{line}" if line else f"{file or 'an alarm'} without a `startLine`"


def plan_spots(config: Config, named: Sequence[Spot], alarms: Sequence[Spot], names: Sequence[str] = ()) -> Planning:
    """A named spot must be a statement of some subject; an alarm elsewhere is only counted."""
    subjects = []
    placed: set[Spot] = set()
    for subject in config.pick(names):
        layout = locate_unbuilt(config, subject)
        found = read_map(config.map_path(subject))
        selection = Selection(found, counts_hits=True)
        router = Router(Anchors(found), layout) if found else None
        placed |= {spot for spot in named if _aim(layout, selection, router, spot)}
        for spot in alarms:
            with suppress(CompasError):  # It may be from an older version of the file.
                if _aim(layout, selection, router, spot):
                    placed.add(spot)
        subjects.append(Planned(layout, selection, subject))
    if missing := set(named) - placed:
        raise CompasError(f"{_shown(min(missing))} is not a statement in the `sources` of any subject.")
    elsewhere = [_shown(spot) for spot in alarms if spot not in placed]
    if elsewhere and not placed:
        raise CompasError(f"No alarm is on a statement of a subject. The first of {len(elsewhere)} is {elsewhere[0]}.")
    note = f"Not aimed at, being on no statement of a subject: {', '.join(elsewhere[:_MOST_NAMED])}."
    return Planning(config, Change([]), subjects, (note,) if elsewhere else ())
