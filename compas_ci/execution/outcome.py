"""What came of one input."""

import marshal
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from compas_ci.execution.layout import Layout
from compas_ci.execution.native.sanitizers import STACK_OVERFLOW
from compas_ci.execution.worker.errors import CAUSE, CONTEXT, REFUSING_MEMBER, Described, Error, Link
from compas_ci.execution.worker.wire import CRASH, HANG, OK, REJECTED, Part
from compas_ci.languages.source import BODY, Statement, member

__all__ = ["CRASH", "HANG", "OK", "REJECTED", "Failure", "Frame", "Misfit", "Outcome", "Written", "failure_of"]


class Written(NamedTuple):
    """What came of rewriting an input that the harness accepted."""

    status: str
    """`OK` if it was written and read back, else `DECLINED` or `UNREADABLE`."""
    digest: bytes
    """Of what was written."""
    error: Error | None
    lost: tuple[Part, ...]
    """The parts of the result that came back otherwise."""
    data: bytes | None = None
    """Like the canonical result of reading it, only if that was asked for."""
    tree: Any = None


Operand = bytes | int | tuple[int, ...]
Operands = tuple[Operand, Operand | str, int]
"""A value that was seen, one that would decide otherwise (a `str` is a regular expression), and the line or 0."""


class Misfit(NamedTuple):
    """What `feed` did with an input that was cut at these offsets, where that is not what the harness did."""

    cuts: tuple[int, ...]
    status: str
    error: Error | None
    tree: Any
    """The canonical result, if it was asked for."""


class Fed(NamedTuple):
    """What came of feeding an input in pieces."""

    agreed: int
    """So many ways to cut it gave what the whole does."""
    misfits: tuple[Misfit, ...]


class Outcome(NamedTuple):
    status: str
    digest: bytes
    """Of the canonical result."""
    error: Error | None
    """The exception's or signal's name, its message, and the stack's files and lines, outermost first.

    Then the exceptions behind it, if there are any.
    """
    arcs: dict[int, bytes] | None
    tree: Any
    """The canonical result, if it was asked for."""
    written: Written | None = None
    fed: Fed | None = None
    seconds: float = 0
    """Of CPU time, where a Python harness came to an end."""
    logs: tuple[bytes, ...] = ()
    """At the level `LIGHT`: the decisions of each call of a watched function."""
    given: tuple[tuple[int, int], ...] = ()
    """With them: each such function's number, and a digest of what it returned."""
    operands: tuple[Operands, ...] = ()
    """At the level `CLOSE`: what those functions compared."""
    reads: tuple[tuple[bytes | int, int], ...] = ()
    """With them: the values that the changed statements had at hand, each with a weight."""
    compared: tuple[tuple[int, str], ...] = ()
    """And for each line one comparison, in words."""
    messages: Sequence[bytes] = ()
    """What a protocol's harness was given. A record does not have it, so it comes last."""

    @staticmethod
    def load(record: bytes) -> "Outcome":
        outcome = Outcome(*marshal.loads(record))
        if outcome.fed:
            agreed, misfits = outcome.fed
            outcome = outcome._replace(fed=Fed(agreed, tuple(Misfit(*misfit) for misfit in misfits)))
        return outcome._replace(written=Written(*outcome.written)) if outcome.written else outcome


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

    caller: Frame | None = None
    """If `place` is in a helper that raises for others: the statement that called on it."""
    cause: "Failure | None" = None
    """The first exception, if this one only wraps it."""
    is_translation: bool = False
    """It stands for the failure of one statement next to it, and so tells as much as its `cause`."""
    is_group_of_refusals: bool = False

    @property
    def root(self) -> "Failure":
        return self.cause or self

    @property
    def _is_spread(self) -> bool:
        """A loop or a recursion has no single statement."""
        return self.status == HANG or self.exception in _RECURSIONS

    @property
    def exit_key(self) -> tuple[str, ...]:
        """Where the failure leaves the subject. Many bugs can share that; release 1 made its ids of it."""
        status = CRASH if self.is_group_of_refusals else self.status
        if not self.place:
            return status, self.exception
        statement = "" if self._is_spread else self.place.fingerprint
        return status, self.exception, self.place.file, self.place.function, statement

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for one bug, and free of line numbers: the status, the exception, its statement, and any caller."""
        source = self if self.is_translation else self.root
        caller = source.caller
        return source.exit_key + ((caller.file, caller.function, caller.fingerprint) if caller else ())

    def is_same(self, old: "Failure", head: Layout) -> bool:
        """Whether this is the base's failure, though the change may have edited, moved or wrapped its code."""
        ours = self.root
        theirs = old.root
        if ours.status != theirs.status:
            return False
        if ours.exception != theirs.exception and not ours._is_renamed(theirs):
            return False
        if ours._is_spread or not ours.place or not theirs.place:
            return True
        source = head.source(theirs.place.file)
        statements = source.scopes.get(theirs.place.function, []) if source else []
        is_here = (ours.place.file, ours.place.function) == (theirs.place.file, theirs.place.function)
        if any(statement.fingerprint == theirs.place.fingerprint for statement in statements):
            return is_here and ours.place.fingerprint == theirs.place.fingerprint
        return is_here or ours.place.fingerprint == theirs.place.fingerprint or ours._said == theirs._said

    @property
    def _said(self) -> str:
        """The message without the class's own name and without addresses."""
        return re.sub(r"0x[0-9a-f]+", "", self.message.replace(self.exception, ""))

    def _is_renamed(self, old: "Failure") -> bool:
        """Whether the two differ only in the name of their exception."""
        if not self.place or not old.place or self._said != old._said:
            return False
        return bool(self._said) or self.place.text.replace(self.exception, old.exception) == old.place.text


