"""The values that are named like a function or its file, as `test=test_tables` is like `table.py`."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

_WORD = re.compile(r"[A-Z]+[0-9]*(?![a-z])|[A-Za-z][a-z]+")
_SHORTEST = 3
_USUAL, _FEW = 0.05, 4
"""A word that a larger share of the values have, and more than a few, is one like `test` or `parse`."""


def _stems(name: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(name) if len(word) >= _SHORTEST}


class Namesakes:
    def __init__(self, values: Iterable[str]) -> None:
        values = list(values)
        self._by_stem: dict[str, set[str]] = {}
        for value in values:
            for stem in _stems(value.partition("=")[2]):
                self._by_stem.setdefault(stem, set()).add(value)
        self._most = max(_USUAL * len(values), _FEW)

    def of(self, file: str, function: str) -> set[str]:
        found = (self._by_stem.get(stem, set()) for stem in _stems(f"{PurePosixPath(file).stem} {function}"))
        return set[str]().union(*(values for values in found if len(values) <= self._most))
