"""What one call costs: CPU time, memory, and if asked, the share of each line of some functions."""

import os
import resource
import sys
import time
from collections.abc import Callable, Collection, Mapping
from functools import cache
from types import CodeType, FrameType
from typing import Any

from . import processes

Line = tuple[str, int]
Lines = dict[Line, list[float]]
"""For each line, how often it ran and for how many seconds."""
_real_path = cache(os.path.realpath)


def cpu_time() -> float:
    """Of this process with its threads, and of all that it has started."""
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    running = sum(map(processes.cpu_time, processes.descendants(os.getpid())))
    return time.process_time() + ended.ru_utime + ended.ru_stime + running


class Profile:
    """A line is charged with all that it calls, but for other watched functions."""

    def __init__(self, wanted: Mapping[str, Collection[int]]) -> None:
        """A function is watched if it has one of these lines of these files."""
        self.lines: Lines = {}
        self._wanted = wanted
        self._files: dict[CodeType, str] = {}
        self._stack: list[list[float]] = [[0, 0]]
        self._since = 0.0

    def _file(self, code: CodeType) -> str:
        """Empty unless the function is watched."""
        if code not in self._files:
            path = _real_path(code.co_filename)
            wanted = self._wanted.get(path, ())
            self._files[code] = path if wanted and any(line in wanted for _, _, line in code.co_lines()) else ""
        return self._files[code]

    def _on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        if not self._file(frame.f_code):
            return None
        self._stack.append(self._stack[-1])
        return self._on_step

    def _on_step(self, frame: FrameType, event: str, _argument: object) -> Any:
        self._stack[-1][1] += time.perf_counter() - self._since
        if event == "line":
            self._stack[-1] = self.lines.setdefault((self._files[frame.f_code], frame.f_lineno), [0, 0])
            self._stack[-1][0] += 1
        elif event == "return" and len(self._stack) > 1:
            self._stack.pop()
        self._since = time.perf_counter()
        return self._on_step

    def run(self, call: Callable[[], Any]) -> Any:
        if not self._wanted:
            return call()
        sys.settrace(self._on_call)
        try:
            return call()
        finally:
            sys.settrace(None)
