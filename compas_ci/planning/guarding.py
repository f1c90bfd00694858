"""A change must not weaken its own run in silence: each setting comes from the base, or is named in a note.

Settings are found as the fields of `Config` and `Subject`, so a new key is named without a line here.
"""

from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace

from compas_ci.changes.change import Change, FileChange
from compas_ci.config import Config, Subject, parse_config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, relative
from compas_ci.files import decode
from compas_ci.planning.ownership import Ownership

_FROM_THE_BASE = ("fail_on", "inputs", "budget", "seed")
"""No change needs other values of these to pass. The rest may have to follow the code, so they are only named."""
_TOLD_APART = ("path", "name", "subjects", "accept")
"""These are no settings, or have notes of their own."""
_LONGEST_VALUE = 40
"""A note with every key must still fit a line of the comment."""


def _parsed(data: bytes | None, config: Config) -> Config | None:
    try:
        return parse_config(decode(data), config.path) if data is not None else None
    except CompasError:
        return None


def base_config(config: Config, change: Change) -> Config | None:
    """None if the base has none in that place that can be read."""
    behind_link = relative(config.path.resolve(), config.root)
    for name in (config.path.name, behind_link):
        if any(name in file.paths for file in change.views):
            return _parsed(change.at_base(name), config)
    return config


def _before_move(config: Config, change: Change) -> Config | None:
    """Its paths started elsewhere, so it tells only of the other settings."""
    moves = (file for file in change.files if file.new_path == config.path.name and file.old_path != file.new_path)
    return next((_parsed(file.old(), config) for file in moves), None)


def _edited(new: Config | Subject, old: Config | Subject) -> list[str]:
    names = (field.name for field in fields(new) if field.compare and field.name not in _TOLD_APART)
    return [name for name in names if getattr(new, name) != getattr(old, name)]


def _setting(name: str, owner: Config | Subject) -> str:
    """The key, with its value if that is short."""
    key = f"`{name.replace('_', '-')}`"
    value = getattr(owner, name)
    if isinstance(value, Mapping) or is_dataclass(value):
        return key
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    if value is None or not text:
        return f"{key} (none)"
    return key if len(text) > _LONGEST_VALUE or "`" in text else f"{key} (`{text}`)"


def _settings(names: Iterable[str], owner: Config | Subject) -> str:
    return ", ".join(_setting(name, owner) for name in names)


def _list_notes(config: Config, old: Config) -> list[str]:
    notes = []
    if waived := [name for name in config.accept if name not in old.accept]:
        notes.append(f"This change adds to `accept`: {', '.join(waived)}.")
    if dropped := [name for name in old.subjects if name not in config.subjects]:
        notes.append(f"This change removes subjects from the config, which did not run: {', '.join(dropped)}.")
    return notes


def guarded(config: Config, old: Config | None, change: Change) -> tuple[Config, list[str]]:
    """The config without what a change must not decide about itself, and notes on what it tried or did."""
    old = old or _before_move(config, change)
    if not old:
        usual = Config(config.path, {})
        own = _settings(_edited(config, usual), config)
        note = f"The base has no `{config.path.name}` here that can be read, so this change's own settings apply"
        return config, [f"{note}: {own}." if own else f"{note}.", *_list_notes(config, usual)]
    edited = _edited(config, old)
    overruled = [name for name in edited if name in _FROM_THE_BASE or (name == "disclose" and config.disclose)]
    applied = [name for name in edited if name not in overruled]
    notes = []
    if overruled:
        notes.append(
            f"This change edits {_settings(overruled, config)}. Until it is merged, the base's config decides."
        )
    if applied:
        notes.append(f"This change edits settings that its own run used: {_settings(applied, config)}.")
    return replace(config, **{name: getattr(old, name) for name in overruled}), [*notes, *_list_notes(config, old)]


def _settings_note(subject: Subject, old: Subject | None) -> list[str]:
    if old is None:
        own = _settings(_edited(subject, Subject(subject.name, spec="")), subject)
        return [f"The base has no subject of this name, so this change's own settings apply: {own}."]
    edited = _edited(subject, old)
    return [f"This change edits settings that its own run used: {_settings(edited, subject)}."] if edited else []


def _role(file: FileChange, ownership: Ownership) -> str | None:
    """What a file is to a run, other than code under test."""
    if ownership.is_spec(file):
        return "the spec"
    if ownership.key(file):
        return None
    if ownership.is_harness(file):
        return "the harness"
    if ownership.is_named_by_command(file):
        return "what `command` or `build` names"
    return "a file in `seeds`" if file.old_path and ownership.is_watched(file) else None


def _files_note(config: Config, old: Config, layout: Layout, change: Change) -> list[str]:
    ownership = Ownership(replace(layout, subject=replace(layout.subject, watch=())), ())
    roles: dict[str, str] = {}
    own_map = relative(config.map_path(layout.subject), config.root)
    old_map = relative(old.map_path(layout.subject), config.root)
    for file in change.files:
        if file.new_path == own_map and change.base and change.at_base(old_map) is None:
            roles["the map, which the base lacks"] = file.path
        elif (role := _role(file, ownership)) and file.differs:
            roles.setdefault(role, file.path)
    named = ", ".join(f"{role} (`{path}`)" for role, path in roles.items())
    return [f"This change edits what it is tested with: {named}."] if roles else []


def subject_notes(config: Config, old: Config | None, layout: Layout, change: Change) -> list[str]:
    """For a subject that the change affects."""
    old_subject = old.subjects.get(layout.subject.name) if old else None
    return [*_settings_note(layout.subject, old_subject), *_files_note(config, old or config, layout, change)]
