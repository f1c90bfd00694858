"""Compressed streams: deflate, bare or inside zlib or gzip."""

import re
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import islice

from compas_ci.samples.formats.outline import ORDERS, Convert, Digest, Order, Outline, Packed, fixed
from compas_ci.samples.structure import Span, View

LONGEST_CONTENT = 1 << 20
"""In bytes. A stream that holds more stays closed: packing it again would take longer than the parser does."""
MOST_STREAMS = 64
_MOST_CONTENT = 4 << 20
"""Of all the streams of one input."""
BARE, ZLIB, GZIP = -15, 15, 31
"""The library's names for the wrappers."""
_START = re.compile(rb"\x78[\x01\x5e\x9c\xda]|\x1f\x8b\x08")
_HEADER = 24
"""So far before a stream, a field may give its size."""
_LEAST_SIZE = 8
"""A smaller number stands in a header by chance."""
_FASTEST = 1


@lru_cache(maxsize=16)
def _opened(packed: bytes, wrapper: int) -> tuple[bytes, int] | None:
    """The content, and how many bytes it took."""
    stream = zlib.decompressobj(wrapper)
    try:
        content = stream.decompress(packed, LONGEST_CONTENT)
    except zlib.error:
        return None
    return (content, len(packed) - len(stream.unused_data)) if stream.eof else None


def inflate(packed: bytes, wrapper: int = ZLIB) -> bytes | None:
    opened = _opened(packed, wrapper)
    return opened[0] if opened else None


def deflate(content: bytes, wrapper: int = ZLIB) -> bytes:
    return zlib.compress(content, _FASTEST, wrapper)


def checksum(function: Callable[[bytes], int], order: Order) -> Convert:
    return lambda content: function(content).to_bytes(4, order)


def of_content(unpack: Convert, compute: Convert) -> Convert:
    """Computes a field from what packed bytes hold."""

    def from_packed(packed: bytes) -> bytes | None:
        content = unpack(packed)
        return None if content is None else compute(content)

    return from_packed


def size_of(width: int, order: Order) -> Convert:
    return lambda content: fixed(width, order)(len(content))


inflate_bare = partial(inflate, wrapper=BARE)
deflate_bare = partial(deflate, wrapper=BARE)
_ADLER = of_content(inflate_bare, checksum(zlib.adler32, "big"))
_GZIP_END = of_content(inflate_bare, lambda content: zlib.compress(content, 0, GZIP)[-8:])


def note_zlib(outline: Outline, start: int, end: int) -> None:
    if end - start >= len(zlib.compress(b"")):
        outline.packed.append(Packed((start, end), inflate, deflate))
        outline.digests.append(Digest((end - 4, end), (start + 2, end - 4), _ADLER))


def _gzip_body(data: bytes, start: int) -> int:
    """Behind the optional extra field, name, comment and checksum of the header."""
    flags = data[start + 3]
    at = start + 10
    if flags & 4:
        at += 2 + int.from_bytes(data[at : at + 2], "little")
    for flag in (8, 16):
        if flags & flag:
            at = data.index(0, at) + 1
    return at + (flags & 2)


def _note_gzip(outline: Outline, start: int, end: int) -> None:
    body = _gzip_body(outline.data, start)
    header = outline.data[start:body]

    def pack(content: bytes) -> bytes:
        return header + deflate(content, GZIP)[10:]

    outline.packed.append(Packed((start, end), partial(inflate, wrapper=GZIP), pack))
    outline.digests.append(Digest((end - 8, end), (body, end - 8), _GZIP_END))


def _note_sizes(outline: Outline, span: Span, wrapper: int, size: int) -> None:
    """A header often tells how long the stream is, packed or unpacked."""
    start, end = span
    known = {one.field for one in outline.lengths if start - _HEADER <= one.field[0] < start}
    for order in ORDERS:
        for is_packed, number in ((True, end - start), (False, size)):
            at = outline.data.rfind(number.to_bytes(4, order), max(start - _HEADER, 0), start)
            if at < 0 or number < _LEAST_SIZE or any(first < at + 4 and at < last for first, last in known):
                continue
            known.add((at, at + 4))
            if is_packed:
                outline.length(at, 4, order, span)
            else:
                compute = of_content(partial(inflate, wrapper=wrapper), size_of(4, order))
                outline.digests.append(Digest((at, at + 4), span, compute))


def find_streams(outline: Outline, start: int, end: int) -> None:
    """Those that show themselves by the header of zlib or gzip."""
    data = outline.data
    done = start
    room = _MOST_CONTENT
    for found in islice(_START.finditer(data, start, end), MOST_STREAMS):
        at = found.start()
        wrapper = ZLIB if len(found[0]) == 2 else GZIP
        opened = _opened(data[at : min(end, at + LONGEST_CONTENT)], wrapper) if at >= done and room > 0 else None
        if opened:
            done = at + opened[1]
            room -= len(opened[0])
            (note_zlib if wrapper == ZLIB else _note_gzip)(outline, at, done)
            _note_sizes(outline, (at, done), wrapper, len(opened[0]))


def find_bare_stream(outline: Outline, start: int, end: int) -> None:
    """Without a header, only a stream that fills the range exactly is believed."""
    opened = _opened(outline.data[start:end], BARE) if _LEAST_SIZE <= end - start <= LONGEST_CONTENT else None
    if opened and opened[1] == end - start:
        outline.packed.append(Packed((start, end), inflate_bare, deflate_bare))


def bounded(views: Iterable[View | None]) -> list[View]:
    """Opens one stream after the other, up to the limits."""
    taken = []
    room = _MOST_CONTENT
    for view in filter(None, islice(views, MOST_STREAMS)):
        taken.append(view)
        room -= len(view.data)
        if room <= 0:
            break
    return taken
