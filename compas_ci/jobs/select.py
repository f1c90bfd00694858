"""Planning a change for every subject. This job never loads a spec, and so stays quick."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from compas_ci.changes.change import Change, since
from compas_ci.changes.git import Repository
from compas_ci.config import DEFAULT_FAIL_ON, DEFAULT_WATCH, Config, Subject, parse_config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, interpreter, locate, locate_head, relative
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import from_bytes, read_map
from compas_ci.files import decode
from compas_ci.model.codec import dump
from compas_ci.model.result import FORMAT, Result, SubjectResult
from compas_ci.planning.planner import Planner, matches_any_file
from compas_ci.planning.selection import Selection
from compas_ci.spec.locate import spec_digest


@dataclass(frozen=True)
class Planned:
    layout: Layout
    selection: Selection
    old: Subject | None = None
    """The subject as the base's config has it."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Planning:
    config: Config
    """The head's, but for what a change must not decide about itself."""
    change: Change
    subjects: list[Planned]
    notes: tuple[str, ...] = ()

    def as_result(self) -> Result:
        repository = self.change.repository
        return Result(
            tuple(SubjectResult(p.layout.subject.name, p.selection.plan, notes=p.notes) for p in self.subjects),
            self.config.seed,
            self.change.base,
            repository.head if repository else None,
            self.config.fail_on,
            self.notes,
            mention_owners=self.config.mention_owners,
        )

    def as_json(self) -> dict[str, object]:
        """What `select` prints: a result without what only a run can tell."""
        result = self.as_result()
        subjects = [{"name": s.name, "plan": dump(s.plan), "notes": list(s.notes)} for s in result.subjects]
        return {
            "format": FORMAT,
            "base": result.base,
            "head": result.head,
            "notes": [*self.notes],
            "subjects": subjects,
        }


def patch_change(config: Config, data: bytes, place: str) -> Change:
    from compas_ci.changes.patch import read_patch

    try:
        prefix = os.path.relpath(config.root, Repository(config.root).top)
    except CompasError:
        prefix = "."
    return read_patch(data, place, prefix)


def _base_config(config: Config, change: Change) -> Config | None:
    """None if the base has none that can be read."""
    if not any(config.path.name in file.paths for file in change.files):
        return config
    data = change.at_base(config.path.name)
    try:
        return parse_config(decode(data), config.path) if data is not None else None
    except CompasError:
        return None


def _map(config: Config, subject: Subject, change: Change) -> tuple[FeatureMap | None, list[str]]:
    """The base's map where it has one, or a change could deselect itself."""
    path = config.map_path(subject)
    name = relative(path, config.root)
    edit = next((file for file in change.files if name in file.paths), None)
    old = change.at_base(name) if edit and edit.differs else None
    if old is None:
        return read_map(path), []
    try:
        return from_bytes(old, f"the base's {name}"), [f"This change edits {name}; the base's map was used."]
    except CompasError as error:
        if not path.exists() or "Upgrade compas-ci" in str(error):
            raise
        return None, [f"This change edits {name}, and the base's is damaged, so no map was used."]


def _locate_for_patch(config: Config, subject: Subject) -> Layout:
    """A patch can be placed by the map alone, so a library that the map knows need not be installed."""
    layout = locate(subject, interpreter(config), config.root)
    found = read_map(config.map_path(subject)) if layout.missing else None
    for entry in layout.missing:
        stem = entry.replace(".", "/")
        paths = [
            path
            for path in (f"{stem}.py", stem)
            for key in (found.files if found else ())
            if f"{key}/".startswith(f"{path}/")
        ]
        if not paths:
            return locate_head(config, subject)
        layout.owned.append(paths[0])
        layout.installed.add(paths[0])
    return layout


def _idle_entries(config: Config, subject: Subject) -> list[str]:
    """A mistyped path would quietly keep changes from being tested. It is no error, since a file may be deleted."""
    watched = () if subject.watch == DEFAULT_WATCH else subject.watch
    idle = [("watch", entry) for entry in watched if not matches_any_file(config.root, entry)]
    idle += [("pythonpath", e) for e in subject.pythonpath if not subject.build and not (config.root / e).exists()]
    return [f"`{entry}` in `{key}` matches nothing ({subject.place})." for key, entry in idle]


def _plan(config: Config, old_config: Config | None, subject: Subject, change: Change) -> Planned:
    layout = locate_head(config, subject) if change.repository else _locate_for_patch(config, subject)
    old = old_config.subjects.get(subject.name) if old_config else None
    old_sources = [entry for entry in old.sources if entry not in subject.sources] if old else []
    # Most changes touch no subject, and a large map takes longer to read than all the rest.
    if old == subject and not Planner(layout, None, old_sources).is_affected(change):
        name = relative(config.map_path(subject), config.root)
        notes = [f"This change edits {name}." for file in change.files if name in file.paths and file.differs]
        return Planned(layout, Selection(None), old, (*notes, *_idle_entries(config, subject)))
    found, notes = (None, []) if subject.command else _map(config, subject, change)
    selection = Planner(layout, found, old_sources).plan(change)
    if old != subject:
        selection.widen("all", "the config changed", config.path.name)
    if found and found.spec != spec_digest(subject.spec, config.root):
        notes.append("The map was built with another version of the spec; `compas map build` refreshes it.")
    elif not found and selection.mode == "cover":
        selection.widen("all", "there is no map yet (`compas map build` writes one)")
    return Planned(layout, selection, old, (*notes, *_idle_entries(config, subject)))


def plan_change(config: Config, change: Change | str, names: Sequence[str] = ()) -> Planning:
    """`change` is a patch, or the base to compare the working tree with."""
    change = since(config.root, change) if isinstance(change, str) else change
    old, notes = _base_config(config, change), list(change.notes)
    subjects = [_plan(config, old, subject, change) for subject in config.pick(names)]
    if old:
        if set(old.fail_on) != set(config.fail_on):
            notes.append(f"This change edits `fail-on`; the base's was used: {', '.join(old.fail_on) or 'nothing'}.")
        if accepted := [name for name in config.accept if name not in old.accept]:
            notes.append(f"This change adds to `accept`: {', '.join(accepted)}.")
        if dropped := [name for name in old.subjects if name not in config.subjects]:
            notes.append(f"This change removes subjects from the config, which did not run: {', '.join(dropped)}.")
        config = replace(config, fail_on=old.fail_on, disclose=old.disclose and config.disclose)
    elif set(config.fail_on) != set(DEFAULT_FAIL_ON):
        notes.append(f"This change sets `fail-on`: {', '.join(config.fail_on) or 'nothing'}.")
    return Planning(config, change, subjects, tuple(notes))
