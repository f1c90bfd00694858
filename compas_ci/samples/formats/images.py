"""The records of PNG, GIF and JPEG."""

import re
import zlib
from functools import partial

from compas_ci.samples.formats.outline import Digest, Outline, Packed, readable
from compas_ci.samples.formats.streams import checksum, deflate, inflate, note_zlib
from compas_ci.samples.formats.tiff import read_embedded_tiff
from compas_ci.samples.structure import Part

_CRC = checksum(zlib.crc32, "big")
_PNG_FIELDS = {
    b"IHDR": (4, 4, 1, 1, 1, 1, 1),
    b"acTL": (4, 4),
    b"fcTL": (4, 4, 4, 4, 4, 2, 2, 1, 1),
    b"pHYs": (4, 4, 1),
    b"gAMA": (4,),
    b"cHRM": (4,) * 8,
}
_BEFORE_STREAM = {
    b"zTXt": re.compile(rb"[^\0]*\0\0"),
    b"iCCP": re.compile(rb"[^\0]*\0\0"),
    b"iTXt": re.compile(rb"[^\0]*\0\x01\0[^\0]*\0[^\0]*\0"),
    b"fdAT": re.compile(rb"....", re.DOTALL),
}
_GIF_EXTENSIONS = {0x01: b"plain text", 0xF9: b"graphic control", 0xFE: b"comment", 0xFF: b"application"}
_JPEG_NAMES = {
    **{0xC0 + number: b"SOF%d" % number for number in range(16)},
    **{0xE0 + number: b"APP%d" % number for number in range(16)},
    **{0xC4: b"DHT", 0xCC: b"DAC", 0xD8: b"SOI", 0xD9: b"EOI", 0xDA: b"SOS", 0xDB: b"DQT", 0xDD: b"DRI", 0xFE: b"COM"},
}
_MARKER = re.compile(rb"\xff[^\0\xff\xd0-\xd7]")
_EXIF = b"Exif\0\0"


def _image_data(chunks: list[Part], _packed: bytes, data: bytes) -> bytes | None:
    return inflate(b"".join(data[slice(*chunk.inside)] for chunk in chunks))


def _image_chunk(content: bytes) -> bytes:
    body = b"IDAT" + deflate(content)
    return (len(body) - 4).to_bytes(4) + body + zlib.crc32(body).to_bytes(4)


def _note_image_data(outline: Outline) -> None:
    """One stream, which may be spread over several chunks."""
    chunks = [one for one in outline.records if one.shape == b"IDAT"]
    if len(chunks) == 1:
        note_zlib(outline, *chunks[0].inside)
    elif chunks:
        unpack = partial(_image_data, chunks, data=outline.data)
        outline.packed.append(Packed((chunks[0].start, chunks[-1].end), unpack, _image_chunk))


def read_png(outline: Outline) -> None:
    data = outline.data
    at = 8
    while at + 12 <= len(data):
        size, _ = outline.numbers(at, (4, 4), "big")
        name = data[at + 4 : at + 8]
        start = at + 8
        end = start + size
        if end + 4 > len(data):
            break
        outline.record(at, end + 4, readable(name), (start, end))
        outline.length(at, 4, "big", (start, end))
        outline.fields.append((end, end + 4))
        outline.digests.append(Digest((end, end + 4), (at + 4, end), _CRC))
        if sum(_PNG_FIELDS.get(name, ())) == size:
            outline.numbers(start, _PNG_FIELDS.get(name, ()), "big")
        elif name == b"eXIf":
            read_embedded_tiff(outline, start, end)
        elif name in _BEFORE_STREAM and (lead := _BEFORE_STREAM[name].match(data, start, end)):
            note_zlib(outline, lead.end(), end)
        at = end + 4
    _note_image_data(outline)


def _color_table(outline: Outline, at: int, flags: int, name: bytes) -> int:
    if not flags & 0x80:
        return at
    end = at + (6 << (flags & 7))
    outline.record(at, end, name)
    return end


def _sub_blocks(outline: Outline, at: int) -> int:
    """Returns the place of the zero that ends them."""
    while size := outline.number(at, 1, "little"):
        content = (at + 1, at + 1 + size)
        outline.record(at, content[1], b"sub-block", content)
        outline.length(at, 1, "little", content)
        at = content[1]
    return at


def read_gif(outline: Outline) -> None:
    outline.is_record = lambda new: len(new) > 1 and new[0] == len(new) - 1
    flags = outline.numbers(6, (2, 2, 1, 1, 1), "little")[2]
    outline.record(6, 13, b"screen")
    at = _color_table(outline, 13, flags, b"global colors")
    while (kind := outline.number(at, 1, "little")) in b"!,":
        if kind == ord("!"):
            label = outline.number(at + 1, 1, "little")
            name = _GIF_EXTENSIONS.get(label, b"extension")
            blocks = at + 2
        else:
            flags = outline.numbers(at + 1, (2, 2, 2, 2, 1), "little")[4]
            name = b"image"
            blocks = _color_table(outline, at + 10, flags, b"local colors") + 1
        end = _sub_blocks(outline, blocks)
        outline.record(at, end + 1, name, (blocks, end))
        at = end + 1


def _segment(outline: Outline, at: int, name: bytes) -> int:
    """Returns its end. That of a scan is behind its coded data."""
    data = outline.data
    start = at + 4
    end = max(at + 2 + outline.number(at + 2, 2, "big"), start)
    following = _MARKER.search(data, end) if name == b"SOS" else None
    outline.record(at, following.start() if following else end, name, (start, end))
    outline.length(at + 2, 2, "big", (start, end), more=2)
    if name.startswith(b"SOF") and end - start >= 6:
        outline.numbers(start, (1, 2, 2, 1), "big")
    elif data.startswith(_EXIF, start, end):
        read_embedded_tiff(outline, start + len(_EXIF), end)
    elif data.startswith(b"MPF\0", start, end):
        read_embedded_tiff(outline, start + 4, end)
    return end


def read_jpeg(outline: Outline) -> None:
    outline.is_record = lambda new: new.startswith(b"\xff") and int.from_bytes(new[2:4]) == len(new) - 2
    at = 0
    while marker := _MARKER.search(outline.data, at):
        code = outline.number(marker.start(), 2, "big") & 0xFF
        name = _JPEG_NAMES.get(code) or readable(marker[0])
        at = marker.end() if name in (b"SOI", b"EOI") else _segment(outline, marker.start(), name)
