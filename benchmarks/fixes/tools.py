"""Each tool on one scratch repository. Compás CI is always the real command, as a process."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.fixes.cases import Case
from benchmarks.fixes.records import COMPAS, SELECT, Record
from benchmarks.fixes.scratch import HARNESS, MAPS, TESTS, Scratch
from benchmarks.speed.measure import Failed, python
from compas_ci.model.result import read_result
from compas_ci.report import affected

_NAMING_FEATURES = 5
"""A comment names a construct only by one of its first few features: a long list would name anything."""
_PEER_SPARE_SECONDS = 300
"""For instrumenting, or for a whole replay. A peer that takes longer is stuck."""


def _compas(scratch: Scratch, *arguments: object) -> str:
    command = [sys.executable, "-m", "compas_ci", *map(str, arguments)]
    process = subprocess.run(command, cwd=scratch.root, capture_output=True, text=True, errors="replace")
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


def run(case: Case, scratch: Scratch, seconds: float) -> Record:
    out = scratch.root.with_name("out")
    began = time.monotonic()
    _compas(scratch, "run", "--base", "HEAD", "--budget", seconds, "--jobs", 1, "--out", out)
    took = time.monotonic() - began
    if not (out / "result.json").exists():
        raise Failed("`compas run` wrote no result")
    (subject,) = read_result(out).subjects
    new = [finding for finding in subject.findings if finding.new]
    if any(finding.is_load_failure for finding in new):
        raise Failed("the head does not load")
    return Record(
        case.name,
        COMPAS,
        found=bool(new),
        seconds=took,
        inputs=subject.inputs,
        kinds=sorted({str(finding.kind) for finding in new}),
        fails=any(finding.fails for finding in new),
        features=affected.features(subject),
        named=case.is_named_by(affected.features(subject)[:_NAMING_FEATURES]),
    )


def select(case: Case, scratch: Scratch) -> Record:
    (subject,) = json.loads(_compas(scratch, "select", "--base", "HEAD", "--json"))["subjects"]
    features = subject["plan"]["features"]
    return Record(case.name, SELECT, features=features, named=case.is_named_by(features[:_NAMING_FEATURES]))


def _write_corpus(scratch: Scratch, folder: Path) -> None:
    from compas_ci.samples.harvest import harvest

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
        "rejects": scratch.library.rejects,
        "options": {},
        "corpus": corpus,
        "seconds": seconds,
    }
    text = json.dumps(request, default=str)
    lines = python("-m", "benchmarks.fixes.peer", tool, text, limit=seconds + _PEER_SPARE_SECONDS)[1].splitlines()
    if not lines:
        raise Failed(f"{tool} gave no answer")
    return Record(case.name, tool, **json.loads(lines[-1]))
