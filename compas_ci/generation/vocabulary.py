"""The names and values of a subject's tests, as texts for the sites of its grammar that they fit."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from compas_ci.features.model import FeatureModel
from compas_ci.model.derivation import Node
from compas_ci.model.grammar import Expr, Pattern, Ref
from compas_ci.spec.parsing import TooHard, terminal_kind
from compas_ci.spec.patterns import compiled_warily, is_excluded, width

_WORDS = [
    re.compile(form)
    for form in (rb"[A-Za-z_]\w+", rb"-?\b\d+(?:\.\d+)?\b", rb'"[^"\n]*"', rb"'[^'\n]*'", rb"\w+(?:[-.:/@+]+\w+)+")
]
_LONGEST_WORD = 40
_LONGEST_SAMPLE = 1 << 16
_MOST_WORDS = 600
"""Each is tried on each site that might take it."""


def words_of(samples: Iterable[bytes]) -> list[bytes]:
    """Those of most samples first. A sample of one word counts as that word, too."""
    counts: Counter[bytes] = Counter()
    for sample in samples:
        found = {word for form in _WORDS for word in form.findall(sample, 0, _LONGEST_SAMPLE)}
        counts.update(word for word in found if len(word) <= _LONGEST_WORD and word.isascii())
    return sorted(counts, key=lambda word: (-counts[word], word))[:_MOST_WORDS]


class Vocabulary:
    def __init__(self, model: FeatureModel, words: Sequence[bytes]) -> None:
        self._model = model
        self._words = words
        self._texts: dict[tuple[str | bytes, str], list[bytes]] = {}
        self._parsed: dict[str, list[Node]] = {}

    def fitting(self, expr: Expr) -> list[Node]:
        if not self._words:
            return []
        if isinstance(expr, Pattern):
            return [Node(expr, (), text, terminal_kind(expr)) for text in self._matching(expr)]
        assert isinstance(expr, Ref)
        if expr.key not in self._parsed:
            self._parsed[expr.key] = []
            with suppress(TooHard):
                parsed = (self._model.runtime.parser.parse(expr, word) for word in self._words if len(word) > 1)
                self._parsed[expr.key] = [node for node in parsed if node]
        return [Node(expr, node.kids, node.data, node.mask) for node in self._parsed[expr.key]]

    def _matching(self, expr: Pattern) -> list[bytes]:
        """A pattern for quoted text takes the bare words too, in its own quotes."""
        key = (expr.source, expr.unless)
        if key not in self._texts:
            self._texts[key] = []
            if isinstance(expr.source, str) and width(expr.source)[1] > 1:
                matches, excludes = compiled_warily(expr.source).fullmatch, is_excluded(expr.unless)
                for quote in ("", '"', "'"):
                    texts = (word.decode() for word in self._words if not quote or word[0] not in b"\"'")
                    quoted = (quote + text + quote for text in texts)
                    found = [text.encode() for text in quoted if matches(text) and not excludes(text)]
                    self._texts[key] += found
                    if not quote and any(text[0] not in b"\"'" for text in found):
                        break
        return self._texts[key]
