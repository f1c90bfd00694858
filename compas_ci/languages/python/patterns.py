"""The words of a regular expression: literal runs, a short match of each alternative, the edges of classes."""

import re
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_MOST_REPEATED = 16
"""A longer least count would make no word."""
_SMALL_CLASS = 12
"""A class of more members is a kind of character, which any sample has."""
_CATEGORIES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}


def _member(items: Any) -> str:
    kind, value = items[0]
    if kind.name == "LITERAL":
        return chr(value)
    if kind.name == "RANGE":
        return chr(value[0])
    return _CATEGORIES.get(value.name, "a") if kind.name == "CATEGORY" else "a"


def _example(items: Any, optional: int) -> str:
    """A short match. What may be left out stands `optional` times."""
    pieces = []
    for kind, value in items:
        match kind.name:
            case "LITERAL":
                pieces.append(chr(value))
            case "IN":
                pieces.append(_member(value))
            case "ANY" | "NOT_LITERAL":
                pieces.append("a")
            case "BRANCH":
                pieces.append(_example(value[1][0], optional))
            case "SUBPATTERN":
                pieces.append(_example(value[3], optional))
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                pieces.append(_example(value[2], optional)[:64] * min(max(value[0], optional), _MOST_REPEATED))
    return "".join(pieces)


def _class_words(items: Any) -> Iterator[tuple[str, bool]]:
    is_negated = items[0][0].name == "NEGATE"
    for kind, value in items if len(items) <= _SMALL_CLASS else items[:: len(items) // _SMALL_CLASS]:
        if kind.name == "LITERAL":
            yield chr(value), not is_negated and len(items) <= _SMALL_CLASS
        elif kind.name == "RANGE":
            edges = (value[0] - 1, *value, value[1] + 1)
            yield from ((chr(edge), False) for edge in edges if 0 <= edge <= 0x10FFFF)


def _words(items: Any, before: str = "") -> Iterator[tuple[str, bool]]:
    """`before` is the literal run that leads up to the items: the parser takes a common start out of alternatives."""
    run = before
    for kind, value in items:
        if kind.name == "LITERAL":
            run += chr(value)
            continue
        if kind.name == "BRANCH":
            for branch in value[1]:
                yield run + _example(branch, 0), False
                yield run + _example(branch, 1), False
                yield from _words(branch, run)
        elif run != before:
            yield run, True
        if kind.name == "IN":
            yield from _class_words(value)
        elif kind.name == "NOT_LITERAL":
            yield chr(value), False
        elif kind.name == "SUBPATTERN":
            yield from _words(value[3])
        elif kind.name.endswith("_REPEAT"):
            yield _example(value[2], 1), False
            yield from _words(value[2])
        elif kind.name.startswith("ASSERT"):
            yield from _words(value[1])
        run = before = ""
    if run:
        yield run, True


def pattern_words(pattern: str, verbose: bool) -> list[tuple[str, bool]]:
    """Each with whether it is spelt out in the pattern. None if the text is no pattern."""
    try:
        with warnings.catch_warnings(action="ignore"):
            items = _parser.parse(pattern, re.VERBOSE if verbose else 0)
        found = [*_words(items), (_example(items, 0), False), (_example(items, 1), False)]
    except (re.error, RecursionError, OverflowError, ValueError, IndexError):
        return []
    return [(word, is_literal) for word, is_literal in dict.fromkeys(found) if word]
