"""Each stage stops when the budget is spent. The tests count work, not seconds."""

import sys
from types import SimpleNamespace

from compas_ci.config import Subject
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.layout import locate
from compas_ci.execution.runner import Patience, Runner
from compas_ci.findings.examining import Examiner
from tests.execution.test_runner import HARNESS
from tests.jobs.test_run import LEVEL, only

QUICK = Patience(least_brief=0.02, waits=2, is_one_program=True)


def worker(folder):
    (folder / "slow.py").write_text(HARNESS)
    layout = locate(Subject("slow", "", "slow.py:read", sources=("slow.py",), timeout=30), sys.executable, folder)
    return Worker(layout, layout, {})


def test_slow_inputs_are_not_waited_for_once_the_time_is_up(tmp_path, monkeypatch):
    with worker(tmp_path) as one:
        runner = Runner([one], (), QUICK)
        ask_all = runner.ask_all
        # The batch got through its brief tries just in time.
        monkeypatch.setattr(runner, "ask_all", lambda cases, **how: ask_all(cases, **how | {"deadline": 1e18}))
        rows = runner.run([Case(b"slow", {})] * 5, deadline=0)
    assert len(rows) == 1


def test_a_slow_parser_gets_fewer_probes(tmp_path):
    with worker(tmp_path) as one:
        assert len(Runner([one], [Case(b"slow", {})] * 9, warming=0.1).probes) == 1
        assert len(Runner([one], [Case(b"", {})] * 9, warming=0).probes) == 1
        assert len(Runner([one], [Case(b"", {})] * 9).probes) == 9


def test_a_late_run_confirms_findings_only_until_one_fails_it(repo, monkeypatch):
    monkeypatch.setattr(Examiner, "is_late", True)
    repo.edit(LEVEL, "    level = 1 // 0\n")
    repo.edit("    return body, rest", "    return {}[body], rest")
    name = only(repo.run(status=1, inputs=60))["id"]
    assert "no time to examine" in repo.comment
    repo.write("compas.yml", repo.read("compas.yml") + f"accept: [{name}]\n")
    assert len(repo.run(status=1, inputs=60)["findings"]) == 2


def test_the_budget_counts_from_the_call(repo, monkeypatch):
    calls = []
    monkeypatch.setattr("compas_ci.jobs.run.time", SimpleNamespace(monotonic=lambda: 12345.0))
    monkeypatch.setattr("compas_ci.jobs.run.execute", lambda plan, *rest: calls.append(rest[-1]) or plan.as_result())
    repo.run(status=0)
    assert calls == [12345.0]
