"""Running the plans of all affected subjects within one budget."""

import hashlib
import math
import time
from contextlib import ExitStack
from dataclasses import replace

from compas_ci.errors import CompasError
from compas_ci.findings.owners import with_owners
from compas_ci.model.result import Result
from compas_ci.planning.planned import Planning
from compas_ci.progress import Progress, silent
from compas_ci.search.options import RunOptions
from compas_ci.search.schedule import DEFAULT_BUDGET


def _job_digest(planning: Planning, result: Result, options: RunOptions) -> str:
    """Of what all shards must agree on. The edits count too, since they need not be committed."""
    planned = {reason.file for subject in result.subjects for reason in subject.plan.reasons}
    edits = [(file.path, file.new()) for file in planning.change.files if file.path in planned]
    return hashlib.sha256(repr((options.inputs, options.t_wise, edits)).encode()).hexdigest()[:16]


def execute(planning: Planning, options: RunOptions, show: Progress = silent, began: float | None = None) -> Result:
    """Also writes the findings' folders. `began` is when the budget started to count."""
    began = began or time.monotonic()
    options = options.with_defaults(planning.config)
    result = replace(planning.as_result(), seed=options.seed or 0)
    is_whole = options.shard.parts == 1
    if not is_whole:
        result = replace(result, shard=options.shard, job=_job_digest(planning, result, options))
    affected = [at for at, subject in enumerate(result.subjects) if subject.is_affected or options.slices]
    if not affected:
        return result
    # Most changes affect no subject, and are spared these imports.
    from compas_ci.execution.checkout import BaseTree
    from compas_ci.search.job import SubjectJob
    from compas_ci.search.starting import built
    from compas_ci.search.subject_run import run_subject

    end = began + (options.budget or (math.inf if options.inputs else DEFAULT_BUDGET * len(affected)))
    subjects = list(result.subjects)
    with ExitStack() as stack:
        tree = BaseTree(planning.change, stack)
        for turn, at in enumerate(affected):
            before = time.monotonic()
            planned = built(planning.config, planning.subjects[at], tree)
            now = time.monotonic()
            end += now - before  # Building is outside the budget.
            deadline = now + (end - now) / (len(affected) - turn)
            done = run_subject(SubjectJob(planning.config, planned, tree, options, deadline, show))
            if is_whole and not done.inputs and not done.findings:
                raise CompasError(f"{done.name}: no input ran (stopped: {done.stopped}). Give a larger --budget.")
            subjects[at] = with_owners(done, planning.change)
    return replace(result, subjects=tuple(subjects), notes=(*result.notes, *tree.notes))
