"""act runs the real action.yml, with stand-ins for GitHub's API and for the actions that it uses."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.github.description import TOOLS, description
from tests.github.hub import REPOSITORY, TOKEN, Hub
from tests.github.project import Project

ROOT = Path(__file__).resolve().parents[2]
STAND_INS = Path(__file__).with_name("stand_ins")


@pytest.fixture(scope="session", autouse=True)
def _shut_in():
    if [name for _, name in socket.if_nameindex() if name != "lo" and _is_up(name)]:
        pytest.exit("act may only run in a network namespace with loopback alone. Use `make test-action`.", 2)
    assert description(), "Run .ci/install-tools."


def _is_up(device):
    return bool(subprocess.check_output(["ip", "link", "show", "dev", device, "up"]))


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """What lasts from job to job: the action's checkout, the runner's cache and the project's Python."""
    home = tmp_path_factory.mktemp("installed")
    for name in ("action", "compas_ci"):
        shutil.copytree(ROOT / name, home / "action" / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "action.yml", home / "action")
    venv.create(home / "project", symlinks=True)
    (home / "cache").mkdir()
    return home


@pytest.fixture
def project(repo, tmp_path):
    repo.configure("inputs: 240\n")
    with contextlib.closing(Hub(tmp_path / "hub")) as hub:
        found = Project(repo, hub, tmp_path)
        found.server = f"http://github.localhost:{hub.port}"
        yield found


@dataclass
class Run:
    passed: bool
    entries: list
    artifacts: Path

    @property
    def log(self):
        return "\n".join(entry["msg"].rstrip("\n") for entry in self.entries)

    def commands(self, name):
        """The workflow commands that act obeyed."""
        return [entry for entry in self.entries if entry.get("command") == name]

    @property
    def summary(self):
        return "".join(entry["content"] for entry in self.commands("summary"))

    def result(self, name="compas"):
        return json.loads((self.artifacts / name / "result.json").read_text())


@pytest.fixture
def act(installed, project, tmp_path):
    runs = iter(range(1, 100))

    def run(workflow, name, event, workspace, **changes):
        home = tmp_path / f"run-{(number := next(runs))}"
        (home / "artifacts").mkdir(parents=True)
        (home / "event.json").write_text(json.dumps(event))
        (home / "workflow.yml").write_text(workflow)
        variables = {
            "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_API_URL": project.hub.api, "GITHUB_SERVER_URL": project.server,
            "GITHUB_RUN_ID": number, "PIP_NO_INDEX": 1, "PIP_FIND_LINKS": TOOLS / "wheels",
            "STAND_IN_CACHE": installed / "cache", "STAND_IN_ARTIFACTS": home / "artifacts",
            "STAND_IN_PYTHON": sys._base_executable, "STAND_IN_PROJECT": installed / "project",
        }  # fmt: skip
        local = {"compas/action@v1": installed / "action"}
        for action, ref in re.findall(
            r"uses: actions/([\w-]+)[\w/]*@(\w+)", workflow + (ROOT / "action.yml").read_text()
        ):
            local |= {f"actions/{action}@{ref}": STAND_INS / action} if action != "checkout" else {}
        command = [
            TOOLS / "conda/bin/act", name, "-e", home / "event.json", "-W", home / "workflow.yml", "--json",
            "-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--no-cache-server",
            "--artifact-server-addr", "127.0.0.1", "-s", f"GITHUB_TOKEN={TOKEN}",
            *(f"--env={key}={value}" for key, value in (variables | changes).items()),
            *(f"--local-repository={key}={value}" for key, value in local.items()),
        ]  # fmt: skip
        environment = {
            "PATH": os.pathsep.join([str(Path(sys._base_executable).parent), os.environ["PATH"]]), "HOME": str(home),
            "ACT_DISABLE_VERSION_CHECK": "1", "COMPAS_CACHE": os.environ["COMPAS_CACHE"], "LANG": "C.UTF-8",
        }  # fmt: skip
        done = subprocess.run(command, cwd=workspace, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
        lines = (done.stdout + done.stderr).decode().split("\n")
        entries = [json.loads(line) if line[0] == "{" else {"msg": line} for line in lines if line]
        print((ran := Run(not done.returncode, entries, home / "artifacts")).log)
        return ran

    return run
