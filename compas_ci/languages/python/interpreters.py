"""Asking a subject's own interpreter about its syntax, where that is another version than ours."""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.languages.python.reading import PROTOCOL

_OLDEST = (3, 10)
"""An older one can run neither `reading` nor a harness, and a run says so."""
_ALONE = ("-I", "-S", "-B")
"""None of the subject's code is imported, and nothing is written."""
_VERSION = "import sys; print(*sys.version_info[:2])"
_SERVE = "import sys; sys.path.append(sys.argv[1]); from python.reading import serve; serve()"


@cache
def has_other_syntax(python: str) -> bool:
    if os.path.realpath(python) == os.path.realpath(sys.executable):
        return False
    try:
        said = subprocess.run([python, "-S", "-c", _VERSION], capture_output=True, stdin=subprocess.DEVNULL).stdout
        version = tuple(map(int, said.split()[-2:]))
    except (OSError, ValueError):
        return False  # It is no Python, as a run will say.
    return version >= _OLDEST and version != sys.version_info[:2]


class _Reader:
    """One process serves all files, since starting it takes longer than reading most."""

    def __init__(self, python: str) -> None:
        self._python = python
        self._owner = os.getpid()
        self._turn = threading.Lock()
        command = [python, *_ALONE, "-c", _SERVE, str(Path(__file__).parent.parent)]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        atexit.register(self._end)

    def ask(self, function: str, data: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        with self._turn:
            try:
                self._process.stdin.write(pickle.dumps((function, data), PROTOCOL))
                self._process.stdin.flush()
                return pickle.load(self._process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                _reader.cache_clear()
                raise CompasError(f"{self._python} stopped while it read the syntax of a source file.") from None

    def _end(self) -> None:
        if os.getpid() == self._owner:
            with contextlib.suppress(OSError), self._process:
                self._process.kill()


@cache
def _reader(python: str, process: int) -> _Reader:
    """A fork gets its own, or it would take its parent's answers."""
    return _Reader(python)


def ask(python: str, function: str, data: bytes) -> Any:
    """What a function of `reading.serve` makes of a file. Raises `SyntaxError`."""
    answer = _reader(python, os.getpid()).ask(function, data)
    if isinstance(answer, SyntaxError):
        raise answer
    return answer
