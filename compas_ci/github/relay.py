"""Posting the comment for a run whose own token could not.

This has a write token, and the artifact was made by a stranger's code. So one file is read from it,
in memory, checked as data and rendered anew. Which pull request it is for, only GitHub may say.
"""

import io
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.files import MEGABYTE, write_atomically
from compas_ci.github import runner
from compas_ci.github.api import Api, ApiError
from compas_ci.github.comments import failure_text, fetching, put_comment
from compas_ci.github.event import Event
from compas_ci.github.job import Job
from compas_ci.model.result import RESULT_LIMIT_MB, Result, read_result
from compas_ci.report.markdown import comment

_ORIGIN = "\nReported by the pull request's own run, whose code can change what it reports.\n"


def _unpack(archive: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            # Of other methods, zipfile unpacks a whole block at once, however large it gets.
            if opened.getinfo("result.json").compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile
            with opened.open("result.json") as member:
                return member.read(RESULT_LIMIT_MB * MEGABYTE + 1)
    except KeyError:
        raise CompasError("The run left no result. Its summary says why.") from None
    except Exception:  # A damaged archive can raise almost anything.
        raise CompasError("The run's artifact is damaged.") from None


def _fetch_result(api: Api, job: Job, run: str) -> Result:
    listed = api.get(f"{api.repo}/actions/runs/{run}/artifacts", name=job.name)["artifacts"]
    if not (kept := [artifact["id"] for artifact in listed if not artifact["expired"]]):
        raise CompasError(f"The run left no artifact named `{job.name}`. Its log says why.")
    path = Path(job.folder, "result.json")
    write_atomically(path, _unpack(api.download(f"{api.repo}/actions/artifacts/{max(kept)}/zip")))
    try:
        return replace(read_result(path), mention_owners=False)
    except CompasError as error:
        raise CompasError(str(error).replace(str(path), path.name)) from None


def _pull_requests(api: Api, event: Event) -> list[Any]:
    """The event's own list of them is empty for a fork."""
    source, commit = event.text("workflow_run.head_repository.full_name"), event.text("workflow_run.head_sha")
    head = f"{source.partition('/')[0]}:{event.text('workflow_run.head_branch')}"
    return [
        pull
        for pull in api.items(f"{api.repo}/pulls", state="open", head=head)
        if pull["head"]["sha"] == commit and (pull["head"]["repo"] or {}).get("full_name") == source
    ]


def _relay(job: Job, event: Event) -> str:
    if event.text("workflow_run.event") != "pull_request":
        return "Nothing to post: the run was not for a pull request."
    if event.text("workflow_run.conclusion") not in ("success", "failure", "timed_out"):
        return "Nothing to post: the run was cancelled or did not start."
    api, run = event.api(), event.text("workflow_run.id")
    if not (pulls := _pull_requests(api, event)):
        return "Nothing to post: the pull request was closed or has moved on."
    try:
        result = _fetch_result(api, job, run)
        text = comment(result) + fetching(result, job.name, event, run) + _ORIGIN
        create = result.verdict != "skip"
    except ApiError:
        raise
    except CompasError as error:
        text, create = failure_text(str(error)), False
    else:
        if len(pulls) > 1:  # One branch, proposed to several: each has its own merge commit.
            pulls = [pull for pull in pulls if pull.get("merge_commit_sha") == result.head]
    done = [put_comment(api, pull["number"], job.name, text, event.run_url(run), create) for pull in pulls]
    return f"Comment: {', '.join(done)}." if done else "Nothing to post: the result fits none of the pull requests."


def relay(job: Job, event: Event) -> None:
    try:
        done = _relay(job, event)
    except ApiError as error:
        hint = " The job needs `actions: read` and `pull-requests: write`." if error.status in (403, 404) else ""
        raise CompasError(f"{error}{hint}") from None
    runner.log(done)
    runner.write_summary(f"Compás CI. {done}\n")
