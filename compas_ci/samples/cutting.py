"""Which structure an input gets."""

from functools import lru_cache

from compas_ci.samples.formats.pdf import Pdf, is_pdf
from compas_ci.samples.formats.records import Records, format_of
from compas_ci.samples.structure import Structure, is_binary
from compas_ci.samples.text import Text

_REMEMBERED = 2048
"""A search comes back to the same few hundred parents and donors."""


def _is_bare_pdf(data: bytes) -> bool:
    """Not one that is stored inside an archive."""
    return is_pdf(data) and format_of(data) is None


@lru_cache(maxsize=_REMEMBERED)
def as_text(data: bytes) -> Text:
    return Pdf(data) if _is_bare_pdf(data) else Text(data)


@lru_cache(maxsize=_REMEMBERED)
def as_binary(data: bytes) -> Structure:
    return as_text(data) if _is_bare_pdf(data) else Records(data)


def cut(data: bytes) -> Structure:
    return as_binary(data) if is_binary(data) else as_text(data)


def has_known_records(data: bytes) -> bool:
    """Whether its parts come from a reader of its format, and are no guess."""
    return is_pdf(data) or (is_binary(data) and format_of(data) is not None)
