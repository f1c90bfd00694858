"""One lane of a run: it makes a batch of inputs, runs them on both sides, and sums up."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from typing import NamedTuple

from compas_ci.execution.client import Case
from compas_ci.execution.native.sieve import Sieve
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.runner import Row, Runner, differ
from compas_ci.execution.sides import Pair, Sides
from compas_ci.execution.worker.instruments import CLOSE, LIGHT, PLAIN
from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.generator import Input
from compas_ci.inputs.aiming import Aimer
from compas_ci.inputs.generations import generations
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import NO_TREE, Node
from compas_ci.model.grammar import Ref
from compas_ci.model.slices import Recipe
from compas_ci.samples.stock import Trust
from compas_ci.search.decisions import Decisions
from compas_ci.search.inferring import Course, Courses
from compas_ci.search.quick import QuickEdits
from compas_ci.search.schedule import Cutoff
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch

HANGS_IN_A_BATCH = 64
"""So many end a batch. Each costs the brief limit, so this is some seconds."""
_MADE_AT_ONCE = 8
"""Derivations that are freed this soon stay in the processor's cache, which saves a fifth of the time."""
_SLOW, _LEAST_DRAG = 0.02, 2
"""An input is slow if it takes so many seconds, and so many times what is usual. Page faults alone do less."""
_QUICKEST = 0.005
"""In seconds. What is usual counts as no less, or a quick parser's first slow input would never be edited."""
_SURVIVED = (OK, REJECTED)


class Report(NamedTuple):
    tally: Tally
    evidence: Evidence
    pool: Pool
    """Empty unless the batch hands it on."""


@dataclass(frozen=True)
class Batch:
    order: int
    """The number of its first input within the run."""
    recipes: Sequence[Recipe]
    traced: bool
    infers: bool = False
    """Only an input that takes a new way through the changed functions is in fact traced."""
    steers: bool = False
    only_reads: bool = False
    """Only an input that the sides read differently is rewritten too."""
    edits: int = 0
    """So many more inputs are made by feedback, which makes the batch a search of its own."""
    quick: int = 0
    """And so many by quick edits."""
    is_exact: bool = False
    """All of those are made, even if the parser is too slow to gain by them."""
    pool: Pool | None = None
    """What the common rounds kept, for such a search to start from."""
    seed: int = 0
    number: int = 0
    """Of such a search, from 0."""
    confined: bool = False
    """Its edits must stay in their slices."""
    given: Sequence[Input] = ()
    """Inputs that run in the place of any recipes."""
    goes_by_time: bool = False
    """Inputs that were slow are edited less."""
    hands_on: bool = False
    """Later searches start from its pool."""
    ends_at: Callable[[Tally], bool] | None = None
    """It ends early once this holds."""


def _depth(node: Node) -> int:
    deepest = 0
    for kid in node.kids:
        if (depth := _depth(kid)) > deepest:
            deepest = depth
    return (type(node.expr) is Ref) + deepest


