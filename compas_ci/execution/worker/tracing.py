"""Recording which lines follow which, in chosen files.

coverage.py's C tracer does it where one fits the interpreter. It is driven directly: the
`Coverage` object would add a database to every input, and import `tomllib` and `zipfile`, which
may be the subject. Elsewhere a small Python tracer records the same arcs.
"""

import contextlib
import importlib.machinery as machinery
import importlib.util
import os
import sys
from array import array
from types import FrameType
from typing import Any

LINE_BITS = 28
FROM_OUTSIDE, TO_OUTSIDE = 1 << 56, 1 << 57
"""An arc is `from | to << LINE_BITS`, with these flags for entering and leaving a function."""


def _c_tracer(folder: str) -> Any:
    for home in (folder, *(os.path.join(entry, "coverage") for entry in sys.path)):
        for suffix in machinery.EXTENSION_SUFFIXES:
            if os.path.isfile(path := os.path.join(home, "tracer" + suffix)):
                with contextlib.suppress(ImportError):
                    loader = machinery.ExtensionFileLoader("coverage.tracer", path)
                    spec = importlib.util.spec_from_loader(loader.name, loader)
                    assert spec
                    module = importlib.util.module_from_spec(spec)
                    loader.exec_module(module)
                    if hasattr(getattr(module, "CTracer", None), "lock_data"):
                        return module
    return None


class Tracer:
    def __init__(self, coverage_folder: str, files: dict[str, int]) -> None:
        """`files` numbers the real paths of the files to trace."""
        self._files = files
        self._arcs: dict[str, set[int]] = {}
        self._known: dict[str, Any] = {}
        self._module: Any = _c_tracer(coverage_folder) if coverage_folder else None
        if self._module:
            tracer = self._tracer = self._module.CTracer()
            tracer.data, tracer.trace_arcs, tracer.file_tracers = self._arcs, True, {}
            tracer.should_trace, tracer.should_trace_cache = self._disposition, self._known
            tracer.lock_data = tracer.unlock_data = int
            tracer.warn = lambda *_, **__: None
            tracer.concur_id_func = tracer.check_include = tracer.should_start_context = tracer.switch_context = None

    def _disposition(self, name: str, _frame: object) -> Any:
        found = self._module.CFileDisposition()
        found.original_filename = found.canonical_filename = name
        found.source_filename = os.path.realpath(name)
        found.trace = found.source_filename in self._files
        found.reason, found.file_tracer, found.has_dynamic_filename = "", None, False
        return found

    def learn(self, names: list[str]) -> None:
        """Decides on these files now, so that no forked child has to."""
        for name in names if self._module else ():
            self._known[name] = self._disposition(name, None)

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
        if self._module:
            self._tracer.start()
        else:
            sys.settrace(self._on_call)

    def stop(self) -> dict[int, bytes]:
        """The arcs since `start`, for each file's number."""
        if self._module:
            self._tracer.stop()
        sys.settrace(None)
        taken = {self._files[file]: array("q", arcs).tobytes() for file, arcs in self._arcs.items() if arcs}
        for arcs in self._arcs.values():
            arcs.clear()
        return taken
