"""Keys and their values in text of any format: `key = value`, `"key": value`, `/Key value`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from compas_ci.samples.structure import Span

_BETWEEN = re.compile(rb"""(?:["'](?=\s*[:=]))?[ \t]*(?:[:=]\s*)?[\r\n]?""")
_QUOTED = re.compile(rb"""(["'])(?:\\.|(?!\1)[^\\])*\1""")
_SIGNS = re.compile(rb"[^][(){}<>\w\s,;]?(?=[\[({<])")
_BARE = re.compile(rb"[^][(){}<>\w\s,;]{0,2}[\w.+#-]*")
_FURTHER_WORDS = re.compile(rb"(?: [0-9]+ [A-Za-z]\b| [A-Za-z]+\b(?! *[:=]))")
_BRACKET = re.compile(rb"[][(){}<>]")
_OPENERS = b"[({<"
_SPACE = re.compile(rb"[\s,;]*")
_KEY = re.compile(rb"""[/@$][A-Za-z][\w-]*|[A-Za-z][\w-]{0,63}+(?=["']?[ \t]*[:=])""")
"""A name is bounded, or searching a long run of letters would take quadratic time."""
_LONGEST_VALUE = 1 << 13
"""In bytes. A bracket that is not closed by then is taken for none."""
_MOST_KEYS = 150
_REMEMBERED = 256


def _group_end(data: bytes, start: int) -> int | None:
    depth = 0
    for found in _BRACKET.finditer(data, start, start + _LONGEST_VALUE):
        depth += 1 if found[0] in _OPENERS else -1
        if not depth:
            return found.end()
    return None


def value_at(data: bytes, start: int) -> Span:
    """A group with the sign before it, quoted text, or a word with those that belong to it. It may be empty."""
    if quoted := _QUOTED.match(data, start):
        return quoted.span()
    if signs := _SIGNS.match(data, start):
        return start, _group_end(data, signs.end()) or start
    bare = _BARE.match(data, start)
    end = bare.end() if bare else start
    further = _FURTHER_WORDS.match(data, end) if end > start else None
    return start, further.end() if further else end


def value_after(data: bytes, key_end: int) -> Span:
    between = _BETWEEN.match(data, key_end)
    return value_at(data, between.end() if between else key_end)


def inside(data: bytes, span: Span) -> Span | None:
    """Of a group or of quoted text. Doubled brackets count as one."""
    start, end = span
    signs = _SIGNS.match(data, start, end)
    if not signs:
        return (start + 1, end - 1) if end - start > 1 and data[start] in b"\"'" else None
    first = signs.end()
    width = 2 if data[first : first + 2] == b"<<" else 1
    return first + width, max(end - width, first + width)


def items(data: bytes, span: Span) -> list[Span]:
    found = []
    at, end = span
    while at < end:
        space = _SPACE.match(data, at)
        start, stop = value_at(data, space.end() if space else at)
        if start < stop <= end:
            found.append((start, stop))
        at = max(stop, start + 1)
    return found


def enclosing(data: bytes, at: int) -> Span | None:
    """The innermost group around a place."""
    depth = 0
    for found in reversed(list(_BRACKET.finditer(data, max(at - _LONGEST_VALUE, 0), at))):
        depth += 1 if found[0] in _OPENERS else -1
        if depth == 1:
            start = found.start() - (data[found.start() - 1 : found.end()] == b"<<")
            end = _group_end(data, start)
            return (start, end) if end else None
    return None


def sort_of(value: bytes) -> bytes:
    """Values of one type have one sort. A short word such as `null` is a sort of its own."""
    if signs := _SIGNS.match(value):
        return value[: signs.end() + 1 + value.startswith(b"<<")]
    if value.isalpha() and value.islower() and len(value) <= len(b"false"):
        return value
    return re.sub(rb"[A-Za-z_][\w.#-]*", b"a", re.sub(rb"\b[0-9]+", b"0", value))[:5]


def _values(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    for _ in range(_MOST_KEYS):
        key = _KEY.search(data, at)
        if not key:
            return
        start, end = value_after(data, key.end())
        at = key.end() if inside(data, (start, end)) else max(end, key.end())
        if end > start:
            yield key[0], data[start:end]


@lru_cache(maxsize=_REMEMBERED)
def entries(data: bytes) -> list[tuple[bytes, bytes]]:
    """The first keys, each with its value."""
    return list(_values(data))
