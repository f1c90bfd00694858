"""A process that is the `compas` command, with a stopwatch at the places that the command does not report."""

import json
import os
import re
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from compas_ci.cli.main import main
from compas_ci.execution.client import Case
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.runner import Runner
from compas_ci.execution.worker.instruments import CLOSE
from compas_ci.findings.symptoms import Candidate
from compas_ci.search.lane import Batch, SearchLane
from compas_ci.search.tally import Tally


def _watch(answer: dict[str, Any], began: float, kept: list[Case] | None) -> None:
    """Sees the batches of this process, which are all of them with `--jobs 1`."""
    do = SearchLane.do
    outcomes = Runner.run
    keep = Tally.keep

    def noticed(self: Tally, candidate: Candidate) -> None:
        if candidate.symptom.new:
            answer.setdefault("found", time.monotonic() - began)
        keep(self, candidate)

    def timed(self: SearchLane, batch: Batch) -> Any:
        answer.setdefault("started", time.monotonic() - began)
        report = do(self, batch)
        answer["ended"] = time.monotonic() - began
        return report

    def recorded(self: Runner, cases: Sequence[Case], **how: Any) -> Any:
        pairs = outcomes(self, cases, **how)
        if kept is not None and "started" in answer and how.get("level") != CLOSE:
            kept.extend(case for case, (head, _) in zip(cases, pairs, strict=False) if head.status in (OK, REJECTED))
        return pairs

    SearchLane.do = timed  # type: ignore[method-assign]
    Runner.run = recorded  # type: ignore[method-assign]
    Tally.keep = noticed  # type: ignore[method-assign]


def _peak_megabytes() -> float:
    """Of the largest process. `getrusage` would count our parent's memory as this one's."""
    own = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1024


def _bare_seconds(name: str, cases: list[Case]) -> float:
    """CPU time for the harness alone, called twice on each input."""
    from compas_ci import bundled_harness

    harness = bundled_harness(name)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    for sample in (cases[:16], cases):  # The first few are there to import what the harness needs.
        began = time.process_time()
        for data, options, _ in [*sample, *sample]:
            try:  # noqa: SIM105
                harness(data, **options)
            except Exception:
                pass
    return time.process_time() - began


def watch(request: dict[str, Any]) -> dict[str, Any]:
    answer, cases = dict[str, Any](), list[Case]()
    _watch(answer, request["began"], cases if request["bare"] else None)
    sys.argv[1:] = request["arguments"]
    try:
        main()
    except SystemExit as stop:
        if stop.code not in (0, 1):
            raise
    answer |= {"seconds": time.monotonic() - request["began"], "megabytes": _peak_megabytes()}
    return answer | ({"bare": _bare_seconds(request["bare"], cases)} if request["bare"] else {})


if __name__ == "__main__":
    print(json.dumps(watch(json.loads(sys.argv[1]))))
