"""Linters and schemas over action.yml and every workflow: ours, the examples, and those that `init` writes."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from compas_ci.github.workflows import workflow_files
from compas_ci.report.sarif import sarif
from tests.github.description import TOOLS
from tests.github.results import CRASH, FILE, SKIPPED, result_saying, result_with

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent


@pytest.fixture
def workflows(tmp_path):
    texts = workflow_files("pip install .") | workflow_files("pip install -e '.[a]'", "3.13", "libs/a b")
    written = {tmp_path / Path(path).name: text for path, text in texts.items()}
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


def test_sarif(tmp_path):
    (tmp_path / FILE).parent.mkdir(parents=True)
    (tmp_path / FILE).write_text("pass\n" * 99)
    strict = replace(result_with(CRASH, flaky=(CRASH,)), fail_on=("unreached", "flaky"))
    logs = [tmp_path / f"{number}.sarif" for number in range(3)]
    for path, result in zip(logs, (strict, SKIPPED, result_saying("[a](b) {0} é")), strict=True):
        path.write_text(sarif(result, top=tmp_path))
    check(BIN / "check-jsonschema", "--regex-variant=python", f"--schemafile={TOOLS}/sarif-schema.json", *logs)


def test_shellcheck():
    check(TOOLS / "conda/bin/shellcheck", *ROOT.glob("action/*.sh"), ".ci/install-tools", ".github/move-major-tag.sh")
