"""The compiler's hooks in a subject's extension modules. What they record goes into a trace under keys of its own."""

import os
from typing import Any

BLOCKS, FRAMES, COMPLAINT, COMPARISONS = -1, -2, -3, -4
WANTS_BLOCKS, WANTS_OPERANDS = 1, 2
KEPT_COMPLAINT = 1 << 16
"""Of the end of what was written to standard error. A sanitizer's report is some thousand bytes."""


class _Hooks:
    """Does nothing until it is attached."""

    def __init__(self) -> None:
        self._library: Any = None
        self._is_recording = False
        self.wants = WANTS_BLOCKS
        self.complaints: int | None = None
        """The file for standard error, where the sanitizers report."""

    def attach(self, library: str, scratch: str) -> None:
        """The library has been preloaded. The programs that the harness starts need none of that."""
        import ctypes

        os.environ.pop("LD_PRELOAD", None)
        self._ctypes = ctypes
        self._library = ctypes.PyDLL(library)
        if not self._library.compas_attach():
            raise MemoryError
        self.complaints = os.open(os.path.join(scratch, "complaints"), os.O_RDWR | os.O_CREAT | os.O_APPEND)

    def _part(self, function: Any) -> bytes:
        start = self._ctypes.c_void_p()
        size = function(self._ctypes.byref(start))
        return self._ctypes.string_at(start, size)

    def start(self) -> None:
        if self._library:
            self._is_recording = True
            self._library.compas_start(self.wants)

    def stop(self) -> dict[int, bytes]:
        if not self._is_recording:
            return {}
        self._is_recording = False
        self._library.compas_stop()
        found = {BLOCKS: self._part(self._library.compas_blocks)}
        if self.wants & WANTS_OPERANDS:
            found[COMPARISONS] = self._part(self._library.compas_comparisons)
        return found

    def remains(self) -> dict[int, bytes] | None:
        """After a batch: what its process has left, should it have died."""
        if self.complaints is None:
            return None
        size = os.fstat(self.complaints).st_size
        found = {COMPLAINT: os.pread(self.complaints, KEPT_COMPLAINT, max(size - KEPT_COMPLAINT, 0))}
        if frames := self._part(self._library.compas_frames):
            found |= {FRAMES: frames, BLOCKS: self._part(self._library.compas_blocks)}
        os.ftruncate(self.complaints, 0)
        self._library.compas_start(0)
        return found


HOOKS = _Hooks()
