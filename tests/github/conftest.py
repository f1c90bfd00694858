import contextlib
import io
import json
import re
import subprocess
import sys
from dataclasses import dataclass

import pytest

from compas_ci.cli.main import compas
from compas_ci.files import write_atomically
from compas_ci.github.api import Api
from compas_ci.github.job import load_job
from tests.github.hub import REPOSITORY, TOKEN, Hub
from tests.github.project import Project, commands_in


@pytest.fixture
def hub(tmp_path):
    with contextlib.closing(Hub(tmp_path / "hub")) as served:
        yield served


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client would have slept."""
    found = []
    monkeypatch.setattr("compas_ci.github.api.sleep", found.append)
    return found


@pytest.fixture
def api(hub, waits):
    return Api(hub.api, REPOSITORY, TOKEN)


@pytest.fixture
def project(repo, hub, tmp_path):
    return Project(repo, hub, tmp_path)


@dataclass
class Ran:
    status: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        return commands_in(self.log)


class Steps:
    """The action's three steps, with the variables that the runner and action.yml give them."""

    def __init__(self, hub, folder, patch):
        self._hub, self._folder, self._patch = hub, folder, patch
        folder.mkdir()

    def _step(self, *arguments):
        output, summary = self._folder / "output", self._folder / "summary"
        output.write_text("")
        summary.write_text("")
        with contextlib.redirect_stdout(log := io.StringIO()):
            status = compas.main(["github", *arguments], standalone_mode=False)
        pairs = re.findall(r"(?ms)^(\w+)<<(\w+)\n(.*?)\n\2$", output.read_text("utf-8"))
        return Ran(status, log.getvalue(), {name: value for name, _, value in pairs}, summary.read_text("utf-8"))

    def prepare(self, workspace, name, event, /, **inputs):
        (self._folder / "event.json").write_text(json.dumps(event))
        variables = {
            "GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": self._folder / "event.json", "GITHUB_RUN_ID": 7,
            "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_SERVER_URL": self._hub.url, "GITHUB_API_URL": self._hub.api,
            "GITHUB_OUTPUT": self._folder / "output", "GITHUB_STEP_SUMMARY": self._folder / "summary",
            "GITHUB_REF": "", "GITHUB_RUN_NUMBER": 3, "RUNNER_TEMP": self._folder, "COMPAS_TOKEN": TOKEN,
        }  # fmt: skip
        for key in ("config", "mode", "budget", "refresh_by", "shard", "shards", "name"):
            variables[f"COMPAS_INPUT_{key.upper()}"] = inputs.get(key, "")
        for key, value in variables.items():
            self._patch.setenv(key, str(value))
        self._patch.chdir(workspace)
        ran = self._step("prepare")
        self.job = load_job(self._folder / ran.outputs["folder"]) if not ran.status else None
        return ran

    def work(self):
        """A process of its own, since it replaces itself. Returns its log."""
        command = [sys.executable, "-I", "-m", "compas_ci", "github", "work", self.job.folder]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True).stdout

    def leave(self, result=None, **outcome):
        """In place of `work`, where a test is about what comes after it."""
        if result:
            write_atomically(self.job.out / "result.json", result.to_json())
            outcome = {"status": int(result.verdict == "fail")} | outcome
        write_atomically(self.job.out.parent / "outcome.json", json.dumps(outcome))

    def publish(self):
        return self._step("publish", self.job.folder)


@pytest.fixture
def steps(hub, waits, tmp_path, monkeypatch):
    return Steps(hub, tmp_path / "runner", monkeypatch)
