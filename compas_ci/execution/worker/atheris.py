"""A stand-in for the `atheris` module, so that an existing `TestOneInput` works as a harness.

Atheris's own data provider would spend an input's first bytes on deciding how to read the rest.
This one hands the input over whole, and answers every other question with the plainest value.
"""

import contextlib
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any


class FuzzedDataProvider:
    def __init__(self, data: bytes) -> None:
        self._data = data

    def remaining_bytes(self) -> int:
        return len(self._data)

    def buffer(self) -> bytes:
        return self._data

    def ConsumeBytes(self, count: int) -> bytes:
        taken, self._data = self._data[:count], self._data[count:]
        return taken

    def ConsumeUnicode(self, count: int) -> str:
        text = self._data.decode("utf-8", "replace")
        self._data = text[count:].encode()
        return text[:count]

    ConsumeString = ConsumeUnicodeNoSurrogates = ConsumeUnicode

    def ConsumeIntInRange(self, low: int, high: int) -> int:
        """Mostly asked for a length, so as much as there is."""
        return max(low, min(high, len(self._data)))

    def PickValueInList(self, values: Sequence[Any]) -> Any:
        return values[0]

    def ConsumeBool(self) -> bool:
        return False

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("Consume"):
            raise AttributeError(name)
        least = (lambda low=0, *_: low) if name.endswith("InRange") else (lambda *_: 0)
        return (lambda count, *rest: [least(*rest)] * count) if "List" in name else least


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
