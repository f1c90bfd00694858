"""Running a mix: a few traced rounds that steer, then the bulk of the inputs.

Each shard repeats the steering rounds, and takes its share of the bulk.
"""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from compas_ci.execution.lanes import Lanes
from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.findings.symptoms import Candidate
from compas_ci.inputs.supply import Supply
from compas_ci.model.enums import Stop
from compas_ci.progress import Progress, silent
from compas_ci.search import schedule as rules
from compas_ci.search.lane import HANGS_IN_A_BATCH, Batch, Report
from compas_ci.search.mix import Mix
from compas_ci.search.schedule import Goal, Schedule, pieces
from compas_ci.search.steering import steer
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Searched:
    tally: Tally
    """All that this shard saw."""
    own: Tally
    """What it answers for. Only the first shard counts the steering rounds."""
    attribution: Attribution
    """Of the steering rounds."""
    stopped: Stop


class Campaign:
    def __init__(
        self,
        supply: Supply,
        mix: Mix,
        watch: Watch,
        lanes: Lanes[Batch, Report],
        schedule: Schedule,
        show: Progress = silent,
    ) -> None:
        self._supply = supply
        self._mix = mix
        self._watch = watch
        self._lanes = lanes
        self._schedule = schedule
        self._show = show
        self._tally = Tally()
        self._own = Tally()
        self._evidence = Evidence()
        self._issued = 0
        self._stopped: Stop | None = None

    def run(self, replayed: Sequence[Candidate] = (), traces_all: bool = False) -> Searched:
        """`replayed` are earlier findings that still show. They stand back for the run's own."""
        self._run_rounds()
        misses = bool(self._watch.missed(self._tally.reached))
        goal = self._schedule.goal(
            self._tally.candidates,
            misses=misses,
            wide_values=len(self._mix.values) if self._mix.is_wide else None,
            least=self._issued + self._mix.waiting,
        )
        expected = 0 if goal.stop == Stop.BUDGET else goal.inputs
        _log.info("going on to %s: %s", f"{expected} inputs" if expected else "the end of the budget", goal.why)
        # A line counts as not reached only if every input was traced.
        self._run(self._batches(goal.inputs, rules.BULK_BATCH, traces_all or misses, shared=True), expected)
        stopped = self._why_stopped(goal)
        _log.info("stopped after %d inputs: %s", self._tally.inputs, stopped.reason)
        for candidate in replayed:
            if not self._tally.symptoms[candidate.symptom, candidate.mutated]:
                self._own.symptoms[candidate.symptom, candidate.mutated] = 1
                self._tally.keep(candidate)
        return Searched(self._tally, self._own, self._attribution(), stopped)

    def _attribution(self) -> Attribution:
        return Attribution(self._evidence, self._supply.model.bit)

    def _run_rounds(self) -> None:
        most = self._schedule.inputs or math.inf
        expected = self._schedule.inputs or rules.USUAL_INPUTS
        for number, size in enumerate(rules.ROUNDS if self._watch.chains else ()):
            end = int(min(self._issued + size, most))
            self._run(self._batches(end, rules.STEERING_BATCH, traced=True, shared=False), expected, steering=True)
            _log.info(
                "round %d: %d inputs so far; changed lines not reached: %d; symptoms: %d",
                number + 1,
                self._tally.inputs,
                len(self._watch.missed(self._tally.reached)),
                len(self._tally.candidates),
            )
            if self._stopped or self._issued >= most:
                return
            is_settled = steer(self._mix, self._watch.chains, self._tally, self._attribution(), number)
            if is_settled and number > 0:  # The first round is too small to trust.
                _log.info("steering ends: each changed line is reached often enough")
                return

    def _end(self) -> float:
        return self._schedule.end_of_search(self._tally.candidates)

    def _batches(self, end: int, size: int, traced: bool, shared: bool) -> Iterator[Batch]:
        """Up to the run's input number `end`. Of those that are `shared` among shards, only ours."""
        number = 0
        while self._issued < end and not self._stopped and time.monotonic() < self._end():
            recipes = self._mix.take(min(size, end - self._issued))
            if not recipes:
                return
            if not shared or self._schedule.is_ours(number):
                for start, stop in pieces(len(recipes), self._issued, end):
                    yield Batch(self._issued + start, recipes[start:stop], traced, self._end())
            self._issued += len(recipes)
            number += 1

    def _run(self, batches: Iterator[Batch], expected: int, steering: bool = False) -> None:
        with closing(self._lanes.map(batches)) as reports:
            for tally, evidence in reports:
                self._tally.add(tally, self._mix.home)
                if not steering or self._schedule.shard.part == 1:
                    self._own.add(tally, self._mix.home)
                if steering:
                    self._evidence.extend(evidence)
                self._show(f"Testing {self._supply.subject.name}", self._tally.inputs, expected)
                if self._tally.hangs >= rules.MOST_HANGS:
                    self._stopped = Stop.HANGS
                    return
        if time.monotonic() >= self._end():
            self._stopped = Stop.BUDGET

    def _why_stopped(self, goal: Goal) -> Stop:
        is_short = self._tally.inputs < goal.inputs
        if self._stopped == Stop.HANGS or (self._stopped and is_short):
            return self._stopped
        if is_short and self._tally.hangs >= HANGS_IN_A_BATCH and self._schedule.shard.parts == 1:
            return Stop.HANGS
        return Stop.BUDGET if time.monotonic() >= self._end() else goal.stop
