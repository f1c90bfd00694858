"""The cases inside a data file: the strings of a JSON, YAML or TOML table, and the texts between separator lines."""

import base64
import json
import re
import tomllib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from compas_ci.languages.written import Likelihood, Quoted
from compas_ci.samples.structure import is_binary

_DEEPEST = 5
"""Deeper in a table are expected results, not cases."""
_INPUT_KEY = re.compile(
    r"(?i)in|src|(.*[_-])?(input|source|text|data|raw|markdown|hex|base64|b64|encoded|wire|query)s?"
)
_NAME_KEYS = ("section", "name", "title", "description", "id")
_NOTE_KEYS = frozenset([*_NAME_KEYS, "comment", "note", "tags", "from"])
_LONGEST_NAME = 60
_SEPARATOR = re.compile(rb"(?m)^([-.=#%~`*+/@]+(?: ?[a-z][a-z-]*)?)[ \t]*\r?\n")
_LEAST_SEPARATORS = 3


def _yaml(data: bytes) -> Any:
    """From events, so that neither aliases nor depth can blow up."""
    stack: list[list[Any]] = [[]]
    for event in yaml.parse(data, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > 10 * _DEEPEST:
                return None
            stack.append([])
        elif isinstance(event, yaml.CollectionEndEvent):
            items = stack.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            stack[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)) if is_mapping else items)
        elif isinstance(event, yaml.NodeEvent):
            stack[-1].append(getattr(event, "value", None))
    return stack[0][0] if len(stack[0]) == 1 else stack[0]


def _table(suffix: str, data: bytes) -> Any:
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if suffix in (".yaml", ".yml"):
            return _yaml(data)
        if suffix == ".toml":
            return tomllib.loads(data.decode())
        return json.loads(data) if data.lstrip()[:1] in (b"[", b"{") or suffix == ".json" else None
    return None


def _decoded(key: str, text: str) -> bytes:
    with suppress(ValueError):
        if "hex" in key.lower():
            return bytes.fromhex(text)
        if "64" in key:
            return base64.b64decode(text)
    return text.encode("utf-8", "surrogatepass")


def _strings(value: Any, key: str, test: str, depth: int) -> Iterator[Quoted]:
    if isinstance(value, str):
        is_likely = _INPUT_KEY.fullmatch(key) or (depth <= 1 and not key)
        yield Quoted(_decoded(key, value), test, Likelihood.LIKELY if is_likely else Likelihood.DOUBTFUL)
    elif isinstance(value, list) and depth < _DEEPEST:
        for item in value:
            yield from _strings(item, key, test, depth + 1)
    elif isinstance(value, dict) and depth < _DEEPEST:
        names = (value[name] for name in _NAME_KEYS if isinstance(value.get(name), str))
        test = next((name for name in names if len(name) <= _LONGEST_NAME and not name.isdigit()), test)
        for name, item in value.items():
            if name not in _NOTE_KEYS:
                yield from _strings(item, name, test, depth + 1)


def _separated(data: bytes) -> Iterator[Quoted]:
    """The most frequent line of signs separates cases, and so does any that comes as often."""
    counts = Counter(_SEPARATOR.findall(data))
    most = max(counts.values(), default=0)
    if most < _LEAST_SEPARATORS:
        return
    start = 0
    for found in _SEPARATOR.finditer(data):
        if counts[found[1]] == most:
            yield Quoted(data[start : found.start()], "", Likelihood.LIKELY)
            start = found.end()
    yield Quoted(data[start:], "", Likelihood.LIKELY)


def cases_in(suffix: str, data: bytes) -> list[Quoted]:
    """Nothing if the file is only a sample."""
    data = data.removeprefix(BOM_UTF8)
    table = _table(suffix, data)
    if isinstance(table, list | dict):
        return list(_strings(table, "", "", 0))
    return [] if is_binary(data) else [case for case in _separated(data) if case.data.strip()]
