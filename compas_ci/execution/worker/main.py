"""The worker's main loop: load the harness, then fork and watch a child for each batch."""

import contextlib
import gc
import importlib
import marshal
import os
import re
import resource
import select
import shutil
import signal
import sys
import tempfile
import time
from typing import Any

from . import loading
from .child import HEADER, Child
from .command import Refused, command_harness, signal_name
from .errors import describe
from .tracing import Tracer
from .wire import CRASH, HANG, receive, send

_GRACE = 1.0
"""Seconds for an overdue child to say where it is."""


def _adopt_orphans() -> None:
    """On Linux, makes whatever the harness starts our child in the end, even in a session of its own."""
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def _children() -> set[int]:
    with contextlib.suppress(OSError), open(f"/proc/self/task/{os.getpid()}/children", "rb") as file:
        return {int(pid) for pid in file.read().split()}
    found = set()
    for pid in os.listdir("/proc") if os.path.isdir("/proc") else ():
        with contextlib.suppress(OSError, ValueError), open(f"/proc/{int(pid)}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(pid))
    return found


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _end_children(spared: set[int]) -> None:
    while _has_children() and (strays := _children() - spared):
        for pid in strays:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


class _Server:
    def __init__(self, child: Child, pipes: tuple[int, int], faults: int) -> None:
        self._child, self._pipes, self._faults = child, pipes, faults
        self._spared = _children() if _has_children() else set()

    def run(self, request: dict[str, Any]) -> list[bytes]:
        """One record for each input, or fewer if time is up or too many hang."""
        inputs, records, hangs = request["inputs"], list[bytes](), 0
        while len(records) < len(inputs) and hangs < request["hangs"] and time.monotonic() < request["deadline"]:
            start = len(records)
            more, hung = self._fork(inputs[start : start + 1 if request["isolate"] else None], request)
            records += more
            hangs += hung
        return records

    def _fork(self, inputs: list[Any], request: dict[str, Any]) -> tuple[list[bytes], bool]:
        shared = self._child.shared
        HEADER.pack_into(shared, 0, 0, HEADER.size, time.monotonic())
        alive, held = os.pipe()
        if not (pid := os.fork()):
            try:
                os.setpgid(0, 0)
                for fd in (*self._pipes, alive):
                    os.close(fd)
                self._child.run(inputs, request, self._faults)
            finally:
                os._exit(70)
        os.close(held)
        try:
            status, overdue = self._watch(pid, alive, request["timeout"])
        finally:
            os.close(alive)
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            _end_children(self._spared)
        done, _, _ = HEADER.unpack_from(shared)
        records, at = [], HEADER.size
        for _ in range(done):
            end = at + 4 + int.from_bytes(shared[at : at + 4], "big")
            records.append(shared[at + 4 : end])
            at = end
        last = marshal.loads(records[-1])[0] if records else None
        full = at > len(shared) // 2 or time.monotonic() > request["deadline"]
        if done < len(inputs) and last != HANG and (status or not full):
            records.append(self._obituary(status, overdue == done))
            return records, overdue == done
        return records, last == HANG

    def _watch(self, pid: int, alive: int, timeout: float) -> tuple[int, int]:
        """Waits for the child. Returns its status, and the number of the last input that was overdue."""
        overdue, watched, pause = -1, [alive, self._pipes[0]], min(timeout / 4, 0.05)
        while True:
            ready = select.select(watched, [], [], pause)[0]
            if self._pipes[0] in ready:  # No request comes while one runs: whoever asked is gone.
                raise EOFError
            if ready:
                watched, pause = [self._pipes[0]], 0.00005
            elif len(watched) == 1:
                pause = min(pause * 1.5, 0.02)
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return status, overdue
            done, _, began = HEADER.unpack_from(self._child.shared)
            late = time.monotonic() - began - timeout
            if late > 0 and overdue != done:
                overdue = done
                os.kill(pid, signal.SIGUSR1)
            elif late > _GRACE:
                os.kill(pid, signal.SIGKILL if late > 1.5 * _GRACE else signal.SIGABRT)

    def _obituary(self, status: int, overdue: bool) -> bytes:
        dump = os.pread(self._faults, 1 << 16, 0).decode("utf-8", "replace")
        os.ftruncate(self._faults, 0)
        os.lseek(self._faults, 0, os.SEEK_SET)
        found = re.findall(r'File "(.*)", line (\d+) in ', dump)
        places = [(file.encode().decode("unicode_escape"), int(line)) for file, line in reversed(found)]
        frames = [place for place in places if not place[0].startswith((os.path.dirname(__file__), "<string>"))]
        if overdue:
            error = ("", "", frames)
        elif os.WIFSIGNALED(status):
            error = (signal_name(os.WTERMSIG(status)), "the process was killed", frames)
        else:
            error = ("exit", f"the process ended with status {os.WEXITSTATUS(status)}", frames)
        return marshal.dumps((HANG if overdue else CRASH, b"", error, None, None), 4)


def _load(setup: dict[str, Any], tracer: Tracer, scratch: str) -> tuple[Child, list[str]]:
    loading.install(setup)
    if setup["command"]:
        os.environ.update(setup["environment"])
        return Child(command_harness(setup["command"], scratch), (Refused,), tracer, setup["memory"]), []
    harness = loading.load_harness(*setup["harness"])
    found = {name: loading.find_exception(name) for name in setup["rejects"]}
    rejects = tuple(kind for kind in found.values() if kind)
    return Child(harness, rejects, tracer, setup["memory"]), [name for name, kind in found.items() if not kind]


def _import_lazy_modules(records: list[bytes]) -> None:
    """Imports what the first inputs made the subject import, so that no later fork has to."""
    for name in dict.fromkeys(name for record in records for name in marshal.loads(record)[4] or ()):
        with contextlib.suppress(BaseException):
            importlib.import_module(name)


def _serve(requests: int, replies: int, scratch: str) -> None:
    setup = receive(requests)
    tracer = Tracer(setup["coverage"], setup["traced"])
    traces_imports = setup["trace_imports"]
    try:
        if traces_imports:
            tracer.start()
        child, unknown = _load(setup, tracer, scratch)
    except BaseException as error:
        tracer.stop()
        send(replies, {"error": describe(error)})
        return
    send(replies, {"unknown": unknown, "arcs": tracer.stop(), "modules": loading.loaded_files()})
    for fd in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), fd)
    server = _Server(child, (requests, replies), os.open(os.path.join(scratch, "faults"), os.O_RDWR | os.O_CREAT))
    while True:
        request = receive(requests)
        reply: dict[str, Any] = {"records": server.run(request)}
        if request["warm"]:
            if traces_imports:
                tracer.start()
            _import_lazy_modules(reply["records"])
            reply.update(arcs=tracer.stop(), modules=loading.loaded_files())
            tracer.learn(list(reply["modules"].values()))
            gc.freeze()
        send(replies, reply)


def serve(requests: int, replies: int) -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("the subject's interpreter must be Python 3.10 or newer")
    os.set_inheritable(requests, False)
    os.set_inheritable(replies, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _adopt_orphans()
    scratch = tempfile.mkdtemp(prefix="compas-worker-")
    try:
        with contextlib.suppress(EOFError, BrokenPipeError):
            _serve(requests, replies, scratch)
    finally:
        _end_children(set())
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)
