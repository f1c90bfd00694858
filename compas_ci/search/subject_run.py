"""One subject's part of a run: start both sides, check them, search, confirm, and sum up."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from compas_ci.errors import CompasError
from compas_ci.execution.client import LoadFailure
from compas_ci.execution.lanes import Lanes, beside, cores
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Pair
from compas_ci.findings.blame import changed_code
from compas_ci.findings.describing import with_failure
from compas_ci.findings.examining import Found
from compas_ci.findings.grouping import Grouped
from compas_ci.findings.identity import finding_id
from compas_ci.findings.known import remember
from compas_ci.findings.oracles import symptom_of
from compas_ci.findings.pursuing import Pursuer
from compas_ci.findings.storage import Stored, earlier_findings
from compas_ci.findings.symptoms import Candidate
from compas_ci.inputs.health import check_accepts, check_code_runs, check_command_runs, check_feeds, check_rewrites
from compas_ci.model.enums import Compared, Kind, Origin, Stop
from compas_ci.model.result import LOADS, ChangedLine, Finding, Plan, Shortfall, SubjectResult
from compas_ci.model.words import word_value
from compas_ci.search.bearings import bearings
from compas_ci.search.campaign import Campaign, Searched
from compas_ci.search.doubts import Handicaps, deleted_lines, doubts, returns_nothing, time_to_check
from compas_ci.search.examination import Examination
from compas_ci.search.growth import GrowthSearch, allowance, kept_for_growth
from compas_ci.search.job import SubjectJob
from compas_ci.search.lane import SearchLane
from compas_ci.search.mix import Mix
from compas_ci.search.observed import observed
from compas_ci.search.opening import opening
from compas_ci.search.options import RunOptions
from compas_ci.search.paths import function_runs, joined_functions
from compas_ci.search.reach import shortfall
from compas_ci.search.schedule import Cutoff, Schedule, may_fail, ordinary_inputs
from compas_ci.search.starting import Started, start
from compas_ci.search.summing import changed_lines, slice_runs
from compas_ci.search.watch import Watch

_INPUTS_OF_A_LANE = 100
"""Fewer take less time than starting the lane's workers."""
_WARMING_SHARE, _LEAST_WARMING = 0.05, 1
"""Of the budget, and in seconds. Each later worker repeats the probes, so a slow parser gets fewer."""
_ENOUGH_TO_TELL = 50
"""Fewer inputs may all be mutated, or refused by chance."""
_AFTER_ALL_INPUTS = 10**12
"""The order of an earlier finding, which is no input of this run."""
_PRINTS_NOTHING = (
    "The harness prints nothing, so it can show only crashes, and no wrong result. Have it print what it read."
)
_log = logging.getLogger(__name__)


def run_subject(job: SubjectJob) -> SubjectResult:
    head = job.planned.layout
    watch = Watch(head, job.planned.selection)
    with ExitStack() as stack:
        started = start(
            job.config,
            head,
            job.planned.old,
            job.tree,
            stack,
            watch.files,
            watch.traces_imports,
            warns=False,
            bearings=partial(bearings, job.config, job.planned, job.tree),
        )
        try:
            runner = started.warm(max(_WARMING_SHARE * (job.deadline - time.monotonic()), _LEAST_WARMING))
        except LoadFailure as error:
            if started.sides.compared != Compared.RESULTS:
                raise
            return _does_not_load(job, started, error)
        _log.info(
            "%s: loaded; comparing %s; brief limit %.2f s", head.subject.name, started.sides.compared, runner.brief
        )
        return _Run(job, started, runner, watch, stack).result()


def _does_not_load(job: SubjectJob, started: Started, error: LoadFailure) -> SubjectResult:
    """The base loads and the head does not: the change broke the import."""
    name = job.planned.layout.subject.name
    selection = job.planned.selection
    kind = Kind(error.failure.status)
    finding = Finding(finding_id(name, kind, ("import", *error.failure.exit_key)), kind, True, Origin.VALID, base=LOADS)
    judged, _ = job.policy.judge([Found(with_failure(finding, error.failure), b"")])
    finding = job.publish(judged[0])
    if not finding.fails:
        raise error
    return SubjectResult(
        name,
        selection.plan,
        findings=(finding,),
        changed=tuple(ChangedLine(key, line, reached=False) for key, line in sorted(selection.changed)),
        compared=Compared.RESULTS,
        stopped=Stop.DOES_NOT_LOAD,
        notes=(*job.planned.notes, *started.notes, *started.supply.warnings),
    )


