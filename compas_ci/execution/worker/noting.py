"""What the variants of the changed functions report while one input runs."""

import contextlib
import io
import marshal
import sys
import zlib
from array import array
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import islice
from types import FrameType
from typing import Any

from .symbols import numbers_of
from .wishing import LOOKED_UP_BY_THE_CHANGE, NAMED, NEARBY, THE_CHANGE, Wishes, plain

_MOST_CALLS = 300
"""Whose decisions are logged, for one input. Later ones mostly repeat them."""
_LONGEST_LOG = 400
"""Decisions of one call. A path takes a few rounds of each loop."""
_MOST_LOOKS, _MOST_SEEN = 24, 3000
"""For one input. Each takes some microseconds, and a hot statement runs a million times."""
_MOST_OF_A_PLACE = 48
"""Likewise for one operation. A loop over a table would use up the rest, and a lookup reads all of its keys."""
_MOST_TRACED_BACK, _FRAMES, _MOST_ENTRIES = 8, 3, 64
"""In so many looks, so many entries of each dictionary in so many frames are searched for the key of a value."""
_MOST_READS = 160
_MOST_ITEMS = 12
"""Of one container."""
_BEFORE_THE_CURSOR = 24
"""Bytes of a stream: the last few fields that were read."""
_LARGEST_SHARED = 256
"""CPython has one object for each integer up to this."""
_FORGET = deque[int](maxlen=0).append
_COMPARABLE = frozenset([int, str, bytes, bool, float, type(None)])


class Notes:
    def __init__(self) -> None:
        self._logs: list[array[int]] = []
        self._given: dict[int, int] = {}
        self._operands: dict[int, list[Any]] = {}
        self._wishes = Wishes()
        self._looks = 0
        self._seen = 0
        self._times: Counter[tuple[int, int]] = Counter()

    def enter(self, function: int) -> Callable[[int], None]:
        if len(self._logs) >= _MOST_CALLS:
            return _FORGET
        log = array("H", [function])
        self._logs.append(log)
        return log.append

    def give(self, function: int, value: Any) -> Any:
        """Only plain values are digested: looking at others could run the subject's code."""
        if len(self._logs) < _MOST_CALLS and type(value) in _COMPARABLE:
            self._given[function] = zlib.crc32(marshal.dumps(value, 2), self._given.get(function, 0))
        return value

    def see(self, place: int, position: int, operation: str, line: int, value: Any) -> Any:
        """One operand. The last of an operation names it."""
        if not self._operands:
            self._learn_symbols(sys._getframe(1))
        if not position:
            self._operands[place] = []
        operands = self._operands.setdefault(place, [])
        operands.append(value)
        if operation and self._seen < _MOST_SEEN and self._times[place, line] < _MOST_OF_A_PLACE:
            self._seen += 1
            self._times[place, line] += 1
            with contextlib.suppress(Exception):
                self._wishes.take(operation, operands, line)
        return value

    def _learn_symbols(self, frame: FrameType) -> None:
        with contextlib.suppress(Exception):
            self._wishes.symbols = numbers_of(frame.f_globals["__name__"].partition(".")[0])

    def got(self, line: int, value: Any) -> Any:
        """What a call or a lookup gave."""
        if line in self._wishes.changed and self._looks <= _MOST_LOOKS:
            with contextlib.suppress(Exception):
                self._wishes.read(plain(value), NAMED)
        return value

    def match(self, line: int, constants: tuple[Any, ...], value: Any) -> Any:
        self.see(0, 0, "", line, value)
        self.see(0, 1, "In", line, constants)
        return value

    def look(self, first: int, last: int, names: tuple[str, ...]) -> None:
        """Before a changed statement on these lines, which reads these names."""
        self._wishes.changed.update(range(first, last + 1))
        self._looks += 1
        if self._looks > _MOST_LOOKS:
            return
        frame = sys._getframe(1)
        variables = frame.f_locals
        self._learn_symbols(frame)
        self._wishes.reads[THE_CHANGE] = NAMED
        with contextlib.suppress(Exception):
            for name in names:
                owner, _, attribute = name.partition(".")
                value = variables.get(owner)
                value = _attributes(value).get(attribute) if attribute else value
                self._read(value, NAMED)
                for key in _keys_of(value, frame) if self._looks <= _MOST_TRACED_BACK else ():
                    self._wishes.read(plain(key), LOOKED_UP_BY_THE_CHANGE)
            for value in list(variables.values()):
                self._read(value, NEARBY)

    def _read(self, value: Any, weight: int, depth: int = 0) -> None:
        if isinstance(value, io.BytesIO):
            at = value.tell()
            self._wishes.read(value.getvalue()[max(at - _BEFORE_THE_CURSOR, 0) : at + 4], 2 * NEARBY)
        elif (found := plain(value)) is not None:
            self._wishes.read(found, weight)
            self._wishes.read(self._wishes.end_of(value), weight)
        elif depth < 2:
            for item in islice(_items(value, depth), _MOST_ITEMS):
                self._read(item, max(weight // 3, NEARBY), depth + 1)

    def take(self) -> tuple[Any, ...]:
        """The last fields of an outcome. What follows belongs to the next input."""
        if not self._logs:
            return ()
        paths = tuple(dict.fromkeys(log[:_LONGEST_LOG].tobytes() for log in self._logs))
        given = tuple(self._given.items())
        self._logs = []
        self._given = {}
        if not self._seen and not self._looks:
            return paths, given
        wishes = self._wishes
        self._wishes = Wishes()
        self._operands = {}
        self._times.clear()
        self._looks = self._seen = 0
        reads = sorted(wishes.reads.items(), key=lambda read: -read[1])[:_MOST_READS]
        return (), (), tuple(wishes.operands), tuple(reads), tuple(wishes.compared.items())


def _attributes(value: Any) -> dict[str, Any]:
    try:
        return object.__getattribute__(value, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def _keys_of(value: Any, frame: FrameType | None) -> Iterator[Any]:
    """The keys under which the function or its callers hold this very object. Some are shared, and tell nothing."""
    if value is None or type(value) is bool or (type(value) is int and abs(value) <= _LARGEST_SHARED):
        return
    for _ in range(_FRAMES):
        for held in list(frame.f_locals.values()) if frame else ():
            if dict in type(held).__mro__:
                yield from (key for key, item in islice(dict.items(held), _MOST_ENTRIES) if item is value)
        frame = frame.f_back if frame else None


def _items(value: Any, depth: int) -> Any:
    """Through the built-in types' own methods. Of any other object, only the streams that it holds."""
    kinds = type(value).__mro__
    if dict in kinds:
        return (part for item in dict.items(value) for part in item)
    for kind in (list, tuple):
        if kind in kinds:
            return kind.__iter__(value)
    return () if depth else (item for item in _attributes(value).values() if isinstance(item, io.BytesIO))
