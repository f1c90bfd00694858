"""Messages between us and a worker: a length, then plain data, on a pipe of their own."""

import marshal
import os
from typing import Any

OK, REJECTED, CRASH, HANG = "ok", "rejected", "crash", "hang"
DECLINED, UNREADABLE = "declined", "unreadable"
"""Of rewriting: the writer refused the input, or the reader what was written."""
Part = tuple[str | int, ...]
"""The keys and indexes that lead to a part of a result."""


def send(fd: int, message: Any) -> None:
    data = marshal.dumps(message, 4)
    view = memoryview(len(data).to_bytes(8, "big") + data)
    while view:
        view = view[os.write(fd, view) :]


def _read(fd: int, size: int) -> bytes:
    pieces = []
    while size:
        piece = os.read(fd, min(size, 1 << 20))
        if not piece:
            raise EOFError
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def receive(fd: int) -> Any:
    return marshal.loads(_read(fd, int.from_bytes(_read(fd, 8), "big")))
