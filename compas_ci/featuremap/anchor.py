"""Applying a map to code that it was not built on, with no history to go by.

A function is found by its name, or else by its statements. Within it, fingerprints are aligned
in order, since a tenth of all statements have a twin in their own function.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from compas_ci.featuremap.model import FINGERPRINT_LENGTH, Entry, FeatureMap
from compas_ci.languages.alignment import matches
from compas_ci.languages.source import Source, Statement

_IMPORT_FOLDERS = ("src", "lib", "Lib")
_MOST_HOLDERS = 50
"""A statement that more functions have, such as `return None`, points to none of them."""
_MOST_CANDIDATES = 8
"""Aligning is costly, and a function's former self is among those that share the most with it."""
_LEAST_STATEMENTS = 3
"""A shorter function looks like too many others to be known under another name."""
_LEAST_LIKENESS = 0.6
"""The share of statements in common from which a function counts as edited rather than new."""
_LIKENESS_ELSEWHERE = 0.9
"""One in another file may be a copy that other inputs lead to, so it must be more alike than this."""
_SAME_NAME_BONUS = 0.1
"""Among near equals, the one that kept its exact name wins."""


def same_file(first: str, second: str) -> int:
    """How many trailing parts two paths share, if those reach back to a package; else 0.

    `src/PIL/Image.py` is `PIL/Image.py`, but `a/util.py` is not `b/util.py`.
    """
    ours, theirs = first.split("/")[::-1], second.split("/")[::-1]
    shared = next(
        (n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), min(len(ours), len(theirs))
    )
    rests = [ours[shared:], theirs[shared:]]
    return shared if any("/".join(rest) in ("", *_IMPORT_FOLDERS) for rest in rests) else 0


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _from_package(path: str) -> list[str]:
    return _tails(path)[: 2 if path.partition("/")[0] in _IMPORT_FOLDERS else 1]


class Paths:
    """Finds a file under any prefix, at a cost that the number of files does not raise."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = dict.fromkeys(keys)
        self._by_tail: dict[str, str] = {}
        self._by_whole: dict[str, str] = {}
        for key in reversed(self._keys):
            self._by_tail.update(dict.fromkeys(_tails(key), key))
            self._by_whole.update(dict.fromkeys(_from_package(key), key))

    def find(self, path: str) -> str | None:
        if path in self._keys:
            return path
        near = (*map(self._by_tail.get, _from_package(path)), *map(self._by_whole.get, _tails(path)))
        return max(filter(None, near), key=lambda key: same_file(key, path), default=None)


def short(statement: Statement) -> str:
    return statement.fingerprint[:FINGERPRINT_LENGTH]


def align(statements: Sequence[Statement], entries: Sequence[Entry]) -> dict[Statement, Entry]:
    ours, theirs = [short(statement) for statement in statements], [entry.fingerprint for entry in entries]
    if ours == theirs:
        return dict(zip(statements, entries, strict=True))
    places = matches(ours, theirs)
    # A statement without a twin is found even if its block was reordered.
    counts = Counter(ours)
    their_counts = Counter(theirs)
    single = {found: at for at, found in enumerate(theirs) if their_counts[found] == 1}
    places |= {at: single[found] for at, found in enumerate(ours) if counts[found] == 1 and found in single}
    known = {}
    earliest: dict[tuple[Statement | None, str], int] = {}
    for at in sorted(places, reverse=True):
        statement, place = statements[at], places[at]
        # One that has overtaken another in its block may be reached by more inputs than the map says.
        if place <= earliest.get((statement.parent, statement.arm), place):
            earliest[statement.parent, statement.arm] = place
            known[statement] = entries[place]
    return dict(reversed(known.items()))


class Anchors:
    def __init__(self, found: FeatureMap) -> None:
        self.map = found
        self._known: dict[tuple[str, Source, str], tuple[dict[Statement, Entry], tuple[Entry, ...]]] = {}

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.map.files)

    def file(self, path: str) -> str | None:
        """The map's key for a path that may have another prefix."""
        return self._paths.find(path)

    @cached_property
    def _holders(self) -> dict[str, list[tuple[str, str]]]:
        table: dict[str, list[tuple[str, str]]] = {}
        for key, functions in self.map.files.items():
            for name, entries in functions.items():
                for fingerprint in {entry.fingerprint for entry in entries}:
                    table.setdefault(fingerprint, []).append((key, name))
        return table

    def lookalikes(self, fingerprints: Sequence[str]) -> Counter[tuple[str, str]]:
        """The map's functions that have some of these statements. Everyday ones do not count."""
        groups = (self._holders.get(fingerprint, ()) for fingerprint in dict.fromkeys(fingerprints))
        return Counter(holder for group in groups if len(group) <= _MOST_HOLDERS for holder in group)

    def _find(self, path: str, source: Source, name: str) -> tuple[Entry, ...]:
        statements = source.functions[name]
        own = self.file(path)
        functions = self.map.files[own] if own else {}
        if name in functions and "#" not in name and f"{name}#2" not in functions:
            return functions[name]
        # Renamed, moved, or one of several with one name. A function that is still where it was
        # is not this one, however alike they are: other inputs lead to a copy.
        stem = name.partition("#")[0]
        best = functions.get(name, ())
        best_score = 0.0
        for (key, other), _ in self.lookalikes([short(s) for s in statements]).most_common(_MOST_CANDIDATES):
            is_namesake = other.partition("#")[0] == stem
            is_still_there = key == own and other in source.functions
            if not is_namesake and (len(statements) < _LEAST_STATEMENTS or is_still_there):
                continue
            entries = self.map.files[key][other]
            likeness = 2 * len(align(statements, entries)) / (len(statements) + len(entries))
            is_elsewhere = own and key != own
            is_alike = likeness > _LIKENESS_ELSEWHERE if is_elsewhere else likeness >= _LEAST_LIKENESS
            score = likeness + _SAME_NAME_BONUS * (other == name)
            if is_alike and score > best_score:
                best = entries
                best_score = score
        return best

    def function(self, path: str, source: Source, name: str) -> tuple[dict[Statement, Entry], tuple[Entry, ...]]:
        """The entries of the function's statements that the map knows, and all that it has for the function."""
        if (path, source, name) not in self._known:
            entries = self._find(path, source, name) if name in source.functions else ()
            self._known[path, source, name] = align(source.scopes[name], entries), entries
        return self._known[path, source, name]

    def entry(self, path: str, source: Source, statement: Statement) -> Entry | None:
        return self.function(path, source, statement.scope)[0].get(statement)

    def fit(self, path: str, source: Source) -> tuple[int, int]:
        """How many of the statements in a file's functions the map knows, and how many there are."""
        known = sum(len(self.function(path, source, name)[0]) for name in source.functions)
        return known, sum(map(len, source.functions.values()))
