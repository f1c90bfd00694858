"""The ways in which a value that the parser holds may be written in an input."""

import base64
import re
from collections.abc import Callable, Iterator
from itertools import islice

from compas_ci.samples.structure import Span

Value = bytes | int
Spelling = Callable[[Value], bytes | None]
_MOST_FOUND = 200
"""Of one spelling in one input. Beyond these, any place is as good as another."""
_WIDTHS = (8, 4, 3, 2, 1)


def _fixed(width: int, order: str) -> Spelling:
    def spell(value: Value) -> bytes | None:
        if not isinstance(value, int) or not -(1 << 8 * width - 1) <= value < 1 << 8 * width:
            return None
        return (value % (1 << 8 * width)).to_bytes(width, "big" if order == ">" else "little")

    return spell


def _sevens(value: int, count: int) -> list[int]:
    return [value >> 7 * at & 0x7F for at in range(count)]


def _leb128(value: Value) -> bytes | None:
    if not isinstance(value, int) or value < 0:
        return None
    *first, last = _sevens(value, max((value.bit_length() + 6) // 7, 1))
    return bytes([*(group | 0x80 for group in first), last])


def _synchsafe(value: Value) -> bytes | None:
    return bytes(reversed(_sevens(value, 4))) if isinstance(value, int) and 0 <= value < 1 << 28 else None


def _digits(form: bytes) -> Spelling:
    return lambda value: form % value if isinstance(value, int) else None


def _character(value: Value) -> bytes | None:
    return chr(value).encode("utf-8", "surrogatepass") if isinstance(value, int) and 0 <= value <= 0x10FFFF else None


def _recoded(encoding: str) -> Spelling:
    def spell(value: Value) -> bytes | None:
        try:
            return value.decode().encode(encoding) if isinstance(value, bytes) else None
        except UnicodeError:
            return None

    return spell


def _changed(change: Callable[[bytes], bytes]) -> Spelling:
    return lambda value: change(value) if isinstance(value, bytes) else None


_DECIMAL = _digits(b"%d")
_UTF_8, _LATIN_1 = _changed(bytes), _recoded("latin-1")
_OF_STRINGS = [
    _UTF_8,
    _LATIN_1,
    *map(_recoded, ("utf-16-be", "utf-16-le")),
    *map(_changed, (bytes.upper, bytes.lower, bytes.title)),
    *map(_changed, (base64.b16encode, lambda value: value.hex().encode(), base64.b64encode)),
    _changed(lambda value: value[::-1]),
]
_AS_WORDS = [_fixed(width, order) for width in (8, 4) for order in "><"]
"""Compiled code compares several characters at once."""
_IN_TEXT = [_DECIMAL, _character, _digits(b"%x"), _digits(b"%X"), _digits(b"%o"), *_AS_WORDS]
_IN_BINARY = [_fixed(width, order) for width in _WIDTHS for order in "><"[:width]] + [_synchsafe, _leb128, _DECIMAL]


def spelt_like(spelling: Spelling, seen: Value, wanted: Value) -> list[bytes]:
    """ASCII does not tell in which encoding it stands."""
    is_open = spelling is _UTF_8 and isinstance(seen, bytes) and seen.isascii()
    ways = (one(wanted) for one in ([_UTF_8, _LATIN_1] if is_open else [spelling]))
    return [way for way in dict.fromkeys(ways) if way is not None]


def _spans(data: bytes, needle: bytes, is_number: bool) -> list[Span]:
    if needle not in data:
        return []
    pattern = re.escape(needle)
    if is_number:
        pattern = rb"(?<![0-9])0*" + pattern + rb"(?![0-9])"
    return [found.span() for found in islice(re.finditer(pattern, data), _MOST_FOUND)]


def _as_words(data: bytes, spans: list[Span]) -> list[Span]:
    """Those that are no part of a longer word, if there are any."""

    def is_border(at: int) -> bool:
        return at in (0, len(data)) or not data[at - 1 : at + 1].isalnum()

    return [span for span in spans if all(map(is_border, span))] or spans


def places(data: bytes, value: Value, in_text: bool) -> Iterator[tuple[Spelling, list[Span]]]:
    """Where the value stands, spelling by spelling. A string counts only in the first spelling that the input has."""
    spellings = _OF_STRINGS if isinstance(value, bytes) else _IN_TEXT if in_text else _IN_BINARY
    for spelling in spellings:
        needle = spelling(value)
        spans = _spans(data, needle, is_number=spelling is _DECIMAL) if needle else []
        if spans:
            yield spelling, _as_words(data, spans) if in_text and isinstance(value, bytes) else spans
            if isinstance(value, bytes):
                return
