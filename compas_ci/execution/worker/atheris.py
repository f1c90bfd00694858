"""A stand-in for the `atheris` module, so that an existing `TestOneInput` works as a harness.

Atheris's own data provider cuts an input into fields. Our inputs are whole documents, and which field goes to the
parser cannot be known. So each place in the harness that takes bytes or text reads the input from its start, and no
field takes anything from another. Every other question gets the plainest answer.
"""

import contextlib
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice
from types import CodeType, FrameType, ModuleType
from typing import Any

Site = tuple[object, ...]
"""The chain of calls that led to a question."""

_SPARE_BYTES = 256
"""Numbers may take so many before they count against the input, so that settings leave a length its answer."""

_served: dict[bytes, bool] = {}
"""The last input that a provider was made for, and whether some field has had all of it."""


def was_withheld(data: bytes) -> bool:
    """Whether the harness read this input through a provider, and no field had all of it."""
    return bool(_served) and _served.get(data) is False


@cache
def _position(code: CodeType, offset: int) -> object:
    """A loop's condition is compiled twice, so the offset alone would make two places of one."""
    return next(islice(code.co_positions(), offset // 2, None)) if hasattr(code, "co_positions") else offset


def _site(by_line: bool = False) -> Site:
    site = []
    frame: FrameType | None = sys._getframe(2)
    while frame:
        site.append((id(frame.f_code), frame.f_lineno if by_line else _position(frame.f_code, frame.f_lasti)))
        frame = frame.f_back
    return tuple(site)


class FuzzedDataProvider:
    def __init__(self, data: bytes) -> None:
        self._whole = bytes(data)
        self._read: Counter[Site] = Counter()
        """The bytes that each place has taken."""
        self._drawn = 0
        """The bytes that numbers would have taken."""
        self._loops: dict[Site, tuple[int, Counter[Site], int]] = {}
        """For each place that asks what is left: its last answer, and what had been taken by then."""
        _served.clear()
        _served[self._whole] = not self._whole

    def remaining_bytes(self) -> int:
        """All of them. Asked again in a loop, what is left for the slowest field of that loop."""
        site = _site(by_line=True)
        left, read, drawn = self._loops.get(site, (len(self._whole), self._read, self._drawn))
        taken = min((self._read - read).values(), default=self._drawn - drawn)
        left = max(left - taken, 0)
        self._loops[site] = (left, self._read.copy(), self._drawn)
        return left

    def buffer(self) -> bytes:
        _served[self._whole] = True
        return self._whole

    def _advance(self, site: Site, size: int) -> None:
        self._read[site] += size
        if self._read[site] >= len(self._whole):
            _served[self._whole] = True

    def ConsumeBytes(self, count: int) -> bytes:
        site = _site()
        taken = self._whole[self._read[site] : self._read[site] + count]
        self._advance(site, len(taken))
        return taken

    def ConsumeUnicode(self, count: int) -> str:
        site = _site()
        enough = self._whole[self._read[site] : self._read[site] + 4 * count]  # A character has up to four bytes.
        text = enough.decode("utf-8", "surrogateescape")[:count]
        taken = text.encode("utf-8", "surrogateescape")
        self._advance(site, len(taken))
        return taken.decode("utf-8", "replace")

    ConsumeString = ConsumeUnicodeNoSurrogates = ConsumeUnicode

    def _draw(self, value: Any, size: int) -> Any:
        self._drawn += size
        return value

    def ConsumeIntInRange(self, low: int, high: int) -> int:
        """Mostly asked for a length, so as much as there is; `low` once the input is used up, so that loops end."""
        if low > high:
            raise RuntimeError("ConsumeIntInRange: the least value is above the greatest")
        is_used_up = self._drawn > len(self._whole) + _SPARE_BYTES
        return int(self._draw(low if is_used_up else max(low, min(high, len(self._whole))), 1))

    def ConsumeInt(self, size: int) -> int:
        return int(self._draw(0, size))

    ConsumeUInt = ConsumeInt

    def ConsumeBool(self) -> bool:
        return bool(self._draw(False, 1))

    def ConsumeFloatInRange(self, low: float, _high: float) -> float:
        return float(self._draw(low, 8))

    def ConsumeFloat(self) -> float:
        return self.ConsumeFloatInRange(0, 1)

    ConsumeRegularFloat = ConsumeProbability = ConsumeFloat

    def ConsumeIntList(self, count: int, size: int) -> list[int]:
        return [self.ConsumeInt(size) for _ in range(count)]

    def ConsumeIntListInRange(self, count: int, low: int, _high: int) -> list[int]:
        return [self._draw(low, 1) for _ in range(count)]

    def ConsumeFloatListInRange(self, count: int, low: float, high: float) -> list[float]:
        return [self.ConsumeFloatInRange(low, high) for _ in range(count)]

    def ConsumeFloatList(self, count: int) -> list[float]:
        return self.ConsumeFloatListInRange(count, 0, 1)

    ConsumeRegularFloatList = ConsumeProbabilityList = ConsumeFloatList

    def PickValueInList(self, values: Sequence[Any]) -> Any:
        return self._draw(values[0], 1)


def stand_in() -> ModuleType:
    module = ModuleType("atheris")
    vars(module).update(
        FuzzedDataProvider=FuzzedDataProvider,
        ALL_REMAINING=sys.maxsize,
        enabled_hooks=set(),
        instrument_imports=lambda *_, **__: contextlib.nullcontext(),
        instrument_func=lambda function: function,
        **dict.fromkeys(("instrument_all", "Setup", "Fuzz"), lambda *_, **__: None),
    )
    return module
