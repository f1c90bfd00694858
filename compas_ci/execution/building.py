"""Running a subject's `build:` command."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout, interpreter, locate_head, subject_environment

BUILD_LIMIT = 1800
"""In seconds: far above any parser's build, and below the limit of a CI job."""


class BuildFailure(CompasError):
    def __init__(self, subject: Subject, problem: str, output: str) -> None:
        self.problem = f"the build `{subject.build}` {problem}."
        super().__init__(f"{subject.name}: {self.problem}\n{output}".rstrip())


def build(subject: Subject, root: Path, python: str) -> None:
    """In a shell, in the config's folder of one side, with the subject's interpreter first on PATH."""
    if not subject.build:
        return
    environment = subject_environment()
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
            log.seek(max(log.seek(0, os.SEEK_END) - 1000, 0))
            said = log.read().decode("utf-8", "replace").rstrip()
            raise BuildFailure(subject, problem, said)


def built_head(config: Config, subject: Subject) -> Layout:
    """The subject in the user's checkout. Its sources are looked for after `build`, which may make them."""
    build(subject, config.root, interpreter(config))
    return locate_head(config, subject)
