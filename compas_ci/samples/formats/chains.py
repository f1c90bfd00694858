"""Records in data of an unknown format: chains of tag, length and value whose lengths add up.

Each framing is tried from the first few bytes, and the chain that chance explains least is believed.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from compas_ci.samples.formats.outline import ORDERS, Digest, Length, Order, Outline, Write, fixed, readable
from compas_ci.samples.formats.streams import MOST_STREAMS, checksum, find_bare_stream, find_streams

DER, VARINT = -1, -2
"""In place of a width: lengths that take as many bytes as they need."""
_LONGEST_HEADER = 32
"""Bytes before the first length."""
_NARROW_STARTS = (0, 1, 2, 3, 4, 5, 6, 8)
"""Any byte could be a length of one byte, so fewer places are tried."""
_STEPS, _LONGEST_CHAIN = 300, 1000
"""Records that the failed guesses for one input may take together, and records of one chain."""
_DEEPEST = 16
_ENOUGH, _ENOUGH_AT_START, _CERTAIN = 14, 5, 40
"""Bits of evidence. Few framings are tried at the very start, and hundreds further on."""
_MOST_BITS = 10
"""Of one length. Binary data is full of zeros, so a small number is not as rare as its width suggests."""
_SEQUENCE = b"\x30"
"""Nearly all DER begins with one."""
_TEXT = re.compile(rb"[ -~]{4,}|[a-z]{3}")
_MOST_TEXTS = 256
_CHECKSUMS = [checksum(function, order) for function in (zlib.crc32, zlib.adler32) for order in ORDERS]


class Framing(NamedTuple):
    width: int
    order: Order = "big"
    before: int = 0
    """Bytes of a tag before the length."""
    after: int = 0
    """Likewise, after it."""
    trailer: int = 0
    counts_header: bool = False
    is_padded: bool = False
    """To an even size."""


class Link(NamedTuple):
    start: int
    content: int
    content_end: int
    end: int


def _wide(width: int, order: Order) -> list[Framing]:
    plain = Framing(width, order)
    return [
        plain._replace(before=4, is_padded=True),
        *(plain._replace(before=before) for before in (4, 2, 1, 0)),
        *(plain._replace(before=before, trailer=4) for before in (4, 1, 0)),
        *(plain._replace(before=before, counts_header=True) for before in (width, 0)),
        plain._replace(after=width, trailer=4),
        plain._replace(after=width, counts_header=True),
        plain._replace(after=width),
        plain._replace(before=3) if width == 2 else plain._replace(after=1),
    ]


_WIDE = {(width, order): _wide(width, order) for width in (4, 2) for order in ORDERS}
_WIDE[3, "big"] = [Framing(3, before=1)]
_NARROW = [
    Framing(1, before=1),
    Framing(VARINT, before=1),
    Framing(DER, before=1),
    Framing(1),
    Framing(1, before=1, counts_header=True),
]


def _write_der(size: int) -> bytes:
    width = (size.bit_length() + 7) // 8
    return bytes([size]) if size < 0x80 else bytes([0x80 | width]) + size.to_bytes(width)


def _write_varint(size: int) -> bytes:
    return bytes([size]) if size < 0x80 else bytes([0x80 | size & 0x7F]) + _write_varint(size >> 7)


def _write_padding(size: int) -> bytes:
    return bytes(size % 2)


def _long_form(data: bytes, at: int, form: int) -> tuple[int, int]:
    """The value and the width of a length of several bytes. One that is none is longer than the data."""
    if form == DER:
        width = data[at] & 0x7F
        size = int.from_bytes(data[at + 1 : at + 1 + width]) if 0 < width <= 4 else len(data)
        return size, width + 1
    size = 0
    for place, byte in enumerate(data[at : at + 4]):
        size |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return size, place + 1
    return len(data), 1


def _walk(data: bytes, framing: Framing, at: int, end: int) -> list[Link]:
    """The records that fit, one after the other. A header of zeros is padding, and ends them."""
    form, order, before, after, trailer, counts_header, is_padded = framing
    links: list[Link] = []
    while at + before < end and len(links) < _LONGEST_CHAIN:
        field = at + before
        width = max(form, 1)
        size = data[field] if width == 1 else int.from_bytes(data[field : field + width], order)
        if form < 0 and size >= 0x80:
            size, width = _long_form(data, field, form)
        content = field + width + after
        content_end = (at if counts_header else content) + size
        if not content <= content_end <= end - trailer or not (size or any(data[at:content])):
            break
        following = min(content_end + trailer + (size % 2 if is_padded else 0), end)
        links.append(Link(at, content, content_end, following))
        at = following
    return links


def _tag(data: bytes, framing: Framing, link: Link) -> bytes:
    return data[link.start : link.start + framing.before] or data[link.content - framing.after : link.content]


def _digest(data: bytes, framing: Framing, link: Link) -> Digest | None:
    """The checksum in a record's trailer."""
    field = (link.content_end, link.end)
    for start, compute in product(sorted({link.start, link.content - framing.after, link.content}), _CHECKSUMS):
        if start < link.content_end and compute(data[start : link.content_end]) == data[slice(*field)]:
            return Digest(field, (start, link.content_end), compute)
    return None


