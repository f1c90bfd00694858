"""The step that runs specs, harnesses and tested code, through the same commands as any other CI would.

It has no token and cannot reach the runner's command files, so it leaves what happened in the job's folder.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from compas_ci.config import load_config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import subject_environment
from compas_ci.files import parse_json, read_bytes, write_atomically
from compas_ci.github import runner
from compas_ci.github.job import MERGE, PLAN, Job
from compas_ci.model import codec
from compas_ci.progress import PROGRESS_TO_STDOUT

_TOKEN_STARTS = ("ghs_", "ghp_", "gho_", "ghu_", "github_pat_")
_ERROR_BYTES = 2000


@dataclass
class Outcome:
    error: str = ""
    status: int = 0
    """Of the command that wrote the result."""
    maps_built: bool = False
    shards: tuple[str, ...] = ()


def read_outcome(job: Job) -> Outcome:
    path = Path(job.folder, "outcome.json")
    if not path.exists():
        return Outcome("A step of the action failed before there was a result. The job's log says why.")
    return codec.load(Outcome, parse_json(read_bytes(path, "outcome", 1), str(path)), str(path))


def shed_secrets() -> None:
    """Starts this process anew without them: a child can read the environment that its parent began with."""
    kept = {name: value for name, value in subject_environment().items() if not value.startswith(_TOKEN_STARTS)}
    if os.environ.keys() - kept.keys():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], kept)


def _compas(job: Job, *arguments: str, stdout: IO[bytes] | None = None) -> int:
    """The exit status, if it is a verdict."""
    theirs = os.environ.get("COMPAS_PYTHON") or shutil.which("python") or shutil.which("python3") or sys.executable
    # -I: neither the checkout nor the user's PYTHONPATH may stand in for one of our modules.
    command = [sys.executable, "-I", "-m", "compas_ci", *arguments]
    if Path(job.config).exists():  # Joining results needs no checkout.
        command.append(f"--config={job.config}")
    with tempfile.TemporaryFile() as errors:
        environment = {**os.environ, "COMPAS_PYTHON": theirs, PROGRESS_TO_STDOUT: "1"}
        status = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=errors, env=environment)
        errors.seek(max(errors.seek(0, os.SEEK_END) - _ERROR_BYTES, 0))
        said = errors.read().decode("utf-8", "replace").strip()
    if status not in (0, 1):
        raise CompasError(said if status == 2 and said else f"`compas {arguments[0]}` ended with status {status}.")
    if said:
        runner.log(said)
    return status


def _option(name: str, value: str) -> list[str]:
    return [f"--{name}={value}"] if value else []


def _plan(job: Job) -> tuple[str, ...]:
    with tempfile.TemporaryFile() as printed:
        _compas(job, "matrix", *_option("base", job.base), *_option("shards", job.shards), stdout=printed)
        printed.seek(0)
        return tuple(parse_json(printed.read().decode(), "the plan")["shards"])


def _run(job: Job, *options: str) -> int:
    return _compas(job, "run", f"--out={job.out}", *_option("budget", job.budget), *options)


def _refresh(job: Job, outcome: Outcome) -> None:
    if job.is_part:
        _compas(job, "map", "build", f"--shard={job.shard}", f"--out={job.out}")
        return
    if job.shard != MERGE:
        _compas(job, "map", "build")
    elif load_config(Path(job.config)).mapped(()):
        _compas(job, "merge", str(job.parts), f"--out={job.out}")
    outcome.maps_built = True
    # Each refresh tries other inputs than the one before.
    outcome.status = _run(job, "--remember", *_option("seed", os.environ.get("GITHUB_RUN_NUMBER", "")))


def work(job: Job) -> None:
    outcome = Outcome()
    with runner.commands_stopped():
        try:
            if job.shard == PLAN:
                outcome.shards = _plan(job)
            elif job.mode == "refresh":
                _refresh(job, outcome)
            elif job.shard == MERGE:
                outcome.status = _compas(job, "merge", str(job.parts), f"--out={job.out}")
            else:
                outcome.status = _run(job, *_option("base", job.base), *_option("shard", job.shard))
        except CompasError as error:
            outcome.error = str(error)
    write_atomically(Path(job.folder, "outcome.json"), json.dumps(codec.dump(outcome)))
