"""Running one stored finding again, and reducing any file that fails."""

import glob
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from compas_ci.changes.change import Change, since
from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import build
from compas_ci.execution.client import LoadFailure, Worker
from compas_ci.execution.layout import locate_head
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, failure_of
from compas_ci.findings.difference import show
from compas_ci.findings.judging import ACCEPTED, CHANGED, FIXED, Candidate
from compas_ci.findings.storage import Stored, read_finding
from compas_ci.findings.triage import Found, Triage, with_failure
from compas_ci.jobs.bench import Supply, warm
from compas_ci.jobs.options import RunOptions
from compas_ci.jobs.sides import BaseTree, Sides, base_layout, load_base
from compas_ci.jobs.specs import subject_generator
from compas_ci.model.result import Finding


@dataclass(frozen=True)
class Replayed:
    stored: Stored
    now: Finding
    """The finding, with what the working tree does today as its `head`."""
    reproduces: bool


def replay(config: Config, path: Path) -> Replayed:
    """Needs neither the spec, nor the map, nor the base: the finding's files say what to expect.

    `path` is its folder, or its id if that lies in the default output folder.
    """
    named = (RunOptions.out.glob(f"findings/{lead}{glob.escape(path.name)}") for lead in ("", "*-"))
    if not (folder := path if path.exists() else next(chain.from_iterable(named), None)):
        raise CompasError(f"`{path}` is neither a finding's folder nor the id of one in {RunOptions.out}/findings.")
    stored, data = read_finding(folder)
    subject, finding = config.pick([stored.subject])[0], replace(stored.finding, trace=(), place=None, difference="")
    layout = locate_head(config, subject)
    build(subject, layout.root, layout.python)
    with Worker(layout, layout, {}) as worker:
        try:
            outcome = worker.run([(data, finding.options, False)], detail=True, timeout=2 * subject.timeout)[0]
        except LoadFailure as error:
            if finding.base != "loads":
                raise
            return Replayed(stored, with_failure(finding, error.failure), True)
    if outcome.status == OK:
        now = replace(finding, head=f"returns {show(outcome.tree)}")
    else:
        now = with_failure(finding, failure_of(outcome, layout))
    if finding.kind == CHANGED:
        reproduces = outcome.digest.hex() != stored.expected
    elif finding.kind in (ACCEPTED, REJECTED):
        reproduces = outcome.status != (REJECTED if finding.kind == ACCEPTED else OK)
    else:
        reproduces = outcome.status in (CRASH, HANG)
    return Replayed(stored, replace(now, base="" if finding.kind == CHANGED else now.base), reproduces)


def reduce_file(config: Config, subject: Subject, data: bytes, base: str | None = None) -> Found:
    """The smallest input found that fails as `data` does. With a base, any difference is a failure."""
    head, notes = locate_head(config, subject), list[str]()
    supply = Supply(subject, subject_generator(config, subject))
    build(subject, head.root, head.python)
    with ExitStack() as stack:
        tree = BaseTree(since(config.root, base) if base else Change([]), stack)
        worker = stack.enter_context(Worker(head, head, {}))
        old = base_layout(tree, head, subject, notes)
        sides, other = (
            load_base(worker, stack.enter_context(Worker(old, head, {})), supply, stack, notes)
            if old
            else (Sides(head), None)
        )
        if base and not other:
            raise CompasError(notes[-1])
        _, took = warm([w for w in (worker, other) if w], supply.probes())
        triage = Triage(supply.generator, sides.judge, worker, other, supply.options, max(0.1, 2 * took), disclose=True)
        parsed = supply.generator.parse(data)
        mask = parsed.mask if parsed else 0
        symptom = sides.judge.symptom(*triage.outcomes(data, mask)[0])
        if symptom is None or symptom.kind == FIXED:
            hint = "and the base does the same" if base else "so give --base to compare it with"
            raise CompasError(f"{subject.name}: the file neither crashes nor hangs the harness, {hint}.")
        found = triage.examine([Candidate(0, symptom, None, data, mask, mutated=parsed is None)], 1)
    if not isinstance(found, Found):
        raise CompasError(f"{subject.name}: the file fails only at times, so it cannot be reduced.")
    return replace(found, finding=replace(found.finding, fails=True))
