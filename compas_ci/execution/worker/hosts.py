"""Where a batch runs: in a fork of the loaded harness or, if that would lose threads, in a child that loads it."""

import contextlib
import os
import select
import signal
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from . import processes
from .child import Child, Loaded
from .instruments import INSTRUMENTS
from .ledger import Ledger
from .limits import LOAD_LIMIT, Stopwatch
from .tracing import Tracer
from .wire import receive, send

_FAILED = 70
"""The exit status of a child in which our own code failed."""


class Shared(NamedTuple):
    """What a worker's processes share."""

    setup: dict[str, Any]
    requests: int
    replies: int
    faults: int
    """The file in which a dying child says where it is."""
    ledger: Ledger

    def tracer(self, request: dict[str, Any]) -> Tracer | None:
        """One for all sources, if the request wants that."""
        return Tracer("", dict.fromkeys(request["sources"], 0)) if request["sources"] else None


class Running(NamedTuple):
    pid: int
    pipe: int
    """Has a byte when the batch is done and the child lives on, and ends when the child does."""


class Host(Protocol):
    def begin(self, inputs: list[Any], request: dict[str, Any]) -> Running: ...

    def is_used(self) -> bool:
        """Whether the next batch would run in a process that has had inputs."""

    def may_reuse(self, request: dict[str, Any], has_crashed: bool) -> bool:
        """Whether the child may run this batch too. `has_crashed` is about the batch before."""

    def retire(self) -> None:
        """Ends the child, and all that it started."""


def _start(shared: Shared, work: Callable[[int], None]) -> Running:
    ours, theirs = os.pipe()
    shared.ledger.set_ceilings(0, 0)
    if not (pid := os.fork()):
        try:
            os.setpgid(0, 0)
            for fd in (shared.requests, shared.replies, ours):
                os.close(fd)
            work(theirs)
            os._exit(0)
        finally:
            os._exit(_FAILED)
    os.close(theirs)
    return Running(pid, ours)


def _end(running: Running, spared: set[int]) -> None:
    os.close(running.pipe)
    with contextlib.suppress(OSError):
        os.killpg(running.pid, signal.SIGKILL)
    processes.end_children(spared)


def _take_batches(child: Child, batches: int, pipe: int) -> None:
    while True:
        os.write(pipe, b".")
        child.run(*receive(batches))


def _hand_over(batches: int, inputs: list[Any], request: dict[str, Any]) -> None:
    with contextlib.suppress(BrokenPipeError):  # The child's death is then the first input's outcome.
        send(batches, (inputs, request | {"inputs": None}))


class Forks:
    """Each batch, or each series of them, starts from the state of this process, which has loaded the harness."""

    def __init__(self, shared: Shared, loaded: Loaded) -> None:
        self._shared = shared
        self._loaded = loaded
        self._spared = processes.children(os.getpid())
        self._running: Running | None = None
        self._series = 0
        self._batches = -1
        self._child = Child(loaded, shared.setup, shared.ledger, shared.faults)

    def begin(self, inputs: list[Any], request: dict[str, Any]) -> Running:
        shared = self._shared
        if self._running:
            _hand_over(self._batches, inputs, request)
            return self._running
        INSTRUMENTS.prepare(request)
        self._series = request["series"]
        theirs, self._batches = os.pipe()

        def work(pipe: int) -> None:
            os.close(self._batches)
            child = self._child
            if tracer := shared.tracer(request):
                child = Child(self._loaded._replace(tracer=tracer), shared.setup, shared.ledger, shared.faults)
            child.settle()
            child.run(inputs, request)
            if self._series:
                _take_batches(child, theirs, pipe)

        self._running = _start(shared, work)
        os.close(theirs)
        return self._running

    def is_used(self) -> bool:
        return self._running is not None

    def may_reuse(self, request: dict[str, Any], has_crashed: bool) -> bool:
        return bool(request["series"] == self._series)

    def retire(self) -> None:
        if self._running:
            os.close(self._batches)
            _end(self._running, self._spared)
        self._running = None


class Resident:
    """A child loads the harness itself, and is kept from batch to batch until it is retired."""

    def __init__(self, shared: Shared, load: Callable[[Tracer | None], Loaded]) -> None:
        self._shared = shared
        self._load = load
        self._running: Running | None = None
        self._batches = -1

    def _live(self, batches: int, pipe: int, request: dict[str, Any]) -> None:
        shared = self._shared
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        child = Child(self._load(shared.tracer(request)), shared.setup, shared.ledger, shared.faults)
        child.settle(has_loaded=True)
        _take_batches(child, batches, pipe)

    def _start(self, request: dict[str, Any]) -> Running:
        theirs, self._batches = os.pipe()

        def work(pipe: int) -> None:
            os.close(self._batches)
            self._live(theirs, pipe, request)

        self._running = running = _start(self._shared, work)
        os.close(theirs)
        watch = Stopwatch(os.getpid())
        while not (ready := select.select([running.pipe, self._shared.requests], [], [], 0.1)[0]):
            if watch.read() > LOAD_LIMIT:
                os.kill(running.pid, signal.SIGKILL)
                return running
        if self._shared.requests in ready:
            raise EOFError
        os.read(running.pipe, 1)
        return running

    def begin(self, inputs: list[Any], request: dict[str, Any]) -> Running:
        running = self._running or self._start(request)
        _hand_over(self._batches, inputs, request)
        return running

    def is_used(self) -> bool:
        return self._running is not None

    def may_reuse(self, request: dict[str, Any], has_crashed: bool) -> bool:
        """A crash may have left its threads in any state."""
        return not has_crashed

    def retire(self) -> None:
        if self._running:
            os.close(self._batches)
            _end(self._running, set())
        self._running = None