_RECURSIONS = ("RecursionError", STACK_OVERFLOW)
_MISUSES = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError", "UnboundLocalError")
_NO_STATEMENT = "-"
"""The fingerprint of a line of the subject's own at which no statement is known."""
_LEAST_RECURSIONS = 3
"""A function that is on the stack this often is part of the cycle, and not on the way to it."""
_LONGEST_HELPER = 6
"""In statements. A longer function that raises only at times has checks of its own, and is their place."""
_RAISING = ("Raise", "Assert")
_real_path = cache(os.path.realpath)


def _frame(layout: Layout, file: str, line: int) -> Frame:
    key = layout.keys.get(_real_path(file))
    if key is None:
        return Frame(Path(file).name, line, "", "")
    source = layout.source(key)
    if not source or not (found := source.at(line)):
        return Frame(key, line, "", source.text(line) if source else "", _NO_STATEMENT)
    return Frame(key, line, found[-1].scope, source.text(line), found[-1].fingerprint)


def _statement(layout: Layout, frame: Frame) -> Statement | None:
    source = layout.source(frame.file) if frame.fingerprint else None
    found = source.at(frame.line) if source else []
    return found[-1] if found else None


def _raises(layout: Layout, frame: Frame) -> bool:
    statement = _statement(layout, frame)
    return statement is not None and statement.form in _RAISING


def _is_helper(layout: Layout, frame: Frame, caller: Frame) -> bool:
    """Whether the frame's function serves several callers, and does little else than raise."""
    source = layout.source(frame.file)
    statement = _statement(layout, frame)
    if not source or not statement or not frame.function or frame.function == caller.function:
        return False
    body = source.scopes[frame.function]
    always_raises = not statement.enclosing and all(other.form != "Return" for other in body)
    if len(body) > _LONGEST_HELPER and not always_raises:
        return False
    name = frame.function.rpartition(".")[2]
    users = {*source.users.get(name, ()), *source.users.get(member(name), ())}
    return len(users) > 1 or frame.file != caller.file


def _caller(layout: Layout, own: Sequence[Frame]) -> Frame | None:
    if not own or not _raises(layout, own[-1]):
        return None
    at = len(own) - 1
    while at and _is_helper(layout, own[at], own[at - 1]):
        at -= 1
    return own[at] if at < len(own) - 1 else None


def _located(status: str, error: Described, layout: Layout) -> Failure:
    exception, message, places = error
    frames = tuple(_frame(layout, file, line) for file, line in places)
    own = [frame for frame in frames if frame.fingerprint]
    place = own[-1] if own else None
    if exception in _RECURSIONS:  # The stack runs out anywhere; the cycle is what stays the same.
        calls = Counter(frame.function for frame in own)
        cycle = (frame for frame in own if calls[frame.function] >= _LEAST_RECURSIONS)
        place = min(cycle, key=lambda frame: frame.function, default=place)
    harnesses = layout.harness_files if exception in _MISUSES and frames and not own else []
    is_misuse = any(frames[-1].file == harness.name for harness in harnesses)
    caller = None if status == HANG or exception in _RECURSIONS else _caller(layout, own)
    return Failure(status, exception, message.replace(f"{layout.root}/", ""), frames, place, is_misuse, caller)


def _is_in(frame: Frame, other: Frame) -> bool:
    return (frame.file, frame.function) == (other.file, other.function)


def _passes_on(wrapper: Failure, handled: Failure, layout: Layout) -> bool:
    """Whether the handler raised on purpose. If it went on to other work and failed there, that is a bug of its own."""
    if not wrapper.place or not handled.frames or not _raises(layout, wrapper.place):
        return False
    return any(_is_in(frame, handled.frames[0]) for frame in (wrapper.place, wrapper.caller) if frame)


def _is_translation(wrapper: Failure, cause: Failure, layout: Layout) -> bool:
    if not wrapper.place or not cause.place or not _is_in(wrapper.place, cause.place):
        return False
    statement = _statement(layout, cause.place)
    return statement is not None and statement.enclosing is not None and len(statement.enclosing.block(BODY)) == 1


def _root(failure: Failure, links: Sequence[Link], layout: Layout) -> Failure:
    """What a library raised and caught by itself is none of the subject's business."""
    root = failure
    latest = failure
    for link in links:
        how = link[0]
        earlier = _located(failure.status, link[1:], layout)
        if how == CONTEXT and not _passes_on(latest, earlier, layout):
            break
        latest = earlier
        if earlier.place or how not in (CAUSE, CONTEXT):
            is_caught_there = bool(root.frames and earlier.frames) and _is_in(root.frames[-1], earlier.frames[0])
            way = root.frames[:-1] if is_caught_there else root.frames
            root = replace(earlier, frames=way + earlier.frames, place=earlier.place or root.place)
    return root


def failure_of(outcome: Outcome, layout: Layout) -> Failure:
    error = outcome.error or ("", "", [])
    failure = _located(outcome.status, error[:3], layout)
    links = error[3] if len(error) > 3 else []
    root = _root(failure, links, layout)
    if root is failure:
        return failure
    is_of_refusals = links[0][0] == REFUSING_MEMBER
    is_translation = links[0][0] in (CAUSE, CONTEXT) and _is_translation(failure, root, layout)
    return replace(failure, cause=root, is_translation=is_translation, is_group_of_refusals=is_of_refusals)
