"""Sets of characters as regular expressions."""

import re
from collections.abc import Iterable
from functools import cache

import regex

from compas_ci.spec.patterns import Ranges, without

_PRINTABLE: Ranges = ((32, 126),)
_BLANKS: Ranges = ((9, 10), (13, 13))
_FOREIGN: Ranges = ((0xE9, 0xE9), (0x4E2D, 0x4E2D))
"""A letter of two bytes and one of three. They stand for all of Unicode, which would otherwise crowd out ASCII."""
EVERYTHING: Ranges = ((0, 0xD7FF), (0xE000, 0x10FFFF))
ALPHABET = "".join(chr(point) for low, high in _BLANKS + _PRINTABLE + _FOREIGN for point in range(low, high + 1))
"""What tokens are drawn from, as far as they allow it."""
_PROPERTY = re.compile(r"\\([pP])\{([^}]*)\}|\\.|\[\^?\]?|\]", re.DOTALL)
_MOST_RANGES = 8
"""Of a set that has nothing of the alphabet."""


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    found: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if found and low <= found[-1][1] + 1:
            found[-1] = (found[-1][0], max(high, found[-1][1]))
        else:
            found.append((low, high))
    return tuple(found)


def _common(ranges: Ranges, others: Ranges) -> Ranges:
    pairs = ((max(low, first), min(high, last)) for low, high in ranges for first, last in others)
    return merged(pair for pair in pairs if pair[0] <= pair[1])


def complement(ranges: Ranges) -> Ranges:
    return without(EVERYTHING, merged(ranges))


def both_cases(ranges: Ranges) -> Ranges:
    lower = [(low + 32, high + 32) for low, high in _common(ranges, ((65, 90),))]
    upper = [(low - 32, high - 32) for low, high in _common(ranges, ((97, 122),))]
    return merged([*ranges, *lower, *upper])


def narrowed(ranges: Ranges, with_blanks: bool) -> Ranges:
    """The part of a set that is in the alphabet. Without `with_blanks`, a wide set loses its line ends and tab."""
    visible = _common(ranges, _PRINTABLE + _FOREIGN)
    is_wide = sum(high - low + 1 for low, high in visible) > len("\t\n\r")
    kept = visible if is_wide and not with_blanks else merged(visible + _common(ranges, _BLANKS))
    return kept or _common(ranges, EVERYTHING)[:_MOST_RANGES]


@cache
def property_ranges(name: str) -> Ranges:
    """Of a Unicode property such as `Lu` or `Script=Greek`, in the first two planes. Raises `regex.error`."""
    planes = "".join(map(chr, range(0x20000)))
    return tuple((found.start(), found.end() - 1) for found in regex.finditer(rf"\p{{{name}}}+", planes))


def escaped(text: str) -> str:
    """For a regular expression, in or outside a class; all in ASCII, and without quotes."""

    def one(point: int) -> str:
        if 32 <= point < 127 and chr(point) not in "\"'":
            return " " if point == 32 else re.escape(chr(point))
        return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"

    return "".join(one(ord(character)) for character in text)


def class_inside(ranges: Ranges) -> str:
    return "".join(escaped(chr(low)) + (f"-{escaped(chr(high))}" if high > low else "") for low, high in ranges)


def class_source(ranges: Ranges) -> str:
    return f"[{class_inside(ranges)}]"


def without_properties(source: str) -> str:
    """`\\p{L}` written out, since `re` does not know it."""
    is_in_class = False

    def written(found: re.Match[str]) -> str:
        nonlocal is_in_class
        if not found[1]:
            is_in_class = found[0].startswith("[") or (is_in_class and found[0] != "]")
            return found[0]
        ranges = property_ranges(found[2])
        inside = class_inside(narrowed(ranges if found[1] == "p" else complement(ranges), with_blanks=True))
        return inside if is_in_class else f"[{inside}]"

    return _PROPERTY.sub(written, source)