@dataclass(frozen=True)
class SearchLane:
    supply: Supply
    sides: Sides
    watch: Watch
    runner: Runner
    cutoff: Cutoff
    decisions: Decisions

    def _make(self, recipes: Sequence[Recipe], depths: list[int]) -> list[Input]:
        """The inputs without their derivations. `depths` gets those of the first and of the largest."""
        made: list[Input] = []
        first: list[Input] = []
        largest: list[Input] = []
        with self.supply.batch():
            for start in range(0, len(recipes), _MADE_AT_ONCE):
                some = self.supply.make(recipes[start : start + _MADE_AT_ONCE], self.cutoff.at)
                first = first or some[:1]
                largest = nlargest(1, largest + some, key=lambda one: len(one.data))
                made += [Input(one.recipe, NO_TREE, one.data, one.mask) for one in some]
        depths += [_depth(one.tree) for one in first + largest]
        return made

    def _is_mutated(self, made: Input, pair: Pair) -> bool:
        """A sample of the tests is valid if the base accepts it."""
        trust = self.supply.trust(made.recipe)
        return (pair.base or pair.head).status != OK if trust == Trust.UNKNOWN else trust == Trust.MUTATED

    def _weighed(self, made: Input, row: Row) -> Input:
        """By the last side, since the base is never traced."""
        seconds = row[-1].seconds
        if seconds < _SLOW:
            return made
        drag = seconds / max(self.runner.usual_seconds, _QUICKEST)
        return replace(made, drag=int(drag)) if drag >= _LEAST_DRAG else made

    def _follow(self, batch: Batch, made: Input, row: Row, course: Course, report: Report) -> None:
        pair = Pair(*row)
        points, way, paths, is_traced = course
        if pair.base and pair.base.status in _SURVIVED and pair.head.status in _SURVIVED:
            report.tally.starts.offer(made, points, self.watch.focus, pair.head.status == OK)
        watched = points & self.watch.watched
        report.tally.reached.update(watched if is_traced else ())
        report.tally.has_unlogged |= not paths and not points.isdisjoint(self.watch.focus.around)
        report.tally.marks |= points & self.watch.focus.around | way.arms
        report.tally.paths.update(paths)
        accepted = pair.head.status == OK
        if batch.steers:
            differs = way.differs or differ(row)
            self.supply.record(report.evidence, made, watched | self.watch.traits(made.data, points, differs), accepted)
        if (batch.steers or batch.edits) and all(outcome.status in _SURVIVED for outcome in row):
            report.pool.offer(self._weighed(made, row) if batch.goes_by_time else made, points, accepted, way)

    def _take(self, batch: Batch, order: int, made: Sequence[Input], rows: Sequence[Row], report: Report) -> None:
        """`order` is that of the first input. One that was passed over has an empty row."""
        ran = []
        for at, (one, row) in enumerate(zip(made, rows, strict=False), order):
            if row:
                pair = Pair(*row)
                report.tally.count(at, one, self._is_mutated(one, pair), pair, self.sides)
                ran.append((one, row))
        if not batch.traced:
            return
        courses = Courses(self.supply, self.watch, self.runner, self.decisions, report.pool)
        taken = courses.untraced(ran, self.cutoff.at) if batch.infers else [courses.traced(row) for _, row in ran]
        for (one, row), course in zip(ran, taken, strict=True):
            self._follow(batch, one, row, course, report)

    def _inspect(self, made: Sequence[Input], tally: Tally) -> list[Row]:
        """These have run before, so this run is not counted, and none of them fails."""
        rows = self.runner.run(self.supply.cases(made), most_hangs=1, deadline=self.cutoff.at, level=CLOSE)
        tally.note_compared(one for row in rows for one in row[0].compared)
        return rows

    def _aimer(self, batch: Batch, report: Report) -> Aimer | None:
        """Its edits may leave a slice."""
        if not batch.edits or not self.watch.chains or (batch.confined and not self.supply.has_spec):
            return None
        inspect = partial(self._inspect, tally=report.tally)
        known = report.pool.arms()

        def open_lines() -> set[int]:
            return self.decisions.open_lines(known | report.tally.marks)

        return Aimer(self.supply, report.pool, inspect, open_lines, batch.number)

    def _rewritten(self, cases: Sequence[Case], rows: Sequence[Row], level: int) -> list[Row]:
        """A symptom must be that of the whole input, which is how it is confirmed."""
        differing = [at for at, row in enumerate(rows) if differ(row)]
        with self.runner.bare(False):
            again = self.runner.run([cases[at] for at in differing], level=level, deadline=self.cutoff.at)
        whole = dict.fromkeys(differing, ()) | dict(zip(differing, again, strict=False))
        return [whole.get(at, row) for at, row in enumerate(rows)]

    def reads_through(self, pool: Pool) -> bool:
        """Whether the subject has a writer, and the pool's inputs enter every changed function without it."""
        subject = self.supply.subject
        if not subject.rewrite or subject.feed or not self.watch.chains:
            return False
        smallest = pool.smallest()
        made = {smallest[point].data: smallest[point] for point in sorted(self.watch.watched) if point in smallest}
        cases = self.supply.cases(made.values(), traced=True)
        outcomes = self.runner.ask_one(self.runner.workers[0], cases, bare=True, hangs=1, deadline=self.cutoff.at)
        read = Counter(point for outcome in outcomes for point in self.watch.points.reached(outcome.arcs))
        return self.watch.is_near(read) and self.watch.focus.aimed & smallest.keys() <= read.keys()

    def do(self, batch: Batch) -> Report:
        with self.runner.series(), self.runner.bare(batch.only_reads):
            return self._do(batch)

    def _do(self, batch: Batch) -> Report:
        pool = batch.pool.copy() if batch.pool else Pool(self.watch.focus)
        tally = Tally(empty=self.supply.empty)
        report = Report(tally, Evidence(), pool)
        depths = [0]
        seed = f"{batch.seed} {batch.order}"
        order = batch.order
        make = partial(self._make, depths=depths)
        aimer = self._aimer(batch, report)
        level = LIGHT if batch.traced else PLAIN
        drawn = generations(self.supply, pool, batch.recipes, batch.edits, seed, make, batch.confined, aimer)
        if batch.quick:
            quick = QuickEdits(self.supply, pool, Sieve(self.runner, self.watch.extent), tally, self.cutoff, seed)
            drawn = quick.among(drawn, len(batch.recipes) + batch.edits, batch.quick, batch.is_exact)
        for made in [batch.given] if batch.given else drawn:
            cases = self.supply.cases(made, batch.traced and not batch.infers)
            hangs = HANGS_IN_A_BATCH - tally.hangs
            patience = self.cutoff.end_of_patience if aimer else math.inf
            rows = self.runner.run(
                cases, most_hangs=hangs, deadline=self.cutoff.at, level=level, patient_until=patience
            )
            if batch.only_reads:
                rows = self._rewritten(cases, rows, level)
            self._take(batch, order, made, rows, report)
            order += len(made)
            self.cutoff.note(tally.candidates)
            if len(rows) < len(made) or self.cutoff.is_past or (batch.ends_at and batch.ends_at(tally)):
                break
        handed_on = pool.copy() if batch.steers or batch.hands_on else Pool(self.watch.focus)
        return Report(replace(tally, depth=max(depths)), report.evidence, handed_on)
