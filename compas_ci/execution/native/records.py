"""The files through which we talk to the driver. `runtime/driver.c` and `runtime/trace.h` have the same layouts."""

import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

SIZE = struct.Struct("=Q")
_BATCH = struct.Struct("=QQQQQdd")
_INPUT = struct.Struct("=QQQ")
_RECORD = struct.Struct("=iiIIIfQQQQ")
_REFUSAL = -1
WANTS_VERDICT, WANTS_COST = 64, 128
BYTES_OF_A_STEP = 128
"""Of an allocation."""
IS_NEW, IS_NEAR = 1, 2
"""A verdict: the input is the first accepted or refused one to run some block; it runs a changed function."""
_MARKS, _BYTES_OF_A_MARK, _CHANGED = 1 << 22, 4, b"\x04"
COMPARISON = struct.Struct("=QBBBB32s32s4x")


class Ending(IntEnum):
    RETURNED = 0
    DIED = 1
    HUNG = 2
    OUT_OF_MEMORY = 3
    PUT_OFF = 4
    """The input is run again in a new process, and this record only accounts for what it printed."""
    GREEDY = 5
    """It was cut off when it asked for more than the batch's largest block."""


class Limits(NamedTuple):
    is_isolated: bool
    most_hangs: int
    memory: int
    """In bytes."""
    largest_block: int
    """Of one allocation under AddressSanitizer, or 0 for any."""
    timeout: float
    deadline: float


class Record(NamedTuple):
    ending: int
    code: int
    """What the harness returned, or the status of its process."""
    blocks: bytes
    frames: bytes
    comparisons: bytes
    output: slice
    complaint: slice
    """Its part of all that the batch wrote to standard error."""
    seconds: float
    """Of CPU time, if that was wanted."""

    @property
    def is_refusal(self) -> bool:
        """The harness must have returned."""
        return self.code == _REFUSAL


Glance = tuple[bytes | int | None, int, int]
"""An input's output, None for a refusal, or how it failed; its steps, which are blocks with repeats; and its verdict.

Plain, since there are thousands a second.
"""


def reset_marks(fd: int, changed: Iterable[tuple[int, int]]) -> None:
    """No block has run, and the code between these addresses is changed."""
    os.ftruncate(fd, 0)
    os.ftruncate(fd, _MARKS)
    for start, end in changed:
        first = start // _BYTES_OF_A_MARK
        os.pwrite(fd, _CHANGED * (end // _BYTES_OF_A_MARK - first), first % _MARKS)


def packed_batch(inputs: Sequence[tuple[bytes, int]], limits: Limits) -> bytes:
    """Each input comes with what is wanted of it."""
    parts = [_BATCH.pack(len(inputs), *limits)]
    start = _BATCH.size + len(inputs) * _INPUT.size
    for data, wants in inputs:
        parts.append(_INPUT.pack(start, len(data), wants))
        start += len(data)
    return b"".join([*parts, *(data for data, _ in inputs)])


def records_in(ledger: bytes) -> Iterator[Record]:
    at = output = complaint = 0
    while at < len(ledger):
        fields = _RECORD.unpack_from(ledger, at)
        ending, code, blocks, frames, comparisons, seconds, output_end, complaint_end, _, _ = fields
        blocks_at = at + _RECORD.size
        frames_at = blocks_at + blocks * SIZE.size
        comparisons_at = frames_at + frames * SIZE.size
        at = comparisons_at + comparisons * COMPARISON.size
        if ending != Ending.PUT_OFF:
            parts = ledger[blocks_at:frames_at], ledger[frames_at:comparisons_at], ledger[comparisons_at:at]
            yield Record(ending, code, *parts, slice(output, output_end), slice(complaint, complaint_end), seconds)
        output = output_end
        complaint = complaint_end


def glances_in(ledger: bytes, output: bytes) -> list[Glance]:
    """Of a batch that wanted verdicts, whose records are all of one size."""
    glances: list[Glance] = []
    start = 0
    for ending, code, _, _, _, _, end, _, steps, verdict in _RECORD.iter_unpack(ledger):
        if not ending:
            glances.append((None if code == _REFUSAL else output[start:end], steps, verdict))
        elif ending != Ending.PUT_OFF:
            glances.append((ending, steps, verdict))
        start = end
    return glances
