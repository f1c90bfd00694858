"""Finding the loop that an overdue input is in: the deepest call that stays on the stack over many samples."""

import _thread
import sys
from collections import defaultdict
from types import FrameType

from .errors import OWN_FOLDER, Place

_SAMPLES = 40
SAMPLE_PAUSE = 0.0003
"""Seconds between two samples."""


def _stack(frame: FrameType | None) -> list[FrameType]:
    """Without our own calls on top: one sample may interrupt the end of another."""
    while frame and frame.f_code.co_filename.startswith(OWN_FOLDER):
        frame = frame.f_back
    stack = []
    while frame:
        stack.append(frame)
        frame = frame.f_back
    return stack[::-1]


class Samples:
    def __init__(self) -> None:
        self._count = 0
        self._main = _thread.get_ident()
        self._steady: dict[int, list[FrameType]] = {}
        self._spots: dict[int, set[tuple[object, int]]] = defaultdict(set)

    def add(self, main: FrameType | None) -> bool:
        """Returns whether there are enough."""
        for thread, frame in (sys._current_frames() | {self._main: main}).items():
            stack = _stack(frame)
            pairs = zip(self._steady.get(thread, stack), stack, strict=False)
            self._steady[thread] = [old for old, new in pairs if old is new]
            self._spots[thread].update((top.f_code, top.f_lasti) for top in stack[-1:])
        self._count += 1
        return self._count >= _SAMPLES

    def places(self) -> list[Place]:
        """The main thread's calls; if it only waits, then also those of the thread that moves most."""
        stack = self._steady[self._main]
        others = [thread for thread in self._steady if thread != self._main]
        if others and len(self._spots[self._main]) <= 1:
            busiest = max(others, key=lambda thread: (not self._waits(thread), len(self._spots[thread])))
            stack = stack if self._waits(busiest) else stack + self._steady[busiest]
        places = [(frame.f_code.co_filename, frame.f_lineno or 0) for frame in stack]
        return [place for place in places if not place[0].startswith((OWN_FOLDER, "<string>"))][-60:]

    def _waits(self, thread: int) -> bool:
        """Whether the thread stands still in the standard library, as an idle one of a pool does."""
        modules = [str(frame.f_globals.get("__name__")).partition(".")[0] for frame in self._steady[thread][-1:]]
        return len(self._spots[thread]) <= 1 and sys.stdlib_module_names.issuperset(modules)
