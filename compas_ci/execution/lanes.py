"""Doing tasks on several cores, with the results in order.

A lane is a fork of this process, so it has the loaded spec for free. It makes its own inputs and
has its own workers; only small summaries come back.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cache, partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeVar

from compas_ci.errors import CompasError

Task = TypeVar("Task", contravariant=True)
Report = TypeVar("Report", covariant=True)
Result = TypeVar("Result")


class Lane(Protocol[Task, Report]):
    def do(self, task: Task, /) -> Report: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut the cleaning short.
    sys.exit()


def _serve(connection: Connection, opened: AbstractContextManager[Lane[Any, Any]]) -> None:
    for number in (signal.SIGINT, signal.SIGHUP):  # The parent gets these too, and ends its lanes.
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    stack = contextlib.ExitStack()
    try:
        lane = stack.enter_context(opened)
        while True:
            connection.send((True, lane.do(connection.recv())))
    except (EOFError, BrokenPipeError, ConnectionResetError):
        pass
    except Exception as error:
        connection.send((False, CompasError(str(error)) if isinstance(error, CompasError) else error))
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        stack.close()


def _start(opened: Callable[[], AbstractContextManager[Lane[Any, Any]]], lanes: dict[Connection, int]) -> Connection:
    """Forks a lane, and adds it to the others."""
    ours, theirs = Pipe()
    if not (pid := os.fork()):
        try:
            for connection in (ours, *lanes):
                connection.close()
            _serve(theirs, opened())
        finally:
            os._exit(0)
    theirs.close()
    lanes[ours] = pid
    return ours


def _receive(connection: Any) -> Any:
    try:
        is_report, value = connection.recv()
    except (EOFError, ConnectionResetError):
        raise CompasError("A process that generates inputs died; the machine may be out of memory.") from None
    if not is_report:
        raise value
    return value


def _end(lanes: dict[Connection, int]) -> None:
    for connection, pid in lanes.items():
        connection.close()
        os.kill(pid, signal.SIGTERM)
    for pid in lanes.values():
        os.waitpid(pid, 0)


class Lanes(Generic[Task, Report]):
    def __init__(
        self, count: int, make: Callable[[], AbstractContextManager[Lane[Task, Report]]], own: Lane[Task, Report]
    ) -> None:
        """With a `count` of one, `own` works in this process. Else the first fork borrows it; others call `make`."""
        self.count = count
        self._own = own
        self._lanes: dict[Connection, int] = {}
        for number in range(count if count > 1 else 0):
            _start(make if number else lambda: contextlib.nullcontext(own), self._lanes)

    def map(self, tasks: Iterable[Task], meanwhile: Callable[[], None] | None = None) -> Generator[Report, None, None]:
        """A task is taken from `tasks` when a lane is free. Left early, this waits for those under way.

        If the lanes are processes of their own, this one calls `meanwhile` once they have their first tasks.
        """
        if not self._lanes:
            yield from map(self._own.do, tasks)
            return
        waiting, free = enumerate(tasks), list(self._lanes)
        busy: dict[Any, int] = {}
        finished: dict[int, Report] = {}
        due = 0
        try:
            while True:
                while free and (taken := next(waiting, None)):
                    busy[lane := free.pop()] = taken[0]
                    with contextlib.suppress(BrokenPipeError):
                        lane.send(taken[1])
                while due in finished:
                    yield finished.pop(due)
                    due += 1
                if not busy:
                    return
                if meanwhile:
                    meanwhile()
                    meanwhile = None
                for ready in wait(list(busy)):
                    finished[busy.pop(ready)] = _receive(ready)
                    free.append(ready)  # type: ignore[arg-type]
        except GeneratorExit:
            for ready in busy:
                if not ready.closed:
                    _receive(ready)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _end(self._lanes)
        self._lanes = {}


class _Errand(NamedTuple):
    work: Callable[[], object]

    def do(self, _task: None, /) -> object:
        return self.work()


@contextlib.contextmanager
def beside(work: Callable[[], Result], has_core: bool) -> Iterator[Callable[[], Result]]:
    """Gives a function that waits for the work's result. Without a core to spare, it does the work then."""
    if not has_core:
        yield cache(work)
        return
    lanes: dict[Connection, int] = {}
    connection = _start(lambda: contextlib.nullcontext(_Errand(work)), lanes)
    try:
        connection.send(None)
        yield cache(partial(_receive, connection))
    finally:
        _end(lanes)
