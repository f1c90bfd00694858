"""Tokens, and the stretches of them that a language finds to be statements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from compas_ci.languages.source import BODY, Role, member

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")
_NAME = re.compile(r"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_ACCESSORS = (".", "->")


class Token(NamedTuple):
    text: str
    """One character for each byte of the file."""
    line: int
    column: int
    """In bytes, from 1, as debug information counts."""
    guards: tuple[str, ...] = ()
    """The conditions under which it is compiled, outermost first."""


@dataclass
class Span:
    """A statement with all that is inside it: the tokens from `start` up to `stop`."""

    start: int
    stop: int
    form: str
    role: Role = Role.OTHER
    arm: str = BODY
    inside: list["Span"] = field(default_factory=list)
    name: str = ""
    """Of the function or class that it defines."""
    binds: set[str] = field(default_factory=set)
    uses: set[str] | None = None
    """None for all the names among its tokens."""
    is_called_unnamed: bool = False


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def names_in(words: Sequence[str]) -> set[str]:
    """What follows a dot or an arrow is a `member`."""
    pairs = zip(["", *words], words, strict=False)
    return {member(word) if before in _ACCESSORS else word for before, word in pairs if is_name(word)}


def after_group(words: Sequence[str], at: int) -> int:
    """The place after the bracket that closes the one at `at`, or the end if none does."""
    depth = 0
    for place in range(at, len(words)):
        depth += (words[place] in OPENERS) - (words[place] in CLOSERS)
        if depth <= 0:
            return place + 1
    return len(words)


def plain_bytes(data: bytes) -> bytes:
    """Without a byte order mark, and with the line ends that a compiler counts."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
