"""Running a plan: a few traced rounds that steer, then the bulk of the inputs.

Steering depends only on what earlier rounds measured, never on time or on who ran them. So one
core, several, and a matrix of shards make the same inputs. Each shard repeats the steering rounds.
"""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import pairwise

from compas_ci.errors import CompasError
from compas_ci.execution.lanes import Lanes
from compas_ci.execution.outcome import CRASH, HANG
from compas_ci.execution.points import Points
from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.findings.judging import Candidate
from compas_ci.generation.twise import covering_slices
from compas_ci.jobs.bench import Supply
from compas_ci.jobs.options import Progress, RunOptions
from compas_ci.jobs.trials import HANGS_IN_A_BATCH, Batch, Tally
from compas_ci.model.result import Plan, Reason
from compas_ci.model.slices import Recipe, Slice
from compas_ci.planning.mix import Mix
from compas_ci.planning.selection import Aim, Selection

DEFAULT_BUDGET = 60
ENOUGH_HITS = 20
"""Steering ends once so many inputs have reached each changed statement."""
EXERCISED = 2000
"""Without `--inputs`: how many inputs a change gets that its slices reach."""
EXHAUSTED = 12_000
"""Likewise, how many are spent on a line that none reaches."""
MOST_HANGS = 150
"""Each costs a tenth of a second or more."""
_ROUNDS = (64, 128, 192, 256, 384, 512, 768, 1024)
_FIRST_BATCH, _STEERING_BATCH, _BULK_BATCH = 16, 64, 250


@dataclass(frozen=True)
class Limits:
    inputs: int | None = None
    deadline: float = math.inf
    """On the monotonic clock."""
    fills_budget: bool = False
    """The user gave a budget, so a wide plan goes on until it is spent."""
    shard: tuple[int, int] = (1, 1)
    traces_all: bool = False


def watched_points(selection: Selection, points: Points) -> tuple[dict[Aim, list[int]], frozenset[int]]:
    """Each aim's point, then those of the statements that lead up to it, nearest first."""
    chains = {}
    for aim in selection.aims:
        if source := points.layout.source(aim.key):
            chain, statement = [points.of(aim.key, aim.statement, aim.skipped)], aim.statement
            while statement.enclosing and aim.needed:
                chain.append(points.of(aim.key, statement := statement.enclosing))
            chains[aim] = chain + [points.of(aim.key, s) for s in source.scopes[statement.scope][:1] if aim.needed]
    changed = (points.of(key, statement) for (key, _), statement in selection.changed.items() if key in points.numbers)
    return chains, frozenset([*changed, *(point for chain in chains.values() for point in chain)])


