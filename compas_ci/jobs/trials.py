"""One lane of a run: it makes a batch of inputs, runs them on both sides, and sums up."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from heapq import nlargest

from compas_ci.execution.client import Case, Worker
from compas_ci.execution.outcome import HANG, OK, REJECTED, Outcome, failure_of
from compas_ci.execution.points import Points
from compas_ci.featuremap.evidence import Evidence
from compas_ci.findings.judging import CHANGED, FIXED, Candidate, Symptom
from compas_ci.generation.generator import Input
from compas_ci.jobs.bench import Supply, warm
from compas_ci.jobs.sides import Sides
from compas_ci.model.derivation import Node, bits_of
from compas_ci.model.grammar import Ref, Seq
from compas_ci.model.slices import Recipe, Slice

HANGS_IN_A_BATCH = 64
_PATIENCE = 2
"""How many hangs a lane waits out in full."""
_KEPT, _KEPT_CHANGED = 4, 300
_MADE_AT_ONCE = 8
_NO_TREE = Node(Seq(()), (), b"", 0)


@dataclass(frozen=True)
class Batch:
    order: int
    """The number of its first input within the run."""
    recipes: Sequence[Recipe]
    traced: bool
    deadline: float = math.inf


@dataclass
class Tally:
    """What some batches came to. Its size does not grow with the number of inputs."""

    ran: Counter[tuple[Slice, bool]] = field(default_factory=Counter)
    """Inputs by slice, and by whether they were mutated."""
    counts: Counter[str] = field(default_factory=Counter)
    symptoms: Counter[tuple[Symptom, bool]] = field(default_factory=Counter)
    candidates: dict[Symptom, list[Candidate]] = field(default_factory=dict)
    reached: Counter[int] = field(default_factory=Counter)
    """Of the traced inputs, how many reached each watched point."""
    values: int = 0
    accepted: int = 0
    """The values of the valid inputs that a side accepted."""
    refused: Counter[int] = field(default_factory=Counter)
    """For each value, how many valid inputs both sides refused."""
    misuses: set[str] = field(default_factory=set)
    """Where the harness itself fails on valid inputs, on both sides."""
    largest: int = 0
    depth: int = 0
    empty: dict[Slice, str] = field(default_factory=dict)
    hanging: set[Slice] = field(default_factory=set)

    @property
    def inputs(self) -> int:
        return self.ran.total()

    def keep(self, candidate: Candidate) -> None:
        kept = self.candidates.setdefault(candidate.symptom, [])
        limit = _KEPT_CHANGED if candidate.symptom.kind == CHANGED else _KEPT
        if sum(other.mutated == candidate.mutated for other in kept) < limit:
            kept.append(candidate)

    def add(self, other: "Tally") -> None:
        for ours, theirs in ((self.ran, other.ran), (self.counts, other.counts), (self.symptoms, other.symptoms)):
            ours.update(theirs)  # type: ignore[arg-type]
        self.reached.update(other.reached)
        for candidate in (candidate for group in other.candidates.values() for candidate in group):
            self.keep(candidate)
        self.values |= other.values
        self.accepted |= other.accepted
        self.refused.update(other.refused)
        self.misuses |= other.misuses
        self.largest, self.depth = max(self.largest, other.largest), max(self.depth, other.depth)
        self.empty |= other.empty
        self.hanging |= other.hanging


def _depth(node: Node) -> int:
    deepest = 0
    for kid in node.kids:
        if (depth := _depth(kid)) > deepest:
            deepest = depth
    return (type(node.expr) is Ref) + deepest


class Trials:
    def __init__(
        self,
        supply: Supply,
        sides: Sides,
        points: Points,
        traced: Mapping[str, int],
        watched: frozenset[int],
        workers: tuple[Worker, Worker | None] | None = None,
    ) -> None:
        """Without `workers`, it starts and warms its own."""
        self.supply, self.judge, self.points, self.watched = supply, sides.judge, points, watched
        self._stack = ExitStack()
        self.head, self.base = workers or self._stack.enter_context(sides.workers(traced))
        self._workers = [worker for worker in (self.head, self.base) if worker]
        self.brief = 0.25
        """A first limit for one input. An input that passes it is run again with the whole timeout."""
        self._real_hangs: set[tuple[str, ...]] = set()
        if not workers:
            self.warm()

    def warm(self) -> list[list[Outcome]]:
        outcomes, took = warm(self._workers, self.supply.probes())
        self.brief = min(max(0.1, 2 * took), self.head.layout.subject.timeout)
        for worker, side in zip(self._workers, outcomes, strict=True):
            self._real_hangs |= {failure_of(one, worker.layout).key for one in side if one.status == HANG}
        return outcomes

    def _patiently(self, worker: Worker, case: Case, outcome: Outcome) -> Outcome:
        """A slow input is not a hang; but once a loop has used the whole timeout, the next need not."""
        if outcome.status != HANG or (key := failure_of(outcome, worker.layout).key) in self._real_hangs:
            return outcome
        if len(self._real_hangs) >= _PATIENCE:  # One loop can be caught in many functions. Triage checks each.
            return outcome
        again = worker.run([case])[0]
        if again.status == HANG:
            self._real_hangs.add(key)
        return again

    def outcomes(self, cases: Sequence[Case], deadline: float = math.inf) -> list[tuple[Outcome, Outcome | None]]:
        pairs: list[tuple[Outcome, Outcome | None]] = []
        hangs = 0
        while (rest := cases[len(pairs) :]) and hangs < HANGS_IN_A_BATCH:
            self.head.submit(rest, timeout=self.brief, hangs=HANGS_IN_A_BATCH, deadline=deadline)
            if self.base:
                plain = [(data, options, False) for data, options, _ in rest]
                self.base.submit(plain, timeout=self.brief, hangs=HANGS_IN_A_BATCH, deadline=deadline)
            heads = self.head.collect()
            bases: Sequence[Outcome | None] = self.base.collect() if self.base else [None] * len(heads)
            if not heads or not bases:
                break
            for case, head, base in zip(rest, heads, bases, strict=False):
                if head.status == HANG or (base and base.status == HANG):
                    head = self._patiently(self.head, case, head)
                    base = self._patiently(self.base, (*case[:2], False), base) if base and self.base else None
                    hangs += head.status == HANG or bool(base and base.status == HANG)
                pairs.append((head, base))
                if hangs == HANGS_IN_A_BATCH or (hangs and time.monotonic() > deadline):
                    break
        return pairs

    def _make(self, batch: Batch) -> tuple[list[Input], int]:
        """The inputs without their derivations, and the depth of the first and the largest.

        Derivations that are freed at once stay in the processor's cache, which saves a fifth of the time.
        """
        made, first, largest = list[Input](), list[Input](), list[Input]()
        with self.supply.generator.batch():
            for start in range(0, len(batch.recipes), _MADE_AT_ONCE):
                some = self.supply.make(batch.recipes[start : start + _MADE_AT_ONCE], batch.deadline)
                first, largest = first or some[:1], nlargest(1, largest + some, key=lambda one: len(one.data))
                made += [Input(one.recipe, _NO_TREE, one.data, one.mask) for one in some]
        return made, max((_depth(one.tree) for one in first + largest), default=0)

    def do(self, batch: Batch) -> tuple[Tally, Evidence]:
        made, depth = self._make(batch)
        pairs = self.outcomes([self.supply.case(one, batch.traced) for one in made], batch.deadline)
        tally, evidence = Tally(empty=self.supply.empty), Evidence()
        for at, (one, (head, base)) in enumerate(zip(made, pairs, strict=False)):
            mutated = one.recipe.mutated
            tally.ran[one.recipe.slice, mutated] += 1
            tally.values |= one.mask
            if batch.traced:
                points = self.watched & self.points.reached(head.arcs)
                tally.reached.update(points)
                evidence.add(one.recipe, len(one.data), one.mask, points, head.status == OK)
            if head.status != OK or (base and (base.status != OK or head.digest != base.digest)):
                self._note(tally, batch.order + at, one, head, base)
            elif not mutated:
                tally.counts["accepted"] += 1
                tally.accepted |= one.mask
        tally.largest, tally.depth = max((len(one.data) for one in made[: len(pairs)]), default=0), depth
        return tally, evidence

    def _note(self, tally: Tally, order: int, one: Input, head: Outcome, base: Outcome | None) -> None:
        symptom, mutated = self.judge.symptom(head, base), one.recipe.mutated
        if not mutated and OK in (head.status, base and base.status):
            tally.counts["accepted"] += 1
            tally.accepted |= one.mask
        elif not mutated and head.status == REJECTED:
            tally.refused.update(bits_of(one.mask))
        elif not mutated and (failure := failure_of(head, self.judge.head)).is_misuse:
            frame = failure.frames[-1]
            tally.misuses.add(f"The harness itself fails at `{frame.file}:{frame.line}`: `{failure.exception}`.")
        if head.status == HANG or (base and base.status == HANG):
            tally.counts["hangs"] += 1
            tally.hanging |= set() if mutated else {one.recipe.slice}
        if symptom is None:
            tally.counts["refused"] += head.status == REJECTED and not mutated
        elif symptom.kind == FIXED:
            tally.counts[FIXED] += 1
        else:
            tally.symptoms[symptom, mutated] += 1
            tally.keep(Candidate(order, symptom, one.recipe, one.data, one.mask, mutated, head.digest))

    def close(self) -> None:
        self._stack.close()
