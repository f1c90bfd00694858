"""Much smaller pieces of a large input, one of which may still reach what the whole does."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from compas_ci.samples.cutting import cut
from compas_ci.samples.structure import is_binary

_STEPS = 8
"""A piece is two of so many steps long, so each place lies well inside one."""
_HEAD = 160
"""In bytes. The first lines often declare what all others need."""
_CHEAP = 2048
"""In bytes. Of a longer text, no piece is tried that lacks only a little."""
_OUTER_LINE = re.compile(rb"^\S", re.MULTILINE)


def head_of(data: bytes, before: int) -> bytes:
    """The first few lines of a text, up to an offset."""
    starts = [found.start() for found in _OUTER_LINE.finditer(data, 0, min(_HEAD, before + 1))]
    return data[: starts[-1]] if starts else b""


def _of_text(data: bytes) -> Iterator[bytes]:
    starts = [found.start() for found in _OUTER_LINE.finditer(data)]
    if len(starts) < _STEPS:
        starts = [0, *(found.end() for found in re.finditer(rb"\n", data))]
    starts.append(len(data))
    borders = [starts[bisect_left(starts, len(data) * step // _STEPS)] for step in range(_STEPS + 1)]
    for start, end in zip(borders, borders[2:], strict=False):
        yield data[start:end]
        yield head_of(data, start) + data[start:end]
        if len(data) <= _CHEAP:
            yield data[:start] + data[end:]


def _of_records(data: bytes) -> Iterator[bytes]:
    structure = cut(data)
    parts = [part for group in structure.groups for part in group]
    for part in sorted(parts, key=lambda part: part.start - part.end)[:_STEPS]:
        yield structure.replace(part.start, part.end, b"")
    yield data[: len(data) // 2]


def pieces_of(data: bytes) -> list[bytes]:
    found = _of_records(data) if is_binary(data) else _of_text(data)
    return [piece for piece in dict.fromkeys(found) if 0 < len(piece) < len(data)]