def _lanes_for(options: RunOptions) -> int:
    count = options.jobs or cores()
    return min(count, max(options.inputs // _INPUTS_OF_A_LANE, 1)) if options.inputs else count


class _Run:
    def __init__(self, job: SubjectJob, started: Started, runner: Runner, watch: Watch, stack: ExitStack) -> None:
        self._job = job
        self._policy = job.policy
        self._supply = started.supply
        self._sides = started.sides
        self._notes = (*job.planned.notes, *started.notes, *runner.notes, *started.supply.warnings)
        self._runner = runner
        self._began = time.monotonic()
        self._can_grow = started.sides.compared == Compared.RESULTS
        is_asked = job.options.slices or job.planned.selection.counts_hits
        self._has_quick_edits = bool(started.supply.subject.fuzzer) and not is_asked
        self._watch = watch
        self._lanes = _lanes_for(job.options)
        self._subject = started.supply.subject
        self._kept = time_to_check(job.deadline)
        self._for_growth = kept_for_growth(self._began, job.deadline, job.options) if self._can_grow else 0
        self._decisions = watch.decisions(runner, job.config.loop_rounds)
        self._code = changed_code(self._sides, job.planned.selection.changed, watch.changed)
        self._jury = Examination(started, runner, watch, self._code, job, stack)

    def result(self) -> SubjectResult:
        useless = self._check_health()
        plan, mix = opening(self._job.planned.selection, self._supply, self._job.options)
        _log.info("%s: the plan is `%s`, with %d slices", self._subject.name, plan.mode, len(plan.slices))
        earlier = earlier_findings(self._job.options.out, self._subject.name)
        searched = self._search(mix, earlier)
        if searched.tally.inputs > _ENOUGH_TO_TELL and not searched.tally.accepted and self._supply.has_spec:
            raise CompasError(f"{self._subject.name}: the harness accepted none of the slices' valid inputs.")
        grouped, weak = self._concluded(searched)
        findings = sorted(map(self._job.publish, grouped.found), key=lambda finding: finding.rank)
        if useless and not any(finding.fails for finding in findings):
            raise useless  # Neither `accept` nor `fail-on` makes that a pass.
        if self._job.options.remember:
            remember(self._job.config, self._sides.head, [finding.id for finding in findings])
        return self._summed_up(plan, searched, grouped, findings, weak)

    def _concluded(self, searched: Searched) -> tuple[Grouped, Handicaps]:
        """Slowdowns and handicaps only matter to a run that would pass."""
        if self._jury.failing:
            return self._jury.failing, Handicaps()
        deadline = self._job.deadline
        if not may_fail(searched.tally.candidates, self._job.config.fail_on):
            deadline -= self._kept + self._for_growth
        with beside(self._shortfall, has_core=self._lanes > 1) as awaited:
            grouped = self._jury.group(searched, deadline)
            if grouped.fails:
                return grouped, Handicaps()
            is_blind = returns_nothing(self._sides, self._runner, self._supply, self._end_of_checks())
            if self._lanes == 1:  # Now, since the search for slowdowns can make up for an overrun.
                awaited()
            grouped = self._with_slowdowns(grouped, searched)
            return grouped, Handicaps() if grouped.fails else Handicaps(awaited(), is_blind)

    def _end_of_checks(self) -> float:
        return max(self._job.deadline, time.monotonic() + self._kept)

    def _shortfall(self) -> Shortfall | None:
        found = self._job.planned.selection.map
        return shortfall(found, self._sides, self._supply, self._end_of_checks()) if found else None

    def _with_slowdowns(self, grouped: Grouped, searched: Searched) -> Grouped:
        job = self._job
        options = job.options
        if options.inputs and self._has_quick_edits:
            options = replace(options, inputs=ordinary_inputs(options.inputs))
        allowed = allowance(self._began, job.deadline - self._kept, options)
        if not allowed.shapes or not self._can_grow:
            return grouped
        pursuer = Pursuer(self._runner, self._supply, job.deadline)
        search = GrowthSearch(pursuer, job.planned.selection, self._code, self._policy, job.options)
        found, notes = self._policy.judge(search.run(searched.tally.starts.ranked(self._watch.focus), allowed))
        return replace(grouped, found=[*grouped.found, *found], notes=[*grouped.notes, *notes])

    def _check_health(self) -> CompasError | None:
        """If only the base accepts any input, returns the error for a run that would otherwise pass."""
        check_feeds(self._runner, self._supply)
        useless = check_accepts(self._runner, self._supply, one_is_enough=True)
        check_rewrites(self._runner, self._supply)
        if self._subject.has_map:
            check_code_runs(self._runner, self._supply, briefly=True)
        elif self._sides.base and self._job.tree.top:
            check_command_runs(self._runner, self._supply, self._job.tree.top)
        return useless

    def _replayed(self, earlier: list[tuple[Stored, bytes]]) -> Iterator[Candidate]:
        model = self._supply.model
        for stored, data in earlier:
            if time.monotonic() > self._job.deadline:
                return
            finding = stored.finding
            if finding.kind == Kind.SLOW:  # Its input is large, and might pass for a hang.
                continue
            mask = self._supply.mask_of(finding.options)
            for row in self._runner.run([self._supply.case(data, mask)]):
                if symptom := symptom_of(Pair(*row), self._sides):
                    mask |= model.mask(value for value in finding.features if value in model.bit)
                    yield Candidate(_AFTER_ALL_INPUTS, symptom, None, data, mask, finding.origin != Origin.VALID)

    @contextmanager
    def _new_lane(self, cutoff: Cutoff) -> Iterator[SearchLane]:
        with self._sides.runner(self._watch.files, self._runner.probes) as runner:
            decisions = self._watch.decisions(runner, self._job.config.loop_rounds)
            yield SearchLane(self._supply, self._sides, self._watch, runner, cutoff, decisions)

    def _search(self, mix: Mix, earlier: list[tuple[Stored, bytes]]) -> Searched:
        options = self._job.options
        schedule = Schedule(
            inputs=options.inputs,
            began=time.monotonic(),
            deadline=self._job.deadline - self._kept - self._for_growth,
            timeout=self._subject.timeout,
            usual_seconds=self._runner.usual_seconds,
            fills_budget=options.budget is not None,
            shard=options.shard,
            has_spec=self._supply.has_spec,
            fail_on=self._job.config.fail_on,
            has_quick_edits=self._has_quick_edits,
        )
        cutoff = Cutoff(schedule)
        own = SearchLane(self._supply, self._sides, self._watch, self._runner, cutoff, self._decisions)
        replayed = list(self._replayed(earlier))
        with Lanes(self._lanes, partial(self._new_lane, cutoff), own) as lanes:
            campaign = Campaign(
                self._supply, mix, self._watch, lanes, schedule, cutoff, own.reads_through, self._job.show
            )
            return campaign.run(self._jury, replayed)

    def _summed_up(
        self, plan: Plan, searched: Searched, grouped: Grouped, findings: list[Finding], weak: Handicaps
    ) -> SubjectResult:
        own = searched.own
        model = self._supply.model
        selection = self._job.planned.selection
        functions = tuple(function_runs(self._watch.functions, self._decisions, searched.tally))
        is_whole = self._job.options.shard.parts == 1
        near = set(map(word_value, self._supply.stock.material.near_words))
        silence = [_PRINTS_NOTHING] if weak.returns_nothing and self._subject.fuzzer else []
        return SubjectResult(
            self._subject.name,
            plan,
            inputs=own.inputs,
            findings=tuple(findings),
            flaky=tuple(grouped.flaky),
            changed=changed_lines(selection, self._watch, searched, self._runner.workers[0], grouped.found, functions),
            ran=slice_runs(own),
            counts={
                "refused": own.refused,
                "fixed": own.fixed,
                "folded": grouped.folded,
                "unexamined": grouped.unexamined,
            },
            depth=own.depth,
            largest=own.largest,
            left_out=tuple(sorted(value for value in model.values if not model.bit[value] & own.values)),
            compared=self._sides.compared,
            stopped=searched.stopped,
            notes=(*grouped.notes, *self._notes, *silence, *doubts(plan, selection.map, model, searched.tally)),
            deleted=deleted_lines(selection, self._watch, searched.tally, findings),
            shortfall=weak.shortfall,
            returns_nothing=weak.returns_nothing,
            observed=() if self._job.options.slices else observed(self._watch, searched.attribution, near),
            functions=joined_functions(functions) if is_whole else functions,
        )