def start_mix(selection: Selection, supply: Supply, options: RunOptions) -> tuple[Plan, Mix]:
    """The plan as the loaded spec allows it, and its first inputs."""
    plan, found = selection.plan, selection.map
    model = supply.generator.model
    mix = Mix(options.seed or 0, model.values, supply.possible)
    if options.slices:
        slices = [Slice.of(terms) for terms in options.slices]
        for chosen in slices:
            supply.generator.tools(chosen)
        mix.only(slices)
        terms = tuple(tuple(chosen.terms) for chosen in slices)
        values = tuple(dict.fromkeys(value for chosen in slices for value in chosen.required))
        return Plan("slices", terms, values, (), (Reason("asked for by name", "slices", slices=terms),)), mix
    if gone := [value for value in plan.features if value not in model.bit]:
        selection.widen("all", f"the map names {gone[0]}, which the spec no longer has")
        plan = selection.plan
    if plan.mode == "all":
        known = (terms for terms in plan.slices if all(value in model.bit for value in terms))
        plan = replace(plan, slices=tuple(dict.fromkeys([*known, *((value,) for value in model.values)])))
    mix.start(plan, [Slice.of(terms) for terms in found.cover] if found else [], selection.wants_mutants)
    seeds = (Recipe.parse(text) for text in selection.seeds)
    usable = [r for r in seeds if supply.possible(r.slice) and (not r.sample or r.sample in supply.generator.samples)]
    mix.first += usable[: (options.inputs or 1000) // 5 + 1]
    if options.t_wise:
        mix.combine(covering_slices(supply.generator, options.t_wise, Slice(), mix.seed)[0])
        if options.inputs and options.inputs < len(mix.first):
            raise CompasError(
                f"{supply.subject.name}: --t-wise {options.t_wise} needs --inputs {len(mix.first)} or more."
            )
    mix.add_samples(list(supply.generator.samples))
    return plan, mix


class Campaign:
    def __init__(
        self,
        supply: Supply,
        mix: Mix,
        chains: dict[Aim, list[int]],
        lanes: Lanes[Batch, tuple[Tally, Evidence]],
        limits: Limits,
        show: Progress,
    ) -> None:
        self.supply, self.mix, self.chains, self._lanes, self.limits, self._show = (
            supply,
            mix,
            chains,
            lanes,
            limits,
            show,
        )
        self.tally, self.evidence = Tally(), Evidence()
        self.own = Tally()
        """What this shard answers for."""
        self.replayed: list[Candidate] = []
        """Earlier findings that still show."""
        self.stopped = ""
        self._issued, self._total = 0, limits.inputs or EXERCISED
        self._began = time.monotonic()

    @property
    def attribution(self) -> Attribution:
        return Attribution(self.evidence, self.supply.generator.model.bit)

    def _unreached(self) -> list[Aim]:
        return [aim for aim, chain in self.chains.items() if aim.needed and not self.tally.reached[chain[0]]]

    def _deadline(self) -> float:
        """Once there is something to confirm and reduce, a part of the time is kept for that."""
        end = self.limits.deadline
        to_confirm = sum(symptom.new is not False for symptom in self.tally.candidates)
        kept = min(0.28 + 0.02 * to_confirm, 0.5) if to_confirm else 0.1 if self.tally.candidates else 0.02
        hangs = any(symptom.kind == HANG and symptom.new is not False for symptom in self.tally.candidates)
        return end - kept * (end - self._began) - hangs * self.supply.subject.timeout if end < math.inf else end

    def _cuts(self, size: int, end: int) -> list[int]:
        """A short first batch shows a plain fault early, and short last ones let the lanes end together."""
        if not self._issued and size > _FIRST_BATCH:
            return [0, _FIRST_BATCH, size]
        is_late = size > _BULK_BATCH // 2 and end - self._issued <= 2 * _BULK_BATCH
        return [0, size // 2, size] if is_late else [0, size]

    def _batches(self, count: int, size: int, traced: bool, shared: bool) -> Iterator[Batch]:
        part, parts = self.limits.shard if shared else (1, 1)
        end, number = self._issued + count, 0
        while self._issued < end and not self.stopped and time.monotonic() < self._deadline():
            if not (recipes := self.mix.take(min(size, end - self._issued))):
                return
            for start, stop in pairwise(self._cuts(len(recipes), end) if number % parts == part - 1 else ()):
                yield Batch(self._issued + start, recipes[start:stop], traced, self._deadline())
            self._issued, number = self._issued + len(recipes), number + 1

    def _run(self, count: int, size: int, traced: bool, steering: bool) -> None:
        with closing(self._lanes.map(self._batches(count, size, traced, shared=not steering))) as reports:  # type: ignore[type-var]
            for tally, evidence in reports:
                ran, tally.ran = tally.ran, Counter()
                for (chosen, is_mutated), inputs in ran.items():
                    tally.ran[self.mix.home(chosen), is_mutated] += inputs
                self.tally.add(tally)
                if not steering or self.limits.shard[0] == 1:
                    self.own.add(tally)
                if steering:
                    self.evidence.extend(evidence)
                self._show(f"Testing {self.supply.subject.name}", self.tally.inputs, min(self._total, 10**7))
                if self.tally.counts["hangs"] >= MOST_HANGS:
                    self.stopped = "hangs"
                    return
        if time.monotonic() >= self._deadline():
            self.stopped = "budget"

    def _steer(self, round_number: int) -> bool:
        """Adjusts the mix to what was measured. Returns whether another round is worth it."""
        mix, evidence, attribution = self.mix, self.evidence, self.attribution
        mix.retired |= self.tally.empty.keys()
        mix.retired |= self.tally.hanging - {Slice()} if mix.is_wide else set()
        settled = True
        for aim, chain in list(self.chains.items())[:200]:
            depth, hits = next(((at, h) for at, p in enumerate(chain) if (h := evidence.hits.get(p))), (1, 0))
            settled &= not aim.needed or (not depth and hits.bit_count() >= ENOUGH_HITS)
            if hits and hits.bit_count() < 0.25 * len(evidence.recipes):
                mix.build_on(evidence.witnesses(hits & evidence.valid or hits, 6))
                if fresh := hits & evidence.fresh:
                    mix.unfold(
                        [Slice(needs) for needs in [attribution.shared(fresh, evidence.fresh, 0.01)[0]] if needs]
                    )
        if self._unreached():
            mix.widen(pairs=round_number >= 2)
        return not settled or round_number == 0

    def _wanted(self) -> tuple[int, str]:
        """How many inputs the run should come to, and what to say when it has."""
        limits, values = self.limits, len(self.mix.values)
        if limits.inputs:
            return limits.inputs, "inputs"
        is_broken = any(s.new and s.kind in (CRASH, HANG) for s in self.tally.candidates)
        if limits.fills_budget and not is_broken and (self.mix.is_wide or self._unreached()):
            return 10**12, "budget"
        if self._unreached():
            return EXHAUSTED, "exhausted"
        return max(EXERCISED, 30 * values if self.mix.is_wide else 0, self._issued + len(self.mix.first)), "exercised"

    def run(self) -> None:
        most = self.limits.inputs or math.inf
        for round_number, size in enumerate(_ROUNDS if self.chains else ()):
            self._run(int(min(size, most - self._issued)), _STEERING_BATCH, traced=True, steering=True)
            if self.stopped or self._issued >= most or not self._steer(round_number):
                break
        self._total, reason = self._wanted()
        # A line counts as not reached only if every input was traced.
        self._run(
            self._total - self._issued,
            _BULK_BATCH,
            traced=self.limits.traces_all or bool(self._unreached()),
            steering=False,
        )
        if self.stopped == "budget" and self.tally.inputs >= self._total:
            self.stopped = ""
        if (
            self.tally.counts["hangs"] >= HANGS_IN_A_BATCH
            and self.limits.shard[1] == 1
            and self.tally.inputs < self._total
        ):
            self.stopped = self.stopped or "hangs"
        self.stopped = self.stopped or ("budget" if time.monotonic() >= self._deadline() else reason)
        for candidate in self.replayed:
            if not self.tally.symptoms[candidate.symptom, candidate.mutated]:
                self.own.symptoms[candidate.symptom, candidate.mutated] = 1
                self.tally.keep(candidate)
