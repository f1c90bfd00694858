"""Where an input is cut for `feed`.

The cuts depend on the bytes alone, and mostly on those near them. So both sides get the same, and a fault keeps showing
while its input is reduced.
"""

import heapq
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from zlib import crc32

from compas_ci.execution.worker.feeding import Cuts, Given
from compas_ci.samples.cutting import cut
from compas_ci.samples.structure import Span, is_binary

_TOKEN = re.compile(rb"[\w\x80-\xff]+|\s+|\0+|[^\w\s\0\x80-\xff]+")
"""A word, a gap, or a run of signs such as `-->`."""
_END_OF_A_PART = re.compile(rb"[\n>}\])]+")
"""In text: of a line, a tag or a group in brackets."""
_MOST_CUTS = 512
"""Of one input. Many parsers read an unfinished part again for each piece."""
_LEAST_SINGLES, _BYTES_FOR_SINGLES = 2, 128
"""An input is also cut at just one place, for so many places, or for as many as make so many bytes in all."""
_LONGEST_IN_FULL = 256
"""In bytes. To describe a finding, an input up to this size is cut in two at each place."""
_CONTEXT = 3
"""So many bytes on each side of a place decide whether it is one of those."""
_REMEMBERED = 512
"""A batch, which goes to each side."""


def tokens(data: bytes) -> list[Span]:
    return [found.span() for found in _TOKEN.finditer(data)]


def _borders(data: bytes) -> list[int]:
    """Of the records of a binary input, or of the parts of a text."""
    if is_binary(data):
        return sorted({at for group in cut(data).groups for part in group for at in (part.start, part.end)})
    return [found.end() for found in _END_OF_A_PART.finditer(data)]


def _stretch(data: bytes, places: Sequence[int]) -> Cuts:
    """All of the places, if they are not too many."""
    start = crc32(data) % max(len(places) - _MOST_CUTS + 1, 1)
    return tuple(at for at in places[start : start + _MOST_CUTS] if 0 < at < len(data))


@lru_cache(maxsize=_REMEMBERED)
def _cuttings(data: bytes, in_full: bool) -> list[Cuts]:
    """In two; at the borders of its parts; between all tokens; inside each token; and byte by byte."""
    everywhere = _stretch(data, range(1, len(data)))
    singles = max(_LEAST_SINGLES, _BYTES_FOR_SINGLES // max(len(data), 1))
    if in_full and len(data) <= _LONGEST_IN_FULL:
        singles = len(data)
    chosen = heapq.nsmallest(singles, everywhere, key=lambda at: crc32(data[max(at - _CONTEXT, 0) : at + _CONTEXT]))
    spans = tokens(data)
    between = [start for start, _ in spans]
    inside = [(start + end) // 2 for start, end in spans if end - start > 1]
    several = [_stretch(data, places) for places in (_borders(data), between, inside)]
    return list(filter(None, dict.fromkeys([*((at,) for at in sorted(chosen)), *several, everywhere])))


def cuttings(given: Given, in_full: bool = False) -> list[Cuts]:
    """The ways to cut it. A sequence is always cut between its messages, so those places are not listed."""
    if not isinstance(given, list):
        return _cuttings(given, in_full)
    ends = set(accumulate(map(len, given)))
    ways = (tuple(at for at in cuts if at not in ends) for cuts in _cuttings(b"".join(given), in_full))
    return list(filter(None, dict.fromkeys(ways)))
