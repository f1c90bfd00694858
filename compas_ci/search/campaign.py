"""Running a mix: a few common rounds that steer, then searches with feedback.

With a set number of inputs, a search is a function of the seed, its place in the list and the common rounds. Each
shard repeats those rounds and takes whole searches, as each lane does. So any number of them gives the same result.
Without one, the searches come in waves that build on each other, until the evidence says that more would add little.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Protocol

from compas_ci.execution.lanes import Lanes
from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.findings.symptoms import Candidate, Candidates
from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import LIGHT, Supply
from compas_ci.model.enums import Stop
from compas_ci.model.slices import Recipe
from compas_ci.progress import Progress, silent
from compas_ci.search import schedule as rules
from compas_ci.search.lane import HANGS_IN_A_BATCH, Batch, Report
from compas_ci.search.mix import Mix
from compas_ci.search.schedule import Cutoff, Schedule, Standing, pieces, search_sizes, wave_sizes
from compas_ci.search.steering import steer
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch

_LEAST_WIDTH = 2
"""Searches of a wave, so that one core and two give the same result."""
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


class Jury(Protocol):
    def begin(self, candidates: Candidates) -> None:
        """Examines what it can while the lanes are busy, so that less is left for the end."""

    def fails(self, searched: Searched) -> bool:
        """Confirms all that was seen so far."""


class Campaign:
    def __init__(
        self,
        supply: Supply,
        mix: Mix,
        watch: Watch,
        lanes: Lanes[Batch, Report],
        schedule: Schedule,
        cutoff: Cutoff,
        reads_through: Callable[[Pool], bool],
        show: Progress = silent,
    ) -> None:
        """`reads_through` tells whether a pool's inputs reach all of the change without being rewritten."""
        self._supply = supply
        self._mix = mix
        self._watch = watch
        self._lanes = lanes
        self._schedule = schedule
        self._cutoff = cutoff
        self._reads_through = reads_through
        self._is_in_reader = False
        self._show = show
        self._pool = Pool(watch.focus)
        self._tally = Tally()
        self._own = Tally()
        self._evidence = Evidence()
        self._issued = 0
        self._owed = 0
        self._news_at = 0
        self._searches_made = 0
        self._replayed: Sequence[Candidate] = ()
        self._stopped: Stop | None = None

    def run(self, jury: Jury, replayed: Sequence[Candidate] = ()) -> Searched:
        """`replayed` are earlier findings that still show."""
        self._replayed = replayed
        self._run_rounds(jury)
        if not self._seems_failed():
            self._trim()
        self._is_in_reader = self._reads_through(self._pool)
        self._owed = self._issued + self._mix.waiting
        least = self._schedule.least(self._standing())
        expected = 0 if least == rules.UNBOUNDED else least
        _log.info("going on to %s", f"{expected} inputs" if expected else "the end of the budget")
        if not self._watch.files:
            self._run(self._bulk(least), expected)
        elif self._schedule.inputs:
            self._run(self._searches(search_sizes(least - self._issued)), expected)
        elif failed := self._run_waves(jury, expected):
            return failed
        return self._searched(self._why_stopped(least))

    def _searched(self, stopped: Stop) -> Searched:
        """Earlier findings stand back for the run's own."""
        _log.info("stopped after %d inputs: %s", self._tally.inputs, stopped.reason)
        for candidate in self._replayed:
            if not self._tally.symptoms[candidate.symptom, candidate.mutated]:
                self._own.symptoms[candidate.symptom, candidate.mutated] = 1
                self._tally.keep(candidate)
        return Searched(self._tally, self._own, self._attribution(), stopped)

    def _standing(self) -> Standing:
        return Standing(
            inputs=self._issued,
            quiet=self._issued - self._news_at,
            misses=bool(self._watch.missed(self._tally.reached)),
            wide_values=len(self._mix.values) if self._mix.is_wide else None,
            owed=self._owed,
            differs=any(symptom.new and not symptom.kind.is_failure for symptom in self._tally.candidates),
        )

    def _seems_failed(self) -> bool:
        return self._schedule.has_enough_to_fail(self._standing()) and self._schedule.may_fail(self._tally.candidates)

    def _run_waves(self, jury: Jury, expected: int) -> Searched | None:
        """Returns early if the check fails. If the first suspicion comes to nothing, no later one is tested here."""
        is_open = True
        width = max(self._lanes.count, _LEAST_WIDTH) * self._schedule.shard.parts
        for size in wave_sizes():
            if is_open and self._seems_failed():
                searched = self._searched(Stop.FAILED)
                if jury.fails(searched):
                    return searched
                is_open = False
            before = self._issued
            if self._schedule.has_enough(self._standing()):
                break
            if self._schedule.took_long(self._progress):
                self._stopped = Stop.BUDGET
            ends_at = partial(
                self._schedule.ends_search,
                before=self._progress,
                width=self._lanes.count,
                ends_at_failure=is_open and not self._schedule.may_fail(self._tally.candidates),
            )
            # All are made before any reports, so that none depends on which lane is first.
            start = self._pool.copy()
            wave = [replace(one, pool=start, hands_on=True, ends_at=ends_at) for one in self._searches([size] * width)]
            self._run(iter(wave), expected, meanwhile=partial(jury.begin, self._tally.candidates))
            if self._issued == before:
                break
        return None

    def _attribution(self) -> Attribution:
        return self._supply.attribution(self._evidence)

    def _run_rounds(self, jury: Jury) -> None:
        most = self._schedule.inputs or math.inf
        expected = self._schedule.inputs or rules.USUAL_INPUTS
        if self._supply.stock.specimens and self._watch.files:
            end = int(min(self._mix.waiting, most))
            self._run(self._round(end, rules.FOR_REPLAY), max(expected, end), steering=True)
            _log.info("replayed %d samples; the harness accepts %d", self._tally.inputs, self._tally.accepted)
        rounds = rules.ROUNDS if self._supply.has_spec else rules.ROUNDS_WITHOUT_A_SPEC
        for number, size in enumerate(rounds if self._watch.chains else ()):
            batches = self._round(int(min(self._issued + size, most)), rules.FOR_ROUNDS)
            is_suspect = self._schedule.goes_by_time and self._schedule.may_fail(self._tally.candidates)
            examining = partial(jury.begin, self._tally.candidates) if is_suspect else None
            self._run(batches, expected, steering=True, meanwhile=examining)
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
            if number > 0 and self._seems_failed():
                _log.info("steering ends: the check seems to fail")
                return
            if is_settled and number > 0:  # The first round is too small to trust.
                _log.info("steering ends: each changed line is reached often enough")
                return
            is_near = self._supply.has_spec and self._watch.is_near(self._tally.reached)
            if self._schedule.has_spent(rules.FOR_ROUNDS_WHEN_NEAR if is_near else rules.FOR_ROUNDS):
                _log.info("steering ends: its time is spent")
                return

    def _trim(self) -> None:
        """Every later edit of a small input is cheaper, and likelier to hit what matters."""
        until = self._schedule.spent() + rules.FOR_TRIMMING
        handy = LIGHT if self._supply.has_spec else max(self._supply.handy(), LIGHT)
        end = min(self._issued + rules.MOST_TRIMMED, (self._schedule.inputs or rules.UNBOUNDED) * 3 // 4)
        tried: set[bytes] = set()
        while self._goes_on and self._issued < end and not self._mix.is_confined:
            heavy = self._pool.take_heavy(handy)
            if not heavy or self._schedule.has_spent(until):
                return
            smaller = {piece.data: piece for one in heavy for piece in self._supply.trimmed(one)}
            given = [piece for data, piece in smaller.items() if data not in tried][: end - self._issued]
            tried.update(smaller)
            if given:
                _log.info("trimming inputs of %s bytes", " and ".join(str(len(one.data)) for one in heavy))
                batch = self._steering(self._issued, [], given)
                self._issued += len(given)
                self._run(iter([batch]), rules.USUAL_INPUTS, steering=True)

    @property
    def _progress(self) -> int:
        """The inputs that have run, without quick edits that came on top."""
        return min(self._tally.inputs, self._issued)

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

    def _round(self, end: int, share: float) -> Iterator[Batch]:
        for cut in self._plain(end, self._schedule.steering_batch()):
            yield from (self._steering(order, recipes) for order, recipes in cut)
            if self._schedule.has_spent(share):
                return

    def _bulk(self, end: int) -> Iterator[Batch]:
        """Where nothing is traced, there is no feedback."""
        for number, cut in enumerate(self._plain(end, rules.BULK_BATCH)):
            if self._schedule.is_ours(number):
                yield from (Batch(order, recipes, traced=False) for order, recipes in cut)

    def _edited_share(self) -> float:
        if not self._supply.has_spec:
            return rules.EDITED_WITHOUT_A_SPEC
        if self._schedule.inputs or self._standing().misses:
            return rules.EDITED
        is_trimmed = median(self._evidence.sizes or [0]) > self._supply.handy(self._pool.size_needed())
        return rules.EDITED_WHEN_TRIMMED if is_trimmed else rules.EDITED

    def _may_infer(self) -> bool:
        """Without a spec, or with a line still to reach, the trace around the changed functions leads the way."""
        is_logged = bool(self._tally.paths) and not self._tally.has_unlogged
        return is_logged and self._supply.has_spec and not self._standing().misses and not self._watch.counts_hits

    def _steering(self, order: int, recipes: Sequence[Recipe], given: Sequence[Input] = ()) -> Batch:
        return Batch(order, recipes, traced=True, steers=True, given=given, goes_by_time=self._schedule.goes_by_time)

    def _searches(self, sizes: Iterable[int]) -> Iterator[Batch]:
        edited = self._edited_share()
        may_infer = self._may_infer()
        for whole in sizes:
            size, quick = self._schedule.split(whole, self._issued)
            if not self._schedule.inputs and self._schedule.may_fail(self._tally.candidates):
                quick = 0  # Many would only show the same fault again, and a crash is slow.
            number = self._searches_made
            self._searches_made += 1
            if not self._goes_on:
                return
            most_waiting = size if self._schedule.inputs else size // 2
            recipes = self._mix.take(max(size - int(edited * size), min(self._mix.waiting, most_waiting)))
            if not recipes:
                return
            if self._schedule.is_ours(number):
                _log.info("search %d: %d inputs, %d of them by feedback", number + 1, size, size - len(recipes))
                edits = size - len(recipes)
                yield Batch(
                    self._issued,
                    recipes,
                    traced=True,
                    infers=may_infer and (number + 1) % rules.TRACED_SEARCHES > 0,
                    only_reads=self._is_in_reader and (number + 1) % rules.REWRITTEN_SEARCHES > 0,
                    goes_by_time=self._schedule.goes_by_time,
                    edits=edits,
                    quick=quick,
                    is_exact=bool(self._schedule.inputs),
                    pool=self._pool,
                    seed=self._mix.seed,
                    number=number,
                    confined=self._mix.is_confined,
                )
            self._issued += whole

    def _run(
        self,
        batches: Iterator[Batch],
        expected: int,
        steering: bool = False,
        meanwhile: Callable[[], None] | None = None,
    ) -> None:
        with closing(self._lanes.map(batches, meanwhile)) as reports:
            for tally, evidence, pool in reports:
                is_news = bool(tally.marks - self._tally.marks)
                self._tally.add(tally, self._mix.home)
                if is_news:
                    self._news_at = self._progress if steering else self._issued
                self._cutoff.note(self._tally.candidates)
                if not steering or self._schedule.shard.part == 1:
                    self._own.add(tally, self._mix.home)
                if steering:
                    self._evidence.extend(evidence)
                self._pool.add(pool)
                self._show(f"Testing {self._supply.subject.name}", self._progress, expected)
                if self._tally.hangs >= rules.MOST_HANGS:
                    self._stopped = Stop.HANGS
                    return
        if self._cutoff.is_past:
            self._stopped = Stop.BUDGET

    def _why_stopped(self, least: int) -> Stop:
        is_short = self._tally.inputs < least
        if self._stopped == Stop.HANGS or (self._stopped and is_short):
            return self._stopped
        if is_short and self._tally.hangs >= HANGS_IN_A_BATCH and self._schedule.shard.parts == 1:
            return Stop.HANGS
        if self._cutoff.is_past:
            return Stop.BUDGET
        if self._schedule.inputs:
            return Stop.INPUTS
        return Stop.GAVE_UP if self._standing().misses else Stop.REACHED
