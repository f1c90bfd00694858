"""One step from an input without a grammar to the next: a few edits, each chosen by weight."""

from collections.abc import Mapping
from typing import TypeVar

from compas_ci.samples.binary_edits import BINARY_EDITS
from compas_ci.samples.cutting import as_binary, as_text, cut
from compas_ci.samples.formats.pdf import Pdf
from compas_ci.samples.material import Draw
from compas_ci.samples.part_edits import PART_EDITS
from compas_ci.samples.structure import Structure, is_binary
from compas_ci.samples.text import Text
from compas_ci.samples.text_edits import TEXT_EDITS, TextEdit
from compas_ci.samples.trimming import head_of

T = TypeVar("T")
_STACKED = (1, 1, 1, 1, 2, 2, 2, 3, 4)
"""Edits of one step. Most faults need one thing to be odd, and some two that no trace tells apart on the way."""
_LONGEST_STACKED = 2048
"""In bytes. Each further edit cuts the input anew."""
_GROWTH = 512
"""Bytes that a step may add. Large inputs are slow, and hide the place that matters."""
_WHOLE, _FAR_TOO_LONG = 0.7, 8
"""How often a long text keeps what lies around the edited lines; less if it is so many times the handy size."""
_WITH_ITS_HEAD = 0.6
_TRIES = 6
_IN_A_VIEW = 0.15
"""The share of edits that go into the content of a compressed part, if there is one."""
_AS_BINARY, _TEXT_AS_BINARY, _MIXED_AS_BINARY = 0.85, 0.03, 0.45
"""How often an input is edited as binary data: if it is; if it is text; if it is text among binary samples."""


def _by_weight(weights: Mapping[T, int]) -> list[T]:
    return [edit for edit, weight in weights.items() for _ in range(weight)]


_FOR_TEXT: list[TextEdit] = [*_by_weight(PART_EDITS), *_by_weight(TEXT_EDITS)]
_FOR_BINARY = _by_weight(PART_EDITS | BINARY_EDITS)


def _stacked(data: bytes, draw: Draw, binary: bool) -> bytes:
    longest = len(data) + _GROWTH
    for _ in range(draw.one(_STACKED) if len(data) <= _LONGEST_STACKED else 1):
        for _ in range(_TRIES):
            new = draw.one(_FOR_BINARY)(as_binary(data), draw) if binary else draw.one(_FOR_TEXT)(as_text(data), draw)
            if new is not None and new != data and len(new) <= longest:
                data = new
                break
    return data


def edited_once(structure: Structure, draw: Draw) -> bytes | None:
    if isinstance(structure, Text):
        return draw.one(_FOR_TEXT)(structure, draw)
    return draw.one(_FOR_BINARY)(structure, draw)


def edited(data: bytes, draw: Draw) -> bytes:
    """Nearly always another input than `data`."""
    structure = cut(data)
    if draw.chance(_IN_A_VIEW) and (views := structure.views()):
        view = draw.one(views)
        return view.put(edited(view.data, draw))
    if isinstance(structure, Pdf):
        return _stacked(data, draw, binary=draw.chance(_TEXT_AS_BINARY))
    if is_binary(data):
        return _stacked(data, draw, binary=draw.chance(_AS_BINARY))
    if draw.chance(_MIXED_AS_BINARY if draw.material.is_mixed else _TEXT_AS_BINARY):
        return _stacked(data, draw, binary=True)
    start, end = draw.window(data)
    new = _stacked(data[start:end], draw, binary=False)
    keeps_rest = draw.chance(_WHOLE * min(_FAR_TOO_LONG * draw.material.handy / max(len(data), 1), 1))
    if keeps_rest:
        return data[:start] + new + data[end:]
    return head_of(data, start) + new if start and draw.chance(_WITH_ITS_HEAD) else new
