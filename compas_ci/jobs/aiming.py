"""Planning for lines that a person or a static analyser suspects, in place of a diff."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from compas_ci.changes.change import Change
from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, locate_head
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.store import read_map
from compas_ci.files import parse_json, read_text
from compas_ci.jobs.explain import source_key, statement_at
from compas_ci.jobs.select import Planned, Planning
from compas_ci.planning.routes import Located, Router
from compas_ci.planning.selection import Aim, Selection

SARIF_LIMIT_MB = 64
Spot = tuple[str, int]


def read_alarms(path: Path) -> list[Spot]:
    """The first location of each result in a SARIF file. One that names no line gets line 0."""
    log, spots = parse_json(read_text(path, "SARIF file", SARIF_LIMIT_MB), str(path)), []
    try:
        for run in log["runs"]:
            for result in run.get("results") or ():
                place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
                artifact, line = place.get("artifactLocation", {}), place.get("region", {}).get("startLine")
                if "uri" not in artifact and "index" in artifact:
                    artifact = run["artifacts"][artifact["index"]]["location"]
                file = unquote(urlsplit(artifact.get("uri", "")).path).replace("\\", "/")
                spots.append((file, line if file and type(line) is int and line > 0 else 0))
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise CompasError(f"{path} is not a SARIF log: it needs `runs`, each with `results`.") from None
    return list(dict.fromkeys(spots))


def _aim(layout: Layout, selection: Selection, router: Router | None, spot: Spot) -> bool:
    """Returns whether the spot is a statement of this subject."""
    if layout.subject.command or not spot[1] or not (key := source_key(layout, spot[0])):
        return False
    source, statement = statement_at(layout, key, spot[1])
    if statement is None or statement.is_silent:
        return False
    selection.changed[key, spot[1]] = statement
    if not statement.at_import:
        selection.aims[Aim(key, statement)] = None
    if router is None:
        selection.widen("all", "there is no map yet (`compas map build` writes one)")
        return True
    selection.follow(replace(router.ways(Located(key, source, statement)), why="suspected lines"), key, spot[1])
    return True


def plan_spots(config: Config, named: Sequence[Spot], alarms: Sequence[Spot], names: Sequence[str] = ()) -> Planning:
    """A named spot must be a statement of some subject; an alarm elsewhere is only counted."""
    subjects, placed = [], set()
    for subject in config.pick(names):
        layout, found = locate_head(config, subject), read_map(config.map_path(subject))
        selection, router = Selection(found, counts_hits=True), Router(Anchors(found), layout) if found else None
        placed |= {spot for spot in named if _aim(layout, selection, router, spot)}
        for spot in alarms:
            with suppress(CompasError):  # It may be from an older version of the file.
                if _aim(layout, selection, router, spot):
                    placed.add(spot)
        subjects.append(Planned(layout, selection, subject))
    for file, line in sorted(set(named) - placed):
        raise CompasError(f"{file}:{line} is not a statement in the Python `sources` of any subject.")
    left = (spot for spot in alarms if spot not in placed)
    elsewhere = [f"{file}:{line}" if line else f"{file or 'an alarm'} without a `startLine`" for file, line in left]
    if elsewhere and not placed:
        raise CompasError(f"No alarm is on a statement of a subject. The first of {len(elsewhere)} is {elsewhere[0]}.")
    notes = [f"Not aimed at, being on no statement of a subject: {', '.join(elsewhere[:10])}."] if elsewhere else []
    return Planning(config, Change([]), subjects, tuple(notes))
