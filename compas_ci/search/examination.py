"""Turning what a search sees into findings, beside it and after it."""

from contextlib import ExitStack
from functools import cached_property

from compas_ci.execution.runner import Runner
from compas_ci.findings.blame import ChangedCode
from compas_ci.findings.confirming import Confirmer
from compas_ci.findings.examining import Examiner
from compas_ci.findings.grouping import Grouped, gravest_new, group
from compas_ci.findings.symptoms import Candidates, Symptoms
from compas_ci.search.campaign import Searched
from compas_ci.search.job import SubjectJob
from compas_ci.search.starting import Started
from compas_ci.search.watch import Watch


class Examination:
    def __init__(
        self, started: Started, runner: Runner, watch: Watch, code: ChangedCode, job: SubjectJob, stack: ExitStack
    ) -> None:
        """`runner` is the search's. `stack` ends the workers that this starts."""
        self._started = started
        self._runner = runner
        self._watch = watch
        self._code = code
        self._job = job
        self._stack = stack
        self.failing: Grouped | None = None
        """The findings, if they ended the search."""

    def _examiner(self, runner: Runner) -> Examiner:
        started = self._started
        confirmer = Confirmer(runner, started.sides, started.supply, self._watch.changes_reached, self._code)
        return Examiner(confirmer, self._job.options.disclose, self._job.deadline)

    @cached_property
    def _of_news(self) -> Examiner:
        """With new workers: what an interpreter fixes when it starts, such as addresses, must not pass for a change."""
        opened = self._started.sides.runner(self._watch.files, self._runner.probes)
        return self._examiner(self._stack.enter_context(opened))

    def begin(self, candidates: Candidates) -> None:
        if gravest := gravest_new(candidates):
            self._of_news.examine(gravest, count=0)

    def group(self, searched: Searched, deadline: float) -> Grouped:
        candidates = searched.tally.candidates
        if not candidates:
            return Grouped()
        examiner = self._of_news if any(symptom.new for symptom in candidates) else self._examiner(self._runner)
        counts = {symptom: searched.own.shown_by(symptom) for symptom in candidates}
        symptoms = Symptoms(candidates, counts, searched.tally.of_base)
        return group(examiner.until(deadline), self._job.policy, symptoms, self._job.show)

    def fails(self, searched: Searched) -> bool:
        grouped = self.group(searched, self._job.deadline)
        if grouped.fails:
            self.failing = grouped
        return grouped.fails
