"""Which structure an input gets."""

from functools import lru_cache

from compas_ci.samples.structure import Structure, is_binary
from compas_ci.samples.text import Text

_REMEMBERED = 2048
"""A search comes back to the same few hundred parents and donors."""


@lru_cache(maxsize=_REMEMBERED)
def as_text(data: bytes) -> Text:
    return Text(data)


@lru_cache(maxsize=_REMEMBERED)
def as_binary(data: bytes) -> Structure:
    return Structure(data)


def cut(data: bytes) -> Structure:
    return as_binary(data) if is_binary(data) else as_text(data)
