"""Splitting a job over machines, and joining the parts.

Each shard of a run takes every Nth batch of every subject, and each shard of a map build an equal
stretch of the survey, so the parts cost about the same whatever the subjects do.
"""

import hashlib
import json
import math
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.store import MAP_LIMIT_MB, read_map
from compas_ci.files import parse_json, read_text, write_atomically
from compas_ci.jobs.select import plan_change
from compas_ci.model import codec
from compas_ci.model.result import ChangedLine, Finding, Result, SliceRun, SubjectResult, read_result
from compas_ci.model.slices import Recipe
from compas_ci.spec.locate import spec_digest

MOST_SHARDS = 256
WORK_OF_A_SHARD = 4_000_000
"""Inputs times the statements that each reaches: about half a minute on two cores."""
_PART_FORMAT = 1
_PART_SUFFIX = ".map-part.json"
_STOPS = ("does not load", "hangs", "budget")


def parse_shard(text: str) -> tuple[int, int]:
    part, _, parts = text.partition("/")
    if not (part.isdecimal() and parts.isdecimal() and len(text) < 8 and 1 <= int(part) <= int(parts) <= MOST_SHARDS):
        raise CompasError(f"`{text}` is not a shard. Write I/N, with I from 1 to N and N up to {MOST_SHARDS}.")
    return int(part), int(parts)


def matrix(config: Config, base: str | None, shards: int | None) -> list[str]:
    """For the run against `base`, or without one for a map build. There is always at least one shard."""
    if base is None:
        work = [6000 * found.cost for s in config.mapped(()) if (found := read_map(config.map_path(s)))] or [0]
    else:
        work = [
            (config.inputs or (2000 if mode == "slices" else 6000)) * (p.selection.map.cost if p.selection.map else 500)
            for p in plan_change(config, base).subjects
            if (mode := p.selection.plan.mode) != "none"
        ]
    count = (shards or min(max(math.ceil(sum(work) / WORK_OF_A_SHARD), 1), 8)) if work else 1
    return [f"{part}/{count}" for part in range(1, count + 1)]


def _complete(shards: Sequence[tuple[int, ...]], what: str) -> None:
    if any(len(shard) != 2 for shard in shards) or len({shard[1] for shard in shards}) != 1:
        raise CompasError(f"The parts of {what} are not shards of one job: they have different shard counts.")
    given = Counter(shard[0] for shard in shards)
    for part in range(1, min(shards[0][1], MOST_SHARDS) + 1):
        if given[part] != 1:
            problem = "is missing" if not given[part] else "is given twice"
            raise CompasError(f"Shard {part}/{shards[0][1]} of {what} {problem}, so there is no verdict.")


def _merge_findings(parts: Sequence[Sequence[Finding]]) -> list[Finding]:
    merged: dict[str, Finding] = {}
    for finding in sorted(
        (f for part in parts for f in part), key=lambda f: (not f.input, f.origin != "valid", f.order)
    ):
        # Another shard's first input may have needed more values for the same changed result.
        same = (
            m for m in merged.values() if m.kind == finding.kind == "changed" and {*m.features} <= {*finding.features}
        )
        first = merged.get(finding.id) or next(same, None)
        merged[first.id if first else finding.id] = (
            replace(first, count=first.count + finding.count) if first else finding
        )
    return list(merged.values())


def _merge_subject(parts: Sequence[SubjectResult]) -> SubjectResult:
    first, counts = parts[0], Counter[str]()
    inputs, mutated = Counter[tuple[str, ...]](), Counter[tuple[str, ...]]()
    for part in parts:
        counts.update(part.counts)
        for run in part.ran:
            inputs[run.slice] += run.inputs
            mutated[run.slice] += run.mutated
    findings = _merge_findings([part.findings for part in parts])
    if any(not finding.is_slight for finding in findings if finding.new):
        counts.update(folded=sum(finding.count for finding in findings if finding.is_slight))
        findings = [finding for finding in findings if not finding.is_slight]
    changed = []
    for lines in zip(*(part.changed for part in parts), strict=False):
        reached, hits = any(line.reached for line in lines), sum(line.hits for line in lines)
        failed = next((f.id for f in findings if any(line.finding == f.id for line in lines)), None)
        nearest = () if reached else lines[0].nearest
        changed.append(ChangedLine(lines[0].file, lines[0].line, reached, nearest, hits, failed))
    return replace(
        first,
        inputs=sum(part.inputs for part in parts),
        findings=tuple(sorted(findings, key=lambda finding: finding.rank)),
        flaky=tuple(f for f in _merge_findings([part.flaky for part in parts]) if all(f.id != g.id for g in findings)),
        changed=tuple(changed),
        ran=tuple(SliceRun(t, inputs[t], mutated[t]) for t in sorted(inputs, key=lambda t: (-inputs[t], t))),
        counts=dict(counts),
        depth=max(part.depth for part in parts),
        largest=max(part.largest for part in parts),
        left_out=tuple(value for value in first.left_out if all(value in part.left_out for part in parts)),
        stopped=next((stop for stop in _STOPS if any(part.stopped == stop for part in parts)), first.stopped),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def merge_results(folders: Sequence[Path], out: Path) -> Result:
    """Also copies the findings' folders to `out`."""
    parts = sorted(((read_result(folder), folder) for folder in folders), key=lambda pair: pair[0].shard)
    results = [result for result, _ in parts]
    _complete([result.shard or (1, 1) for result in results], "the run")
    if len({(r.seed, r.base, r.head, r.job, tuple((s.name, s.plan) for s in r.subjects)) for r in results}) != 1:
        raise CompasError("The shards are not of one run: their seeds, --inputs, commits, edits or plans differ.")
    subjects = tuple(map(_merge_subject, zip(*(result.subjects for result in results), strict=True)))
    for subject in subjects:
        if subject.plan.mode != "none" and not subject.inputs and not subject.findings:
            raise CompasError(f"{subject.name}: no shard ran any input.")
        for finding in (finding for finding in subject.findings if finding.input):
            _, folder = next(
                p for p in parts if any((f.id, f.order) == (finding.id, finding.order) for f in p[0].findings)
            )
            _copy_finding(folder, out, finding.input or "")
    return replace(results[0], subjects=subjects, shard=(), job="")


def _copy_finding(folder: Path, out: Path, path: str) -> None:
    source = (folder / path).resolve().parent
    if source.parent != folder.resolve() / "findings" or not (folder / path).is_file():
        raise CompasError(f"{folder} lacks the input of a finding: {path}.")
    if source != (target := (out / "findings" / source.name).resolve()):
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)


