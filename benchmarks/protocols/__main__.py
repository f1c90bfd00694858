"""Plants faults that take several messages or a cut, takes real fixes back, and says what a run makes of each.

For the fixes, MIRRORS holds clones named h11 and aiosmtpd. Only their Python is exported, and nothing is built.
Each case is one run of at most 20 s, on one core, with the bundled spec, harness and map.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.fixes.scratch import Clones
from benchmarks.protocols.cases import FIXES, PLANTED, Fix, Planted
from benchmarks.speed.measure import Failed
from benchmarks.subjects import git, scratch
from compas_ci.model.enums import Mode
from compas_ci.model.messages import from_lines
from compas_ci.model.result import Finding, Plan, read_result

_BUDGET = 20
_PACKAGES = {"http": "h11", "smtp": "aiosmtpd"}
_ASK = "import compas_ci, sys; sys.path.insert(0, 'src'); print(compas_ci.bundled_harness({!r})({!r}))"


class Run(NamedTuple):
    plan: Plan
    finding: Finding | None
    """The first new one."""
    inputs: int
    seconds: float
    """Of the whole command, with reducing and naming."""
    data: bytes

    def __str__(self) -> str:
        effort = f"{self.inputs:,} inputs, {self.seconds:.1f} s"
        if not self.finding:
            return f"missed ({effort})"
        kind = "forbidden reply" if self.finding.state else "in pieces" if self.finding.cuts else self.finding.kind
        first = f"input {self.finding.order + 1:,} of {effort}"
        return f"found ({kind}, {self.finding.origin}; {first}), with `{' '.join(self.finding.features)}`"


def _run(root: Path, verbose: bool) -> Run:
    began = time.monotonic()
    command = [sys.executable, "-m", "compas_ci", "run", "--base", "HEAD", "--jobs", "1", "--budget", str(_BUDGET)]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise Failed(done.stderr[-600:])
    if verbose:
        print(done.stdout, file=sys.stderr)
    out = root / "compas-out"
    (subject,) = read_result(out).subjects
    finding = next((one for one in subject.findings if one.new), None)
    data = (out / finding.input).read_bytes() if finding and finding.input else b""
    return Run(subject.plan, finding, subject.inputs, time.monotonic() - began, data)


def _configure(config: Path, subject: str, **keys: object) -> None:
    settings = yaml.safe_load(config.read_text(encoding="utf-8"))
    settings["subjects"][subject] |= keys
    config.write_text(yaml.safe_dump(settings), encoding="utf-8")


def _planted(case: Planted, root: Path, verbose: bool) -> str:
    config = scratch(case.subject, root).path
    if case.subject not in _PACKAGES:
        _configure(config, case.subject, feed=f"builtin:{case.subject}")
        git(root, "commit", "--quiet", "--all", "-m", "feed")
    for file, old, new in case.edits:
        path = root / "src" / file
        text = path.read_text(encoding="utf-8")
        if text.count(old) != 1:
            raise Failed(f"{case.title}: this release of {file} does not have the line once")
        path.write_text(text.replace(old, new), encoding="utf-8")
    run = _run(root, verbose)
    if case.subject not in _PACKAGES:
        return f"{run}; {run.finding.preview.splitlines()[-1]}" if run.finding else str(run)
    is_selected = run.plan.mode == Mode.SLICES and any(re.search(case.named_by, one) for one in run.plan.features)
    selected = "selected by feature" if is_selected else f"not selected by feature ({run.plan.mode})"
    return f"{selected}; {run}; {len(from_lines(run.data))} messages, of {case.steps} needed"


def _check_out(clones: Clones, package: str, commit: str, root: Path) -> None:
    target = root / "src" / package
    shutil.rmtree(target)
    clones.export(package, f"{commit}:{package}", target)
    for path in list(target.rglob("*")):
        if path.is_file() and (path.suffix != ".py" or path.parent != target):
            path.unlink()


def _answer(case: Fix, root: Path) -> str:
    command = [sys.executable, "-B", "-c", _ASK.format(case.subject, list(case.witness))]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"{case.commit}: the harness fails: {done.stderr[-300:]}")
    return done.stdout


def _fix(case: Fix, clones: Clones, root: Path, verbose: bool) -> str:
    config = scratch(case.subject, root).path
    if case.is_early:
        _configure(config, case.subject, options={})
    _check_out(clones, _PACKAGES[case.subject], case.commit, root)
    git(root, "add", "--all")
    git(root, "commit", "--quiet", "-m", "the fix")
    fixed = _answer(case, root)
    _check_out(clones, _PACKAGES[case.subject], f"{case.commit}^", root)
    if _answer(case, root) == fixed:
        raise Failed(f"{case.commit}: its witness gets the same answer before the fix")
    return str(_run(root, verbose))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.protocols", description=__doc__)
    parser.add_argument("--mirrors", type=Path, help="take the fixes back, in place of the planted faults")
    parser.add_argument("--only", default="", metavar="PATTERN", help="of the cases' subjects and titles")
    parser.add_argument("--verbose", action="store_true", help="show each run's report")
    options = parser.parse_args()
    cases: list[Fix] | list[Planted] = FIXES if options.mirrors else PLANTED
    for case in cases:
        name = f"{case.subject}: {case.title}"
        if not re.search(options.only, name):
            continue
        with tempfile.TemporaryDirectory() as folder:
            try:
                if isinstance(case, Fix):
                    said = _fix(case, Clones(options.mirrors.absolute()), Path(folder), options.verbose)
                else:
                    said = _planted(case, Path(folder), options.verbose)
            except Failed as error:
                parser.exit(2, f"error: {error}\n")
        print(f"- {name}: {said}", flush=True)


if __name__ == "__main__":
    main()
