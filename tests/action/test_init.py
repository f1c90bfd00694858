"""From `compas init` in a real layout to a first map and a first comment, by the workflows that it writes."""

import contextlib
import sysconfig
import venv
from pathlib import Path

import pip
import pytest

from tests.github.description import TOOLS
from tests.github.hub import Hub, zipped
from tests.github.project import Project
from tests.support import PARSER, SPEC, Repo

PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "kv"
version = "1"
requires-python = ">=3.11"
"""
EXTRAS = 'optional-dependencies = { links = ["mdurl"], docs = ["not-to-be-had"] }\n'
LAYOUTS = {"flat": (".", "kv"), "src": (".", "src/kv"), "monorepo": ("libs/kv", "kv")}
"""The project's folder, and its package."""


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param


@pytest.fixture
def project(layout, tmp_path):
    repo = Repo.create(tmp_path / "repo")
    folder, package = LAYOUTS[layout]
    for one in [folder, "libs/other"] if layout == "monorepo" else [folder]:
        inner = Repo(repo.root / one)
        inner.write("pyproject.toml", PYPROJECT + (EXTRAS if layout == "src" else ""))
        inner.write(f"{package}/__init__.py", PARSER + ("import mdurl\n" if layout == "src" else ""))
        inner.write("kv.fan", SPEC)
        assert inner.compas("init", "kv.fan").status == 0
        inner.write("compas.yml", inner.read("compas.yml") + "inputs: 100\n")
    repo.commit()
    with contextlib.closing(Hub(tmp_path / "hub")) as hub:
        found = Project(repo, hub, tmp_path)
        found.server = f"http://github.localhost:{hub.port}"
        yield found


@pytest.fixture
def job(tmp_path):
    """Variables for a job whose Python has only pip, borrowed from ours since that is quicker than installing it."""
    home = tmp_path / "python"
    venv.create(home, symlinks=True)
    Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}), "pip").symlink_to(pip.__path__[0])
    return {"STAND_IN_PROJECT": home, "PIP_FIND_LINKS": f"{TOOLS / 'wheels'} {TOOLS / 'backends'}"}


def test_the_workflows_pass_and_the_project_installs(layout, act, project, job, tmp_path):
    folder, package = LAYOUTS[layout]
    hub, work = project.hub, project.work
    ending = ".libs.kv" if layout == "monorepo" else ""
    name = "compas-libs.kv" if layout == "monorepo" else "compas"

    def written(kind):
        return work.read(f".github/workflows/{kind}{ending}.yml")

    refresh = written("compas-refresh").replace("budget: 600", 'budget: ""')  # The config's `inputs` end it.
    assert act(refresh, "schedule", {}, project.checkout("refs/heads/main").root, **job).passed
    work.git("pull", "--quiet", str(hub.bare), f"{name}-refresh/main")
    stored = [str(Path(folder, ".compas/maps", file)) for file in ("kv.json", "kv.known.json")]
    assert work.git("diff", "--name-only", "HEAD~").split() == stored
    project.push()

    project.switch("topic", "main")
    work.edit("int(digits, 16)", "int(digits, base=16)", f"{folder}/{package}/__init__.py")
    work.commit()
    hub.read_only = layout == "monorepo"
    event = project.pull_request(source="fork/r") if hub.read_only else project.pull_request()
    ran = act(written("compas"), "pull_request", event, project.checkout().root, **job)
    assert ran.passed and "Successfully installed kv-1" in ran.log
    assert ran.result(name)["subjects"][0]["plan"]["features"] == ["value=colour"]

    if hub.read_only:
        hub.read_only = False
        hub.artifacts.append((1, name, zipped({"result.json": (ran.artifacts / name / "result.json").read_bytes()})))
        ended = {
            "id": 1, "event": "pull_request", "conclusion": "success", "head_sha": project.sha(),
            "head_branch": "topic", "head_repository": {"full_name": "fork/r"},
        }  # fmt: skip
        (tmp_path / "empty").mkdir()
        assert act(written("compas-comment"), "workflow_run", {"workflow_run": ended}, tmp_path / "empty").passed
    (comment,) = hub.comments
    assert f"compas-ci: {name} " in comment["body"] and "value=colour" in comment["body"]
