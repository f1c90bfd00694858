"""What an edit draws on: other inputs, the parser's dictionary, and chance."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TypeVar

from compas_ci.samples.structure import Part, Span, Structure, is_binary

T = TypeVar("T")
HANDY = 200
"""In bytes. Below it, the cost of running an input hardly depends on its size."""
_NEAR = 0.55
"""The share of words and numbers that come from the changed code, which has far fewer than the whole parser."""
_AT_A_NEAR_WORD = 0.35
"""The share of edits that are made where the input has such a word."""
_KIN = 0.6
"""The share of donors that a search has kept. The others are samples, which have all the format's variety."""
_MOST_SOUGHT = 200
"""Near words that are looked for in each input."""
_AROUND_A_SPOT = 12
"""In bytes: the operands before an operator, or the length before a record."""
_MOST_REDRAWN = 6
_WINDOW = 512
"""In bytes: a dozen lines, which hold most constructs whole."""
_SIGNS = [bytes([sign]) for sign in b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ \n"]


@dataclass(frozen=True)
class Material:
    donors: Sequence[bytes] = ()
    words: Sequence[bytes] = ()
    """The parser's constants, and the user's dictionaries."""
    near_words: Sequence[bytes] = ()
    """Those in and around the change, of both sides. One that is listed more often is drawn more often."""
    near_numbers: Sequence[int] = ()
    handy: int = HANDY
    """Up to this size in bytes an input costs about as much as most samples do."""
    is_mixed: bool = False
    """Many samples are binary, so one that looks like text may not be."""

    @cached_property
    def near_pattern(self) -> re.Pattern[bytes] | None:
        words = list(dict.fromkeys(word for word in self.near_words if word.strip()))[:_MOST_SOUGHT]
        longest_first = sorted(words, key=len, reverse=True)
        return re.compile(b"|".join(map(re.escape, longest_first))) if words else None


def cheap(draw: Callable[[], T], size: Callable[[T], int], handy: int, rng: Random) -> T:
    """Takes a large input the less often the larger it is, so that each gets about the same time."""
    drawn = []
    for _ in range(_MOST_REDRAWN):
        drawn.append(draw())
        if size(drawn[-1]) * rng.random() <= handy:
            return drawn[-1]
    return min(drawn, key=size)


class Draw:
    """The random choices of one edit."""

    def __init__(
        self, material: Material, rng: Random, kin: Callable[[], bytes] | None = None, spot: Span | None = None
    ) -> None:
        """`kin` draws one of the inputs that a search has kept. With a `spot`, all places are drawn around that."""
        self.material = material
        self.random = rng.random
        self._rng = rng
        self._kin = kin
        self._spot = spot

    def at(self, spot: Span) -> "Draw":
        return Draw(self.material, self._rng, self._kin, spot)

    def chance(self, share: float) -> bool:
        return self.random() < share

    def below(self, bound: int) -> int:
        return int(self.random() * bound)

    def one(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def word(self) -> bytes:
        material = self.material
        if material.near_words and self.chance(_NEAR):
            return self.one(material.near_words)
        return self.one(material.words if material.words and self.chance(0.8) else _SIGNS)

    def sign(self) -> bytes:
        return self.one(_SIGNS)

    def near_number(self) -> int | None:
        """A number of the changed code, or its neighbour."""
        numbers = self.material.near_numbers
        return self.one(numbers) + self.one((0, 0, -1, 1)) if numbers and self.chance(_NEAR) else None

    def donor(self, own: bytes) -> bytes:
        """Of a long text, only a stretch."""
        if self._kin and (self.chance(_KIN) or not self.material.donors):
            data = self._kin()
        else:
            data = self.one(self.material.donors) if self.material.donors else own
        return data[slice(*self.window(data))]

    def window(self, data: bytes) -> Span:
        """All of an input that is short or binary; else some lines, to spare cutting the rest."""
        if len(data) <= _WINDOW or is_binary(data):
            return 0, len(data)
        middle = self._hot_spot(data) or self.below(len(data))
        start = max(middle - self.below(_WINDOW // 2), 0)
        end = min(middle + self.below(_WINDOW // 2), len(data))
        start = data.rfind(b"\n", max(start - _WINDOW // 2, 0), start) + 1 or start
        return start, data.find(b"\n", end, end + _WINDOW // 2) + 1 or end

    def _hot_spot(self, data: bytes) -> int | None:
        if self._spot:
            start, end = self._spot
            margin = _AROUND_A_SPOT if self.chance(0.4) else 0
            return min(max(start - margin + self.below(end - start + 2 * margin), 0), len(data))
        pattern = self.material.near_pattern
        if not pattern or not self.chance(_AT_A_NEAR_WORD):
            return None
        found = pattern.search(data, self.below(len(data))) or pattern.search(data)
        return self.one(found.span()) if found else None

    def token_number(self, structure: Structure) -> int:
        """The structure must have tokens."""
        tokens = structure.tokens
        spot = self._hot_spot(structure.data)
        if spot is None:
            return self.below(len(tokens))
        near = bisect_left(tokens, (spot, 0)) + self.one((-1, 0, 0, 1))
        return min(max(near, 0), len(tokens) - 1)

    def token(self, structure: Structure) -> Span:
        return structure.tokens[self.token_number(structure)] if structure.tokens else (0, 0)

    def border(self, structure: Structure) -> int:
        return self.one(self.token(structure))

    def run(self, structure: Structure) -> Span:
        """A few tokens in a row."""
        tokens = structure.tokens
        if not tokens:
            return 0, 0
        first = self.token_number(structure)
        last = min(first + self.one((0, 0, 1, 1, 2, 3, 4, 7)), len(tokens) - 1)
        return tokens[first][0], tokens[last][1]

    def part(self, structure: Structure) -> Part:
        """A group, or as often as any one sort of group, a run of tokens."""
        groups = structure.groups
        sort = self.below(len(groups) + 1)
        if sort == len(groups):
            span = self.run(structure)
            return Part(*span, b"run", span)
        spot = self._hot_spot(structure.data)
        around = [part for part in groups[sort] if part.start <= spot <= part.end] if spot is not None else []
        return self.one(around or groups[sort])
