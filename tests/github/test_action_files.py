"""What no linter notices in action.yml, the workflows and the pinned requirements."""

import re
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from compas_ci.errors import CompasError
from compas_ci.github.workflows import workflow_files
from tests.support import Repo

ROOT = Path(__file__).resolve().parents[2]
TEXT = (ROOT / "action.yml").read_text("utf-8")
ACTION = yaml.safe_load(TEXT)
STEPS = ACTION["runs"]["steps"]


def steps_of(text):
    return [step for job in yaml.safe_load(text)["jobs"].values() for step in job["steps"]]


def test_every_input_is_defined_passed_on_and_documented():
    assert set(re.findall(r"inputs\.([\w-]+)", TEXT)) == ACTION["inputs"].keys()
    passed = next(step["env"] for step in STEPS if step.get("id") == "prepare")
    for name in ACTION["inputs"].keys() - {"token"}:
        assert passed[f"COMPAS_INPUT_{name.upper().replace('-', '_')}"] == f"${{{{ inputs.{name} }}}}"
    documented = re.findall(r"(?m)^\| `([\w-]+)` \|", (ROOT / "docs/action.md").read_text("utf-8"))
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(documented)


def test_workflows_give_only_inputs_that_exist():
    files = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("action/examples/*.yml")]
    steps = [
        step for text in (*(f.read_text() for f in files), *workflow_files("").values()) for step in steps_of(text)
    ]
    given = {name for step in steps if step.get("uses") in ("./", "compas/action@v1") for name in step.get("with", ())}
    assert given and given <= ACTION["inputs"].keys()


def test_only_two_steps_get_the_token_and_other_actions_are_pinned():
    assert [step["name"] for step in STEPS if "token" in str(step)] == ["Prepare", "Publish"]
    assert all(re.fullmatch(r"actions/[\w/-]+@[0-9a-f]{40}", step["uses"]) for step in STEPS if "uses" in step)


def test_the_pins_hold_all_that_the_package_needs():
    lines = [line for line in (ROOT / "action/requirements.txt").read_text().splitlines() if line[0] != "#"]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+( ; .*)?", line) for line in lines)
    pins = {canonicalize_name(pin.name): next(iter(pin.specifier)).version for pin in map(Requirement, lines)}
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    for installed in metadata.distributions():
        needed += installed.requires or [] if pins.get(canonicalize_name(installed.name)) == installed.version else []
    for need in map(Requirement, needed):
        if not need.marker or need.marker.evaluate({"extra": ""}):
            version = pins.get(canonicalize_name(need.name))
            assert version and need.specifier.contains(version, True), f"action/requirements.txt lacks {need}"


@pytest.mark.parametrize("install", ["pip install -e '.[a]' # x: y", "cd é\n  make \\\n\n    all"])
def test_the_install_command_arrives_as_it_is(install):
    files = workflow_files(install)
    scripts = [step["run"] for text in files.values() for step in steps_of(text) if "run" in step]
    assert len(files) == 3 and scripts == [install + "\n"] * 2


def test_an_install_command_cannot_be_a_workflow_expression():
    with pytest.raises(CompasError, match="cannot hold"):
        workflow_files("echo ${{ github.token }}")


def test_the_major_tag_moves_only_forwards(tmp_path):
    server, clone = Repo.create(tmp_path / "server", "--bare"), Repo.create(tmp_path / "clone")
    clone.git("remote", "add", "origin", str(server.root))
    for tag in ("v1.0.0", "v1.1.0", "v1.2.0-rc1"):
        clone.commit(tag)
        clone.git("tag", "-m", tag, tag)
    for released, expected in [("v1.0.0", "v1.0.0"), *((tag, "v1.1.0") for tag in ("v1.1.0", "v1.0.0", "v1.2.0-rc1"))]:
        script = ["bash", ROOT / ".github/move-major-tag.sh", released]
        subprocess.run(script, cwd=clone.root, check=True, capture_output=True)
        assert server.git("log", "-1", "--format=%s", "v1").strip() == expected
        clone.git("fetch", "--quiet", "--force", "--tags")
