"""Dataclasses to JSON and back. What is read may be damaged or hostile, so every type is checked."""

import dataclasses
import types
import typing
from enum import StrEnum
from functools import cache
from typing import Any, TypeVar

from compas_ci.errors import CompasError, NewerFormat

T = TypeVar("T")


def stored_as(key: str) -> dict[str, str]:
    """The `metadata` of a field whose key in the JSON is not its name."""
    return {"key": key}


def _key(field: dataclasses.Field[Any]) -> str:
    return str(field.metadata.get("key", field.name))


def dump(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {_key(field): dump(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, StrEnum):
        return value.value
    if isinstance(value, list | tuple):
        return [dump(item) for item in value]
    return {key: dump(item) for key, item in value.items()} if isinstance(value, dict) else value


class _Mismatch(Exception):
    def __init__(self, expected: str) -> None:
        self.expected, self.path = expected, ""


@cache
def _fields(kind: Any) -> list[tuple[str, str, Any, bool]]:
    """Each field's name, key and type, and whether it is required."""
    hints = typing.get_type_hints(kind)
    return [
        (field.name, _key(field), hints[field.name], field.default is field.default_factory is dataclasses.MISSING)
        for field in dataclasses.fields(kind)
    ]


def _at(step: str, kind: Any, value: Any) -> Any:
    try:
        return _load(kind, value)
    except _Mismatch as mismatch:
        mismatch.path = step + mismatch.path
        raise


def _load(kind: Any, value: Any) -> Any:
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return value if type(value) in arguments else _load(arguments[0], value)
    if origin in (list, tuple):
        if not isinstance(value, list):
            raise _Mismatch("a list")
        return origin(_at(f"[{at}]", arguments[0], item) for at, item in enumerate(value))
    if origin is dict or dataclasses.is_dataclass(kind):
        if not isinstance(value, dict):
            raise _Mismatch("an object")
        if origin is dict:
            return {key: _at(f".{key}", arguments[1], item) for key, item in value.items()}
        wanted = ((name, key, hint) for name, key, hint, required in _fields(kind) if required or key in value)
        return kind(**{name: _at(f".{key}", hint, value.get(key)) for name, key, hint in wanted})
    if issubclass(kind, StrEnum):
        return kind(_load(str, value))
    raise _Mismatch({str: "a string", bool: "true or false", int: "a whole number"}.get(kind, "a number"))


def load(kind: type[T], value: Any, place: str) -> T:
    """Unknown keys are passed over, so that later releases may add some."""
    try:
        loaded: T = _load(kind, value)
    except _Mismatch as mismatch:
        where = f"`{mismatch.path.lstrip('.'):.200}`" if mismatch.path else "it"
        raise CompasError(f"{place} is damaged: {where} must be {mismatch.expected}.") from None
    return loaded


def check_format(value: Any, newest: int, place: str) -> None:
    number = value.get("format") if isinstance(value, dict) else None
    if type(number) is not int or number < 1:
        raise CompasError(f"{place} is not a file of Compás CI: it has no `format` number.")
    if number > newest:
        raise NewerFormat(f"{place} has format {number}, but this release reads up to {newest}. Upgrade compas-ci.")
