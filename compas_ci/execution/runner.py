"""Giving the same inputs to any number of workers: the two sides of a change, one side, or several implementations.

Most inputs take a millisecond and a hang takes the whole timeout, so an input first gets a *brief*
limit. One that passes it is run again with patience, to tell a slow input from a hang.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from typing import Unpack

from compas_ci.execution.client import Case, How, Worker
from compas_ci.execution.outcome import HANG, Outcome, failure_of
from compas_ci.execution.worker.instruments import PLAIN

Row = tuple[Outcome, ...]
"""What each worker made of one input."""
Fit = Callable[[Worker, Case], Case]
"""Makes a case suit one worker."""

_LONGEST_WARMING = 0.5
"""In seconds. Probes that take longer were importing, which says nothing about later inputs."""
_SLOW_MARGIN = 3
"""An input that one worker was slow to finish gets so many times as long on the others, even in a known loop."""
_MARGIN = 2
"""The brief limit is so many times what all probes took together, and a probe gets so many timeouts."""
_BYTES_OF_A_BRIEF = 4096
"""The probes are small, so a batch with a large input gets the brief limit once more for so many bytes."""
_WITHHELD = (
    "No call of `FuzzedDataProvider` took the whole input, for {} of the first {}."
    " Take the document with `ConsumeBytes(fdp.remaining_bytes())`, or pass `data` itself."
)


@dataclass(frozen=True)
class Patience:
    least_brief: float
    """In seconds."""
    waits: int
    """So many hangs are waited out in full. After that, an input that passes the brief limit counts as one."""
    is_one_program: bool
    """The workers run versions of one program, and each waits out one loop only once."""


VERSIONS = Patience(least_brief=0.1, waits=2, is_one_program=True)
"""A run confirms each hang later, so it can afford to be quick to suspect one."""
IMPLEMENTATIONS = Patience(least_brief=0.25, waits=3, is_one_program=False)
"""Some are programs, which take a while to start."""


def hung(row: Row) -> bool:
    return any(outcome.status == HANG for outcome in row)


def differ(row: Row) -> bool:
    return len({(outcome.status, outcome.digest) for outcome in row}) > 1


class Runner:
    def __init__(
        self,
        workers: Sequence[Worker],
        probes: Sequence[Case],
        patience: Patience = VERSIONS,
        fit: Fit | None = None,
        warming: float = math.inf,
    ) -> None:
        """Waits for the workers to load, which raises `LoadFailure`, and warms them with the probes.

        Probes that have not begun within `warming` seconds are left out, but for the first.
        """
        self.workers = workers
        self._patience = patience
        self._fit = fit
        self._series = 0
        self._is_bare = False
        self._waited: dict[Worker, list[tuple[str, ...]]] = defaultdict(list)
        """The loops that each worker has waited out. Another may be merely slow in the same place."""
        for worker in workers:
            worker.ready()
        began = time.monotonic()
        self.probed = self._warm(probes, began + warming)
        """Each worker's outcomes for the probes, up to its first hang."""
        if not all(self.probed):
            self.probed = self._warm(probes[:1])
        took = min(time.monotonic() - began, _LONGEST_WARMING)
        hangs_at = [len(column) - 1 for column in self.probed if hung(tuple(column))]
        self.probes = probes[: min([*hangs_at, *map(len, self.probed)])]
        """The probes before the first that hung: those that later workers are warmed with."""
        self.brief = patience.least_brief if hangs_at else max(patience.least_brief, _MARGIN * took)

    @property
    def usual_seconds(self) -> float:
        """The CPU time of a probe on the last worker; 0 if that is not known."""
        return median([outcome.seconds for outcome in self.probed[-1]] or [0])

    @property
    def notes(self) -> list[str]:
        """What the probes showed to be wrong with the harness."""
        withheld = sum(bool(outcome.tree and outcome.tree[1]) for outcome in self.probed[0])
        return [_WITHHELD.format(withheld, len(self.probed[0]))] if withheld else []

    def _warm(self, probes: Sequence[Case], deadline: float = math.inf) -> list[list[Outcome]]:
        for worker in self.workers:
            self._submit(worker, probes, warm=True, hangs=1, timeout=_MARGIN * worker.timeout, deadline=deadline)
        columns = [worker.collect() for worker in self.workers]
        for worker, column in zip(self.workers, columns, strict=True):
            if column and column[-1].status == HANG:
                self._remember(worker, column[-1])
        return columns

    @contextmanager
    def series(self) -> Iterator[None]:
        """The batches within share one fresh process on each side. A fork costs more than a few small inputs do."""
        self._series = time.monotonic_ns()
        try:
            yield
        finally:
            self._series = 0

    @contextmanager
    def bare(self, is_bare: bool) -> Iterator[None]:
        """Whether the batches within call only the harness."""
        before = self._is_bare
        self._is_bare = is_bare
        try:
            yield
        finally:
            self._is_bare = before

    def _submit(self, worker: Worker, cases: Sequence[Case], **how: Unpack[How]) -> None:
        how["series"] = self._series
        how.setdefault("bare", self._is_bare)
        worker.submit([self._fit(worker, case) for case in cases] if self._fit else cases, **how)

    def brief_for(self, worker: Worker, cases: Sequence[Case] = ()) -> float:
        largest = max((len(case.data) for case in cases), default=0)
        return min(self.brief * (1 + largest // _BYTES_OF_A_BRIEF), worker.timeout)

    def ask_one(self, worker: Worker, cases: Sequence[Case], **how: Unpack[How]) -> list[Outcome]:
        self._submit(worker, cases, **how)
        return worker.collect()

    def ask_all(self, cases: Sequence[Case], *, briefly: bool = False, **how: Unpack[How]) -> list[list[Outcome]]:
        """Each worker's outcomes, with no second try. The workers run side by side."""
        for worker in self.workers:
            limit: How = {"timeout": self.brief_for(worker, cases)} if briefly else {}
            self._submit(worker, cases, **(limit | how))
        return [worker.collect() for worker in self.workers]

    def run(
        self,
        cases: Sequence[Case],
        *,
        most_hangs: float = math.inf,
        deadline: float = math.inf,
        detail: bool = False,
        level: int = PLAIN,
        patient_until: float = math.inf,
    ) -> list[Row]:
        """A row for each case; fewer if so many hang, or the monotonic `deadline` comes.

        After `patient_until`, the row of a case that is slow on every side is empty.
        """
        rows: list[Row] = []
        hangs = 0
        while len(rows) < len(cases) and hangs < most_hangs:
            rest = cases[len(rows) :]
            columns = self.ask_all(rest, briefly=True, hangs=most_hangs, deadline=deadline, detail=detail, level=level)
            if not all(columns):
                break
            may_hang = any(hung(tuple(column)) for column in columns)
            for case, row in zip(rest, zip(*columns, strict=False), strict=False):
                is_slow = may_hang and hung(row)
                if is_slow and time.monotonic() > patient_until and self._is_too_dear(row):
                    row = ()
                elif is_slow:
                    row = self._patiently(case, row, detail, level)
                    hangs += hung(row)
                rows.append(row)
                if hangs == most_hangs or (is_slow and time.monotonic() > deadline):
                    return rows
        return rows

    def _is_too_dear(self, row: Row) -> bool:
        """What is slow on both sides is seldom the change's doing."""
        waits = [self._deserves_wait(worker, outcome) for worker, outcome in zip(self.workers, row, strict=True)]
        return len(row) > 1 and all(waits)

    def _is_known(self, worker: Worker, hang: Outcome) -> bool:
        return self._patience.is_one_program and failure_of(hang, worker.layout).key in self._waited[worker]

    def _remember(self, worker: Worker, hang: Outcome) -> None:
        if not self._is_known(worker, hang):
            self._waited[worker].append(failure_of(hang, worker.layout).key)

    def _deserves_wait(self, worker: Worker, outcome: Outcome) -> bool:
        if outcome.status != HANG or self._is_known(worker, outcome):
            return False
        return len(self._waited[worker]) < self._patience.waits  # One loop can be caught in many functions.

    def _side_by_side(self, workers: Sequence[Worker], case: Case, **how: Unpack[How]) -> dict[Worker, Outcome]:
        for worker in workers:
            self._submit(worker, [case], **how)
        return {worker: worker.collect()[0] for worker in workers}

    def _patiently(self, case: Case, row: Row, detail: bool, level: int) -> Row:
        """The row of an input that passed the brief limit somewhere, with the slow told from the hung."""
        outcomes = dict(zip(self.workers, row, strict=True))
        began = time.monotonic()
        waiting = [worker for worker in self.workers if self._deserves_wait(worker, outcomes[worker])]
        again = self._side_by_side(waiting, case, detail=detail, level=level)
        for worker in waiting:
            if again[worker].status == HANG:
                self._remember(worker, outcomes[worker])
        others = [worker for worker in self.workers if outcomes[worker].status == HANG and worker not in again]
        if others and again and not hung(tuple(again.values())):
            limit = min(_SLOW_MARGIN * (time.monotonic() - began), *(worker.timeout for worker in others))
            again |= self._side_by_side(others, case, detail=detail, level=level, timeout=limit)
        return tuple((outcomes | again).values())

    def ask_briefly(self, worker: Worker, case: Case) -> Outcome:
        """With the brief limit, and then with patience unless the worker is in a loop that it has waited out."""
        outcome = self.ask_one(worker, [case], timeout=self.brief_for(worker))[0]
        if not self._deserves_wait(worker, outcome):
            return outcome
        again = self.ask_one(worker, [case])[0]
        if again.status == HANG:
            self._remember(worker, outcome)
        return again

    def alone(self, case: Case, *, briefly: bool = False, **how: Unpack[How]) -> Row:
        """One input, in a fresh process of each worker. `briefly` takes the first worker's hang for granted."""
        how["isolate"] = True
        row = tuple(column[0] for column in self.ask_all([case], briefly=briefly, **how))
        if not briefly or not self._patience.is_one_program:
            return row
        outcomes = dict(zip(self.workers, row, strict=True))
        slow = [worker for worker in self.workers[1:] if self._deserves_wait(worker, outcomes[worker])]
        return tuple((outcomes | self._side_by_side(slow, case, **how)).values())

    def confirm(self, case: Case, times: int, agrees: Callable[[Row, Row], bool], **how: Unpack[How]) -> Row | None:
        """The first of so many tries, each in a fresh process, if every try agrees with it.

        A worker that hangs gets the whole timeout only the first time, and if `hangs` stops it early, it is taken to
        go on hanging.
        """
        first = self.alone(case, **how)
        if not agrees(first, first):
            return None
        for worker, outcome in zip(self.workers, first, strict=True):
            each: How = {"isolate": True, "timeout": self.brief_for(worker) if outcome.status == HANG else None}
            self._submit(worker, [case] * (times - 1), **(each | how))
        columns = [worker.collect() for worker in self.workers]
        rows = (tuple(column[min(at, len(column) - 1)] for column in columns) for at in range(times - 1))
        return first if all(agrees(first, row) for row in rows) else None
