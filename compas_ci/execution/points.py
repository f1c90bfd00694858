"""From traced arcs to *points*: statements, and branches whose condition was false."""

from array import array
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain

from compas_ci.execution.layout import Layout
from compas_ci.execution.worker.tracing import FROM_OUTSIDE, LINE_BITS, step
from compas_ci.languages.compiled.running import Flow
from compas_ci.languages.compiled.statements import CompiledSource
from compas_ci.languages.source import Source, Statement

_REMEMBERED_TRACES = 256
_FILE_SHIFT = 24
"""A point is a file's number, a statement's in the 23 bits below that, and one bit for a false condition."""


def line_arc(line: int, column: int = 0) -> int:
    """How a trace of compiled code says that a place ran. Column 0 stands for the whole line."""
    return FROM_OUTSIDE | line << LINE_BITS | column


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

    def points(self, arcs: Iterable[int]) -> set[int]:
        return set[int]().union(*map(self.__getitem__, arcs))


class _Places(dict[int, tuple[int, ...]]):
    """Likewise for compiled code: the numbers of the statements that each place shows."""

    def __init__(self, source: CompiledSource, number: int) -> None:
        self._source = source
        self._flow = Flow(source)
        self._base = number << _FILE_SHIFT
        self._shown_by = lru_cache(_REMEMBERED_TRACES)(self._points)

    def __missing__(self, arc: int) -> tuple[int, ...]:
        statements = self._source.with_code_at(*divmod(arc & ~FROM_OUTSIDE, 1 << LINE_BITS))
        self[arc] = numbers = tuple(statement.number for statement in statements)
        return numbers

    def points(self, arcs: Iterable[int]) -> set[int]:
        return self._shown_by(frozenset(chain.from_iterable(map(self.__getitem__, arcs))))

    def _points(self, shown: frozenset[int]) -> set[int]:
        ran = self._flow.ran(shown)
        skipped = {self._base | number << 1 | 1 for number in self._flow.skipped(ran)}
        return skipped.union([self._base | number << 1 for number in ran])


class Points:
    """Numbers the points of some files of one side."""

    def __init__(self, layout: Layout, keys: Iterable[str]) -> None:
        self.layout = layout
        self.keys = sorted(keys)
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self._arcs: dict[int, _Arcs | _Places] = {}

    def of(self, key: str, statement: Statement, skipped: bool = False) -> int:
        return self.numbers[key] << _FILE_SHIFT | statement.number << 1 | skipped

    def key_of(self, point: int) -> str:
        return self.keys[point >> _FILE_SHIFT]

    def reached(self, arcs: Mapping[int, bytes] | None) -> set[int]:
        found: set[int] = set()
        for number, packed in (arcs or {}).items():
            if number not in self._arcs:
                source = self.layout.source(self.keys[number])
                self._arcs[number] = (
                    _Places(source, number) if isinstance(source, CompiledSource) else _Arcs(source, number)
                )
            found |= self._arcs[number].points(array("q", packed))
        return found
