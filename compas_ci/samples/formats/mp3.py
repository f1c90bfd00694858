"""The tags and the audio frames of MP3."""

import re

from compas_ci.samples.formats.outline import Length, Outline, Write, fixed
from compas_ci.samples.formats.streams import find_streams

_FRAME_ID = re.compile(rb"[A-Z0-9]{3}[A-Z0-9 \0]?")
_SYNC = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff][\x10-\xeb]")
_MOST_AUDIO_FRAMES = 16
"""Readers of tags look at the first few. The others would only draw the edits away."""
_LOW_RATES = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_KILOBITS = {
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): _LOW_RATES,
    (False, 3): _LOW_RATES,
}
"""A second, by whether it is MPEG-1, and the layer."""
_HERTZ = (44100, 48000, 32000)
_ID3V1 = 128


def _write_syncsafe(size: int) -> bytes | None:
    return bytes(size >> shift & 0x7F for shift in (21, 14, 7, 0)) if size < 1 << 28 else None


def _syncsafe(number: int) -> int:
    """Seven bits in each byte."""
    return sum((number >> 8 * place & 0x7F) << 7 * place for place in range(4))


def _subframes(data: bytes, name: bytes, start: int, end: int) -> int:
    """Where the frames inside a chapter or a table of contents begin."""
    at = data.find(0, start, end) + 1 or end
    if name == b"CHAP":
        return at + 16
    entries = data[at + 1] if at + 1 < end else 0
    at += 2
    for _ in range(entries):
        at = data.find(0, at, end) + 1 or end
    return at


def _frames(outline: Outline, version: int, at: int, end: int, is_inner: bool = False) -> None:
    data = outline.data
    widths = (3, 3) if version == 2 else (4, 4, 1, 1)
    width = widths[0]
    write: Write = _write_syncsafe if version >= 4 else fixed(width, "big")
    while at + sum(widths) <= end and _FRAME_ID.fullmatch(data, at, at + width):
        size = outline.numbers(at, widths, "big")[1]
        name = data[at : at + width].rstrip(b" \0")
        start = at + sum(widths)
        content = (start, start + (_syncsafe(size) if version >= 4 else size))
        if content[1] > end:
            return
        outline.record(at, content[1], name, content)
        outline.lengths.append(Length((at + width, at + 2 * width), content, write))
        if name in (b"CHAP", b"CTOC") and not is_inner:
            _frames(outline, version, _subframes(data, name, *content), content[1], is_inner=True)
        at = content[1]


def _tag(outline: Outline, at: int) -> int:
    """Returns its end."""
    _, version, _, flags, size = outline.numbers(at, (3, 1, 1, 1, 4), "big")
    start = at + 10
    content = (start, start + _syncsafe(size))
    has_footer = outline.data.startswith(b"3DI", content[1])
    end = content[1] + (10 if has_footer else 0)
    outline.record(at, end, b"ID3v2.%d" % version, content)
    for field_end in (start, end) if has_footer else (start,):
        outline.lengths.append(Length((field_end - 4, field_end), content, _write_syncsafe))
    if flags & 0x40 and version > 2:
        extension = outline.number(start, 4, "big")
        start += _syncsafe(extension) if version >= 4 else extension + 4
    _frames(outline, version, start, content[1])
    find_streams(outline, *content)
    return end


def _audio_size(header: bytes) -> int:
    """0 if it is no header of a frame."""
    version = header[1] >> 3 & 3
    layer = 4 - (header[1] >> 1 & 3)
    rate = header[2] >> 2 & 3
    if rate == 3:
        return 0
    bits = 1000 * _KILOBITS[version == 3, layer][(header[2] >> 4) - 1]
    hertz = _HERTZ[rate] >> {3: 0, 2: 1, 0: 2}[version]
    padding = header[2] >> 1 & 1
    if layer == 1:
        return (12 * bits // hertz + padding) * 4
    return (72 if layer == 3 and version != 3 else 144) * bits // hertz + padding


def _audio(outline: Outline, at: int, end: int) -> None:
    data = outline.data
    header = _SYNC.search(data, at, end)
    for _ in range(_MOST_AUDIO_FRAMES):
        size = _audio_size(header[0]) if header else 0
        if not header or not size or header.start() + size > end:
            return
        at = header.start()
        outline.record(at, at + size, b"audio frame", (at + 4, at + size))
        header = _SYNC.match(data, at + size, end)


def _is_frame(new: bytes) -> bool:
    size = int.from_bytes(new[4:8])
    return bool(_FRAME_ID.match(new)) and len(new) - 10 in (size, _syncsafe(size))


def read_mp3(outline: Outline) -> None:
    data = outline.data
    outline.is_record = _is_frame
    at = 0
    while data.startswith(b"ID3", at):
        at = _tag(outline, at)
    end = len(data)
    if end - _ID3V1 >= at and data.startswith(b"TAG", end - _ID3V1):
        end -= _ID3V1
        outline.record(end, len(data), b"ID3v1", (end + 3, len(data)))
        outline.numbers(end, (3, 30, 30, 30, 4, 28, 1, 1, 1), "big")
    _audio(outline, at, end)


def is_mp3(data: bytes) -> bool:
    """Without a tag, it takes two frames in a row."""
    header = _SYNC.match(data)
    size = _audio_size(header[0]) if header else 0
    return data.startswith((b"ID3\2", b"ID3\3", b"ID3\4")) or bool(size and _SYNC.match(data, size))
