"""The documents of a JSON Schema, and its subschemas with their references followed. Only files are read."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin

from jsonschema.exceptions import best_match
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from compas_ci.errors import CompasError, SpecError, did_you_mean
from compas_ci.files import parse_json
from compas_ci.spec.notations.draft import Draft
from compas_ci.spec.notations.kinds import schema_files
from compas_ci.spec.notations.schema_check import meta_validator, validator_class

DEPTH_LIMIT = 200
"""Levels of JSON in a schema's file."""
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_NEVER: dict[str, Any] = {"enum": []}
_ALWAYS: dict[str, Any] = {}


@dataclass(frozen=True)
class Part:
    """One of the subschemas that a value has to meet."""

    schema: dict[str, Any] = field(compare=False)
    resolver: Any = field(compare=False)
    names: tuple[str, ...] = field(compare=False)
    """What to call it: the short name first, then one that tells where it is."""

    def get(self, keyword: str, default: Any = None) -> Any:
        return self.schema.get(keyword, default)


def word(text: object) -> str:
    """For the name of a feature or of a value."""
    return re.sub(r"[^\w+-]+", "_", str(text)).strip("_")[:40]


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [inner for one in level if isinstance(one, dict | list) for inner in _members(one)]:
        depth += 1
    return depth


def _members(value: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


class Documents:
    def __init__(self, draft: Draft, path: Path) -> None:
        self._draft = draft
        self._path = Path(os.path.abspath(path))
        self._texts: list[tuple[str, str]] = []
        self._resources: dict[str, Resource[Any]] = {}
        contents = self._read(self._path)
        self.file = self._texts[0][0]
        self._class = validator_class(contents)
        self._specification = specification_with(self._class.ID_OF(self._class.META_SCHEMA))
        root = self._specification.create_resource(contents)
        self._uri = urljoin(self._path.as_uri(), root.id() or "").partition("#")[0]
        self._resources[self._uri] = root
        registry: Registry[Any] = Registry(retrieve=self._retrieve)  # type: ignore[call-arg]
        self._resolver = registry.with_resource(self._uri, root).crawl().resolver(self._uri)

    def _read(self, path: Path) -> Any:
        file, text = self._draft.read(path)
        self._texts.append((file, text))
        try:
            contents = parse_json(text, file)
        except CompasError as error:
            raise SpecError(str(error)) from None
        if _depth(contents) > DEPTH_LIMIT:
            raise SpecError(f"{file}:1: the schema is nested deeper than the limit of {DEPTH_LIMIT} levels.")
        if wrong := best_match(meta_validator(contents).iter_errors(contents)):
            keys = [step for step in wrong.absolute_path if isinstance(step, str)]
            pointer = "/".join(map(str, wrong.absolute_path))
            raise SpecError(f"{self.place(*keys)}: not a valid JSON Schema at #/{pointer}: {wrong.message:.200}.")
        return contents

    def _retrieve(self, uri: str) -> Resource[Any]:
        if uri not in self._resources:
            folder = self._uri.rpartition("/")[0]
            is_near = uri.split("/")[:3] == folder.split("/")[:3]
            for path in schema_files(self._path, os.path.relpath(uri, folder) if is_near else uri):
                try:
                    contents = self._read(path)
                except CompasError:
                    if os.path.isfile(path):
                        raise
                    continue
                self._resources[uri] = Resource.from_contents(contents, self._specification)
                break
        return self._resources[uri]

    def place(self, *words: str) -> str:
        """The line that these strings lead to, one after the other."""
        for file, text in reversed(self._texts):
            at = 0
            for one in words:
                at = text.find(json.dumps(one, ensure_ascii=False), at) if at >= 0 else at
            if at >= 0:
                return f"{file}:{text.count(chr(10), 0, at) + 1}"
        return f"{self._texts[0][0]}:1"

    def root(self, start: str) -> Part:
        """`start` is a pointer, or the name of a definition."""
        contents = self._resources[self._uri].contents
        folders = ("$defs", "definitions") if isinstance(contents, dict) else ()
        defined = {name: f"/{folder}/{name}" for folder in folders for name in contents.get(folder, ())}
        pointer = defined.get(start, start)
        try:
            found = self._resolver.lookup(f"#{pointer}")
        except Unresolvable:
            raise SpecError(f"{self.file}: there is no definition `{start}`.{did_you_mean(start, defined)}") from None
        if found.contents and isinstance(found.contents, dict) and not found.contents.keys() & self._class.VALIDATORS:
            advice = f" Name one of its definitions, as in `{self.file}#{next(iter(defined))}`." if defined else ""
            self._draft.doubt(f"{self.file}:1", f"this has no keyword of JSON Schema, so any value is drawn.{advice}")
        self._start = f"{self._uri}#{pointer}"
        name = word(start.rpartition("/")[2] or self._path.name.partition(".")[0])
        return self._part(found.contents, found.resolver, (name or "root",))

    def _part(self, schema: Any, resolver: Any, names: tuple[str, ...]) -> Part:
        return Part(schema if isinstance(schema, dict) else _NEVER if schema is False else _ALWAYS, resolver, names)

    def inner(self, outer: Part, schema: Any, name: str = "", is_qualified: bool = False) -> Part:
        """A subschema that is written in another. Without a `name` it goes by that one's."""
        qualified = f"{outer.names[0]}_{word(name)}"
        names = (qualified,) if is_qualified else (word(name) or "member", qualified)
        contents = schema if isinstance(schema, dict) else {}  # Draft 4 cannot look for an id in `true`.
        resolver = outer.resolver.in_subresource(self._specification.create_resource(contents))
        return self._part(schema, resolver, names if name else outer.names)

    def _target(self, part: Part, keyword: str) -> Part | None:
        address = part.get(keyword)
        try:
            found = part.resolver.lookup(address)
        except Unresolvable as error:
            cause = error.__cause__ and error.__cause__.__cause__
            if isinstance(cause, CompasError):
                raise cause from None
            if address.startswith("#"):
                raise SpecError(f"{self.place(address)}: `{address}` leads nowhere.") from None
            self._draft.doubt(self.place(address), "a `$ref` leads to no file here, so any value stands for it.")
            del part.schema[keyword]
            return None
        name = word(unquote(address).rstrip("#").rpartition("/")[2].partition(".json")[0].removesuffix(".schema"))
        return self._part(found.contents, found.resolver, (name,) if name else part.names)

    def flattened(self, parts: Iterable[Part]) -> list[Part]:
        """With all that `$ref` and `allOf` bring in."""
        found: dict[int, Part] = {}
        pending = list(parts)
        for part in pending:
            if id(part.schema) in found:
                continue
            targets = list(self._targets(part))
            pending += targets
            # Up to draft 7, a reference hides what stands beside it.
            is_hidden = bool(targets) and "$vocabulary" not in self._class.META_SCHEMA
            found[id(part.schema)] = Part(_ALWAYS, part.resolver, part.names) if is_hidden else part
            pending += [] if is_hidden else [self.inner(part, one) for one in part.get("allOf", ())]
        return list(found.values())

    def _targets(self, part: Part) -> Iterator[Part]:
        for keyword in _REFERENCES:
            if isinstance(part.get(keyword), str) and (target := self._target(part, keyword)):
                yield target

    def as_texts(self) -> dict[str, str]:
        """For `Grammar.schemas`."""
        texts = {uri: json.dumps(resource.contents) for uri, resource in self._resources.items()}
        return {"": json.dumps({"$ref": self._start})} | texts
