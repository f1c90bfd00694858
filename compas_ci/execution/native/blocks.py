"""The lines of a block of machine code.

Each block begins with a call of our hook, which records the address that the call returns to. The block lasts until
the function's next such call. No compiler but clang lists them, so they are found by their bytes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from compas_ci.execution.native.binaries import Binary, Spot
from compas_ci.languages.rust.language import RUST

_X86_CALL = re.compile(rb"(?=(\xe8|\xff\x15)(....))", re.S)
"""A direct one, or one through the table of a library's functions."""
_ARM_CALL = 0b100101
_ARM_DISTANCE_BITS = 26


class Call(NamedTuple):
    start: int
    end: int
    target: int


def _x86_calls(code: bytes, address: int) -> Iterator[Call]:
    """And bytes that look like one, whose target is then nonsense."""
    for found in _X86_CALL.finditer(code):
        end = address + found.end(2)
        yield Call(address + found.start(), end, end + int.from_bytes(found[2], "little", signed=True))


def _arm_calls(code: bytes, address: int) -> Iterator[Call]:
    for at in range(0, len(code), 4):
        kind, distance = divmod(int.from_bytes(code[at : at + 4], "little"), 1 << _ARM_DISTANCE_BITS)
        if kind == _ARM_CALL:
            distance -= distance >> (_ARM_DISTANCE_BITS - 1) << _ARM_DISTANCE_BITS
            yield Call(address + at, address + at + 4, address + at + 4 * distance)


CALLS = {"EM_X86_64": _x86_calls, "EM_AARCH64": _arm_calls}


def _lines_by_gcc(binary: Binary, start: int, _hook: Call, end: int, _is_last: bool) -> frozenset[Spot]:
    """A block begins with its call. Where ways only meet, that has no row, and lies in one of the block before."""
    return frozenset(row[2:] for row in binary.rows_within(start, end) if row[0] >= start)


def _lines_by_llvm(binary: Binary, start: int, hook: Call, end: int, is_last: bool) -> frozenset[Spot]:
    """The next block may restore registers before its call. A row that runs on into that call is the next block's."""
    rows = binary.rows_within(start, end)
    return frozenset(row[2:] for row in rows if is_last or row[1] <= end or row[0] < hook.end)


def blocks_around(binary: Binary, address: int, has_gcc: bool) -> dict[int, frozenset[Spot]]:
    """The lines of each block of the function that has this one, by the address that its hook returns to."""
    start, end = binary.function_at(address - 1) or (address - 1, address)
    row = next(binary.rows_within(start, end), None)
    if not row:
        return {address: frozenset()}
    calls = list(CALLS[binary.machine](binary.code(start, end), start)) if binary.machine in CALLS else []
    targets = {call.target for call in calls if call.end == address}
    hooks = [call for call in calls if call.target in targets]
    if not hooks:
        return {address: frozenset(row[2:] for row in binary.rows_within(address - 1, address + 1))}
    starts = [start, *(hook.start for hook in hooks[1:])]
    ends = [*starts[1:], end]
    lines = _lines_by_gcc if has_gcc and not RUST.owns(row[2]) else _lines_by_llvm
    return {
        hook.end: lines(binary, first, hook, last, last == end)
        for first, hook, last in zip(starts, hooks, ends, strict=True)
    }
