"""What came of one input."""

import marshal
import os
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from compas_ci.execution.layout import Layout
from compas_ci.execution.worker.wire import CRASH, HANG, OK, REJECTED

__all__ = ["CRASH", "HANG", "OK", "REJECTED", "Failure", "Frame", "Outcome", "failure_of"]


class Outcome(NamedTuple):
    status: str
    digest: bytes
    """Of the canonical result."""
    error: tuple[str, str, list[tuple[str, int]]] | None
    """The exception's or signal's name, its message, and the stack's files and lines, outermost first."""
    arcs: dict[int, bytes] | None
    tree: Any
    """The canonical result, if it was asked for."""

    @staticmethod
    def load(record: bytes) -> "Outcome":
        return Outcome(*marshal.loads(record))


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    text: str
    fingerprint: str = ""
    """Of the statement; empty outside the subject's own code."""


@dataclass(frozen=True)
class Failure:
    """A crash, a hang or a refusal, located in the subject's own code."""

    status: str
    exception: str
    message: str
    frames: tuple[Frame, ...]
    place: Frame | None
    """The deepest frame in the subject's own code."""
    is_misuse: bool = False
    """The harness itself calls or imports something wrongly, which says nothing about the parser."""

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for one bug, and free of line numbers. A loop or a recursion has no single statement."""
        if not self.place:
            return self.status, self.exception
        is_spread = self.status == HANG or self.exception == "RecursionError"
        statement = "" if is_spread else self.place.fingerprint
        return self.status, self.exception, self.place.file, self.place.function, statement

    def is_same(self, old: "Failure", head: Layout) -> bool:
        """Whether this is the base's failure, though the change may have edited or moved its code."""
        if (self.status, self.exception) != (old.status, old.exception):
            return False
        if self.status == HANG or self.exception == "RecursionError" or not self.place or not old.place:
            return True
        source = head.source(old.place.file)
        statements = source.scopes.get(old.place.function, []) if source else []
        is_here = (self.place.file, self.place.function) == (old.place.file, old.place.function)
        if any(statement.fingerprint == old.place.fingerprint for statement in statements):
            return is_here and self.place.fingerprint == old.place.fingerprint
        return is_here or self.place.fingerprint == old.place.fingerprint or self.message == old.message


_MISUSES = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError", "UnboundLocalError")
_NO_STATEMENT = "-"
"""The fingerprint of a line of the subject's own at which no statement is known."""
_LEAST_RECURSIONS = 3
"""A function that is on the stack this often is part of the cycle, and not on the way to it."""
_real_path = cache(os.path.realpath)


def _frame(layout: Layout, file: str, line: int) -> Frame:
    key = layout.keys.get(_real_path(file))
    if key is None:
        return Frame(Path(file).name, line, "", "")
    source = layout.source(key)
    if not source or not (found := source.at(line)):
        return Frame(key, line, "", source.text(line) if source else "", _NO_STATEMENT)
    return Frame(key, line, found[-1].scope, source.text(line), found[-1].fingerprint)


def failure_of(outcome: Outcome, layout: Layout) -> Failure:
    exception, message, places = outcome.error or ("", "", [])
    frames = tuple(_frame(layout, file, line) for file, line in places)
    own = [frame for frame in frames if frame.fingerprint]
    place = own[-1] if own else None
    if exception == "RecursionError":  # The stack runs out anywhere; the cycle is what stays the same.
        calls = Counter(frame.function for frame in own)
        cycle = (frame for frame in own if calls[frame.function] >= _LEAST_RECURSIONS)
        place = min(cycle, key=lambda frame: frame.function, default=place)
    harness = layout.harness_file() if exception in _MISUSES and frames and not own else None
    is_misuse = bool(harness and frames[-1].file == harness.name)
    return Failure(outcome.status, exception, message.replace(f"{layout.root}/", ""), frames, place, is_misuse)
