"""A harness behaves, and is traced, as in plain Python."""

import os
import signal
import subprocess
import sys
import time
from array import array
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from compas_ci.execution.client import Case
from compas_ci.execution.outcome import failure_of
from compas_ci.execution.runner import Patience, Runner
from compas_ci.execution.worker import limits, processes
from compas_ci.execution.worker.tracing import step

pytestmark = pytest.mark.skipif(not processes.HAS_PROC, reason="needs /proc")

PARSE = """
def parse(data):
    if data == b"crash":
        return data[9]
    while data == b"loop":
        pass
    if data == b"rare":
        return "rare"  # wanted
    return len(data)
"""

CALLERS = {
    "a thread started at import": """
import queue, threading
from concurrent.futures import Future
JOBS = queue.Queue()
def serve():
    while True:
        data, future = JOBS.get()
        try:
            future.set_result(parse(data))
        except Exception as error:
            future.set_exception(error)
threading.Thread(target=serve, daemon=True).start()
def read(data):
    JOBS.put((data, future := Future()))
    return future.result()
""",
    "a pool used at import": """
from concurrent.futures import ThreadPoolExecutor
POOL = ThreadPoolExecutor(1)
POOL.submit(int).result()
def read(data):
    return POOL.submit(parse, data).result()
""",
    "a pool for each input": """
from concurrent.futures import ThreadPoolExecutor
def read(data):
    with ThreadPoolExecutor(2) as pool:
        return pool.submit(parse, data).result()
""",
    "an async harness": """
import asyncio
async def read(data):
    await asyncio.sleep(0)
    return parse(data)
""",
    "an awaitable result": """
class Later:
    def __init__(self, data):
        self.data = data
    def __await__(self):
        yield
        return parse(self.data)
def read(data):
    return Later(data)
""",
    "a line after a cancelled await": """
import asyncio, contextlib
async def main(data):
    task = asyncio.ensure_future(asyncio.sleep(9))
    await asyncio.sleep(0)
    task.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await task
    if data == b"rare":
        data += b""  # wanted
    return parse(data)
def read(data):
    return asyncio.run(main(data))
""",
}


def cases(*inputs):
    return [Case(data, {}, traced=True) for data in inputs]


def lines_of(outcome):
    return {step(arc)[1] for arc in array("q", outcome.arcs[0])}


def wanted(source):
    return {number for number, line in enumerate(source.split("\n"), 1) if line.endswith("# wanted")}


@pytest.mark.parametrize("caller", CALLERS)
def test_results_crashes_hangs_and_lines_show_however_the_parser_is_called(worker, caller):
    source = PARSE + CALLERS[caller]
    started = worker(source)
    rare, usual, crash, after = started.run(cases(b"rare", b"ab", b"crash", b"abc"), detail=True)
    assert (rare.tree, usual.tree, after.tree) == ("rare", 2, 3)
    assert wanted(source) <= lines_of(rare)
    assert not wanted(source) & lines_of(usual)
    assert (crash.status, crash.error[0]) == ("crash", "IndexError")
    hang, after = started.run(cases(b"loop", b"a"), timeout=0.1)
    assert (hang.status, after.status) == ("hang", "ok")
    assert failure_of(hang, started.layout).place.function == "parse"


@pytest.mark.parametrize(
    "lazy",
    [
        "def items(data):\n    yield parse(data)\n",
        "async def items(data):\n    yield parse(data)\n",
        "async def one(data):\n    return parse(data)\ndef items(data):\n    return [one(data)]\n",
    ],
)
def test_lazy_parts_of_a_result_are_run_and_traced(worker, lazy):
    started = worker(f"{PARSE}{lazy}def read(data):\n    return {{'items': items(data)}}\n")
    rare, crash = started.run(cases(b"rare", b"crash"), detail=True)
    assert "'rare'" in repr(rare.tree)
    assert wanted(PARSE) <= lines_of(rare)
    assert crash.status == "crash"


def test_tracing_does_not_change_a_digest(worker):
    started = worker("def read(data):\n    return {'a': [1.5, (data, {2}), bytearray(data)]}\n")
    traced, untraced = started.run([Case(b"a", {}, traced=True), Case(b"a", {})])
    assert traced.digest == untraced.digest != b""


