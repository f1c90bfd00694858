"""The directories of TIFF and BigTIFF, which are also the Exif data of other formats."""

import contextlib

from compas_ci.samples.formats.outline import Order, Outline, Unreadable
from compas_ci.samples.formats.streams import note_zlib

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SIZES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
"""Of one value of each type."""
_NAMES = {
    254: "NewSubfileType",
    256: "ImageWidth",
    257: "ImageLength",
    258: "BitsPerSample",
    259: "Compression",
    262: "PhotometricInterpretation",
    266: "FillOrder",
    270: "ImageDescription",
    273: "StripOffsets",
    274: "Orientation",
    277: "SamplesPerPixel",
    278: "RowsPerStrip",
    279: "StripByteCounts",
    282: "XResolution",
    283: "YResolution",
    284: "PlanarConfiguration",
    296: "ResolutionUnit",
    317: "Predictor",
    320: "ColorMap",
    322: "TileWidth",
    323: "TileLength",
    324: "TileOffsets",
    325: "TileByteCounts",
    330: "SubIFDs",
    338: "ExtraSamples",
    339: "SampleFormat",
    347: "JPEGTables",
    700: "XMP",
    33723: "IPTC",
    34377: "Photoshop",
    34665: "ExifIFD",
    34675: "ICCProfile",
    34853: "GPSIFD",
    37500: "MakerNote",
    40965: "InteroperabilityIFD",
}
_DIRECTORIES = (330, 34665, 34853, 40965)
_PIECES = {273: (279, b"strip"), 324: (325, b"tile"), 513: (514, b"JPEG data")}
"""For the tag with the offsets of image data, the tag with its sizes."""
_COMPRESSION, _DEFLATE = 259, (8, 32946)
_READ = {*_DIRECTORIES, *_PIECES, *(sizes for sizes, _ in _PIECES.values()), _COMPRESSION}
_Value = tuple[int, int, int]
"""Its place, its width and its number."""


class _Reader:
    def __init__(self, outline: Outline, base: int, end: int) -> None:
        self._outline = outline
        self._base = base
        self._end = end
        self._order: Order = "little" if outline.data.startswith(b"II", base) else "big"
        self._word = 8 if b"+" in outline.data[base + 2 : base + 4] else 4

    def _pointer(self, at: int, width: int) -> int:
        target = self._base + self._outline.number(at, width, self._order)
        self._outline.offset(at, width, self._order, target, self._base)
        return target

    def _entry(self, at: int) -> tuple[int, list[_Value]]:
        outline = self._outline
        word = self._word
        tag, kind, count = outline.numbers(at, (2, 2, word), self._order)
        name = (_NAMES.get(tag) or f"tag {tag}").encode()
        unit = _SIZES.get(kind, 1)
        size = count * unit
        start = at + 4 + word
        outline.record(at, start + word, name, (start, start + word))
        if size > word:
            start = self._pointer(start, word)
            if start + size > self._end:
                return tag, []
            outline.record(start, start + size, name + b" value")
            outline.length(at + 4, word, self._order, (start, start + size), unit)
        places = range(start, start + size, unit) if tag in _READ or size <= word else ()
        return tag, [(place, unit, outline.number(place, unit, self._order)) for place in places]

    def _pieces(self, values: dict[int, list[_Value]]) -> None:
        outline = self._outline
        is_deflated = any(number in _DEFLATE for _, _, number in values.get(_COMPRESSION, ()))
        for tag, (sizes, name) in _PIECES.items():
            for (at, width, _), (*field, size) in zip(values.get(tag, ()), values.get(sizes, ()), strict=False):
                start = self._pointer(at, width)
                if size and start + size <= self._end:
                    outline.record(start, start + size, name)
                    outline.length(field[0], field[1], self._order, (start, start + size))
                    if is_deflated:
                        note_zlib(outline, start, start + size)

    def _directory(self, at: int) -> list[int]:
        """Returns the directories that it points to."""
        outline = self._outline
        width = 8 if self._word == 8 else 2
        entry = 4 + 2 * self._word
        start = at + width
        end = start + entry * outline.number(at, width, self._order)
        if end > self._end:
            return []
        outline.length(at, width, self._order, (start, end), entry)
        values = dict(self._entry(place) for place in range(start, end, entry))
        self._pieces(values)
        inner = [self._pointer(place, size) for tag in _DIRECTORIES for place, size, _ in values.get(tag, ())]
        return [self._pointer(end, self._word), *inner]

    def read(self) -> None:
        waiting = [self._pointer(self._base + self._word, self._word)]
        seen = {self._base}
        for at in waiting:
            if at not in seen and at < self._end:
                seen.add(at)
                waiting += self._directory(at)


def read_embedded_tiff(outline: Outline, start: int, end: int) -> None:
    if outline.data.startswith(MAGIC, start):
        with contextlib.suppress(Unreadable):
            _Reader(outline, start, end).read()


def read_tiff(outline: Outline) -> None:
    read_embedded_tiff(outline, 0, len(outline.data))
