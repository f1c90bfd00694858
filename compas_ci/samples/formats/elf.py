"""The sections and segments of ELF. Offsets in the file are repaired; addresses in memory are not."""

from typing import NamedTuple

from compas_ci.samples.formats.outline import Order, Outline, readable
from compas_ci.samples.formats.streams import find_streams

_NO_BITS = 8
_COMPRESSED = 0x800
_ROWS = {2: b"symbol", 4: b"relocation", 6: b"dynamic entry", 9: b"relocation", 11: b"symbol"}
"""What a section of each type is a table of."""
_MOST_ROWS = 32
"""Of one table. The others are much the same."""
_LONGEST_NAME = 64


class _Section(NamedTuple):
    header: int
    name: int
    kind: int
    flags: int
    start: int
    size: int
    row: int


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        _, bits, order = outline.numbers(0, (4, 1, 1), "big")
        self._word = 8 if bits == 2 else 4
        self._order: Order = "big" if order == 2 else "little"

    def _table(self, offset: int, start: int, count: tuple[int, int], size: int, name: bytes) -> range:
        """The places of the headers in it. `offset` is the place of a field, and `count` the place and width of one."""
        end = start + self._outline.number(*count, self._order) * size
        if not start or not size or end > len(self._outline.data):
            return range(0)
        self._outline.offset(offset, self._word, self._order, start)
        self._outline.length(*count, self._order, (start, end), size)
        for at in range(start, end, size):
            self._outline.record(at, at + size, name)
        return range(start, end, size)

    def _segment(self, at: int) -> None:
        word = self._word
        widths = (4, 4, 8, 8, 8, 8, 8, 8) if word == 8 else (4,) * 8
        values = self._outline.numbers(at, widths, self._order)
        start, _, _, size = values[2:6] if word == 8 else values[1:5]
        self._outline.offset(at + word, word, self._order, start)
        if size:
            self._outline.length(at + 4 * word, word, self._order, (start, start + size))

    def _section(self, at: int) -> _Section:
        word = self._word
        values = self._outline.numbers(at, (4, 4, word, word, word, word, 4, 4, word, word), self._order)
        name, kind, flags, _, start, size, *_, row = values
        return _Section(at, name, kind, flags, start, size, row)

    def _row(self, at: int, size: int, name: bytes) -> None:
        word = self._word
        symbol = (4, 1, 1, 2, 8, 8) if word == 8 else (4, 4, 4, 1, 1, 2)
        self._outline.record(at, at + size, name)
        self._outline.numbers(at, symbol if name == b"symbol" else (word,) * min(size // word, 3), self._order)

    def _content(self, section: _Section, names: int) -> None:
        outline = self._outline
        word = self._word
        start = section.start
        end = start + section.size
        outline.offset(section.header + 8 + 2 * word, word, self._order, start)
        if section.kind in (0, _NO_BITS) or not start < end <= len(outline.data):
            return
        at_name = names + section.name
        name = outline.data[at_name : at_name + _LONGEST_NAME].partition(b"\0")[0] if names else b""
        outline.record(start, end, name if name and readable(name) == name else b"section")
        outline.length(section.header + 8 + 3 * word, word, self._order, (start, end))
        if section.flags & _COMPRESSED or name.startswith(b".zdebug"):
            find_streams(outline, start, end)
        elif section.kind in _ROWS and section.row:
            for at in range(start, end - section.row + 1, section.row)[:_MOST_ROWS]:
                self._row(at, section.row, _ROWS[section.kind])

    def read(self) -> None:
        word = self._word
        values = self._outline.numbers(16, (2, 2, 4, word, word, word, 4, 2, 2, 2, 2, 2, 2), self._order)
        segments, sections, _, _, segment_size, _, section_size, section_count, names = values[4:]
        counts = 32 + 3 * word
        for at in self._table(24 + word, segments, (counts, 2), segment_size, b"program header"):
            self._segment(at)
        count = (counts + 4, 2)
        if sections and not section_count:  # The true count stands in the first header.
            count = (sections + 8 + 3 * word, word)
        places = self._table(24 + 2 * word, sections, count, section_size, b"section header")
        headers = [self._section(at) for at in places]
        for section in headers:
            self._content(section, headers[names].start if names < len(headers) else 0)


def read_elf(outline: Outline) -> None:
    _Reader(outline).read()
