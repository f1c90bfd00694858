"""A slow first call is made once, and is no hang."""

from array import array

import pytest

from compas_ci.execution.client import Case
from compas_ci.execution.runner import Runner
from compas_ci.execution.worker.tracing import step

LAZY = """import functools, time
@functools.cache
def table():
    print(file=open("builds", "a"), flush=True)
    end = time.process_time() + {seconds}
    while time.process_time() < end:
        pass
    return {{b"a": 1, b"b": 2}}
"""
RETURN_LINE = 8
PLAIN = "def read(data):\n    return data and table()[data]\n"
POOLED = """
from concurrent.futures import ThreadPoolExecutor
pool = functools.cache(ThreadPoolExecutor)
def read(data):
    return data and pool().submit(table).result()[data]
"""
PROBES = [Case(b"a", {}), Case(b"b", {})]


def builds(started):
    return len((started.layout.root / "builds").read_text())


@pytest.mark.parametrize(("seconds", "timeout"), [(0.06, 2), (0.3, 0.1)], ids=["slow", "beyond the timeout"])
def test_no_fork_pays_for_the_start_and_its_lines_still_show(worker, seconds, timeout):
    started = worker(LAZY.format(seconds=seconds) + PLAIN, timeout=timeout)
    assert Runner([started], PROBES).probes == PROBES
    before = builds(started)
    good, bad = started.run([Case(b"a", {}, True), Case(b"c", {})], isolate=True, timeout=2)
    assert (good.status, bad.error[0], builds(started)) == ("ok", "KeyError", before)
    assert RETURN_LINE in {step(arc)[1] for arc in array("q", good.arcs[0])}


def test_a_start_that_leaves_threads_is_made_where_they_are_needed(worker):
    started = worker(LAZY.format(seconds=0.06) + POOLED)
    assert Runner([started], PROBES).probes == PROBES
    outcomes = started.run([*PROBES, Case(b"c", {})])
    assert [outcome.status for outcome in outcomes] == ["ok", "ok", "crash"]


def test_a_first_call_that_fails_is_not_hidden(worker):
    read = (
        "def read(data):\n    was_built = table.cache_info().currsize\n    return data and table()[data] / was_built\n"
    )
    started = worker(LAZY.format(seconds=0.06) + read)
    Runner([started], PROBES)
    assert started.run(PROBES)[0].error[0] == "ZeroDivisionError"
