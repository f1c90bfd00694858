"""Everything in a PDF file that tells where an object is, and its repair after an edit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from compas_ci.samples.formats.mending import Mending
from compas_ci.samples.formats.pdf_filters import Predictor
from compas_ci.samples.formats.pdf_objects import HEAD, Object, Stream, decoded, encoded, number

_ROW = re.compile(rb"(\d{10}) \d{5} n")
_SECTION = re.compile(rb"(?:startxref|/Prev|/XRefStm)\s+(\d{1,10})")
_WIDTHS = re.compile(rb"/W\s*\[\s*(\d)\s+(\d)\s+(\d)\s*\]")
_DIGITS = re.compile(rb"\d{1,10}")
_ROUNDS = 4
"""A patch that changes its size moves what others point to. That settles in two rounds, nearly always."""
_LONGEST_TABLE = 1 << 16
"""In bytes, of a cross-reference stream's content."""


class _Table(NamedTuple):
    """A cross-reference stream."""

    stream: Stream
    rows: list[bytes]
    kind_width: int
    offset_width: int
    predictor: Predictor


def _setting(data: bytes, stream: Stream, key: bytes) -> int:
    given = number(data, stream.dictionary, key)
    return int(given[1]) if given else 1


def _table(data: bytes, stream: Stream) -> _Table | None:
    widths = _WIDTHS.search(data, *stream.dictionary) if b"/XRef" in data[slice(*stream.dictionary)] else None
    content = decoded(data, stream) if widths and stream.length else None
    if not widths or widths[2] == b"0" or not content or len(content) > _LONGEST_TABLE:
        return None
    predictor = Predictor(*(_setting(data, stream, key) for key in (b"/Predictor", b"/Colors", b"/Columns")))
    content = predictor.undone(content)
    width = sum(map(int, widths.groups()))
    rows = [content[at : at + width] for at in range(0, len(content), width)]
    return _Table(stream, rows, int(widths[1]), int(widths[2]), predictor)


class References:
    def __init__(self, data: bytes, syntax: bytes, objects: Sequence[Object]) -> None:
        """`syntax` is the data with the content of its streams blanked."""
        self._data = data
        self._heads = {one.start: one.body - one.start for one in objects}
        sections = list(_SECTION.finditer(syntax))
        # With other bytes before the header, writers disagree about where offsets count from.
        self._base = 0 if not sections or self._is_section(int(sections[-1][1])) else data.find(b"%PDF-")
        self._sections = [found.span(1) for found in sections if self._is_section(self._base + int(found[1]))]
        rows = ((found.span(), self._base + int(found[1])) for found in _ROW.finditer(syntax))
        self._rows = [(span, target) for span, target in rows if target in self._heads]
        self._tables = list(filter(None, (_table(data, one.stream) for one in objects if one.stream)))

    def _is_section(self, at: int) -> bool:
        return self._data.startswith(b"xref", at) or bool(HEAD.match(self._data, at))

    def _place(self, mending: Mending, target: int) -> int | None:
        """The offset of an object after the edit. None if it was dropped."""
        head = self._heads[target]
        place = mending.found(target, head)
        if place is None and target + head <= mending.end:
            return None
        base = mending.moved(self._base) if self._base else 0
        return max((mending.moved(target) if place is None else place) - base, 0)

    def _mend_table(self, mending: Mending, table: _Table) -> None:
        """A table that the edit is about stays as it is."""
        stream = table.stream
        if mending.start <= stream.content[1] and stream.content[0] <= mending.end:
            return
        first = table.kind_width
        last = first + table.offset_width
        rows = []
        for row in table.rows:
            target = self._base + int.from_bytes(row[first:last])
            if target in self._heads and (not first or int.from_bytes(row[:first]) == 1):
                place = self._place(mending, target)
                offset = ((place or 0) % (1 << 8 * table.offset_width)).to_bytes(table.offset_width)
                row = bytes(len(row)) if place is None else row[:first] + offset + row[last:]
            rows.append(row)
        if rows != table.rows and stream.length:
            packed = encoded(self._data, stream, table.predictor.applied(b"".join(rows)))
            mending.patch(stream.content, packed)
            mending.patch(stream.length, b"%d" % len(packed))

    def _mend_sections(self, mending: Mending) -> None:
        base = mending.moved(self._base) if self._base else 0
        for span in self._sections:
            old = int(self._data[slice(*span)])
            place = mending.found(self._base + old, len(b"xref"))
            new = (mending.moved(self._base + old) if place is None else place) - base
            if new != old or span in mending.growths:
                mending.patch(span, b"%d" % new)

    def mend(self, mending: Mending) -> None:
        for _ in range(_ROUNDS):
            growths = dict(mending.growths)
            for table in self._tables:
                self._mend_table(mending, table)
            self._mend_sections(mending)
            if growths == mending.growths:
                break
        for (start, end), target in self._rows:
            if target >= mending.start or mending.growths:
                place = self._place(mending, target)
                if place is None:
                    mending.patch((start, end), b"0000000000 00001 f")
                else:
                    mending.patch((start, start + 10), b"%010d" % place)


def reindexed(old: bytes, new: bytes, first: int) -> tuple[bytes, int]:
    """An edited object stream with the right offsets in its index, and the index's size. `first` is its old size."""
    start = Prefix.similarity(old, new)
    if start < first:
        return new, first
    end = len(old) - Postfix.similarity(old[start:], new[start:])
    growth = len(new) - len(old)
    numbers = [int(digits) for digits in _DIGITS.findall(old, 0, first)]
    for at in range(1, len(numbers), 2):
        place = first + numbers[at]
        if place > start:
            numbers[at] = (place + growth if place >= end else min(place, end + growth)) - first
    index = b"".join(b"%d " % one for one in numbers)
    return index + new[first:], len(index)
