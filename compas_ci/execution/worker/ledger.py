"""The memory in which a child leaves its outcomes, so that they outlast its death."""

import marshal
import mmap
import struct
import time
from typing import Any

OUT_OF_MEMORY, LOST_TRACE, FINISHED = 1, 2, 3
"""Why a child stopped. One that gives no reason died."""

_SIZE = 96 << 20
_LARGEST_RECORD = 32 << 20
_PROGRESS = struct.Struct("=Qd")
_MEMORY = struct.Struct("=QQ")
_MEMORY_AT = _PROGRESS.size
_REASON_AT = _MEMORY_AT + _MEMORY.size
_RECORDS_AT = _REASON_AT + 1


class Ledger:
    def __init__(self) -> None:
        self._shared = mmap.mmap(-1, _SIZE)
        self._end = _RECORDS_AT
        self.done = 0
        """The records that this process has written for the batch."""

    def clear(self) -> None:
        """Before a batch, in the process that reads and in the one that writes."""
        self._end = _RECORDS_AT
        self.done = 0
        self._shared[_REASON_AT] = 0
        _PROGRESS.pack_into(self._shared, 0, 0, time.monotonic())

    def write(self, record: tuple[Any, ...], now: float) -> bool:
        """A record has the fields of an `Outcome`. Returns whether there is room for another."""
        data = marshal.dumps(record, 4)
        if len(data) > _LARGEST_RECORD:
            data = marshal.dumps((*record[:4], None, *(written[:4] for written in record[5:6] if written)), 4)
        end = self._end + 4 + len(data)
        self._shared[self._end : end] = len(data).to_bytes(4, "big") + data
        self._end = end
        self.done += 1
        self._shared[:_MEMORY_AT] = _PROGRESS.pack(self.done, now)  # `pack_into` would show zeros in between.
        return end < _SIZE - _LARGEST_RECORD - 4096

    def progress(self) -> tuple[int, float]:
        """The number of finished inputs, and when the running one began."""
        return _PROGRESS.unpack_from(self._shared)

    def records(self) -> list[bytes]:
        records = []
        at = _RECORDS_AT
        for _ in range(self.progress()[0]):
            end = at + 4 + int.from_bytes(self._shared[at : at + 4], "big")
            records.append(self._shared[at + 4 : end])
            at = end
        return records

    def set_ceilings(self, used: int, reserved: int) -> None:
        _MEMORY.pack_into(self._shared, _MEMORY_AT, used, reserved)

    def ceilings(self) -> tuple[int, int]:
        """What the child used and had reserved before its first input, each with `memory` added. Zero until known."""
        return _MEMORY.unpack_from(self._shared, _MEMORY_AT)

    def give_reason(self, reason: int) -> None:
        self._shared[_REASON_AT] = reason

    def reason(self) -> int:
        return self._shared[_REASON_AT]
