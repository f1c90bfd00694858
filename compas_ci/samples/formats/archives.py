"""The entries of a ZIP archive, and the directory that says everything about them a second time."""

import bz2
import zlib
from collections.abc import Callable

from compas_ci.samples.formats.outline import Convert, Digest, Offset, Outline, Packed, fixed
from compas_ci.samples.formats.streams import (
    LONGEST_CONTENT,
    checksum,
    deflate_bare,
    inflate_bare,
    of_content,
    size_of,
)
from compas_ci.samples.structure import Span

LOCAL, CENTRAL, END, END_64 = b"PK\3\4", b"PK\1\2", b"PK\5\6", b"PK\6\6"
_LOCATOR, _DESCRIPTOR = b"PK\6\7", b"PK\7\x08"
_DEFERRED = 0xFFFFFFFF
"""The value of a field whose number stands in the ZIP64 extra field."""
_CRC = checksum(zlib.crc32, "little")
_Field = tuple[int, int]
"""Its place and its width."""


def _bunzip(packed: bytes) -> bytes | None:
    stream = bz2.BZ2Decompressor()
    try:
        content = stream.decompress(packed, LONGEST_CONTENT)
    except OSError:
        return None
    return content if stream.eof else None


_METHODS: dict[int, tuple[Convert, Callable[[bytes], bytes]]] = {
    0: (bytes, bytes),
    8: (inflate_bare, deflate_bare),
    12: (_bunzip, lambda content: bz2.compress(content, 1)),
}


def _value(outline: Outline, field: _Field) -> int:
    return int.from_bytes(outline.data[field[0] : sum(field)], "little")


def _texts(outline: Outline, field: int, start: int, count: int) -> list[Span]:
    """The name, the extra fields and the comment, whose lengths stand in a row."""
    spans = []
    for at in range(field, field + 2 * count, 2):
        end = start + _value(outline, (at, 2))
        outline.length(at, 2, "little", (start, end))
        spans.append((start, end))
        start = end
    return spans


def _extras(outline: Outline, extra: Span, fields: list[_Field]) -> list[_Field]:
    """Returns where the numbers of `fields` really stand."""
    at, end = extra
    while at + 4 <= end:
        kind, size = outline.numbers(at, (2, 2), "little")
        content = (at + 4, at + 4 + size)
        if content[1] > end:
            break
        outline.record(at, content[1], b"extra 0x%04x" % kind, content)
        outline.length(at + 2, 2, "little", content)
        if kind == 1:
            wide = ((place, 8) for place in range(content[0], content[1] - 7, 8))
            fields = [next(wide, one) if _value(outline, one) == _DEFERRED else one for one in fields]
        at = content[1]
    return fields


def _note_content(outline: Outline, content: Span, method: int, crc: int, packed: _Field, unpacked: _Field) -> None:
    """One of the up to three places that give an entry's checksum and sizes."""
    if _value(outline, packed) != content[1] - content[0]:
        return
    outline.length(*packed, "little", content)
    if method in _METHODS:
        unpack = _METHODS[method][0]
        size = of_content(unpack, size_of(unpacked[1], "little"))
        outline.digests.append(Digest((crc, crc + 4), content, of_content(unpack, _CRC)))
        outline.digests.append(Digest((unpacked[0], sum(unpacked)), content, size))


def _local(outline: Outline, at: int, size: int, listing: Span, listed_name: Span) -> Span:
    """Returns the place of its data."""
    _, _, flags, method, *_ = outline.numbers(at, (4, 2, 2, 2, 2, 2, 4, 4, 4, 2, 2), "little")
    name, extra = _texts(outline, at + 26, at + 30, 2)
    unpacked, packed = _extras(outline, extra, [(at + 22, 4), (at + 18, 4)])
    content = (extra[1], extra[1] + size)
    end = content[1]
    if flags & 8:
        crc = end + (4 if outline.data.startswith(_DESCRIPTOR, end) else 0)
        width = 8 if outline.data.startswith(b"\1\0", extra[0], extra[1]) else packed[1]
        _note_content(outline, content, method, crc, (crc + 4, width), (crc + 4 + width, width))
        end = crc + 4 + 2 * width
    else:
        _note_content(outline, content, method, at + 14, packed, unpacked)
    outline.record(at, end, b"entry", content)
    outline.copies.append((name, listed_name))
    outline.listings.append(((at, end), listing))
    if method and method in _METHODS:
        outline.packed.append(Packed(content, *_METHODS[method]))
    return content


def _central(outline: Outline, at: int, base: int) -> int:
    """Returns its end."""
    method = outline.numbers(at, (4, 2, 2, 2, 2, 2, 2, 4, 4, 4, 2, 2, 2, 2, 2, 4, 4), "little")[4]
    name, extra, comment = _texts(outline, at + 28, at + 46, 3)
    outline.record(at, comment[1], b"directory entry", name)
    unpacked, packed, offset = _extras(outline, extra, [(at + 24, 4), (at + 20, 4), (at + 42, 4)])
    local = base + _value(outline, offset)
    if outline.data.startswith(LOCAL, local, at):
        outline.offsets.append(Offset((offset[0], sum(offset)), base, local, fixed(offset[1], "little")))
        content = _local(outline, local, _value(outline, packed), (at, comment[1]), name)
        _note_content(outline, content, method, at + 16, packed, unpacked)
    return comment[1]


def _counter(width: int) -> Convert:
    return lambda directory: fixed(width, "little")(directory.count(CENTRAL))


def _note_end(outline: Outline, counts: list[_Field], size: _Field, offset: _Field, directory: Span, base: int) -> None:
    for at, width in counts:
        outline.digests.append(Digest((at, at + width), directory, _counter(width)))
    if _value(outline, size) == directory[1] - directory[0]:
        outline.length(*size, "little", directory)
    if _value(outline, offset) == directory[0] - base:
        outline.offset(*offset, "little", directory[0], base)


def read_zip(outline: Outline) -> None:
    data = outline.data
    outline.is_record = lambda new: new.startswith((LOCAL, CENTRAL))
    end = data.rfind(END, 0, max(len(data) - 18, 0))
    *_, size, offset, comment = outline.numbers(end, (4, 2, 2, 2, 2, 4, 4, 2), "little")
    outline.length(end + 20, 2, "little", (end + 22, end + 22 + comment))
    outline.record(end, len(data), b"end of directory", (end + 22, len(data)))
    wide = data.rfind(END_64, 0, end) if data.startswith(_LOCATOR, max(end - 20, 0)) else -1
    if wide >= 0:
        *_, size, offset = outline.numbers(wide, (4, 8, 2, 2, 4, 4, 8, 8, 8, 8), "little")
        outline.record(wide, end, b"ZIP64 end of directory")
    last = end if wide < 0 else wide
    directory = (last - size, last)
    base = directory[0] - offset
    if base < 0:
        return
    _note_end(outline, [(end + 8, 2), (end + 10, 2)], (end + 12, 4), (end + 16, 4), directory, base)
    if wide >= 0:
        _note_end(outline, [(wide + 24, 8), (wide + 32, 8)], (wide + 40, 8), (wide + 48, 8), directory, base)
        outline.offset(end - 12, 8, "little", wide, wide - _value(outline, (end - 12, 8)))
    at = directory[0]
    while data.startswith(CENTRAL, at, last):
        at = _central(outline, at, base)
