"""What Linux tells of processes, and ending those that a harness leaves. Without `/proc`, little is known."""

import _thread
import contextlib
import mmap
import os
import signal
from typing import NamedTuple

HAS_PROC = os.path.exists("/proc/self/statm")
_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
_SET_CHILD_SUBREAPER = 36


def _read(path: str) -> bytes:
    """Empty if the process is gone."""
    try:
        file = os.open(path, os.O_RDONLY)  # Each batch does this, and `open` costs a fork several times as much.
        try:
            data = b""
            while more := os.read(file, 4096):
                data += more
            return data
        finally:
            os.close(file)
    except OSError:
        return b""


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _stat(folder: str) -> list[bytes]:
    """The fields after the name: the state, the parent, and so on."""
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _threads(pid: int) -> list[str]:
    return [f"/proc/{pid}/task/{thread}" for thread in _listed(f"/proc/{pid}/task")]


def children(pid: int) -> set[int]:
    if _LISTS_CHILDREN:
        return {int(child) for thread in _threads(pid) for child in _read(f"{thread}/children").split()}
    others = filter(str.isdigit, _listed("/proc"))
    return {int(other) for other in others if _stat(f"/proc/{other}")[1:2] == [b"%d" % pid]}


def descendants(pid: int) -> list[int]:
    found = list(children(pid))
    for child in found:
        found += children(child)
    return found


class Activity(NamedTuple):
    """Of some processes together, in seconds."""

    worked: float
    queued: dict[str, float]
    """How long each thread has waited for a core."""
    is_busy: bool
    """Some thread runs, or waits for a core or a disk."""


def activity(pids: list[int]) -> Activity:
    ticks = sum(int(field) for pid in pids for field in _stat(f"/proc/{pid}")[11:15])  # With its ended children's.
    threads = [thread for pid in pids for thread in _threads(pid)]
    queued = {thread: sum(map(int, _read(f"{thread}/schedstat").split()[1:2])) / 1e9 for thread in threads}
    is_busy = any(_stat(thread)[:1] in ([b"R"], [b"D"]) for thread in threads)
    return Activity(ticks / os.sysconf("SC_CLK_TCK"), queued, is_busy)


def cpu_time(pid: int) -> float:
    """In seconds, and far finer than `activity` has it."""
    return sum(int(field) for thread in _threads(pid) for field in _read(f"{thread}/schedstat").split()[:1]) / 1e9


class Memory(NamedTuple):
    """In bytes."""

    used: int
    reserved: int
    """Writable, whether it was touched or not."""


def memory(pid: int) -> Memory:
    pages = _read(f"/proc/{pid}/statm").split()
    return Memory(int(pages[1]) * mmap.PAGESIZE, int(pages[5]) * mmap.PAGESIZE) if pages else Memory(0, 0)


def unshared_memory(pid: int) -> int:
    """The bytes that a process wrote, without what a fork shares with its parent. This is slow to ask."""
    lines = _read(f"/proc/{pid}/smaps_rollup").splitlines()
    return next((int(line.split()[1]) << 10 for line in lines if line.startswith(b"Private_Dirty")), memory(pid).used)


def has_threads() -> bool:
    """Whether a fork of this process would lack threads that its code counts on."""
    if _thread._count():
        return True
    if len(_threads(os.getpid())) <= 1:
        return False
    # Some libraries, such as NumPy's OpenBLAS, end their threads before a fork and start them again on demand.
    if not (pid := os.fork()):
        os._exit(0)
    os.waitpid(pid, 0)
    return len(_threads(os.getpid())) > 1


def adopt_orphans() -> None:
    """On Linux, makes whatever the harness starts our child in the end, even in a session of its own."""
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def end_children(spared: set[int]) -> None:
    while _has_children() and (strays := children(os.getpid()) - spared):
        for pid in strays:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