@dataclass(frozen=True)
class _MapPart:
    subject: str
    shard: tuple[int, ...]
    code: str
    inputs: int
    recipes: tuple[str, ...]
    sizes: tuple[int, ...]
    sets: tuple[str, ...]
    """Fresh, mutants, valid and accepted, in hexadecimal."""
    having: dict[str, str]
    hits: dict[str, tuple[int, ...]]
    """The points that each set of inputs reached."""


def code_digest(layout: Layout) -> str:
    """Of all that a map's evidence depends on."""
    digest = hashlib.sha256(spec_digest(layout.subject.spec, layout.root).encode())
    for key, path in sorted(layout.files.items()):
        digest.update(key.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def write_map_part(out: Path, layout: Layout, shard: tuple[int, int], inputs: int, evidence: Evidence) -> Path:
    hits: dict[str, tuple[int, ...]] = {}
    for point, reached in sorted(evidence.hits.items()):
        hits[f"{reached:x}"] = (*hits.get(f"{reached:x}", ()), point)
    sets = tuple(f"{inputs:x}" for inputs in (evidence.fresh, evidence.mutants, evidence.valid, evidence.accepted))
    having = {f"{bit:x}": f"{inputs:x}" for bit, inputs in sorted(evidence.having.items())}
    name, recipes = layout.subject.name, tuple(map(str, evidence.recipes))
    part = _MapPart(name, shard, code_digest(layout), inputs, recipes, tuple(evidence.sizes), sets, having, hits)
    path = out / f"{name}.{shard[0]}{_PART_SUFFIX}"
    write_atomically(path, json.dumps({"format": _PART_FORMAT} | codec.dump(part)) + "\n")
    return path


def map_parts(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """By subject."""
    found: dict[str, list[Path]] = {}
    for path in sorted(path for folder in folders for path in folder.glob(f"**/*{_PART_SUFFIX}")):
        found.setdefault(path.name.removesuffix(_PART_SUFFIX).rpartition(".")[0], []).append(path)
    return found


def read_survey(paths: Sequence[Path], layout: Layout) -> tuple[Evidence, int]:
    """The whole first stage of a map build, and the number of inputs that it was planned for."""
    parts = []
    for path in paths:
        stored = parse_json(read_text(path, "map part", MAP_LIMIT_MB), str(path))
        codec.check_format(stored, _PART_FORMAT, str(path))
        parts.append(codec.load(_MapPart, stored, str(path)))
    name = layout.subject.name
    _complete([part.shard for part in parts], f"the map of {name}")
    if {(part.code, part.inputs) for part in parts} != {(code_digest(layout), parts[0].inputs)}:
        raise CompasError(f"The parts of the map of {name} were not all made from this checkout's code and spec.")
    evidence = Evidence()
    for part in sorted(parts, key=lambda part: part.shard):
        try:
            having = {int(bit, 16): int(inputs, 16) for bit, inputs in part.having.items()}
            hits = {point: int(inputs, 16) for inputs, points in part.hits.items() for point in points}
            sets = [int(inputs, 16) for inputs in part.sets]
            evidence.extend(Evidence(list(map(Recipe.parse, part.recipes)), list(part.sizes), having, hits, *sets))
        except (ValueError, TypeError):
            raise CompasError(f"Part {part.shard[0]} of the map of {name} is damaged.") from None
    return evidence, parts[0].inputs
