"""Running drafts of a harness on samples, in a worker process, and measuring what they reach."""

import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import HANG, OK, Outcome, failure_of
from compas_ci.execution.points import Points
from compas_ci.execution.worker.limits import LOAD_LIMIT
from compas_ci.files import cache_folder
from compas_ci.scaffold.drafts import Draft
from compas_ci.scaffold.offers import Offer

_DRIVER = f"{Path(__file__).parent / 'inside' / 'driver.py'}:drive"
_OVERREACH = "Overreach"
_FAULTS = ("TypeError", "AttributeError", "IndexError", "KeyError", "AssertionError", "NameError")
_NO_LIBRARY = re.compile(r"(^|\.)(__\w+__|_?tests?|testing|conftest|setup|scripts?|examples?|bench\w*)(\.|$)")
"""Modules that are not imported, since they may start to work at once."""
_MOST_MODULES = 500
_PATIENCE = 2
"""Seconds for one input. Some libraries build their parser anew for each."""
_ROUND, _MEASURING = 4, 10
"""Seconds for one draft's samples, and for those of the chosen harness. The rest are left out."""
_HANGS = 2
"""An entry point that takes longer on so many samples gets no further one in that round."""
_SLOW_START = 0.1
"""Seconds of CPU time for one input, from which it may have built a parser that the later ones use."""
_PROBES = 4
"""So many samples warm the chosen harness."""
_MOST_WARMINGS = 4
"""In one trial. A call that is always slow gains nothing by one."""


def _slow_ones(cases: Sequence[Case], outcomes: Sequence[Outcome]) -> list[Case]:
    """The first few that may have paid for a slow start."""
    pairs = zip(cases, outcomes, strict=False)
    return [case for case, outcome in pairs if outcome.status == HANG or outcome.seconds > _SLOW_START][:_HANGS]


@dataclass(frozen=True)
class Score:
    outcomes: Sequence[Outcome]
    reached: frozenset[int]
    """Statements."""
    seconds: float = 0
    """For one input, if the time ran out before all were tried."""

    @property
    def accepted(self) -> int:
        return sum(outcome.status == OK for outcome in self.outcomes)

    @property
    def accepted_share(self) -> float:
        return self.accepted / max(len(self.outcomes), 1)

    @property
    def faulty_share(self) -> float:
        """Of the inputs that it neither accepted nor refused."""
        faults = sum(bool(outcome.error and outcome.error[0] in _FAULTS) for outcome in self.outcomes)
        return faults / max(len(self.outcomes), 1)

    @property
    def overreaches(self) -> bool:
        """It opened its input as a path, wrote a file, started a program, or turned to the network."""
        return any(outcome.error and outcome.error[0] == _OVERREACH for outcome in self.outcomes)

    @property
    def shapes(self) -> list[dict[str, Any]]:
        """Of the results, if a draft was tried."""
        return [json.loads(outcome.tree) for outcome in self.outcomes if outcome.status == OK]


class Code:
    """The package's modules and statements, tests aside."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        own = [name for name in layout.modules if not _NO_LIBRARY.search(name)]
        public_first = sorted(own, key=lambda name: ("._" in name, name.count("."), name))
        self.modules = public_first[:_MOST_MODULES]
        files = {layout.modules[name][0] for name in own}
        self._points = Points(layout, [key for key, file in layout.files.items() if file in files])
        sources = {key: layout.source(key) for key in self._points.keys}
        self.statements = frozenset(
            self._points.of(key, statement)
            for key, source in sources.items()
            for function in (source.functions.values() if source else ())
            for statement in function
            if not statement.is_silent
        )

    def worker(self, subject: Subject) -> Worker:
        layout = replace(self.layout, subject=subject)
        return Worker(layout, layout, self._points.numbers)

    def score(self, outcomes: Sequence[Outcome]) -> Score:
        reached = set().union(*(self._points.reached(outcome.arcs) for outcome in outcomes))
        return Score(outcomes, self.statements & reached)

    def measure(self, subject: Subject, inputs: Sequence[bytes]) -> Score:
        """With a harness that is in a file, in a worker of its own. Raises `LoadFailure`."""
        with self.worker(subject) as worker:
            cases = [Case(data, {}, True) for data in inputs]
            worker.run(cases[:_PROBES], warm=True, timeout=_PATIENCE, hangs=1, deadline=time.monotonic() + _ROUND)
            began = time.monotonic()
            outcomes = worker.run(cases, timeout=_PATIENCE, hangs=_HANGS, deadline=began + _MEASURING)
        took = time.monotonic() - began
        is_late = took > _MEASURING and 0 < len(outcomes) < len(inputs)
        return replace(self.score(outcomes), seconds=took / len(outcomes) if is_late else 0)


class Trial:
    def __init__(self, code: Code, worker: Worker) -> None:
        self.code = code
        self._worker = worker
        self._warmed: set[str] = set()

    def _cases(self, inputs: Sequence[bytes], traced: bool, asked: Mapping[str, object]) -> list[Case]:
        return [Case(data, {"cache_folder": str(cache_folder()), **asked}, traced) for data in inputs]

    def offers(self) -> list[Offer]:
        cases = self._cases([b""], False, {"modules": self.code.modules})
        self._worker.run(cases, warm=True, timeout=LOAD_LIMIT)
        (outcome,) = self._worker.run(cases, detail=True, timeout=LOAD_LIMIT)
        if outcome.status != OK:
            failure = failure_of(outcome, self.code.layout)
            cause = f"{failure.exception}: {failure.message:.200}" if failure.exception else "it does not return"
            raise CompasError(f"{self.code.layout.python} cannot import `{self.code.modules[0]}` ({cause})")
        return [Offer.load(listed) for listed in json.loads(outcome.tree)["offers"]]

    def score(self, draft: Draft, inputs: Sequence[bytes]) -> Score:
        cases = self._cases(inputs, True, {"draft": draft.text})
        outcomes = self._round(cases)
        slow = _slow_ones(cases, outcomes)
        if slow and draft.text not in self._warmed and len(self._warmed) < _MOST_WARMINGS:
            self._warmed.add(draft.text)
            self._worker.run(slow, warm=True, timeout=_PATIENCE, hangs=1)
            outcomes = self._round(cases)
        return self.code.score(outcomes)

    def _round(self, cases: Sequence[Case]) -> list[Outcome]:
        deadline = time.monotonic() + _ROUND
        return self._worker.run(cases, detail=True, timeout=_PATIENCE, hangs=_HANGS, deadline=deadline)

    def rewritten(self, draft: Draft, inputs: Sequence[bytes]) -> Score:
        """Of reading what the draft writes."""
        cases = self._cases(inputs, False, {"draft": draft.text, "rewritten": True})
        return self.code.score(self._worker.run(cases, timeout=_PATIENCE, hangs=_HANGS))

    def results(self, draft: Draft, inputs: Sequence[bytes]) -> list[Outcome]:
        """As a run would compare them."""
        cases = self._cases(inputs, False, {"draft": draft.text, "whole": True})
        return self._worker.run(cases, detail=True, timeout=_PATIENCE, hangs=_HANGS)


@contextmanager
def trial_of(code: Code) -> Iterator[Trial]:
    with code.worker(replace(code.layout.subject, harness=_DRIVER)) as worker:
        yield Trial(code, worker)
