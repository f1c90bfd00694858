"""Joining the results of a run's shards. Each took every Nth batch of every subject."""

import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.findings.storage import recount
from compas_ci.model.enums import Compared, Kind, Origin, Stop
from compas_ci.model.result import ChangedLine, Finding, Obstacle, Result, SubjectResult, read_result
from compas_ci.model.shards import WHOLE, check_complete
from compas_ci.search.paths import joined_functions
from compas_ci.search.summing import joined_runs
from compas_ci.search.tally import by_telling

_EARLY_STOPS = (Stop.DOES_NOT_LOAD, Stop.HANGS, Stop.BUDGET)
"""If one shard ended so, the whole run did. The gravest comes first."""
_PARTLY_COMPARED = (Compared.NOTHING, Compared.OUTCOMES)
"""Likewise, as when the base failed to build on one machine."""


def _is_same_change(first: Finding, later: Finding) -> bool:
    """Another shard's first input may have needed more values for the same changed result."""
    is_like = first.kind == later.kind == Kind.CHANGED and first.cause == later.cause
    return is_like and set(first.features) <= set(later.features) and bool(first.features or not first.waived)


def _joined_findings(findings: Iterable[Finding]) -> list[Finding]:
    joined: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda one: (not one.input, one.origin != Origin.VALID, one.order)):
        first = joined.get(finding.id) or next((one for one in joined.values() if _is_same_change(one, finding)), None)
        if not first:
            joined[finding.id] = finding
            continue
        # Under one id, a shard that saw more may know that a broad entry of `accept` is for another bug.
        overrules = finding.fails and first.waived if finding.id == first.id else finding.waived
        del joined[first.id]
        kept = finding if overrules else first
        joined[kept.id] = replace(kept, count=first.count + finding.count)
    return list(joined.values())


def _with_old_crashes(findings: Sequence[Finding]) -> list[Finding]:
    """A crash that no valid input gets to that worked before is old if any shard saw it on the base."""
    old = {finding.id: finding for finding in findings if finding.new is False}
    on_valid = {finding.id for finding in findings if not finding.id_if_old}
    return [
        replace(old[one.id_if_old], count=one.count) if one.id_if_old in old and one.id not in on_valid else one
        for one in findings
    ]


def _makes_slight_needless(finding: Finding, slight: Sequence[Finding]) -> bool:
    is_graver = bool(finding.new) and not finding.is_slight and not finding.waived
    return is_graver and (finding.fails or not any(one.fails for one in slight))


def _nearness(obstacle: Obstacle) -> tuple[int, tuple[bool, bool, str]]:
    """The least is that of the shard that got furthest."""
    condition = obstacle.condition
    return (-condition.line, by_telling(condition.compared)) if condition else (0, by_telling(""))


def _joined_line(lines: Sequence[ChangedLine], findings: Sequence[Finding]) -> ChangedLine:
    reached = any(line.reached for line in lines)
    failed = {line.finding for line in lines}
    return replace(
        lines[0],
        reached=reached,
        nearest=() if reached else lines[0].nearest,
        obstacle=None if reached else min(filter(None, (line.obstacle for line in lines)), key=_nearness, default=None),
        hits=sum(line.hits for line in lines),
        finding=next((finding.id for finding in findings if finding.id in failed), None),
    )


def _joined_subject(parts: Sequence[SubjectResult]) -> SubjectResult:
    first = parts[0]
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part.counts)
    findings = _joined_findings(_with_old_crashes([finding for part in parts for finding in part.findings]))
    slight = [finding for finding in findings if finding.is_slight]
    if any(_makes_slight_needless(finding, slight) for finding in findings):
        counts.update(folded=sum(finding.count for finding in slight))
        findings = [finding for finding in findings if not finding.is_slight]
    flaky = _joined_findings(finding for part in parts for finding in part.flaky)
    confirmed = {finding.id for finding in findings}
    compared = {part.compared for part in parts}
    stops = {part.stopped for part in parts}
    return replace(
        first,
        inputs=sum(part.inputs for part in parts),
        findings=tuple(sorted(findings, key=lambda finding: finding.rank)),
        flaky=tuple(finding for finding in flaky if finding.id not in confirmed),
        changed=tuple(_joined_line(lines, findings) for lines in zip(*(part.changed for part in parts), strict=False)),
        deleted=tuple(_joined_line(lines, findings) for lines in zip(*(part.deleted for part in parts), strict=False)),
        shortfall=next((part.shortfall for part in parts if part.shortfall), None),
        compared=next((least for least in _PARTLY_COMPARED if least in compared), first.compared),
        ran=joined_runs(run for part in parts for run in part.ran),
        functions=joined_functions([run for part in parts for run in part.functions]),
        counts=dict(counts),
        depth=max(part.depth for part in parts),
        largest=max(part.largest for part in parts),
        left_out=tuple(value for value in first.left_out if all(value in part.left_out for part in parts)),
        stopped=next((stop for stop in _EARLY_STOPS if stop in stops), first.stopped),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def _run_of(result: Result) -> object:
    """Equal for the shards of one run."""
    plans = tuple((subject.name, subject.plan) for subject in result.subjects)
    return result.seed, result.base, result.head, result.job, plans


def _copy_finding(folder: Path, out: Path, path: str, count: int) -> None:
    source = (folder / path).resolve().parent
    if source.parent != folder.resolve() / "findings" or not (folder / path).is_file():
        raise CompasError(f"{folder} lacks the input of a finding: {path}.")
    target = (out / "findings" / source.name).resolve()
    if source != target:
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    recount(target, count)


def merge_results(folders: Sequence[Path], out: Path) -> Result:
    """Also copies the findings' folders to `out`."""
    parts = sorted(((read_result(folder), folder) for folder in folders), key=lambda part: part[0].shard)
    results = [result for result, _ in parts]
    check_complete([result.shard or WHOLE for result in results], "the run")
    if len(set(map(_run_of, results))) != 1:
        raise CompasError("The shards are not of one run: their seeds, --inputs, commits, edits or plans differ.")
    homes = {(one.id, one.order): folder for result, folder in reversed(parts) for one in result.findings}
    subjects = tuple(map(_joined_subject, zip(*(result.subjects for result in results), strict=True)))
    for subject in subjects:
        if subject.is_affected and not subject.inputs and not subject.findings:
            raise CompasError(f"{subject.name}: no shard ran any input.")
        for finding in subject.findings:
            if finding.input:
                _copy_finding(homes[finding.id, finding.order], out, finding.input, finding.count)
    notes = tuple(dict.fromkeys(note for result in results for note in result.notes))
    return replace(results[0], subjects=subjects, notes=notes, shard=(), job="")
