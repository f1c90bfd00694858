"""Each tool on one scratch repository. Compás CI is always the real command, as a process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.fixes import without
from benchmarks.fixes.cases import Case
from benchmarks.fixes.other_cases import SLOWDOWNS
from benchmarks.fixes.records import ABLATIONS, COMPAS, SELECT, Record
from benchmarks.fixes.scratch import HARNESS, MAPS, TESTS, Scratch
from benchmarks.speed.measure import Failed, python
from benchmarks.subjects import ROOT
from compas_ci.findings.old_crashes import NOW_REACHED
from compas_ci.model.enums import Kind
from compas_ci.model.result import read_result
from compas_ci.report import affected

_NAMING_FEATURES = 5
"""A comment names a construct only by one of its first few features: a long list would name anything."""
_SEEDS_FROM_A_SPEC = 100
"""A peer starts from valid inputs of the spec, as a user's would from sample files."""
_PEER_SPARE_SECONDS = 300
"""For instrumenting, or for a whole replay. A peer that takes longer is stuck."""


def _compas(scratch: Scratch, *arguments: object, tool: str = COMPAS, checkout: Path = ROOT) -> str:
    start = [without.__file__, tool.removeprefix("no-")] if tool in ABLATIONS else ["-m", "compas_ci"]
    command = [sys.executable, "-P", *start, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    process = subprocess.run(
        command, cwd=scratch.root, env=environment, capture_output=True, text=True, errors="replace"
    )
    if process.returncode not in (0, 1):
        raise Failed(f"`compas {arguments[0]}` ended with {process.returncode}: {process.stderr[-600:]}")
    return process.stdout


def build_map(scratch: Scratch, target: Path) -> None:
    _compas(scratch, "map", "build", "--jobs", 1)
    if not (scratch.root / MAPS).is_dir():
        raise Failed("`compas map build` wrote no map")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        shutil.move(scratch.root / MAPS, folder)
        Path(folder, MAPS).rename(target)


def run(case: Case, scratch: Scratch, seconds: float, tool: str = COMPAS, checkout: Path = ROOT) -> Record:
    """With no `seconds`, it is a default run."""
    out = scratch.root.with_name(f"{tool}-out")
    budget = ["--budget", seconds] if seconds else []
    began = time.monotonic()
    _compas(scratch, "run", "--base", "HEAD", *budget, "--out", out, tool=tool, checkout=checkout)
    took = time.monotonic() - began
    if not (out / "result.json").exists():
        raise Failed("`compas run` wrote no result")
    (subject,) = read_result(out).subjects
    new = [finding for finding in subject.findings if finding.new]
    if case in SLOWDOWNS:
        new = [finding for finding in new if finding.kind in (Kind.SLOW, Kind.HANG)]
    if any(finding.is_load_failure for finding in new):
        raise Failed("the head does not load")
    return Record(
        case.name,
        tool,
        found=bool(new),
        seconds=took,
        inputs=subject.inputs,
        kinds=sorted({str(finding.kind) for finding in new}),
        fails=any(finding.fails for finding in new),
        only_noted=not new and any(NOW_REACHED in note for note in subject.notes),
        features=affected.features(subject),
        named=case.is_named_by(affected.features(subject)[:_NAMING_FEATURES]),
        rows=len(affected.feature_places(subject)),
        changed=len(subject.changed),
        reached=len(subject.changed) - len(subject.unreached),
        first=min((finding.order for finding in new), default=0),
    )


def select(case: Case, scratch: Scratch) -> Record:
    (subject,) = json.loads(_compas(scratch, "select", "--base", "HEAD", "--json"))["subjects"]
    features = subject["plan"]["features"]
    return Record(case.name, SELECT, features=features, named=case.is_named_by(features[:_NAMING_FEATURES]))


def _write_corpus(scratch: Scratch, folder: Path) -> None:
    from compas_ci.samples.harvest import harvest

    if scratch.case.subject:
        _compas(scratch, "generate", f"builtin:{scratch.case.subject}", "-n", _SEEDS_FROM_A_SPEC, "-d", folder)
        (folder / "labels.jsonl").unlink()
        return
    folder.mkdir()
    for number, sample in enumerate(harvest([TESTS], scratch.root, "tests").samples):
        (folder / f"{number:06}").write_bytes(sample.data)


def peer(tool: str, case: Case, scratch: Scratch, seconds: float) -> Record:
    corpus = scratch.root.with_name(f"{tool}-corpus")
    _write_corpus(scratch, corpus)
    request = {
        "base": scratch.base,
        "head": scratch.head,
        "harness": scratch.root / HARNESS,
        "packages": [scratch.library.package],
        "rejects": scratch.rejects,
        "options": {},
        "corpus": corpus,
        "seconds": seconds,
    }
    text = json.dumps(request, default=str)
    lines = python("-m", "benchmarks.fixes.peer", tool, text, limit=seconds + _PEER_SPARE_SECONDS)[1].splitlines()
    if not lines:
        raise Failed(f"{tool} gave no answer")
    return Record(case.name, tool, **json.loads(lines[-1]))
