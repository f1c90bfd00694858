"""Text as tokens, lines, blocks, bracket and begin/end groups, quoted text and the items of lists.

Nothing here knows a format. A guess that is wrong only costs an input that the parser refuses.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from compas_ci.samples.structure import Part, Span, Structure

_TOKEN = re.compile(rb"[A-Za-z_\x80-\xff]+|[0-9]+|\r\n|[ \t]+|.", re.DOTALL)
_LINE = re.compile(rb"([ \t]*)([^\n]*?)(\r?\n|\Z)")
_PARAGRAPH = re.compile(rb"(?<![^\r\n])((?:[^\r\n]++\r?\n){2,})(?:\r?\n)*")
_CHUNK = re.compile(rb"([^\s,;]+)[ \t]*")
_QUOTED = re.compile(rb"""(?<!\\)(["'`])((?:\\.|(?!\1)[^\\\n])*)\1""")
_BRACKET = re.compile(rb"[][(){}<>]")
_CLOSERS = {b")": b"(", b"]": b"[", b"}": b"{", b">": b"<"}
_ITEM = re.compile(rb"(?<![^][(){},;\n])\s{0,200}+([^][(){},;\n]++)([,;]|(?=[])}]))")
_FENCE = re.compile(
    rb"<(?P<closing>/)?(?P<tag>[A-Za-z][\w:-]*)[^<>]*>|\b(?:(?P<end>end)|begin)\b(?:[:{][\w-]+\}?(?:\r?\n)?)?",
    re.IGNORECASE,
)
_MOST_LINES_OF_A_BLOCK = 200
"""Looking further would make the search for blocks quadratic."""


def _matches(pattern: re.Pattern[bytes], data: bytes, shape: bytes, inside: int) -> list[Part]:
    return [Part(*found.span(), shape, found.span(inside)) for found in pattern.finditer(data) if found[0]]


def _indent(line: Part) -> int:
    return line.inside[0] - line.start


def _blocks(lines: Sequence[Part]) -> Iterator[Part]:
    """A line with those that are indented below it."""
    for at, head in enumerate(lines):
        end = head.end
        for line in lines[at + 1 : at + _MOST_LINES_OF_A_BLOCK]:
            if _indent(line) <= _indent(head):
                break
            end = line.end
        if end > head.end:
            yield Part(head.start, end, b"block", (head.end, end))


def _brackets(data: bytes) -> Iterator[Part]:
    opened: dict[bytes, list[int]] = {opener: [] for opener in _CLOSERS.values()}
    for found in _BRACKET.finditer(data):
        opener = _CLOSERS.get(found[0])
        if opener is None:
            opened[found[0]].append(found.start())
        elif opened[opener]:
            start = opened[opener].pop()
            yield Part(start, found.end(), opener, (start + 1, found.start()))


def _fenced(data: bytes) -> Iterator[Part]:
    """From a `<tag>` to its `</tag>`, and from a `begin` to its `end`."""
    opened: dict[bytes, list[Span]] = {}
    for found in _FENCE.finditer(data):
        waiting = opened.setdefault((found["tag"] or b"").lower(), [])
        if not found["closing"] and not found["end"]:
            waiting.append(found.span())
        elif waiting:
            start, content = waiting.pop()
            yield Part(start, found.end(), b"element" if found["tag"] else b"begin", (content, found.start()))


class Text(Structure):
    @cached_property
    def tokens(self) -> Sequence[Span]:
        return [found.span() for found in _TOKEN.finditer(self.data)]

    @cached_property
    def lines(self) -> Sequence[Part]:
        """Each with its line end. Its inside starts after the indentation."""
        return _matches(_LINE, self.data, b"line", 2)

    @cached_property
    def groups(self) -> Sequence[Sequence[Part]]:
        data = self.data
        sorts = [
            self.lines,
            [*_blocks(self.lines), *_matches(_PARAGRAPH, data, b"block", 1)],
            [*_brackets(data), *_fenced(data)],
            _matches(_QUOTED, data, b"quoted", 2),
            _matches(_ITEM, data, b"item", 1),
            _matches(_CHUNK, data, b"chunk", 1),
        ]
        return [parts for parts in sorts if parts]
