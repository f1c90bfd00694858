"""What a reader saw in some bytes: records, fields, and which fields are computed from which ranges."""

from collections.abc import Callable
from functools import lru_cache
from typing import Literal, NamedTuple

from compas_ci.samples.structure import Part, Span

Order = Literal["big", "little"]
ORDERS: tuple[Order, ...] = ("big", "little")
Write = Callable[[int], bytes | None]
"""A field's bytes for a number, if it can hold that."""
Convert = Callable[[bytes], bytes | None]
MOST_RECORDS, _MOST_FIELDS = 4000, 40_000
"""Each edit looks at them all. The samples of test suites have a few dozen records."""


class Unreadable(Exception):
    """The data ends, or has too many records. What was seen until then still holds."""


class Length(NamedTuple):
    field: Span
    content: Span
    write: Write


class Offset(NamedTuple):
    field: Span
    base: int
    target: int
    write: Write


class Digest(NamedTuple):
    """A checksum, or another field that is computed from the bytes of a range."""

    field: Span
    content: Span
    compute: Convert


class Packed(NamedTuple):
    span: Span
    unpack: Convert
    pack: Callable[[bytes], bytes]


@lru_cache(maxsize=256)
def fixed(width: int, order: Order, unit: int = 1, more: int = 0) -> Write:
    """A number of `width` bytes, which counts in `unit`s and includes `more` bytes of a header."""

    def write(size: int) -> bytes | None:
        count, rest = divmod(size + more, unit)
        return None if rest or not 0 <= count < 1 << 8 * width else count.to_bytes(width, order)

    return write


class Outline:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.records: list[Part] = []
        self.fields: list[Span] = []
        self.lengths: list[Length] = []
        self.offsets: list[Offset] = []
        self.digests: list[Digest] = []
        self.packed: list[Packed] = []
        self.copies: list[tuple[Span, Span]] = []
        """Ranges that must stay equal."""
        self.listings: list[tuple[Span, Span]] = []
        """A record, and the entry of a directory that is dropped with it."""
        self.is_record: Callable[[bytes], bool] = lambda _new: False
        """Whether bytes from elsewhere look like a whole record."""

    def record(self, start: int, end: int, name: bytes, inside: Span | None = None) -> None:
        if end > len(self.data) or len(self.records) >= MOST_RECORDS:
            raise Unreadable
        self.records.append(Part(start, end, name, inside or (start, end)))

    def number(self, at: int, width: int, order: Order) -> int:
        """Reads a field, and notes it."""
        if not 0 <= at <= len(self.data) - width or len(self.fields) >= _MOST_FIELDS:
            raise Unreadable
        self.fields.append((at, at + width))
        return int.from_bytes(self.data[at : at + width], order)

    def numbers(self, at: int, widths: tuple[int, ...], order: Order) -> list[int]:
        """Fields in a row."""
        values = []
        for width in widths:
            values.append(self.number(at, width, order))
            at += width
        return values

    def length(self, at: int, width: int, order: Order, content: Span, unit: int = 1, more: int = 0) -> None:
        if content[0] <= content[1] <= len(self.data):
            self.lengths.append(Length((at, at + width), content, fixed(width, order, unit, more)))

    def offset(self, at: int, width: int, order: Order, target: int, base: int = 0) -> None:
        """An offset of 0 points nowhere."""
        if base < target <= len(self.data):
            self.offsets.append(Offset((at, at + width), base, target, fixed(width, order)))


def readable(tag: bytes) -> bytes:
    """A record's name: its tag if that is text, else the tag in hexadecimal."""
    name = tag.rstrip(b" ")
    is_text = len(name) > 1 and name.replace(b"_", b"").replace(b".", b"").replace(b"-", b"").isalnum()
    return name if is_text else b"0x" + tag.hex().encode()
