"""Linters and schemas over action.yml and every workflow: ours, the examples, and those that `init` writes."""

import subprocess
import sys
from pathlib import Path

import pytest

from compas_ci.github.workflows import workflow_files
from tests.github.description import TOOLS

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


@pytest.fixture
def workflows(tmp_path):
    written = {tmp_path / Path(path).name: text for path, text in workflow_files("pip install .").items()}
    for path, text in written.items():
        path.write_text(text)
    return [*written, *ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("action/examples/*.yml")]


def check(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_actionlint(workflows):
    check(TOOLS / "conda/bin/actionlint", f"-shellcheck={TOOLS}/conda/bin/shellcheck", *workflows)


def test_zizmor(workflows):
    check(BIN / "zizmor", "--offline", "--strict-collection", "--config=.github/zizmor.yml", "action.yml", *workflows)


def test_schemas(workflows):
    check(BIN / "check-jsonschema", "--builtin-schema=github-workflows", *workflows)
    check(BIN / "check-jsonschema", "--builtin-schema=github-actions", "action.yml")


def test_shellcheck():
    check(TOOLS / "conda/bin/shellcheck", "action/find-python.sh", ".ci/install-tools", ".github/move-major-tag.sh")
