"""The time and the memory that an input takes, whatever else the machine does."""

import time

from . import processes

LOAD_LIMIT = 60
"""Seconds for the harness to be imported."""

_LONGEST_STEP = 0.5
"""In seconds. If two readings are further apart, the reader was itself held up, and likely all else too."""
_LEAST_SHARE = 0.01
"""So much of the time counts even for a process that never gets a core or its disk, so that all waiting ends."""


class Stopwatch:
    """Counts the time in which a process's descendants work or are blocked, but not in which they wait for a core.

    It must be read often.
    """

    def __init__(self, pid: int, with_itself: bool = False) -> None:
        self._pid = pid
        self._with_itself = with_itself
        self._activity = self._look()
        self._began = self._read_at = time.monotonic()
        self._counted = 0.0

    def _look(self) -> processes.Activity:
        pids = processes.descendants(self._pid)
        return processes.activity([self._pid, *pids] if self._with_itself else pids)

    def read(self) -> float:
        before = self._activity
        self._activity = after = self._look()
        now = time.monotonic()
        step = min(now - self._read_at, _LONGEST_STEP)
        self._read_at = now
        queued = sum(seconds - before.queued.get(thread, 0) for thread, seconds in after.queued.items())
        blocked = 0 if after.is_busy else step - max(queued, 0)
        self._counted += max(after.worked - before.worked, blocked, _LEAST_SHARE * step)
        return min(self._counted, now - self._began)  # Work on many cores at once takes no longer than the clock says.


def uses_more(pid: int, ceiling: int) -> bool:
    """Whether a process and its descendants together use more bytes than that."""
    room = ceiling - processes.memory(pid).used
    others = processes.descendants(pid)
    if sum(processes.memory(other).used for other in others) <= room:
        return False
    return sum(map(processes.unshared_memory, others)) > room
