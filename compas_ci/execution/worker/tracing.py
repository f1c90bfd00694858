"""Recording which lines follow which, in chosen files.

coverage.py's C tracer does it where one fits the interpreter and proves right on a known snippet. It is driven
directly: the `Coverage` object would add a database to every input, and import `tomllib` and `zipfile`, which may be
the subject. Elsewhere, and in all other threads, a small Python tracer records the same arcs.
"""

import contextlib
import importlib.machinery as machinery
import importlib.util
import os
import sys
from array import array
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .hooks import HOOKS

LINE_BITS = 28
FROM_OUTSIDE, TO_OUTSIDE = 1 << 56, 1 << 57
"""An arc is `from | to << LINE_BITS`, with these flags for entering and leaving a function."""
_LINE = (1 << LINE_BITS) - 1

_SNIPPET_FILE = os.path.join(os.path.dirname(__file__), "<snippet>")
_SNIPPET = "def known(flag):\n    if flag:\n        flag = 0\n    return flag\n"
_SNIPPET_STEPS = {(0, 2), (2, 3), (3, 4), (2, 4), (4, 0)}

_GUARD_FILE = os.path.join(os.path.dirname(__file__), "<guard>")
_GUARD = "def guarded(call, data, options):\n    result = call(data, options)\n    return result\n"
_GUARD_LINE = 1 << 24
"""No real file has this line, so no arc that was credited to the wrong file looks like the guard's."""
_GUARD_ARC = (_GUARD_LINE + 1) | (_GUARD_LINE + 2) << LINE_BITS


def _function(source: str, file: str, line: int = 1) -> Callable[..., Any]:
    names: dict[str, Any] = {}
    exec(compile(source, file, "exec"), {}, names)
    (function,) = names.values()
    function.__code__ = function.__code__.replace(co_firstlineno=line)
    return function  # type: ignore[no-any-return]


guarded = _function(_GUARD, _GUARD_FILE, _GUARD_LINE)
"""`call(data, options)`, so that a tracer can tell whether it kept track.

The C tracer keeps a stack of its own, which goes wrong if a frame is resumed without an event: Python 3.11 does that
when an awaited task is cancelled. The step that follows the call is then missing from the guard's arcs.
"""


def step(arc: int) -> tuple[int, int]:
    """The lines that an arc leads from and to, with 0 for outside the function."""
    return 0 if arc & FROM_OUTSIDE else arc & _LINE, 0 if arc & TO_OUTSIDE else arc >> LINE_BITS & _LINE


def joined(ours: dict[int, bytes], theirs: dict[int, bytes]) -> dict[int, bytes]:
    return ours | {file: ours.get(file, b"") + arcs for file, arcs in theirs.items()}


def _c_modules(folder: str) -> Iterator[Any]:
    """From our copy of coverage.py, then from the subject's."""
    for home in (folder, *(os.path.join(entry, "coverage") for entry in sys.path)):
        for suffix in machinery.EXTENSION_SUFFIXES:
            if os.path.isfile(path := os.path.join(home, "tracer" + suffix)):
                with contextlib.suppress(ImportError):
                    loader = machinery.ExtensionFileLoader("coverage.tracer", path)
                    spec = importlib.util.spec_from_loader(loader.name, loader)
                    assert spec
                    module = importlib.util.module_from_spec(spec)
                    loader.exec_module(module)
                    yield module


