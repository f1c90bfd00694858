"""Planning a change for every subject. This loads a spec only if its grammar was edited, and so stays quick."""

import os
from collections.abc import Sequence
from dataclasses import replace

from compas_ci.changes.change import Change, since
from compas_ci.changes.git import Repository
from compas_ci.changes.links import Links
from compas_ci.config import DEFAULT_WATCH, FUZZER_WATCH, Config, Subject
from compas_ci.errors import CompasError, NewerFormat
from compas_ci.execution.layout import Layout, interpreter, locate, locate_unbuilt, relative
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import from_bytes, read_map
from compas_ci.model.enums import Mode
from compas_ci.planning.guarding import base_config, guarded, subject_notes
from compas_ci.planning.planned import Planned, Planning
from compas_ci.planning.planner import Planner, matches_any_file
from compas_ci.planning.selection import NO_MAP_YET, Selection
from compas_ci.spec.locate import spec_digest


def patch_change(config: Config, data: bytes, place: str) -> Change:
    from compas_ci.changes.patch import read_patch

    try:
        repository = Repository(config.root)
    except CompasError:
        return read_patch(data, place)
    prefix = os.path.relpath(config.root, repository.top)
    links = Links(config.root, [os.path.relpath(link, prefix) for link in repository.links()])
    return replace(read_patch(data, place, prefix), links=links)


def _stored(config: Config, old_config: Config | None, change: Change) -> set[str]:
    """Each side goes by its own config, so that a change cannot hide a data file by pointing `maps` at it."""
    old_config = old_config or config
    return {
        file.path
        for file in change.files
        if (not file.old_path or old_config.stores(file.old_path))
        and (not file.new_path or config.stores(file.new_path))
    }


def _map(
    config: Config, old_config: Config | None, subject: Subject, change: Change
) -> tuple[FeatureMap | None, list[str]]:
    """The base's map where it has one, or a change could deselect itself."""
    path = config.map_path(subject)
    old_path = (old_config or config).map_path(subject)
    name = relative(old_path, config.root)
    is_edited = any(name in file.paths and file.differs for file in change.views)
    old = change.at_base(name) if is_edited or old_path != path else None
    verb = "edits" if old_path == path else "moves"
    if old is None:
        return read_map(path), []
    try:
        return from_bytes(old, f"the base's {name}"), [f"This change {verb} {name}; the base's map was used."]
    except CompasError as error:
        if not path.exists() or isinstance(error, NewerFormat):
            raise
        return None, [f"This change {verb} {name}, and the base's is damaged, so no map was used."]


def _mapped_path(entry: str, found: FeatureMap) -> str | None:
    """The file or folder under which a map has an importable name."""
    stem = entry.replace(".", "/")
    return next(
        (path for path in (f"{stem}.py", stem) if any(f"{key}/".startswith(f"{path}/") for key in found.files)), None
    )


def _locate_for_patch(config: Config, subject: Subject) -> Layout:
    """A patch can be placed by the map alone, so a library that the map knows need not be installed."""
    layout = locate(subject, interpreter(config), config.root)
    if not layout.missing:
        return layout
    found = read_map(config.map_path(subject))
    paths = [path for entry in layout.missing if found and (path := _mapped_path(entry, found))]
    if len(paths) < len(layout.missing):
        return locate_unbuilt(config, subject)
    return replace(layout, owned=[*layout.owned, *paths], installed={*layout.installed, *paths})


def _idle_entries(config: Config, layout: Layout) -> list[str]:
    """A mistyped path would quietly keep changes from being tested. It is no error, since a file may be deleted."""
    subject = layout.subject
    watched = () if subject.watch in (DEFAULT_WATCH, FUZZER_WATCH) else subject.watch
    idle = [("watch", entry) for entry in watched if not matches_any_file(config.root, entry)]
    idle += [("pythonpath", e) for e in subject.pythonpath if not subject.build and not (config.root / e).exists()]
    notes = [f"`{entry}` in `{key}` matches nothing ({subject.place})." for key, entry in idle]
    if subject.build and layout.missing and not watched:
        notes.append(f"`{layout.missing[0]}` in `sources` is left to `build`. List what it is made from under `watch`.")
    return notes


def _plan(config: Config, old_config: Config | None, subject: Subject, change: Change) -> Planned:
    layout = locate_unbuilt(config, subject) if change.repository else _locate_for_patch(config, subject)
    old = old_config.subjects.get(subject.name) if old_config else None
    old_sources = [entry for entry in old.sources if entry not in subject.sources] if old else []
    stored = _stored(config, old_config, change)
    # Most changes touch no subject, and a large map takes longer to read than all the rest.
    if old == subject and not Planner(layout, None, old_sources, stored).is_affected(change):
        name = relative(config.map_path(subject), config.root)
        notes = [f"This change edits {name}." for file in change.files if name in file.paths and file.differs]
        return Planned(layout, Selection(None), old, (*notes, *_idle_entries(config, layout)))
    found, notes = _map(config, old_config, subject, change) if subject.has_map else (None, [])
    selection = Planner(layout, found, old_sources, stored).plan(change)
    if old != subject:
        selection.widen(Mode.ALL, "the config changed", config.path.name)
    if found and not selection.named and found.spec != spec_digest(subject.spec, config.root):
        notes.append("The map was built with another version of the spec; `compas map build` refreshes it.")
    elif not found and selection.mode == Mode.COVER:
        selection.widen(Mode.ALL, NO_MAP_YET)
    notes = [*subject_notes(config, old_config, layout, change), *notes]
    base_accepts = old_config.accept if old_config else ()
    return Planned(layout, selection, old, (*notes, *_idle_entries(config, layout)), base_accepts=base_accepts)


def plan_change(config: Config, change: Change | str, names: Sequence[str] = ()) -> Planning:
    """`change` is a patch, or the base to compare the working tree with."""
    change = since(config.root, change) if isinstance(change, str) else change
    old = base_config(config, change)
    subjects = [_plan(config, old, subject, change) for subject in config.pick(names)]
    allowed, notes = guarded(config, old, change)
    return Planning(allowed, change, subjects, (*notes, *change.notes))


def plan_everything(config: Config, names: Sequence[str] = ()) -> Planning:
    """With no diff to go by: every value of every subject."""
    subjects = []
    for subject in config.pick(names):
        selection = Selection(read_map(config.map_path(subject)))
        selection.widen(Mode.ALL, "there is no diff to go by")
        subjects.append(Planned(locate_unbuilt(config, subject), selection, subject))
    return Planning(config, Change([]), subjects)
