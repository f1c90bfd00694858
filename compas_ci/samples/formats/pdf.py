"""A PDF file as text with PDF's own words and groups, whose edits keep the cross-references right."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

from compas_ci.samples.formats.mending import Mending
from compas_ci.samples.formats.outline import Length, Outline
from compas_ci.samples.formats.pdf_objects import HEAD, Object, Stream, decoded, encoded, filters, number, objects
from compas_ci.samples.formats.pdf_references import References, reindexed
from compas_ci.samples.formats.streams import bounded
from compas_ci.samples.structure import Part, Span, View, is_binary
from compas_ci.samples.text import Text

_HEADER_WITHIN = 1024
"""Bytes. Readers look so far for it."""
_REGULAR = rb"[^\s\0()<>\[\]{}/%]"
_TOKEN = re.compile(rb"/?" + _REGULAR + rb"+|<<|>>|\r\n|[ \t]+|.", re.DOTALL)
_SYNTAX = re.compile(
    rb"(?P<open><<|\[)|(?P<close>>>|\])|(?P<name>/" + _REGULAR + rb"*)|(?P<reference>\d+\s+\d+\s+R\b)"
    rb"|(?P<string>\((?:[^()\\]++|\\.|\((?:[^()\\]++|\\.){0,99}+\)){0,500}+\)|<[0-9A-Fa-f\s]*+>)"
    rb"|(?P<comment>%[^\r\n]*)|" + _REGULAR + rb"+",
    re.DOTALL,
)
_LATER_ROWS = re.compile(rb"(?:\d{10} \d{5} [nf]\s\s){2}((?:\d{10} \d{5} [nf]\s\s)+)")
_BLANK = b"x"
_MOST_TOKENS = 50_000
_LONGEST_PLAIN = 4096
"""In bytes. The content of a longer stream counts as one word, like that of a packed one."""


def is_pdf(data: bytes) -> bool:
    return data.find(b"%PDF-", 0, _HEADER_WITHIN) >= 0 and b"endobj" in data


def _blanked(data: bytes, spans: Sequence[Span]) -> bytes:
    blanked = bytearray(data)
    for start, end in spans:
        blanked[start:end] = _BLANK * (end - start)
    return bytes(blanked)


def _write_digits(size: int) -> bytes:
    return b"%d" % size


def _members(opener: bytes, values: list[Span], syntax: bytes) -> Iterator[Part]:
    """The elements of an array, or the entries of a dictionary, each of which is named by its key."""
    if opener == b"[":
        for start, end in values:
            yield Part(start - syntax[start - 1 : start].isspace(), end, b"element", (start, end))
        return
    for key, value in zip(values[::2], values[1::2], strict=False):
        if syntax.startswith(b"/", key[0]):
            yield Part(key[0], value[1], syntax[slice(*key)], value)


def _values(syntax: bytes) -> Iterator[Part]:
    """Dictionaries, arrays, their members, strings and references."""
    opened: list[tuple[bytes, int, list[Span]]] = []
    for found in islice(_SYNTAX.finditer(syntax), _MOST_TOKENS):
        kind = found.lastgroup
        start, end = found.span()
        if kind == "open":
            opened.append((found[0], start, []))
            continue
        if kind == "close" and opened:
            opener, start, values = opened.pop()
            yield Part(start, end, opener, (start + len(opener), found.start()))
            yield from _members(opener, values, syntax)
        elif kind == "string":
            yield Part(start, end, b"string", (start + 1, end - 1))
        elif kind == "reference":
            yield Part(start, end, b"reference", (start, start + len(found[0].split()[0])))
        elif found[0] == b"endobj":
            opened.clear()
        if opened and kind != "comment":
            opened[-1][2].append((start, end))


class Pdf(Text):
    @cached_property
    def objects(self) -> Sequence[Object]:
        return list(objects(self.data))

    @cached_property
    def streams(self) -> Sequence[Stream]:
        return [one.stream for one in self.objects if one.stream]

    @cached_property
    def _outline(self) -> Outline:
        outline = Outline(self.data)
        for one in self.objects:
            body = (one.body, max(self.data.rfind(b"endobj", one.body, one.end), one.body))
            outline.record(one.start, one.end, b"obj", one.stream.content if one.stream else body)
        outline.lengths += [Length(one.length, one.content, _write_digits) for one in self.streams if one.length]
        return outline

    @cached_property
    def _references(self) -> References:
        return References(self.data, _blanked(self.data, [one.content for one in self.streams]), self.objects)

    def _is_plain(self, stream: Stream) -> bool:
        content = self.data[slice(*stream.content)]
        return len(content) <= _LONGEST_PLAIN and not is_binary(content) and not filters(self.data, stream)

    @cached_property
    def syntax(self) -> bytes:
        """Packed streams and most of a cross-reference table are one word each, or they would get all the edits."""
        syntax = _blanked(self.data, [one.content for one in self.streams if not self._is_plain(one)])
        return _blanked(syntax, [(found.start(1), found.end(1) - 1) for found in _LATER_ROWS.finditer(syntax)])

    @cached_property
    def tokens(self) -> Sequence[Span]:
        return [found.span() for found in islice(_TOKEN.finditer(self.syntax), _MOST_TOKENS)]

    @cached_property
    def lines(self) -> Sequence[Part]:
        return Text(self.syntax).lines

    @cached_property
    def groups(self) -> Sequence[Sequence[Part]]:
        """Objects, entries, and then dictionaries, arrays, elements, strings and references."""
        sorts: dict[bytes, list[Part]] = {b"obj": self._outline.records, b"/": []}
        for part in _values(self.syntax):
            sorts.setdefault(b"/" if part.shape.startswith(b"/") else part.shape, []).append(part)
        return [parts for parts in sorts.values() if parts]

    def _index_size(self, stream: Stream) -> re.Match[bytes] | None:
        """The `/First` of an object stream."""
        dictionary = self.data[slice(*stream.dictionary)]
        is_plain = b"/ObjStm" in dictionary and b"/Predictor" not in dictionary
        return number(self.data, stream.dictionary, b"/First") if is_plain else None

    def _mended(self, mending: Mending) -> bytes:
        mending.mend_lengths()
        self._references.mend(mending)
        return mending.result()

    def _put(self, stream: Stream, old: bytes, new: bytes) -> bytes:
        first = self._index_size(stream)
        new, size = reindexed(old, new, int(first[1])) if first else (new, 0)
        mending = Mending(self._outline, *stream.content, encoded(self.data, stream, new))
        if first:
            mending.patch(first.span(1), b"%d" % size)
        return self._mended(mending)

    def replace(self, start: int, end: int, new: bytes) -> bytes:
        data = self.data
        start = min(start, len(data))
        end = min(end, len(data))
        for stream in self.streams:
            first, last = stream.content
            if first < start and end <= last and self._index_size(stream) and not filters(data, stream):
                return self._put(stream, data[first:last], data[first:start] + new + data[end:last])
        return self._mended(Mending(self._outline, start, end, new))

    def _view(self, stream: Stream) -> View | None:
        content = decoded(self.data, stream)
        return None if content is None else View(content, partial(self._put, stream, content), stream.content)

    def views(self) -> Sequence[View]:
        return bounded(self._view(one) for one in self.streams if filters(self.data, one))

    def name_at(self, offset: int) -> str | None:
        """The key of the innermost entry, or else the object."""
        around = [part for parts in self.groups for part in parts if part.start <= offset < part.end]
        keys = [part for part in around if part.shape.startswith(b"/")]
        if keys:
            return max(keys).shape.decode("ascii", "backslashreplace")
        heads = (HEAD.match(self.data, part.start) for part in around if part.shape == b"obj")
        return next((f"object {int(head[1])}" for head in heads if head), None)
