"""From the logs of the watched functions to *arms* (one way of one decision) and *paths* (the arms of one call)."""

import zlib
from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from compas_ci.execution.runner import Row
from compas_ci.execution.worker.variants import CONDITION, LOOP_TEST, ROUND, Site
from compas_ci.inputs.pool import Way

_BASE = 1 << 20
"""Sets the base's arms apart from the head's."""
_REMEMBERED = 1 << 14


class Path(NamedTuple):
    function: int
    digest: int


class _Call(NamedTuple):
    path: Path
    arms: frozenset[int]
    """As points of a pool, where they are the negative ones."""
    shared: int
    """A digest of its way through the conditions that both sides have."""


def arm(site: int, taken: bool) -> int:
    """Of the head."""
    return -1 - (2 * site + taken)


def _within_rounds(codes: Sequence[int], sites: Sequence[Site], most: int) -> Iterator[int]:
    """Leaves out what a loop does after so many rounds."""
    rounds: dict[int, int] = {}
    for code in codes:
        number = code >> 1
        site = sites[number]
        if site.kind == ROUND:
            rounds = {loop: count for loop, count in rounds.items() if number not in sites[loop].loops[:-1]}
            rounds[number] = rounds.get(number, 0) + 1
        is_last_test = site.kind == LOOP_TEST and rounds.get(site.loops[-1], 0) >= most
        if not is_last_test and all(rounds.get(loop, 0) <= most for loop in site.loops):
            yield code


class Decisions:
    def __init__(self, sides: Sequence[Sequence[Site]], rounds: int) -> None:
        """`sides` has the sites of the head, and then those of the base."""
        self.sites = sides[0]
        self._sides = sides
        self._rounds = rounds
        texts = [{(site.function, site.text) for site in sites if site.text} for sites in sides]
        self._shared = {key: number for number, key in enumerate(sorted(texts[0] & texts[-1]))}
        self._call = lru_cache(maxsize=_REMEMBERED)(self._read)

    def _read(self, side: int, log: bytes) -> _Call:
        sites = self._sides[side]
        function, *codes = array("H", log)
        kept = array("H", _within_rounds(codes, sites, self._rounds))
        numbered = ((self._shared.get((function, sites[code >> 1].text)), code & 1) for code in kept)
        shared = hash((function, *(pair for pair in numbered if pair[0] is not None)))
        arms = frozenset(-1 - code - side * _BASE for code in codes)
        return _Call(Path(function, zlib.crc32(kept, side)), arms, shared)

    def of(self, row: Row) -> tuple[Way, list[Path]]:
        """How an input went through the functions on both sides, and its paths on the head."""
        calls = [[self._call(side, log) for log in outcome.logs] for side, outcome in enumerate(row)]
        head = calls[0]
        every = [call for side in calls for call in side]
        theirs = dict(row[-1].given)
        differs = any(theirs.get(function, digest) != digest for function, digest in row[0].given)
        if head and calls[-1]:
            functions = {call.path.function for call in head} & {call.path.function for call in calls[-1]}
            ways = [{call.shared for call in side if call.path.function in functions} for side in (head, calls[-1])]
            differs |= ways[0] != ways[1]
        arms = frozenset[int]().union(*(call.arms for call in every))
        return Way(arms, [hash(call.path) for call in every], differs), [call.path for call in head]

    def conditions(self, function: int, arms: set[int]) -> Iterator[tuple[Site, list[bool]]]:
        """Those of one of the head's functions that were tested, each with the ways that it went."""
        for number, site in enumerate(self.sites):
            ways = [taken for taken in (False, True) if arm(number, taken) in arms]
            if ways and site.function == function and site.kind in (CONDITION, LOOP_TEST):
                yield site, ways

    def open_lines(self, arms: set[int]) -> set[int]:
        """Of either side."""
        lines = set()
        for side, sites in enumerate(self._sides):
            for number, site in enumerate(sites):
                if not {arm(number, taken) - side * _BASE for taken in (True, not site.text)} <= arms:
                    lines.add(site.line)
        return lines
