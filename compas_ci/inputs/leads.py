"""A *lead* is an input that was watched closely: what the change read and compared, and where the input has that."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from compas_ci.execution.outcome import Operands, Outcome
from compas_ci.execution.worker.wishing import LOOKED_UP, NAMED
from compas_ci.generation.editing import editable
from compas_ci.generation.generator import Input
from compas_ci.inputs.supply import Supply
from compas_ci.model.grammar import Call
from compas_ci.samples.cutting import cut
from compas_ci.samples.spellings import Spelling, Value, places
from compas_ci.samples.structure import Span, Structure, is_binary
from compas_ci.samples.text import Text

_MOST_WINDOWS = 24
_SHORTEST_ARGUMENT = 2
_TELLING = 3
"""In bytes. A shorter value stands in many places by chance, though a key less often."""
_BEHIND_A_KEY = 12
"""In bytes. So near to it, a short value is likely the key's own."""
_MOST_PLACES_OF_A_NUMBER = 8
_MOVED_WEIGHT = 6


@dataclass(frozen=True)
class Window:
    """The input, one of its messages, or a part of it as it is before it is packed."""

    data: bytes
    put: Callable[[bytes], bytes | None]
    """The whole input with other bytes here."""
    is_derived: bool = False
    """It is an argument of one of the spec's generators, which may have a notation of its own."""

    @cached_property
    def structure(self) -> Structure:
        if not self.is_derived:
            return cut(self.data)
        return Text(self.data) if self.is_text else Structure(self.data)

    @cached_property
    def is_text(self) -> bool:
        """Some formats are text with binary data in between."""
        if not is_binary(self.data):
            return True
        return len(self.data.translate(None, _PRINTABLE)) < len(self.data) * (1 - _MOSTLY_TEXT)


_PRINTABLE = bytes(range(0x20, 0x7F)) + b"\r\n\t"
_MOSTLY_TEXT = 0.6
"""Of random bytes, 38% are printable."""


class Spot(NamedTuple):
    window: Window
    spans: Sequence[Span]
    weight: float
    is_key: bool = False


def _windows(made: Input, supply: Supply) -> Iterator[Window]:
    for portion in reversed(supply.portions(made.data)):
        yield Window(portion.data, portion.put)
    tree = supply.derivation(made.recipe, made.data)
    calls = [(path, node) for path, node in editable(tree) if type(node.expr) is Call] if tree else []
    for path, node in calls:
        for at, argument in enumerate(node.kids[:-1]):
            if tree and isinstance(argument.data, bytes) and len(argument.data) >= _SHORTEST_ARGUMENT:
                yield Window(argument.data, partial(supply.generator.rewritten, tree, (*path, at)), is_derived=True)
    if not calls:
        yield from (Window(view.data, view.put) for view in cut(made.data).views())


class Lead:
    def __init__(self, made: Input, outcomes: Sequence[Outcome], supply: Supply, moved: int | None) -> None:
        """`moved` is where the input differs from its parent, if that changed the trace."""
        self.input = made
        self._supply = supply
        self._moved = moved
        self.operands: list[Operands] = list(dict.fromkeys(one for side in outcomes for one in side.operands))
        self._reads: dict[Value, int] = {}
        for value, weight in (read for side in outcomes for read in side.reads):
            self._reads[value] = max(self._reads.get(value, 0), weight)

    @property
    def reaches_change(self) -> bool:
        return NAMED in self._reads.values()

    @cached_property
    def windows(self) -> list[Window]:
        """Of a large derivation, first those that hold what was read."""
        whole, *others = _windows(self.input, self._supply)
        telling = [value for value in self._reads if isinstance(value, bytes) and len(value) >= _TELLING]
        if len(others) > _MOST_WINDOWS:
            others.sort(key=lambda window: -sum(value in window.data for value in telling))
        return [whole, *others[:_MOST_WINDOWS]]

    @cached_property
    def _votes(self) -> Counter[Spelling]:
        """How many of the numbers that are keys the input has in each spelling. A format writes all of them alike."""
        keys = [value for value, weight in self._reads.items() if isinstance(value, int) and weight >= LOOKED_UP]
        whole = self.windows[0]
        return Counter(spelling for key in keys if key > 0xFF for spelling, _ in places(whole.data, key, whole.is_text))

    def _places(self, window: Window, value: Value, weight: int) -> list[Span]:
        """In the likeliest spelling: that of the other keys, or else the widest."""
        found = places(window.data, value, window.is_text)
        if isinstance(value, int) and weight >= LOOKED_UP and self._votes:
            usual = self._votes.most_common(1)[0][0]
            return next((spans for spelling, spans in found if spelling is usual), [])
        return next((spans for _, spans in found), [])

    def _spots_of(self, value: Value, weight: int) -> Iterator[Spot]:
        found = []
        for window in self.windows:
            spans = self._places(window, value, weight)
            if spans and (isinstance(value, bytes) or len(spans) <= _MOST_PLACES_OF_A_NUMBER):
                found.append((window, spans))
        for window, spans in found:
            is_telling = spans[0][1] - spans[0][0] + (weight >= LOOKED_UP) >= _TELLING
            share = weight * (1 if is_telling else 0.3) / len(found) / len(spans) ** 0.5
            yield Spot(window, spans, share, is_key=weight >= LOOKED_UP)

    @cached_property
    def spots_by_value(self) -> dict[Value, list[Spot]]:
        return {value: list(self._spots_of(value, weight)) for value, weight in self._reads.items()}

    @cached_property
    def spots(self) -> list[Spot]:
        """The places that the change may read."""
        spots = [spot for spots in self.spots_by_value.values() for spot in spots]
        is_whole = self.windows[0].data == self.input.data
        if is_whole and self._moved is not None and self._moved < len(self.input.data):
            spots.append(Spot(self.windows[0], [(self._moved, self._moved + 1)], _MOVED_WEIGHT))
        return spots

    def near(self, window: Window, spans: Sequence[Span]) -> list[Span]:
        """Those within a longer value that was read, or right behind a key."""
        regions = self._regions.get(id(window), ())
        return [span for span in spans if any(start <= span[0] and span[1] <= end for start, end in regions)]

    def has_regions(self, window: Window) -> bool:
        return id(window) in self._regions

    @cached_property
    def _regions(self) -> dict[int, list[Span]]:
        regions: dict[int, list[Span]] = {}
        for spot in self.spots:
            start, end = spot.spans[0]
            if len(spot.spans) == 1 and (spot.is_key or end - start > _TELLING):
                regions.setdefault(id(spot.window), []).append((start, end + spot.is_key * _BEHIND_A_KEY))
        return regions
