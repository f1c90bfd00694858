"""The labels of inputs without a spec: the parser's own words that an input has, and the test that it came from."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from compas_ci.errors import CompasError
from compas_ci.features.model import Feature, Values
from compas_ci.model.words import can_label, word_value
from compas_ci.samples.structure import is_binary

MOST_WORDS = 400
"""Each gets inputs of its own in a map build."""
_USUAL = 0.5
"""A word that a larger share of the samples have names nothing in particular."""
_ENOUGH_TO_JUDGE = 10
"""Samples. Among fewer, any word may be in most."""
_NAME = re.compile(rb"[A-Za-z_][A-Za-z0-9_]*")
_LEAST_MAGIC = 3
"""In binary data a shorter name turns up by chance."""


class _Finder:
    """A name counts as a whole and in any case; any other word wherever it stands."""

    def __init__(self, words: Iterable[bytes]) -> None:
        self._names: dict[bytes, bytes] = {}
        self._others: list[bytes] = []
        for word in words:
            if _NAME.fullmatch(word):
                self._names.setdefault(word.lower(), word)
            else:
                self._others.append(word)
        self._magic = [name for name in self._names.values() if len(name) >= _LEAST_MAGIC]

    def words_in(self, data: bytes) -> list[bytes]:
        found = [word for word in self._others if word in data]
        if is_binary(data):
            return found + [name for name in self._magic if name in data]
        return found + [self._names[name] for name in self._names.keys() & _NAME.findall(data.lower())]


def telling_words(constants: Iterable[bytes], samples: Sequence[bytes], wanted: Collection[bytes]) -> list[bytes]:
    """Those of the parser's constants that tell samples apart, and the `wanted` ones even if no sample has them."""
    words = [word for word in dict.fromkeys(constants) if can_label(word)]
    finder = _Finder(words)
    counts = Counter(word for data in samples for word in finder.words_in(data))
    most = _USUAL * len(samples) if len(samples) >= _ENOUGH_TO_JUDGE else len(samples)
    known = {word.lower() for word in counts}
    unseen = [word for word in words if word in wanted and word.lower() not in known]
    telling = sorted((word for word in counts if counts[word] <= most), key=lambda word: (-counts[word], word))
    return [*unseen[: MOST_WORDS // 10], *telling][:MOST_WORDS]


class Labels(Values):
    def __init__(
        self, name: str, words: Iterable[bytes], origins: Iterable[str], options: Mapping[str, Collection[str]]
    ) -> None:
        """`origins` are values such as `test=test_tables`."""
        self.words = {word_value(word): word for word in sorted(words)}
        sides: dict[str, list[str]] = {}
        for value in (*self.words, *sorted(set(origins))):
            feature, _, side = value.partition("=")
            sides.setdefault(feature, []).append(side)
        for option in options.keys() & sides.keys():
            raise CompasError(f"{name}: `{option}` is a feature of the samples, so no option can have that name.")
        features = [Feature(feature, tuple(some), "alternative", "", once=False) for feature, some in sides.items()]
        features += [Feature(option, tuple(some), "alternative", "", once=True) for option, some in options.items()]
        super().__init__(name, features)
        self._bits = {word: self.bit[value] for value, word in self.words.items()}
        self._finder = _Finder(self._bits)
        self.words_mask = sum(self._bits.values())

    def told(self, data: bytes) -> int:
        """The mask of the words that an input has."""
        return sum(map(self._bits.__getitem__, self._finder.words_in(data)))
