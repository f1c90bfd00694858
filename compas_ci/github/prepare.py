"""The first step. It has the token, and so runs none of the repository's code."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from compas_ci.changes.git import Repository
from compas_ci.errors import CompasError
from compas_ci.github import runner
from compas_ci.github.base import find_base
from compas_ci.github.builds import cache_outputs
from compas_ci.github.event import Event, setting, token
from compas_ci.github.job import MERGE, Job, read_inputs
from compas_ci.github.remote import Remote


def _with_base(job: Job, event: Event) -> Job:
    if job.mode == "comment" or (job.mode, job.shard) == ("test", MERGE):
        return job
    if not Path(job.config).exists():
        raise CompasError(
            f"There is no {job.config} in the workspace. Put actions/checkout before this action, and commit the"
            " config (`compas init` writes one) or give its path as the input `config`."
        )
    remote = Remote(Repository(job.root), event.server, token())
    if remote.has_token_on_disk:
        runner.annotate("warning", "Tested code can read the checkout's token. Set `persist-credentials: false` there.")
    if job.mode == "refresh":
        return job
    if base := find_base(event, remote):
        remote.fill(base)
        runner.log(f"The base is {base}.")
        return replace(job, base=base)
    note = "No base commit could be found, so every slice ran, on the head alone."
    runner.annotate("warning", f"{note} {remote.trouble}".strip())
    return replace(job, notes=(note,))


def prepare(event: Event) -> None:
    folder = Path(tempfile.mkdtemp(prefix="compas-job-", dir=setting("RUNNER_TEMP")))
    job = _with_base(read_inputs(event, folder), event)
    job.out.mkdir()
    job.parts.mkdir()
    job.save()
    runner.set_outputs(
        folder=job.folder,
        mode=job.mode,
        artifact=job.artifact,
        parts=f"{job.name}-shard-*" if job.shard == MERGE else "",
        **cache_outputs(job, os.environ.get("GITHUB_SHA", "")),
    )
