"""What a forked child does: call the harness on each input, and leave the outcomes in shared memory."""

import contextlib
import faulthandler
import marshal
import mmap
import os
import resource
import signal
import struct
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from .canonical import digest, encode
from .errors import OWN_FOLDER, judge
from .tracing import Tracer
from .wire import HANG, OK

HEADER = struct.Struct("=QQd")
"""At the start of the shared memory: finished inputs, bytes used, and when the running input began."""
SHARED_SIZE = 96 << 20
_LARGEST_RECORD = 32 << 20
_SAMPLES = 40


def _limit_memory(megabytes: int) -> None:
    with contextlib.suppress(OSError, ValueError):
        with open("/proc/self/statm", "rb") as file:
            used = int(file.read().split()[0]) * mmap.PAGESIZE
        resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.getrlimit(resource.RLIMIT_AS)[1]))


class Child:
    def __init__(
        self, harness: Callable[..., Any], rejects: tuple[type[BaseException], ...], tracer: Tracer, memory: int
    ) -> None:
        self.harness, self.rejects, self.tracer, self.memory = harness, rejects, tracer, memory
        self.shared = mmap.mmap(-1, SHARED_SIZE)
        self._done, self._used = 0, HEADER.size
        self._traced = False
        self._stack: list[FrameType] = []
        self._samples = self._overdue = 0

    def _record(self, record: tuple[Any, ...]) -> None:
        data = marshal.dumps(record, 4)
        if len(data) > _LARGEST_RECORD:
            data = marshal.dumps((*record[:4], None), 4)
        end = self._used + 4 + len(data)
        self.shared[self._used : end] = len(data).to_bytes(4, "big") + data
        self._done, self._used = self._done + 1, end
        HEADER.pack_into(self.shared, 0, self._done, end, time.monotonic())

    def _on_overdue(self, _signal: int, frame: FrameType | None) -> None:
        """Finds the loop: the deepest call that stays on the stack over many samples."""
        if not self._samples:
            self._overdue = self._done
            signal.signal(signal.SIGALRM, self._on_overdue)
        if self._overdue != self._done:  # It ended after all.
            self._samples = 0
            return
        stack = []
        while frame:
            stack.append(frame)
            frame = frame.f_back
        stack.reverse()
        self._stack = [a for a, b in zip(self._stack, stack, strict=False) if a is b] if self._samples else stack
        self._samples += 1
        if self._samples < _SAMPLES:
            signal.setitimer(signal.ITIMER_REAL, 0.0003)
            return
        places = [(f.f_code.co_filename, f.f_lineno or 0) for f in self._stack]
        own = [place for place in places if not place[0].startswith((OWN_FOLDER, "<string>"))]
        self._record((HANG, b"", ("", "", own[-60:]), self.tracer.stop() if self._traced else None, None))
        os._exit(0)

    def run(self, inputs: list[Any], request: dict[str, Any], faults: int) -> NoReturn:
        """Each record is (status, digest, error, arcs, extra)."""
        signal.signal(signal.SIGUSR1, self._on_overdue)
        faulthandler.enable(faults, all_threads=False)
        _limit_memory(self.memory)
        if request["sources"]:
            self.tracer = Tracer("", dict.fromkeys(request["sources"], 0))
        pid, harness, tracer = os.getpid(), self.harness, self.tracer
        detail, deadline, known = request["detail"], request["deadline"], set(sys.modules) if request["warm"] else ()
        for data, options, traced in inputs:
            tree = error = arcs = None
            status, self._traced = OK, traced
            if traced:
                tracer.start()
            try:
                tree = encode(harness(data, **options))
            except BaseException as raised:
                status, error = judge(raised, self.rejects)
            if traced:
                arcs = tracer.stop()
            if os.getpid() != pid:  # The harness forked, and this is its copy.
                break
            extra = [name for name in list(sys.modules) if name not in known] if known else tree if detail else None
            self._record((status, b"" if error else digest(tree), error, arcs, extra))
            if self._used > SHARED_SIZE - _LARGEST_RECORD - 4096 or time.monotonic() > deadline:
                break
        os._exit(0)
