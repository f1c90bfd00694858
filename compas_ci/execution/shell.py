"""Running a subject's `build:` command."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import subject_environment

BUILD_LIMIT = 1800
"""In seconds: far above any parser's build, and below the limit of a CI job."""
_LAST_LINES = 20
_LAST_BYTES = 1 << 16
_LONGEST_LINE = 300
_ECHO = "-fsanitize-coverage="
"""It marks a compiler's command line, as `make` echoes it. Those would push the error out of sight."""


class BuildFailure(CompasError):
    def __init__(self, subject: Subject, problem: str, output: str) -> None:
        self.problem = f"the build `{subject.build}` {problem}."
        super().__init__(f"{subject.name}: {self.problem}\n{output}".rstrip())


def _last_lines(said: str) -> str:
    """With the first error too, if many lines of warnings or of other jobs came after it."""
    lines = [line[:_LONGEST_LINE] for line in said.rstrip().split("\n") if _ECHO not in line or "error" in line]
    errors = [at for at, line in enumerate(lines) if re.search(r"\berror(\[\w+\])?:|undefined reference", line)]
    first = [lines[errors[0]], "…"] if errors and errors[0] < len(lines) - _LAST_LINES else []
    return "\n".join(first + lines[-_LAST_LINES:])


def build(
    subject: Subject, root: Path, python: str, variables: Mapping[str, str] | None = None, shorten: str = ""
) -> None:
    """In a shell, in the config's folder of one side, with the subject's interpreter first on PATH.

    `shorten` is left out of the paths in what a failed build has said.
    """
    if not subject.build:
        return
    environment = subject_environment() | dict(variables or {})
    environment["PATH"] = os.pathsep.join([os.path.dirname(python), environment.get("PATH", "")])
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            subject.build, shell=True, cwd=root, env=environment, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=log, stderr=log,
        )  # fmt: skip
        try:
            problem = f"ended with status {status}" if (status := process.wait(BUILD_LIMIT)) else ""
        except subprocess.TimeoutExpired:
            problem = f"took over {BUILD_LIMIT} seconds"
        finally:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if problem:
            log.seek(max(log.seek(0, os.SEEK_END) - _LAST_BYTES, 0))
            said = log.read().decode("utf-8", "replace")
            raise BuildFailure(subject, problem, _last_lines(said.replace(shorten, "")))
