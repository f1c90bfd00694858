"""Binary data as a structure. A magic number chooses the reader; any other data is searched for chains of records."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from compas_ci.samples.formats import archives, tiff
from compas_ci.samples.formats.chains import read_unknown
from compas_ci.samples.formats.elf import read_elf
from compas_ci.samples.formats.images import read_gif, read_jpeg, read_png
from compas_ci.samples.formats.mending import mended
from compas_ci.samples.formats.mp3 import is_mp3, read_mp3
from compas_ci.samples.formats.outline import Outline, Packed, Unreadable
from compas_ci.samples.formats.streams import bounded
from compas_ci.samples.structure import Part, Span, Structure, View

_MAGIC = {
    "png": (b"\x89PNG\r\n\x1a\n",),
    "gif": (b"GIF87a", b"GIF89a"),
    "jpeg": (b"\xff\xd8\xff",),
    "tiff": tiff.MAGIC,
    "elf": (b"\x7fELF",),
    "zip": (archives.LOCAL, archives.END),
}
_READERS: dict[str | None, Callable[[Outline], None]] = {
    "png": read_png,
    "gif": read_gif,
    "jpeg": read_jpeg,
    "tiff": tiff.read_tiff,
    "elf": read_elf,
    "zip": archives.read_zip,
    "mp3": read_mp3,
    None: read_unknown,
}
_FIELD = re.compile(rb"[ -~]{6,}|\0\0\0[^\0]|[^\0]\0\0\0|\0{4,}|.", re.DOTALL)
"""Where no reader names the fields: text, a small number of four bytes, padding, or else a byte."""
_DETAIL, _DETAIL_WITHOUT_RECORDS = 32, 256
"""Bytes at the start of a content that are cut into fields. What follows is mostly pixels or sound."""
_PIECES, _SHORTEST_PIECE = 8, 8
"""That rest counts as so many tokens at most."""
_ZIP_END = 1024
"""Bytes from the end within which an archive that follows other data shows itself."""


def format_of(data: bytes) -> str | None:
    """The name of a bundled spec."""
    for name, magic in _MAGIC.items():
        if data.startswith(magic):
            return name
    if is_mp3(data):
        return "mp3"
    return "zip" if archives.END in data[-_ZIP_END:] and archives.CENTRAL in data else None


def _guessed_fields(data: bytes, start: int, end: int, detail: int) -> Iterator[Span]:
    rest = min(start + detail, end)
    yield from (found.span() for found in _FIELD.finditer(data, start, rest))
    step = max(-((rest - end) // _PIECES), _SHORTEST_PIECE)
    yield from ((at, min(at + step, end)) for at in range(rest, end, step))


class Records(Structure):
    @cached_property
    def format(self) -> str | None:
        return format_of(self.data)

    @cached_property
    def outline(self) -> Outline:
        outline = Outline(self.data)
        with contextlib.suppress(Unreadable):
            _READERS[self.format](outline)
        return outline

    @cached_property
    def tokens(self) -> Sequence[Span]:
        outline = self.outline
        detail = _DETAIL if self.format or len(outline.records) > _PIECES else _DETAIL_WITHOUT_RECORDS
        borders = [(at, at) for record in outline.records for at in (record.start, record.end)]
        tokens: list[Span] = []
        done = 0
        for start, end in sorted([*outline.fields, *borders, (len(self.data), len(self.data))]):
            if start > done:
                tokens += _guessed_fields(self.data, done, start, detail)
                done = start
            if start == done < end:
                tokens.append((start, end))
                done = end
        return tokens

    @cached_property
    def groups(self) -> Sequence[Sequence[Part]]:
        """The outermost records, then those of each name."""
        outermost: list[Part] = []
        by_name: dict[bytes, list[Part]] = {}
        for record in sorted(self.outline.records, key=lambda one: (one.start, -one.end)):
            if not outermost or record.start >= outermost[-1].end:
                outermost.append(record)
            by_name.setdefault(record.shape, []).append(record)
        return [outermost, *by_name.values()] if outermost else []

    def replace(self, start: int, end: int, new: bytes) -> bytes:
        size = len(self.data)
        return mended(self.outline, min(start, size), min(end, size), new)

    def _put(self, packed: Packed, content: bytes) -> bytes:
        return self.replace(*packed.span, packed.pack(content))

    def _view(self, packed: Packed) -> View | None:
        content = packed.unpack(self.data[slice(*packed.span)])
        return None if content is None else View(content, partial(self._put, packed), packed.span)

    def views(self) -> Sequence[View]:
        return bounded(map(self._view, sorted(self.outline.packed, key=lambda one: one.span)))

    def name_at(self, offset: int) -> str | None:
        around = [one for one in self.outline.records if one.start <= offset < one.end]
        named = [one for one in around if one.shape != b"sub-block"] or around
        return min(named, key=lambda one: one.end - one.start).shape.decode() if named else None
