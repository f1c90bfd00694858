"""What the rows share: sample sizes, measured processes, and Markdown."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from benchmarks.subjects import ROOT

Item = TypeVar("Item")
Value = TypeVar("Value")
CORES = sorted(os.sched_getaffinity(0))[:2]


class Failed(Exception):
    """A measured process ended with an error."""


@dataclass(frozen=True)
class Setup:
    names: Sequence[str]
    """The bundled formats to measure."""
    scale: float
    """Multiplies the size of each sample."""
    folder: Path

    def count(self, usual: int) -> int:
        return max(1, round(usual * self.scale))

    def among(self, *usual: str) -> Sequence[str]:
        """For a row that takes too long on all formats: these, unless few or a larger sample were asked for."""
        chosen = [name for name in usual if name in self.names]
        return chosen if chosen and len(self.names) > 3 and self.scale <= 1 else self.names


@dataclass(frozen=True)
class Section:
    verdicts: list[tuple[str, str, str, bool]]
    """What, the target, the figure, and whether it holds."""
    title: str
    details: str


def python(*arguments: object, limit: float | None = None) -> tuple[float, str]:
    """Runs Python, and returns its seconds and output. It must succeed, or else last until `limit` ends it."""
    began = time.monotonic()
    command = [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=ROOT, stdout=output, stderr=log, start_new_session=True)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(limit)
            seconds, status = time.monotonic() - began, process.returncode
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status:
            log.seek(max(log.seek(0, os.SEEK_END) - 600, 0))
            raise Failed(f"`{' '.join(command):.150}` failed: {log.read().decode(errors='replace')}")
        output.seek(0)
        return seconds, output.read().decode(errors="replace")


def ask(module: str, limit: float | None = None, **request: object) -> Any:
    """Runs a module of this package as a process. Its answer is its last line; None if it gave none."""
    text = json.dumps(request | {"began": time.monotonic()}, default=str)
    lines = python("-m", f"benchmarks.speed.{module}", text, limit=limit)[1].splitlines()
    return json.loads(lines[-1]) if lines else None


def one_a_core(work: Callable[[Item], Value], items: Iterable[Item], at_once: int = len(CORES)) -> list[Value]:
    """Works on so many items at a time. All processes that one starts share a single core."""
    free = SimpleQueue[int]()
    for core in CORES:
        free.put(core)
    with ThreadPoolExecutor(at_once, initializer=lambda: os.sched_setaffinity(0, {free.get()})) as pool:
        return list(pool.map(work, items))


def figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 20 else f"{number:.1f}" if number >= 2 else f"{number:.2f}"


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        text = figure(value) if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
        return " ".join(text.replace("|", "\\|").split())

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [heads, ["---"] * len(heads), *rows])
