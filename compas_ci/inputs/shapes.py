"""An input with one part that can grow to any size."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from string import ascii_lowercase

from compas_ci.generation.generator import Input

Put = Callable[[bytes], bytes | None]
"""The whole input with some bytes in the place of one part; None if it cannot hold them."""
_MARK = b"\x02compas\x03"
_NAME_LETTERS = 4
"""Enough for 450,000 names of one length."""
_FIRST_NUMBER = 1000
"""Above the numbers by which a small input refers to its parts."""


class Way(StrEnum):
    REPETITION = "a repetition of"
    RUN = "a run of"
    NAMES = "a repetition, each under another name, of"
    NESTING = "a nesting of"
    CHAIN = "a chain of references in"


def _name(word: bytes, number: int) -> bytes:
    """Another word of the same sort for each number."""
    if word.isdigit():
        return b"%d" % (_FIRST_NUMBER + number)
    letters = "".join(ascii_lowercase[number // 26**place % 26] for place in range(_NAME_LETTERS)).encode()
    return word + (letters.upper() if word.isupper() else letters)


@dataclass(frozen=True)
class Pattern:
    """So many `opening`s, the `middle`, and as many `closing`s."""

    way: Way
    opening: bytes
    middle: bytes = b""
    closing: bytes = b""
    own_name: bytes = b""
    """A word that is another in each opening but the last."""
    reference: bytes = b""
    """A word that becomes the name of the opening before."""

    @property
    def step(self) -> int:
        """About how many bytes one more adds."""
        return len(self.opening) + len(self.closing) + _NAME_LETTERS * (bool(self.own_name) + bool(self.reference))

    @property
    def is_run(self) -> bool:
        """Of one byte, whatever its `way`."""
        return len(set(self.opening)) == 1 and not self.closing

    def _named(self, count: int) -> bytes:
        words = re.escape(self.own_name) + b"|" + re.escape(self.reference or self.own_name)
        pieces = re.split(rb"(?<![A-Za-z0-9])(%s)(?![A-Za-z0-9])" % words, self.opening)
        fields = {self.reference: b"%(before)s", self.own_name: b"%(own)s"}
        template = b"".join(fields[piece] if at % 2 else piece.replace(b"%", b"%%") for at, piece in enumerate(pieces))
        names = [self.reference, *(_name(self.own_name, number) for number in range(count - 1)), self.own_name]
        return b"".join(template % {b"before": names[at], b"own": names[at + 1]} for at in range(count))

    def text(self, count: int) -> bytes:
        return (self._named(count) if self.own_name else self.opening * count) + self.middle + self.closing * count


@dataclass(frozen=True, eq=False)
class Shape:
    pattern: Pattern
    put: Put
    start: Input
    """The input that it comes from."""
    largest: int
    """In bytes, of the part."""
    holder: str = ""
    """The symbol or the record that holds the part."""
    values: tuple[str, ...] = ()
    """The choices on the way to the part, the innermost last."""
    is_whole: bool = True
    """False if the input ends after the part."""
    lead_in: bytes = b""
    """If the part is within a word of the change: what that has before it."""

    @property
    def mask(self) -> int:
        return self.start.mask

    @property
    def most(self) -> int:
        return self.largest // self.pattern.step

    def grown(self, count: int) -> bytes | None:
        text = self.pattern.text(count)
        data = self.put(text)
        if data is None or self.is_whole or text not in data:
            return data
        return data[: data.index(text) + len(text)]

    def surroundings(self) -> tuple[bytes, bytes] | None:
        """What stands before and after the part, unless that is computed from it."""
        before, _, after = (self.put(_MARK) or b"").partition(_MARK)
        if self.put(2 * _MARK) != before + 2 * _MARK + after:
            return None
        return before, after if self.is_whole else b""

    def between(self, before: bytes, after: bytes) -> "Shape":
        return replace(self, put=lambda text: before + text + after, is_whole=True)
