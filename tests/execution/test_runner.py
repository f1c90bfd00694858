"""The runner with real workers: brief limits, patience and confirmation."""

import sys
import time
from contextlib import ExitStack

import pytest

from compas_ci.config import Subject
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.layout import locate
from compas_ci.execution.runner import Patience, Runner

HARNESS = """\
import os, time

CALLS = []


def read(data):
    CALLS.append(data)
    if data in (b"slow", b"loop", b"log"):
        with open("log", "ab") as log:
            log.write(data + b" ")
    end = time.process_time() + {b"slow": 0.2, b"loop": 999}.get(data, 0)
    while time.process_time() < end:
        pass
    return os.path.getsize("log") > 20 if data == b"log" else len(CALLS)
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "harness.py").write_text(HARNESS)
    subject = Subject("s", "", harness="harness.py:read", sources=("harness.py",), timeout=1)
    layout = locate(subject, sys.executable, tmp_path)
    with ExitStack() as stack:

        def start(workers=1, probes=(), waits=2):
            started = [stack.enter_context(Worker(layout, layout, {})) for _ in range(workers)]
            return Runner(started, cases(*probes), Patience(0.05, waits, is_one_program=True))

        yield start


def cases(*inputs):
    return [Case(data, {}) for data in inputs]


def statuses(rows):
    return [[outcome.status for outcome in row] for row in rows]


def same(first, other):
    return first[0].digest == other[0].digest


def test_a_slow_input_gets_the_whole_timeout_on_every_worker(start):
    assert statuses(start(workers=3).run(cases(b"a", b"slow", b"b"))) == [["ok"] * 3] * 3
    assert statuses(start(waits=0).run(cases(b"slow"))) == [["hang"]]


def test_what_is_slow_on_both_sides_is_passed_over_only_once_patience_has_ended(start):
    runner = start(workers=2)
    slow = cases(b"a", b"slow", b"b")
    assert statuses(runner.run(slow, patient_until=time.monotonic() + 1000)) == [["ok"] * 2] * 3
    assert statuses(runner.run(slow, patient_until=0)) == [["ok"] * 2, [], ["ok"] * 2]


def test_one_loop_is_waited_out_once_and_hangs_end_a_batch(start, tmp_path):
    assert statuses(start().run(cases(*[b"loop"] * 5), most_hangs=3)) == [["hang"]] * 3
    assert (tmp_path / "log").read_text().count("loop") == 4


def test_a_probe_that_hangs_is_kept_from_later_workers(start):
    assert start(probes=[b"a", b"loop", b"b"]).probes == cases(b"a")


def test_each_try_of_a_confirmation_has_a_fresh_process(start):
    assert start().confirm(Case(b"a", {}), 8, same, detail=True)[0].tree == 1


def test_what_changes_at_the_sixth_try_is_not_confirmed(start, tmp_path):
    runner = start()
    assert runner.confirm(Case(b"log", {}), 5, same)
    (tmp_path / "log").unlink()
    assert runner.confirm(Case(b"log", {}), 6, same) is None


def test_the_batches_of_a_series_share_a_fresh_process(start):
    runner = start()

    def calls(**how):
        return runner.ask_all(cases(b""), detail=True, **how)[0][0].tree

    first = calls()
    with runner.series():
        shared = [calls(), calls()]
        alone = calls(isolate=True)
    with runner.series():
        anew = calls()
    assert shared[0] == alone == anew == calls() == first != shared[1]


def test_a_series_goes_on_after_a_hang(start):
    runner = start(waits=0)
    with runner.series():
        rows = [row for data in (b"", b"loop", b"") for row in runner.run(cases(data))]
    assert [row[0].status for row in rows] == ["ok", "hang", "ok"]
