"""Edits of binary fields. Lengths and checksums around them are repaired, except now and then."""

import math
import struct

from compas_ci.samples.material import Draw
from compas_ci.samples.part_edits import Edit
from compas_ci.samples.structure import Structure

_UNREPAIRED = 0.15
"""A parser's handling of a length that lies must be tested too."""
_WIDTHS = (1, 1, 1, 2, 2, 4, 4, 8)
_FLOATS = [
    struct.pack(order + form, number)
    for order in "<>"
    for form in "efd"
    for number in (math.inf, -math.inf, math.nan, -0.0, 1.5, -1.0, 65504.0)
]


def _put(structure: Structure, draw: Draw, start: int, end: int, new: bytes) -> bytes:
    if draw.chance(_UNREPAIRED):
        return structure.data[:start] + new + structure.data[end:]
    return structure.replace(start, min(end, len(structure.data)), new)


def _place(structure: Structure, draw: Draw) -> int:
    start, end = draw.token(structure)
    return start + draw.below(end - start)


def flip(structure: Structure, draw: Draw) -> bytes | None:
    if not structure.data:
        return None
    at = _place(structure, draw)
    return _put(structure, draw, at, at + 1, bytes([structure.data[at] ^ 1 << draw.below(8)]))


def any_byte(structure: Structure, draw: Draw) -> bytes:
    at = _place(structure, draw)
    return _put(structure, draw, at, at + draw.one((0, 1, 1)), bytes([draw.below(256)]))


def field(structure: Structure, draw: Draw) -> bytes:
    """A number becomes a boundary, one of the changed code, or is off by a little."""
    start, end = draw.token(structure)
    width = end - start
    if width not in _WIDTHS or width == 1 or draw.chance(0.3):
        start += draw.below(width)
        width = draw.one(_WIDTHS)
    top = 1 << 8 * width
    is_big = draw.chance(0.6)
    old = int.from_bytes(structure.data[start : start + width], "big" if is_big else "little")
    new = draw.near_number()
    if new is None or draw.chance(0.5):
        new = draw.one([0, 0, 1, top - 1, top // 2, top // 2 - 1, old + 1, old - 1, old * 2, draw.below(64)])
    return _put(structure, draw, start, start + width, (new % top).to_bytes(width, "big" if is_big else "little"))


def special_float(structure: Structure, draw: Draw) -> bytes:
    at = _place(structure, draw)
    new = draw.one(_FLOATS)
    return _put(structure, draw, at, at + len(new), new)


def resize(structure: Structure, draw: Draw) -> bytes:
    """A few bytes are taken out, or put in."""
    at = _place(structure, draw)
    width = draw.one(_WIDTHS)
    if draw.chance(0.5):
        return _put(structure, draw, at, at + width, b"")
    return _put(structure, draw, at, at, draw.one([b"\0", b"\xff", b"\x01", b"a"]) * width)


def follow(structure: Structure, draw: Draw) -> bytes:
    """A whole other input follows a prefix: in many formats, any value can stand where one does."""
    at = draw.one([draw.border(structure), draw.below(4), len(structure.data)])
    rest = structure.data[at:] if draw.chance(0.5) else b""
    return structure.data[:at] + draw.donor(structure.data) + rest


BINARY_EDITS: dict[Edit, int] = {flip: 10, any_byte: 14, field: 22, special_float: 2, resize: 8, follow: 8}
"""With weights: together a little more than the edits of parts, of which binary data shows few."""
