"""The pull request job: plan, run on base and head, confirm, and write the findings."""

import hashlib
import math
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from compas_ci.changes.change import Change
from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import locate_head
from compas_ci.featuremap.store import read_map
from compas_ci.files import decode
from compas_ci.findings.owners import PLACES, owners_of
from compas_ci.jobs.options import Progress, RunOptions
from compas_ci.jobs.select import Planned, Planning, plan_change
from compas_ci.model.result import Finding, Result, SubjectResult
from compas_ci.planning.selection import Selection


def plan_everything(config: Config, names: Sequence[str], change: Change | None = None) -> Planning:
    """With no diff to go by: every value of every subject."""
    subjects = []
    for subject in config.pick(names):
        selection = Selection(read_map(config.map_path(subject)))
        selection.widen("all", "every slice was asked for")
        subjects.append(Planned(locate_head(config, subject), selection, subject))
    return Planning(config, change or Change([]), subjects)


def plan_run(config: Config, base: str | None, names: Sequence[str] = ()) -> Planning:
    return plan_change(config, base, names) if base is not None else plan_everything(config, names)


def _owners(planning: Planning, subject: SubjectResult, finding: Finding) -> tuple[str, ...]:
    """Of the place of the failure, or else of the changed files. The base's file decides, as on GitHub."""
    change, repository = planning.change, planning.change.repository
    if not repository or not change.base or not finding.input:
        return ()
    text = next(filter(None, (repository.read(change.base, place) for place in PLACES)), b"")
    files = [finding.place.file] if finding.place else [reason.file for reason in subject.plan.reasons if reason.file]
    paths = (os.path.normpath(os.path.join(change.prefix, file)) for file in dict.fromkeys(files))
    return tuple(dict.fromkeys(owner for path in paths for owner in owners_of(decode(text), path)))[:5]


def _job(planning: Planning, result: Result, options: RunOptions) -> str:
    """The edits count too, since they need not be committed."""
    planned = {reason.file for subject in result.subjects for reason in subject.plan.reasons}
    edits = [(file.path, file.new()) for file in planning.change.files if file.path in planned]
    return hashlib.sha256(repr((options.inputs, options.t_wise, edits)).encode()).hexdigest()[:16]


def execute(planning: Planning, options: RunOptions, show: Progress = lambda *_: None, began: float = 0) -> Result:
    """Runs the plans and writes the findings' folders. `began` is when the budget started to count."""
    config, began = planning.config, began or time.monotonic()
    seed = config.seed if options.seed is None else options.seed
    options = replace(options, seed=seed, disclose=options.disclose or config.disclose)
    if options.inputs is None and options.budget is None:
        options = replace(options, inputs=config.inputs, budget=config.budget)
    result = replace(planning.as_result(), seed=seed)
    if options.shard[1] > 1:
        result = replace(result, shard=options.shard, job=_job(planning, result, options))
    affected = [at for at, subject in enumerate(result.subjects) if subject.plan.mode != "none" or options.slices]
    if not affected:
        return result
    from compas_ci.jobs.campaign import DEFAULT_BUDGET
    from compas_ci.jobs.run_subject import run_subject
    from compas_ci.jobs.sides import BaseTree

    budget = options.budget or (math.inf if options.inputs else DEFAULT_BUDGET * len(affected))
    subjects = list(result.subjects)
    with ExitStack() as stack:
        tree = BaseTree(planning.change, stack)
        for turn, at in enumerate(affected):
            now = time.monotonic()
            deadline = now + (began + budget - now) / (len(affected) - turn)
            done = run_subject(config, planning.subjects[at], tree, options, deadline, show)
            if not done.inputs and not done.findings and options.shard[1] == 1:
                raise CompasError(f"{done.name}: no input ran (stopped: {done.stopped}). Give a larger --budget.")
            findings = tuple(replace(f, owners=_owners(planning, done, f)) for f in done.findings)
            subjects[at] = replace(done, findings=findings)
    return replace(result, subjects=tuple(subjects), notes=(*result.notes, *tree.notes))
