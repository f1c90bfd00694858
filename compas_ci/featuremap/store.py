"""A map as sorted text with one line for each run of statements, so that its diffs stay small."""

import json
import os
import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.featuremap.model import Entry, FeatureMap, Route, ValueFacts
from compas_ci.files import decode, parse_json, read_bytes
from compas_ci.model import codec
from compas_ci.model.result import Terms
from compas_ci.model.slices import Recipe, Slice

FORMAT = 1
MAP_LIMIT_MB = 128
_REBUILD = "`compas map build` writes a new one."


@dataclass(frozen=True)
class _Header:
    subject: str
    spec: str
    values: dict[str, ValueFacts]
    cover: tuple[Terms, ...]
    cost: int = 0
    setup: dict[str, str] = field(default_factory=dict)
    imports: tuple[str, ...] = ()


def _line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _brief(value: Any) -> dict[str, Any]:
    return {key: item for key, item in codec.dump(value).items() if item or key == "share"}


def _block(opening: str, lines: list[str], closing: str, depth: int) -> str:
    if not lines:
        return opening + closing
    inner = ",\n".join(" " * (depth + 1) + line for line in lines)
    return f"{opening}\n{inner}\n{' ' * depth}{closing}"


def _runs(entries: tuple[Entry, ...]) -> list[str]:
    lines = []
    for (route, otherwise), run in groupby(entries, lambda entry: (entry.route, entry.otherwise)):
        line = {"code": " ".join(entry.fingerprint for entry in run), **_brief(route)}
        lines.append(_line(line | ({"else": _brief(otherwise)} if otherwise else {})))
    return lines


def to_text(found: FeatureMap) -> str:
    values = [f"{_line(value)}: {_line(_brief(facts))}" for value, facts in sorted(found.values.items())]
    files = []
    for file, functions in sorted(found.files.items()):
        blocks = [_block(f"{_line(name)}: [", _runs(entries), "]", 3) for name, entries in sorted(functions.items())]
        files.append(_block(f"{_line(file)}: {{", blocks, "}", 2))
    head = {"format": FORMAT, "subject": found.subject, "spec": found.spec, "cost": found.cost, "cover": found.cover}
    if found.imports is not None:
        head |= {"setup": found.setup, "imports": found.imports}
    lines = [f"{_line(key)}: {_line(value)}" for key, value in head.items()]
    return (
        _block("{", [*lines, _block('"values": {', values, "}", 1), _block('"files": {', files, "}", 1)], "}", 0) + "\n"
    )


class _Routes:
    """Checks each different route once: a map has many thousand lines and far fewer routes."""

    def __init__(self, place: str) -> None:
        self._place = place
        self._seen: dict[str, Route] = {}

    def load(self, stored: Any) -> Route:
        if (key := repr(stored)) not in self._seen:
            route = self._seen[key] = codec.load(Route, stored, self._place)
            for terms in (route.needs, *route.via, *route.best):
                Slice.of(terms)
            for witness in route.witnesses:
                Recipe.parse(witness)
        return self._seen[key]

    def entries(self, runs: Any) -> tuple[Entry, ...]:
        entries: list[Entry] = []
        for run in runs:
            fingerprints, otherwise = run.pop("code").split(), run.pop("else", None)
            route, otherwise = self.load(run), otherwise and self.load(otherwise)
            entries += [Entry(fingerprint, route, otherwise or None) for fingerprint in fingerprints]
        return tuple(entries)


def from_bytes(data: bytes, place: str) -> FeatureMap:
    text = decode(data)
    if conflict := re.search(r"(?m)^<{7}", text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise CompasError(f"{place}:{line}: the map has a merge conflict. Take either side, or rebuild: {_REBUILD}")
    try:
        stored = parse_json(text, place)
    except CompasError as error:
        raise CompasError(f"{error} The map is damaged. {_REBUILD}") from None
    codec.check_format(stored, FORMAT, place)
    try:
        header, routes = codec.load(_Header, stored, place), _Routes(place)
        for terms in (header.values, *header.cover):
            Slice.of(terms)
        files = {
            file: {name: routes.entries(runs) for name, runs in functions.items()}
            for file, functions in stored["files"].items()
        }
    except (AttributeError, KeyError, TypeError):
        raise CompasError(f"{place} is damaged: `files` must list each function's statements. {_REBUILD}") from None
    except CompasError as error:
        raise CompasError(f"{'' if str(error).startswith(place) else place + ': '}{error} {_REBUILD}") from None
    imports = header.imports if "imports" in stored else None
    return FeatureMap(
        header.subject, header.spec, header.values, header.cover, header.cost, files, header.setup, imports
    )


def read_map(path: Path) -> FeatureMap | None:
    return from_bytes(read_bytes(path, "map", MAP_LIMIT_MB), os.path.relpath(path)) if path.exists() else None
