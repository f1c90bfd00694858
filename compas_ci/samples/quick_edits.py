"""Edits of bare bytes, for code that reads an input in less time than it takes to cut one into parts."""

from collections.abc import Callable

from compas_ci.samples.material import Draw

_STACKED = (1, 1, 1, 1, 2, 2, 3, 5)
_BOUNDARIES = b"\x00\x00\x01\x02\x03\x04\x08\x0f\x10\x20\x40\x7f\x80\xfe\xff\xff"
_NUDGES = (-2, -1, -1, 1, 1, 2, 8, 16)
_LENGTHS = (1, 1, 2, 2, 3, 4, 8, 16, 40)


def _flip(data: bytearray, at: int, draw: Draw) -> None:
    data[at] ^= 1 << draw.below(8)


def _any_byte(data: bytearray, at: int, draw: Draw) -> None:
    data[at] = draw.below(256)


def _boundary(data: bytearray, at: int, draw: Draw) -> None:
    near = draw.near_number()
    data[at] = draw.one(_BOUNDARIES) if near is None else near % 256


def _nudge(data: bytearray, at: int, draw: Draw) -> None:
    data[at] = (data[at] + draw.one(_NUDGES)) % 256


def _drop(data: bytearray, at: int, draw: Draw) -> None:
    del data[at : at + draw.one(_LENGTHS)]


def _cut_short(data: bytearray, at: int, _draw: Draw) -> None:
    del data[at:]


def _put(data: bytearray, at: int, new: bytes | bytearray, draw: Draw) -> None:
    """Mostly over what is there, which keeps lengths and offsets true."""
    data[at : at + len(new) * draw.one((0, 1, 1))] = new


def _copy(data: bytearray, at: int, draw: Draw) -> None:
    start = draw.below(len(data))
    _put(data, at, data[start : start + draw.one(_LENGTHS)], draw)


def _fill(data: bytearray, at: int, draw: Draw) -> None:
    _put(data, at, bytes([draw.one(_BOUNDARIES)]) * draw.one(_LENGTHS), draw)


def _word(data: bytearray, at: int, draw: Draw) -> None:
    _put(data, at, draw.word(), draw)


_WEIGHTS: dict[Callable[[bytearray, int, Draw], None], int] = {
    _flip: 5, _any_byte: 5, _boundary: 5, _nudge: 5, _drop: 2, _cut_short: 1, _copy: 3, _fill: 2, _word: 2,
}  # fmt: skip
_EDITS = [edit for edit, weight in _WEIGHTS.items() for _ in range(weight)]


def quickly_edited(parent: bytes, draw: Draw) -> bytes:
    """Nothing is repaired."""
    data = bytearray(parent)
    for _ in range(draw.one(_STACKED)):
        if data:
            draw.one(_EDITS)(data, draw.below(len(data)), draw)
        else:
            data += draw.word()
    return bytes(data)