MEMORY = """
import mmap, threading
def read(data):
    if data == b"reserve":
        return len(mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE))
    if data == b"threads":
        barrier = threading.Barrier(33)
        for _ in range(32):
            threading.Thread(target=barrier.wait).start()
        barrier.wait()
    if data == b"fill":
        return len(b"x" * (80 << 20))
"""


def test_the_memory_cap_counts_what_is_used(worker):
    started = worker(MEMORY, memory=30)
    reserve, threads, fill, after = started.run(cases(b"reserve", b"threads", b"fill", b""))
    assert [outcome.status for outcome in (reserve, threads, fill, after)] == ["ok", "ok", "crash", "ok"]
    failure = failure_of(fill, started.layout)
    assert (failure.exception, failure.place.function) == ("MemoryError", "read")
    assert "`memory`, 30 MB" in failure.message


@pytest.mark.parametrize(
    ("worked", "queued", "is_busy", "counted"),
    [
        (1, 0, True, 4),
        (0.1, 0.9, True, 0.4),
        (0, 0, False, 4),
        (0, 0.75, False, 1),
        (0, 0, True, 0.04),
        (3, 0, True, 4),
    ],
    ids=["working", "sharing a core", "blocked", "blocked and queued", "starved", "on three cores"],
)
def test_the_stopwatch_leaves_out_the_wait_for_a_core(monkeypatch, worked, queued, is_busy, counted):
    now = 0
    monkeypatch.setattr(limits.time, "monotonic", lambda: now)
    monkeypatch.setattr(processes, "activity", lambda _: processes.Activity(worked * now, {"t": queued * now}, is_busy))
    watch = limits.Stopwatch(os.getpid())
    while now < 4:
        now += 0.25
        seconds = watch.read()
    assert seconds == pytest.approx(counted)


def test_a_worker_that_was_held_up_does_not_hang(worker):
    started = worker(
        """
        import os, time
        def read(data):
            if data:
                time.sleep(0.05)
                with open("pids", "w") as file:
                    print(os.getppid(), os.getpid(), file=file)
                while not os.path.exists("go"):
                    time.sleep(0.01)
        """,
        timeout=1,
    )
    root = started.layout.root
    with ThreadPoolExecutor() as pool:
        running = pool.submit(started.run, cases(b"a"))
        wait_for(lambda: (root / "pids").exists() and (root / "pids").read_text().endswith("\n"))
        pids = list(map(int, (root / "pids").read_text().split()))
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(1.2)
        os.kill(pids[0], signal.SIGCONT)
        time.sleep(0.1)
        (root / "go").touch()
        os.kill(pids[1], signal.SIGCONT)
        assert running.result()[0].status == "ok"


def test_a_hang_shows_where_the_base_is_only_slow(worker):
    source = "import time\ndef read(data):\n    while data:\n        time.sleep(0.15)\n        {}\n"
    workers = [worker(source.format(last), timeout=0.6) for last in ("pass", "break")]
    runner = Runner(workers, cases(b""), Patience(0.05, 2, is_one_program=True))
    assert [[outcome.status for outcome in row] for row in runner.run(cases(b"a"))] == [["hang", "ok"]]
    assert runner.confirm(cases(b"a")[0], 2, lambda _, row: [outcome.status for outcome in row] == ["hang", "ok"])


def wait_for(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def test_sigterm_leaves_no_folder_and_no_process(repo, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    pids = tmp_path / "pids"
    waiting = f"    print(os.getpid(), file=open({str(pids)!r}, 'a'), flush=True)\n    time.sleep(999)\n"
    repo.edit("import re\n", "import os, re, time\n")
    repo.edit("    pairs = []\n", waiting + "    pairs = []\n")
    command = [sys.executable, "-m", "compas_ci", "run", "--base", "HEAD", "--jobs", "1"]
    with subprocess.Popen(command, cwd=repo.root, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        wait_for(pids.exists)
        assert list(scratch.iterdir())
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert not list(scratch.iterdir())
    assert not any(Path("/proc", pid).exists() for pid in pids.read_text().split())