class _CTracer:
    def __init__(self, module: Any, files: dict[str, int], arcs: dict[str, set[int]]) -> None:
        self._module = module
        self._files = files
        self._known: dict[str, Any] = {}
        tracer = module.CTracer()
        tracer.data = arcs
        tracer.trace_arcs = True
        tracer.file_tracers = {}
        tracer.should_trace = self._disposition
        tracer.should_trace_cache = self._known
        tracer.lock_data = tracer.unlock_data = int
        tracer.warn = lambda *_, **__: None
        tracer.concur_id_func = tracer.check_include = tracer.should_start_context = tracer.switch_context = None
        self.start = tracer.start
        self.stop = tracer.stop

    def _disposition(self, name: str, _frame: object) -> Any:
        is_ours = name in (_GUARD_FILE, _SNIPPET_FILE)
        found = self._module.CFileDisposition()
        found.original_filename = found.canonical_filename = name
        found.source_filename = name if is_ours else os.path.realpath(name)
        found.trace = is_ours or found.source_filename in self._files
        found.reason = ""
        found.file_tracer = None
        found.has_dynamic_filename = False
        return found

    def learn(self, names: list[str]) -> None:
        for name in (_GUARD_FILE, *names):
            self._known[name] = self._disposition(name, None)


def _is_right(module: Any) -> bool:
    """Older versions of coverage.py pack arcs in another way, and newer ones may."""
    known = _function(_SNIPPET, _SNIPPET_FILE)
    arcs: dict[str, set[int]] = {}
    try:
        tracer = _CTracer(module, {}, arcs)
        tracer.start()
        known(True)
        known(False)
        tracer.stop()
        return set(map(step, array("q", arcs[_SNIPPET_FILE]))) == _SNIPPET_STEPS
    except Exception:
        return False
    finally:
        sys.settrace(None)


class Tracer:
    """Threads that start after it was made are traced for good; what they run between inputs is dropped."""

    def __init__(self, coverage_folder: str, files: dict[str, int]) -> None:
        """`files` numbers the real paths of the files to trace."""
        self._files = files
        self._arcs: dict[str, set[int]] = {}
        self._known: dict[str, set[int] | None] = {}
        self.has_lost_track = False
        """The last arcs are wrong, if they are those of a `guarded` call."""
        module = next(filter(_is_right, _c_modules(coverage_folder)), None) if coverage_folder and files else None
        self._fast = _CTracer(module, files, self._arcs) if module else None
        self._guard = self._arcs[_GUARD_FILE] = set()
        if files:
            import threading  # It slows each fork, and a base is not traced.

            threading.settrace(self._on_call)

    @property
    def is_fast(self) -> bool:
        return self._fast is not None

    def distrust(self) -> None:
        """From now on, the Python tracer does it all."""
        self._fast = None
        self.has_lost_track = False

    def learn(self, names: list[str]) -> None:
        """Decides on these files now, so that no forked child has to."""
        if self._fast:
            self._fast.learn(names)

    def _on_call(self, frame: FrameType, _event: str, _arg: object) -> Any:
        name = frame.f_code.co_filename
        if name not in self._known:
            real = os.path.realpath(name)
            self._known[name] = self._arcs.setdefault(real, set()) if real in self._files else None
        if (arcs := self._known[name]) is None:
            return None
        last = frame.f_lineno | FROM_OUTSIDE

        def on_line(frame: FrameType, event: str, _arg: object) -> Any:
            nonlocal last
            if event == "line":
                arcs.add(last | frame.f_lineno << LINE_BITS)
                last = frame.f_lineno
            elif event == "return":
                arcs.add(last | TO_OUTSIDE)
            return on_line

        return on_line

    def start(self) -> None:
        if self._known:
            self._take()
        HOOKS.start()
        if self._fast:
            self._fast.start()
        else:
            sys.settrace(self._on_call)

    def stop(self) -> dict[int, bytes]:
        """The arcs since `start`, for each file's number."""
        sys.settrace(None)
        if self._fast:
            self._fast.stop()
            self.has_lost_track = _GUARD_ARC not in self._guard
            self._guard.clear()
        return self._take() | HOOKS.stop()

    def _take(self) -> dict[int, bytes]:
        taken = {}
        for file, arcs in list(self._arcs.items()):  # Another thread may add a file.
            if arcs:
                taken[self._files[file]] = array("q", arcs).tobytes()
                arcs.clear()
        return taken
