"""The parts of an input that has no grammar, and how to replace one."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

Span = tuple[int, int]
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_SNIFFED = 512
"""Bytes. A binary format shows itself in its header."""


class Part(NamedTuple):
    start: int
    end: int
    shape: bytes
    """Parts of one shape can often stand in each other's place: `b"line"`, `b"("`, a record's type."""
    inside: Span
    """Its content, without delimiters, length or checksum."""


class View(NamedTuple):
    """The content of one compressed part."""

    data: bytes
    put: Callable[[bytes], bytes]
    """The whole input with that content in the place of `data`, packed again, and all around it repaired."""
    span: Span
    """Where the packed bytes stand in the input."""


def is_binary(data: bytes) -> bool:
    head = data[:_SNIFFED]
    return bool(_CONTROL.search(head)) or "\ufffd" in head.decode("utf-8", "replace")[: _SNIFFED // 4 - 1]


class Structure:
    """Single bytes, and no larger parts. Subclasses see more, and work out only what is asked for."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @cached_property
    def tokens(self) -> Sequence[Span]:
        """The smallest parts, in order: words, numbers and signs, or fields."""
        return [(at, at + 1) for at in range(len(self.data))]

    @cached_property
    def groups(self) -> Sequence[Sequence[Part]]:
        """The larger parts, sort by sort, so that a rare sort gets as much attention as a frequent one."""
        return []

    def parts_around(self, span: Span) -> list[Part]:
        return [part for parts in self.groups for part in parts if part.start <= span[0] and span[1] <= part.end]

    def replace(self, start: int, end: int, new: bytes) -> bytes:
        """The whole input after an edit, with whatever is computed from that range made right again."""
        return self.data[:start] + new + self.data[end:]

    def views(self) -> Sequence[View]:
        """The compressed parts, in order. `cut` takes the content of one apart in its turn."""
        return ()

    def name_at(self, offset: int) -> str | None:
        """The record that holds this byte, such as `tRNS`."""
        return None
