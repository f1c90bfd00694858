"""The last step: summary, annotations, outputs, the comment and the exit status. It runs no tested code."""

import json
from dataclasses import replace

from compas_ci.errors import CompasError
from compas_ci.files import write_atomically
from compas_ci.github import runner
from compas_ci.github.api import ApiError
from compas_ci.github.comments import failure_text, fetching, put_comment
from compas_ci.github.event import Event
from compas_ci.github.job import PLAN, Job
from compas_ci.github.refresh import publish_maps
from compas_ci.github.relay import relay
from compas_ci.github.work import Outcome, read_outcome
from compas_ci.model.result import Result, read_result
from compas_ci.report import affected
from compas_ci.report.folder import RESULT, clear_reports, prefix_of, write_reports
from compas_ci.report.markdown import comment
from compas_ci.report.marks import all_marks
from compas_ci.report.text import code, plural
from compas_ci.report.words import OUT, headline

_MOST_FEATURES = 1000
"""Outputs hold 1 MB in all."""


def _comment(event: Event, name: str, text: str, create: bool) -> None:
    """Never raises: whether a comment can be written has no bearing on the verdict."""
    if event.pull_request is None:
        return
    try:
        api = event.api()
        if api.get(f"{api.repo}/pulls/{event.pull_request}")["head"]["sha"] != event.text("pull_request.head.sha"):
            runner.log("The pull request has moved on, so its comment is left to the newer run.")
        else:
            runner.log(f"Comment: {put_comment(api, event.pull_request, name, text, event.run_url(), create)}.")
    except Exception as error:
        is_refused = isinstance(error, ApiError) and error.status == 403
        if is_refused and event.is_outside:
            runner.log("This run's token cannot comment. The `workflow_run` workflow posts the comment.")
        else:
            hint = " The job needs `pull-requests: write`." if is_refused else ""
            runner.annotate("warning", f"No comment was written; the job summary has its text.{hint}\n{error}")


def publish_failure(event: Event, name: str | None, error: str) -> int:
    """An earlier verdict must not stay up in the comment of that name."""
    error = error.removeprefix("error: ")
    runner.annotate("error", error)
    runner.write_summary(failure_text(error))
    runner.set_outputs(verdict="error")
    if name:
        _comment(event, name, failure_text(error), create=False)
    return 2


def _result(job: Job, outcome: Outcome) -> Result:
    if outcome.error:
        raise CompasError(outcome.error)
    result = read_result(job.out / RESULT)
    if (result.verdict == "fail") != bool(outcome.status):
        raise CompasError(f"The run ended with status {outcome.status}, but its result says `{result.verdict}`.")
    lacks_base = job.mode == "test" and not result.base
    return replace(result, notes=(*job.notes, *result.notes), lacks_base=lacks_base)


def _publish_result(job: Job, event: Event, result: Result) -> int:
    write_reports(result, job.out, job.root, read_at=OUT)
    named = (subject.plan.features or affected.features(subject) for subject in result.subjects)
    features = list(dict.fromkeys(value for some in named for value in some))
    listed = json.dumps([value[:200] for value in features[:_MOST_FEATURES]], ensure_ascii=False)
    runner.set_outputs(verdict=result.verdict, features=listed, result=str(job.out))
    if job.is_part:
        runner.write_summary(f"Compás CI, shard {job.shard}: {headline(result, code)}. The merge job has the report.\n")
    else:
        text = comment(result) + fetching(result, job.artifact, event)
        runner.write_summary(text)
        runner.annotate_marks(all_marks(result, prefix_of(job.root)))
        _comment(event, job.name, text, create=result.verdict != "skip")
    runner.log(f"{headline(result)}.")
    return int(result.verdict == "fail")


def _publish_work(job: Job, event: Event, outcome: Outcome) -> int:
    if job.shard == PLAN and not outcome.error:
        runner.set_outputs(shards=json.dumps(outcome.shards))
        runner.write_summary(f"Compás CI planned {plural(len(outcome.shards), 'shard')}.\n")
        return 0
    if job.mode == "refresh" and job.is_part and not outcome.error:
        runner.write_summary(f"Compás CI built shard {job.shard} of the maps.\n")
        return 0
    try:
        result = _result(job, outcome)
    except CompasError as error:
        # The artifact must replace that of an earlier attempt, and an empty folder is not uploaded.
        (job.out / RESULT).unlink(missing_ok=True)  # The folder is the job's, so even a damaged one is ours.
        clear_reports(job.out)
        write_atomically(job.out / "error.txt", f"{error}\n")
        return publish_failure(event, None if job.is_part else job.name, str(error))
    return _publish_result(job, event, result)


def publish(job: Job, event: Event) -> int:
    """The exit status: 0 nothing to fail on, 1 a finding, 2 the job could not be done."""
    if job.mode == "comment":
        relay(job, event)
        return 0
    outcome = read_outcome(job)
    status = _publish_work(job, event, outcome)
    if outcome.maps_built:
        runner.write_summary("\n" + publish_maps(job, event))
    return status