def _evidence(data: bytes, framing: Framing, links: list[Link], end: int) -> int:
    """About how many bits of luck the chain would take."""
    has_landed = links[-1].end == end
    if not has_landed and (framing.width < 2 or len(links) < 3):
        return 0
    bits = ((end - links[0].start) // len(links)).bit_length() if has_landed else _ENOUGH - _CERTAIN
    room = 8 * max(framing.width, 1) - 1
    for link in links[:_CERTAIN]:
        size = link.content_end - link.content
        tag = _tag(data, framing, link)
        bits += min(max(room - size.bit_length(), 0), _MOST_BITS) if size else 0
        bits += _MOST_BITS if len(tag) == 4 and tag.rstrip(b" ").isalnum() else 0
    if framing.width == DER and data.startswith(_SEQUENCE, links[0].start):
        bits += _ENOUGH_AT_START
    if framing.trailer:
        bits += _CERTAIN if _digest(data, framing, links[0]) else -_MOST_BITS
    return bits


def _guesses(data: bytes, start: int, end: int) -> Iterator[tuple[Framing, int]]:
    if data.startswith(_SEQUENCE, start):
        yield Framing(DER, before=1), start
    for (width, order), framings in _WIDE.items():
        for field in range(start, min(start + _LONGEST_HEADER, end - width)):
            if 0 < int.from_bytes(data[field : field + width], order) <= end - start:
                yield from ((one, field - one.before) for one in framings if field - one.before >= start)
    yield from ((framing, start + skipped) for skipped in _NARROW_STARTS for framing in _NARROW)


def _best(data: bytes, start: int, end: int) -> tuple[Framing, list[Link]] | None:
    best = None
    most = 0
    steps = _STEPS
    certain_at = end
    for framing, at in _guesses(data, start, end):
        links = _walk(data, framing, at, end) if at <= certain_at else []
        if not links:
            continue
        bits = _evidence(data, framing, links, end) + (_ENOUGH - _ENOUGH_AT_START if at == start else 0)
        if bits >= _ENOUGH and _encloses(links, best):
            most = 0
        if bits >= _ENOUGH and bits > most and not (best and _encloses(best[1], (framing, links))):
            best = (framing, links)
            most = bits
            certain_at = at if bits >= _CERTAIN else end
        steps -= len(links)
        if steps <= 0:
            break
    return best


def _encloses(links: list[Link], other: tuple[Framing, list[Link]] | None) -> bool:
    """A container has less evidence than the chain inside it, but must be found first."""
    return other is not None and len(links) == 1 < len(other[1]) and links[0].content <= other[1][0].start


def _writer(framing: Framing, link: Link) -> Write:
    if framing.width < 0:
        return _write_der if framing.width == DER else _write_varint
    return fixed(framing.width, framing.order, more=link.content - link.start if framing.counts_header else 0)


def _note(outline: Outline, framing: Framing, link: Link) -> None:
    content = (link.content, link.content_end)
    field = (link.start + framing.before, link.content - framing.after)
    tag = _tag(outline.data, framing, link)
    outline.record(link.start, link.end, readable(tag) if tag else b"record", content)
    outline.fields += [(link.start, field[0]), field, (field[1], link.content), (link.content_end, link.end)]
    outline.lengths.append(Length(field, content, _writer(framing, link)))
    if framing.is_padded:
        outline.lengths.append(Length((link.content_end, link.end), content, _write_padding))
    if framing.trailer and (digest := _digest(outline.data, framing, link)):
        outline.digests.append(digest)


def _inner(data: bytes, framing: Framing, link: Link) -> list[Link]:
    """Records of the same framing that fill a record. A list's type, or DER's count of unused bits, may lead."""
    lead = 1 if framing.width == DER else 4 if 4 in (framing.before, framing.after) else 0
    for skipped in sorted({0, lead}):
        links = _walk(data, framing, link.content + skipped, link.content_end)
        if links and links[-1].end == link.content_end:
            return links
    return []


def _note_chain(outline: Outline, framing: Framing, links: list[Link], depth: int) -> None:
    data = outline.data
    for link in links:
        _note(outline, framing, link)
        if depth == _DEEPEST:
            continue
        inner = _inner(data, framing, link)
        if inner:
            _note_chain(outline, framing, inner, depth + 1)
        elif len(links) == 1 and depth < 2 and (other := _best(data, link.content, link.content_end)):
            _note_chain(outline, *other, depth + 1)
        elif len(outline.records) <= MOST_STREAMS:
            find_bare_stream(outline, link.content, link.content_end)


def _note_texts(outline: Outline) -> None:
    """Text that has its length before it, outside any chain."""
    data = outline.data
    for found in islice(_TEXT.finditer(data), _MOST_TEXTS):
        start, end = found.span()
        for width, order in product((4, 2, 1), ORDERS):
            if start >= width and int.from_bytes(data[start - width : start], order) == end - start:
                _note(outline, Framing(width, order), Link(start - width, start, end, end))
                break


def _note_last_checksum(outline: Outline) -> int:
    """Over all the data, or all but a magic number. Returns where the rest ends."""
    data = outline.data
    end = len(data) - 4
    for start in (0, 4, 8):
        for compute in _CHECKSUMS if start < end else ():
            if compute(data[start:end]) == data[end:]:
                outline.digests.append(Digest((end, len(data)), (start, end), compute))
                outline.fields.append((end, len(data)))
                return end
    return len(data)


def read_unknown(outline: Outline) -> None:
    data = outline.data
    end = _note_last_checksum(outline)
    best = _best(data, 0, end)
    if best:
        framing = best[0]
        outline.is_record = lambda new: any(link.end == len(new) for link in _walk(new, framing, 0, len(new))[-1:])
        _note_chain(outline, *best, depth=0)
    else:
        _note_texts(outline)
        find_bare_stream(outline, 0, end)
    find_streams(outline, 0, len(data))
