"""Watching the child that runs a batch, and stopping it when an input takes too much time or memory."""

import contextlib
import os
import select
import signal
import time
from typing import NamedTuple

from . import processes
from .hosts import Running, Shared
from .limits import Stopwatch, uses_more

_LONGEST_PAUSE = 0.02
"""Seconds between two looks. Memory grows by some tens of megabytes in this time, at most."""
_YOUNG = 0.005
"""In seconds. An input is not timed until it is this old, which few ever are."""
_GRACE = 1.0
"""Seconds for an overdue child to say where it is."""
_LAST_WORDS = 2.0
"""Seconds for an aborted child to write its stack."""
_FILLING = 4 << 20
"""An input that has written so many bytes since the stopwatch started is busy filling memory."""


class End(NamedTuple):
    status: int | None
    """As `waitpid` gives it, or None if the child lives on."""
    overdue: int = -1
    """The number of the last input that was overdue."""
    is_filling: bool = False
    """That input was filling more reserved memory than it may use."""
    is_out_of_memory: bool = False


class Watch:
    def __init__(self, shared: Shared, running: Running, timeout: float) -> None:
        self._shared = shared
        self._pid, self._pipe = running
        self._timeout = timeout
        self._end = End(None)
        self._timed: tuple[int, Stopwatch, int] | None = None
        """An input's number, its stopwatch, and the memory that was used when that started."""
        self._aborted_at = 0.0

    def wait(self) -> End:
        requests = self._shared.requests
        watched = [self._pipe, requests]
        pause = min(self._timeout / 8, _LONGEST_PAUSE)
        while True:
            ready = select.select(watched, [], [], pause)[0]
            if requests in ready:  # No request comes while one runs: whoever asked is gone.
                raise EOFError
            if ready and os.read(self._pipe, 1) and not self._aborted_at:
                return self._end
            ended, status = os.waitpid(self._pid, os.WNOHANG)
            if ended:
                return self._end._replace(status=status)
            if ready:  # It is about to end.
                watched = [requests]
                pause = 0.00005
            elif len(watched) == 1 and pause < _YOUNG:
                pause *= 1.5
            else:
                self._look()

    def _look(self) -> None:
        if self._aborted_at:
            if time.monotonic() - self._aborted_at > _LAST_WORDS or self._uses_more(times=2):
                self._signal(signal.SIGKILL)
        elif self._uses_more():
            self._end = self._end._replace(is_out_of_memory=True)
            self._abort()
        else:
            self._check_time()

    def _uses_more(self, times: int = 1) -> bool:
        ceiling = self._shared.ledger.ceilings()[0]
        return ceiling > 0 and uses_more(self._pid, times * ceiling)

    def _check_time(self) -> None:
        done, began = self._shared.ledger.progress()
        if not self._timed or self._timed[0] != done:
            if time.monotonic() - began > _YOUNG:
                self._timed = (done, Stopwatch(os.getpid()), processes.memory(self._pid).used)
            return
        _, stopwatch, used_before = self._timed
        late = stopwatch.read() - self._timeout
        if self._shared.ledger.progress()[0] != done:
            return
        if late > 0 and self._end.overdue != done:
            used, reserved = processes.memory(self._pid)
            is_filling = reserved > self._shared.ledger.ceilings()[1] and used - used_before > _FILLING
            self._end = self._end._replace(overdue=done, is_filling=is_filling)
            if is_filling:  # That is one call, which would not answer.
                self._abort()
            else:
                self._signal(signal.SIGUSR1)
        elif late > _GRACE:
            self._abort()

    def _abort(self) -> None:
        self._aborted_at = time.monotonic()
        self._signal(signal.SIGABRT)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, number)
