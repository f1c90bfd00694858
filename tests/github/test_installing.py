"""The action's steps that come before our package can be imported."""

import os
import runpy
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
INSTALL = runpy.run_path(str(ROOT / "action/install.py"))


def test_a_job_does_not_point_another_jobs_installation_at_its_own_checkout(tmp_path):
    pointer = Path(sysconfig.get_path("purelib", "venv", {"base": str(tmp_path)}), "compas_ci.pth")
    pointer.parent.mkdir(parents=True)
    (tmp_path / "theirs").write_text("their checkout")
    pointer.hardlink_to(tmp_path / "theirs")
    INSTALL["point_at_checkout"](tmp_path)
    assert pointer.read_text() == f"{ROOT}\n"
    assert (tmp_path / "theirs").read_text() == "their checkout"


def test_a_missing_compiler_is_named(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler -pthread")
    assert "lacks the C compiler `no-such-compiler`, and `accumulation-tree`" in INSTALL["advice"]()
    monkeypatch.setenv("CC", sys.executable)
    assert "C compiler" not in INSTALL["advice"]()


@pytest.mark.parametrize(
    ("starts_if", "libraries"),
    [("true", "/theirs"), ('[ "$LD_LIBRARY_PATH" != /theirs ]', "/theirs:{home}/lib"), ("false", None)],
)
def test_a_moved_python_is_told_where_its_library_is(tmp_path, starts_if, libraries):
    python = tmp_path / "bin/python"
    python.parent.mkdir()
    python.write_text(f"#!/bin/sh\n{starts_if}\n")
    python.chmod(0o755)
    output = tmp_path / "output"
    given = {"CHOSEN_PYTHON": str(python), "GITHUB_OUTPUT": str(output), "LD_LIBRARY_PATH": "/theirs"}
    done = subprocess.run(["bash", ROOT / "action/start-python.sh"], env=os.environ | given, capture_output=True)
    if libraries:
        assert output.read_text() == f"libraries={libraries.format(home=tmp_path)}\n"
    else:
        assert done.returncode == 2 and b"does not start here" in done.stdout


def test_every_step_that_starts_python_has_its_libraries():
    steps = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))["runs"]["steps"]
    paths = {step["env"].get("LD_LIBRARY_PATH") for step in steps if '_PYTHON" -I' in step.get("run", "")}
    assert paths == {"${{ steps.start.outputs.libraries }}"}
