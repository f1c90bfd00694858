"""Running a mix: a few common rounds that steer, then a list of independent searches.

A search is a function of the seed, its place in the list and the common rounds. Each shard repeats
those rounds and takes whole searches, as each lane does. So any number of them gives the same result.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from compas_ci.execution.lanes import Lanes
from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.findings.symptoms import Candidate
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import Supply
from compas_ci.model.enums import Stop
from compas_ci.model.slices import Recipe
from compas_ci.progress import Progress, silent
from compas_ci.search import schedule as rules
from compas_ci.search.lane import HANGS_IN_A_BATCH, Batch, Report
from compas_ci.search.mix import Mix
from compas_ci.search.schedule import Cutoff, Goal, Schedule, pieces, search_sizes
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
        cutoff: Cutoff,
        show: Progress = silent,
    ) -> None:
        self._supply = supply
        self._mix = mix
        self._watch = watch
        self._lanes = lanes
        self._schedule = schedule
        self._cutoff = cutoff
        self._show = show
        self._pool = Pool(watch.focus)
        self._tally = Tally()
        self._own = Tally()
        self._evidence = Evidence()
        self._issued = 0
        self._stopped: Stop | None = None

    def run(self, replayed: Sequence[Candidate] = ()) -> Searched:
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
        self._run(self._searches(goal.inputs) if self._watch.files else self._bulk(goal.inputs), expected)
        stopped = self._why_stopped(goal)
        _log.info("stopped after %d inputs: %s", self._tally.inputs, stopped.reason)
        for candidate in replayed:
            if not self._tally.symptoms[candidate.symptom, candidate.mutated]:
                self._own.symptoms[candidate.symptom, candidate.mutated] = 1
                self._tally.keep(candidate)
        return Searched(self._tally, self._own, self._attribution(), stopped)

    def _attribution(self) -> Attribution:
        return self._supply.attribution(self._evidence)

    def _run_rounds(self) -> None:
        most = self._schedule.inputs or math.inf
        expected = self._schedule.inputs or rules.USUAL_INPUTS
        if self._supply.stock.specimens and self._watch.files:
            end = int(min(self._mix.waiting, most))
            self._run(self._round(end), max(expected, end), steering=True)
            _log.info("replayed %d samples; the harness accepts %d", self._tally.inputs, self._tally.accepted)
        rounds = rules.ROUNDS if self._supply.has_spec else rules.ROUNDS_WITHOUT_A_SPEC
        for number, size in enumerate(rounds if self._watch.chains else ()):
            self._run(self._round(int(min(self._issued + size, most))), expected, steering=True)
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

    @property
    def _goes_on(self) -> bool:
        return not self._stopped and not self._cutoff.is_past

    def _plain(self, end: int, size: int) -> Iterator[list[tuple[int, list[Recipe]]]]:
        """The mix's recipes up to the run's input number `end`: batch by batch, in pieces with their orders."""
        while self._issued < end and self._goes_on and (recipes := self._mix.take(min(size, end - self._issued))):
            cut = [
                (self._issued + start, recipes[start:stop]) for start, stop in pieces(len(recipes), self._issued, end)
            ]
            self._issued += len(recipes)
            yield cut

    def _round(self, end: int) -> Iterator[Batch]:
        for cut in self._plain(end, rules.STEERING_BATCH):
            yield from (Batch(order, recipes, traced=True, steers=True) for order, recipes in cut)

    def _bulk(self, end: int) -> Iterator[Batch]:
        """Where nothing is traced, there is no feedback."""
        for number, cut in enumerate(self._plain(end, rules.BULK_BATCH)):
            if self._schedule.is_ours(number):
                yield from (Batch(order, recipes, traced=False) for order, recipes in cut)

    def _searches(self, end: int) -> Iterator[Batch]:
        edited = rules.EDITED if self._supply.has_spec else rules.EDITED_WITHOUT_A_SPEC
        for number, size in enumerate(search_sizes(end - self._issued)):
            if not self._goes_on:
                return
            recipes = self._mix.take(min(max(size - int(edited * size), self._mix.waiting), size))
            if not recipes:
                return
            if self._schedule.is_ours(number):
                _log.info("search %d: %d inputs, %d of them by feedback", number + 1, size, size - len(recipes))
                edits = size - len(recipes)
                yield Batch(
                    self._issued,
                    recipes,
                    traced=True,
                    edits=edits,
                    pool=self._pool,
                    seed=self._mix.seed,
                    confined=self._mix.is_confined,
                )
            self._issued += size

    def _run(self, batches: Iterator[Batch], expected: int, steering: bool = False) -> None:
        with closing(self._lanes.map(batches)) as reports:
            for tally, evidence, pool in reports:
                self._tally.add(tally, self._mix.home)
                self._cutoff.note(self._tally.candidates)
                if not steering or self._schedule.shard.part == 1:
                    self._own.add(tally, self._mix.home)
                if steering:
                    self._evidence.extend(evidence)
                    self._pool.add(pool)
                self._show(f"Testing {self._supply.subject.name}", self._tally.inputs, expected)
                if self._tally.hangs >= rules.MOST_HANGS:
                    self._stopped = Stop.HANGS
                    return
        if self._cutoff.is_past:
            self._stopped = Stop.BUDGET

    def _why_stopped(self, goal: Goal) -> Stop:
        is_short = self._tally.inputs < goal.inputs
        if self._stopped == Stop.HANGS or (self._stopped and is_short):
            return self._stopped
        if is_short and self._tally.hangs >= HANGS_IN_A_BATCH and self._schedule.shard.parts == 1:
            return Stop.HANGS
        return Stop.BUDGET if self._cutoff.is_past else goal.stop
