"""One subject's part of a run."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.execution.building import build
from compas_ci.execution.client import LoadFailure, Worker
from compas_ci.execution.lanes import Lanes, cores
from compas_ci.execution.outcome import CRASH, HANG, REJECTED
from compas_ci.execution.points import Points
from compas_ci.findings.judging import FIXED, Candidate
from compas_ci.findings.storage import earlier_findings, input_path, store
from compas_ci.findings.triage import Found, Triage, Verdicts, finding_id, with_failure
from compas_ci.jobs.bench import Supply, check_code_runs, refuses_everything, warm
from compas_ci.jobs.campaign import Campaign, Limits, start_mix, watched_points
from compas_ci.jobs.doubts import doubts
from compas_ci.jobs.options import Progress, RunOptions
from compas_ci.jobs.select import Planned
from compas_ci.jobs.sides import BaseTree, Sides, base_layout, check_command_runs, load_base
from compas_ci.jobs.specs import subject_generator
from compas_ci.jobs.trials import Trials
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import ChangedLine, Finding, Plan, SliceRun, SubjectResult

_DISCLOSED = "The output folder has findings that an earlier run disclosed. Delete them before you share it."


class _Run:
    def __init__(self, config: Config, planned: Planned, options: RunOptions, show: Progress) -> None:
        self.config, self.planned, self.options, self.show = config, planned, options, show
        self.head, self.selection = planned.layout, planned.selection
        self.subject, self.notes = self.head.subject, list(planned.notes)
        self.points = Points(self.head, self.head.files)
        changed = {key for key, _ in self.selection.changed} | {aim.key for aim in self.selection.aims}
        self.traced = {key: number for key, number in self.points.numbers.items() if key in changed}

    def go(self, tree: BaseTree, deadline: float, stack: ExitStack) -> SubjectResult:
        head, has_base = self.head, tree.change.base is not None
        build(self.subject, head.root, head.python)
        traces_imports = any(statement.at_import for statement in self.selection.changed.values())
        worker = stack.enter_context(Worker(head, head, self.traced, traces_imports))
        base = base_layout(tree, head, self.planned.old, self.notes)
        early = stack.enter_context(Worker(base, head, {})) if base else None
        self.supply = Supply(self.subject, subject_generator(self.config, self.subject))
        sides, other = load_base(worker, early, self.supply, stack, self.notes) if early else (Sides(head), None)
        try:
            worker.ready()
        except LoadFailure as failure:
            if sides.compared != "results":
                raise
            return self._does_not_load(failure)
        chains, watched = watched_points(self.selection, self.points)
        own = Trials(self.supply, sides, self.points, self.traced, watched, (worker, other))
        useless = self._check(own, tree)
        plan, mix = start_mix(self.selection, self.supply, self.options)
        options = self.options
        limits = Limits(options.inputs, deadline, options.budget is not None, options.shard, self.selection.counts_hits)
        jobs = min(self.options.jobs or cores(), max((self.options.inputs or 10**6) // 100, 1))
        with Lanes(jobs, lambda: Trials(self.supply, sides, self.points, self.traced, watched), own) as lanes:
            campaign = Campaign(self.supply, mix, chains, lanes, limits, self.show)
            self._replay(own, campaign)
            campaign.run()
        tally = campaign.tally
        if tally.inputs > 50 and not tally.counts["accepted"]:
            raise CompasError(f"{self.subject.name}: the harness accepted none of the slices' valid inputs.")
        verdicts = self._triage(own, sides, campaign, deadline)
        findings = tuple(sorted((self._publish(found, has_base) for found in verdicts.found), key=lambda f: f.rank))
        if useless and not any(finding.fails for finding in findings):
            raise useless  # Neither `accept` nor `fail-on` makes that a pass.
        return self._result(plan, campaign, sides, worker, verdicts, findings)

    def _check(self, trials: Trials, tree: BaseTree) -> CompasError | None:
        """Before any work: the harness accepts valid inputs, and runs the subject's own code.

        If only the base accepts any, returns the error for a run that would otherwise pass.
        """
        (ours, *others), head, useless = trials.warm(), trials.head, None
        theirs = others[0] if others else []
        is_slow = any(outcome.status == HANG for outcome in ours) and not refuses_everything(head, ours + theirs)
        if refuses_everything(head, ours) and not is_slow:
            pairs = trials.outcomes(self.supply.each_value())
            ours, theirs = ours + [pair[0] for pair in pairs], theirs + [base for _, base in pairs if base]
            useless = refuses_everything(head, ours)
        if error := refuses_everything(head, ours + theirs):
            raise error
        if not self.subject.command:
            check_code_runs(head, self.supply, trials.brief)
        elif trials.base:
            check_command_runs(trials.base, tree, self.supply)
        return useless

    def _replay(self, trials: Trials, campaign: Campaign) -> None:
        """Earlier findings run first. They do not count as inputs, and stand back for the run's own."""
        earlier = earlier_findings(self.options.out, self.subject.name)
        if not self.options.disclose and not all(stored.finding.new for stored, _ in earlier):
            self.notes.append(_DISCLOSED)
        for stored, data in earlier:
            finding, mask = stored.finding, self.supply.option_mask(stored.finding.options)
            for head, base in trials.outcomes([(data, self.supply.options(mask), False)]):
                if (symptom := trials.judge.symptom(head, base)) and symptom.kind != FIXED:
                    known = [value for value in finding.features if value in self.supply.generator.model.bit]
                    mask |= self.supply.generator.model.mask(known)
                    campaign.replayed.append(Candidate(10**12, symptom, None, data, mask, finding.origin != "valid"))

    def _triage(self, trials: Trials, sides: Sides, campaign: Campaign, deadline: float) -> Verdicts:
        if not campaign.tally.candidates:
            return Verdicts()
        with ExitStack() as stack:
            head, base = trials.head, trials.base
            # New workers: what an interpreter fixes when it starts, such as addresses, must not pass for a change.
            if any(symptom.new for symptom in campaign.tally.candidates):
                head, base = stack.enter_context(sides.workers(self.traced))
                warm([worker for worker in (head, base) if worker], self.supply.probes())
            disclose = self.options.disclose
            triage = Triage(
                self.supply.generator, sides.judge, head, base, self.supply.options, trials.brief, disclose, deadline
            )
            edited = {self.points.of(key, s) for (key, _), s in self.selection.changed.items() if key in self.traced}
            triage.changes = lambda outcome: edited & self.points.reached(outcome.arcs)
            self.show(f"Reducing {self.subject.name}", 0, 1)
            verdicts = triage.run(campaign.tally.candidates, campaign.own.symptoms, bool(campaign.tally.counts[FIXED]))
            self.show(f"Reducing {self.subject.name}", 1, 1)
        return verdicts

    def _publish(self, found: Found, has_base: bool) -> Finding:
        finding = found.finding
        accepted = finding.id in self.config.accept
        counts = finding.kind in self.config.fail_on and (finding.kind != REJECTED or finding.origin == "valid")
        finding = replace(finding, waived=accepted, fails=counts and not accepted and bool(finding.new or not has_base))
        if not found.is_withheld:
            finding = replace(finding, input=input_path(self.subject.name, finding))
            store(self.options.out, self.subject, finding, found.data, found.expected)
        return finding

    def _does_not_load(self, error: LoadFailure) -> SubjectResult:
        """The base loads and the head does not: the change broke the import."""
        failure = error.failure
        kind = HANG if failure.status == HANG else CRASH
        finding = Finding(
            finding_id(self.subject.name, kind, ("import", *failure.key)), Kind(kind), True, Origin.VALID, base="loads"
        )
        finding = self._publish(Found(with_failure(finding, failure), b""), has_base=True)
        if not finding.fails:
            raise error
        changed = tuple(ChangedLine(key, line, False) for key, line in sorted(self.selection.changed))
        return SubjectResult(
            self.subject.name, self.selection.plan, 0, (finding,), changed=changed, compared="results",
            stopped="does not load", notes=tuple(self.notes),
        )  # fmt: skip

    def _changed_lines(self, campaign: Campaign, worker: Worker, found: Sequence[Found]) -> tuple[ChangedLine, ...]:
        imported = set[int]().union(*map(self.points.reached, worker.import_arcs))
        attribution, lines = campaign.attribution, []
        chains = {aim.statement: chain for aim, chain in campaign.chains.items() if aim.needed}
        for (key, line), statement in sorted(self.selection.changed.items()):
            point = self.points.of(key, statement) if key in self.points.numbers else -1
            reached, nearest = point in imported or campaign.tally.reached[point] > 0, tuple[str, ...]()
            for near in chains.get(statement, ()) if not reached else ():
                if hits := campaign.evidence.hits.get(near, 0) & campaign.evidence.fresh:
                    nearest = attribution.shared(hits, campaign.evidence.fresh)[0]
                    break
            spots = {(key, at) for at in range(statement.line, statement.end + 1)}
            failed = next((one.finding.id for one in found if not spots.isdisjoint(one.stack)), None)
            lines.append(ChangedLine(key, line, reached or bool(failed), nearest, campaign.own.reached[point], failed))
        return tuple(lines)

    def _result(
        self,
        plan: Plan,
        campaign: Campaign,
        sides: Sides,
        worker: Worker,
        verdicts: Verdicts,
        findings: tuple[Finding, ...],
    ) -> SubjectResult:
        tally, model = campaign.own, self.supply.generator.model
        inputs, mutated = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
        for (chosen, is_mutated), count in tally.ran.items():
            inputs[key := tuple(sorted(chosen.terms))] += count
            mutated[key] += count * is_mutated
        ran = sorted(inputs, key=lambda terms: (-inputs[terms], terms))
        counts = {"refused": tally.counts["refused"], FIXED: tally.counts[FIXED], "folded": verdicts.folded}
        return SubjectResult(
            self.subject.name, plan, tally.inputs, findings, tuple(verdicts.flaky),
            self._changed_lines(campaign, worker, verdicts.found),
            tuple(SliceRun(terms, inputs[terms], mutated[terms]) for terms in ran),
            counts, tally.depth, tally.largest,
            tuple(sorted(value for value in model.values if not model.bit[value] & tally.values)),
            sides.compared, campaign.stopped, (*self.notes, *doubts(plan, self.selection.map, model, campaign.tally)),
        )  # fmt: skip


def run_subject(
    config: Config, planned: Planned, tree: BaseTree, options: RunOptions, deadline: float, show: Progress
) -> SubjectResult:
    with ExitStack() as stack:
        return _Run(config, planned, options, show).go(tree, deadline, stack)
