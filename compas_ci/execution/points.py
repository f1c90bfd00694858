"""From traced arcs to *points*: statements, and branches whose condition was false."""

from array import array
from collections.abc import Iterable, Mapping

from compas_ci.execution.layout import Layout
from compas_ci.execution.worker.tracing import step
from compas_ci.languages.source import Source, Statement

_FILE_SHIFT = 24
"""A point is a file's number, a statement's in the 23 bits below that, and one bit for a false condition."""


class _Arcs(dict[int, tuple[int, ...]]):
    """The points that each arc of one file shows, worked out when it is first seen."""

    def __init__(self, source: Source | None, number: int) -> None:
        self._source = source
        self._base = number << _FILE_SHIFT

    def __missing__(self, arc: int) -> tuple[int, ...]:
        found: list[int] = []
        start, end = step(arc)
        if self._source:
            found += [self._base | statement.number << 1 for statement in self._source.at(end)]
            found += [self._base | branch.number << 1 | 1 for branch in self._source.skipped(start, end)]
        self[arc] = points = tuple(found)
        return points


class Points:
    """Numbers the points of some files of one side."""

    def __init__(self, layout: Layout, keys: Iterable[str]) -> None:
        self.layout = layout
        self.keys = sorted(keys)
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self._arcs: dict[int, _Arcs] = {}

    def of(self, key: str, statement: Statement, skipped: bool = False) -> int:
        return self.numbers[key] << _FILE_SHIFT | statement.number << 1 | skipped

    def reached(self, arcs: Mapping[int, bytes] | None) -> set[int]:
        found: set[int] = set()
        for number, packed in (arcs or {}).items():
            if number not in self._arcs:
                self._arcs[number] = _Arcs(self.layout.source(self.keys[number]), number)
            found.update(*map(self._arcs[number].__getitem__, array("q", packed)))
        return found
