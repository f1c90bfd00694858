"""A program as the subject: each side runs its own, and no change to it passes unseen."""

import json
import os
import sys

import pytest

from tests.jobs.test_sides import install
from tests.support import FILE

MAIN = "import sys\nimport kv\n\nprint(kv.loads(sys.stdin.read()))\n"
REFUSAL = ("    level = int(digits, 16)\n", '    raise KvError("no")\n')


def as_command(repo, *words, more=""):
    repo.write("src/kv/__main__.py", MAIN)
    repo.write(
        "compas.yml",
        f"subjects:\n  kv:\n    spec: fuzz/kv.fan\n    command: {json.dumps(words)}\n    sources: [src/kv]\n{more}",
    )
    repo.commit()


@pytest.mark.parametrize("how", ["wheel", "editable path"])
def test_a_python_command_runs_each_side_beside_an_install(repo, site, how):
    as_command(repo, os.environ["COMPAS_PYTHON"], "-m", "kv")
    install(repo, site, how)
    repo.edit(*REFUSAL)
    assert repo.run("--slice", "value=colour", status=1, inputs=2)["findings"][0]["kind"] == "rejected"


def test_a_command_that_an_import_hook_ties_to_the_head_stops_the_run(repo, site):
    as_command(repo, os.environ["COMPAS_PYTHON"], "-m", "kv")
    install(repo, site, "editable finder")
    repo.edit(*REFUSAL)
    repo.run("--slice", "value=colour", status=2, inputs=2)
    assert "does the same without the code in `sources`" in repo.output


@pytest.mark.parametrize("by", ["argument", "PATH"])
def test_a_commands_path_into_the_checkout_leads_to_each_sides_own(repo, monkeypatch, by):
    repo.write("src/kv/count", "#!/bin/sh\ngrep -c =\n")
    (repo.root / "src/kv/count").chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{repo.root}/src/kv")
    as_command(repo, "count" if by == "PATH" else f"{repo.root}/src/kv/count")
    repo.edit("grep -c =", "kill -SEGV $$", "src/kv/count")
    assert repo.run(status=1, inputs=5)["findings"][0]["new"]


@pytest.mark.parametrize("more", ["", "    build: 'true'\n"])
def test_a_command_that_ignores_the_sources_stops_the_run(repo, tmp_path, more):
    (outside := tmp_path / "outside.txt").write_text("kept")
    (repo.root / "src/kv/link").symlink_to(outside)
    as_command(repo, "wc", "-c", more=more)
    repo.edit(*REFUSAL)
    repo.run(status=2, inputs=5)
    assert "the command `wc` does the same without the code in `sources`" in repo.output
    assert outside.read_text() == "kept"


def test_accepting_one_refusal_hides_no_other(repo):
    as_command(repo, sys.executable, "-S", "-m", "kv")
    repo.edit(*REFUSAL)
    accepted = repo.run("--slice", "value=colour", status=1, inputs=2)["findings"][0]["id"]
    repo.write("compas.yml", repo.read("compas.yml") + f"accept: ['{accepted}']\n")
    repo.run("--slice", "value=colour", status=0, inputs=2)
    repo.edit("import re\n", "import missing\n")
    assert repo.run("--slice", "value=colour", status=1, inputs=2)["findings"][0]["id"] != accepted


def test_a_head_that_accepts_nothing_cannot_pass(repo):
    as_command(repo, "sh", "src/kv/run.sh", more="fail-on: [crash]\n")
    repo.write("src/kv/run.sh", "cat\n")
    repo.commit()
    repo.write("src/kv/run.sh", "exit 1\n")
    repo.run(status=2, inputs=5)
    assert "accepted none" in repo.output


@pytest.mark.parametrize(
    ("words", "more"),
    [
        (["sh", "./a b.sh"], ""),
        (["x", "--script=c.sh"], ""),
        (["python", "-m", "d"], ""),
        (["x"], "    build: sh c.sh\n"),
    ],
)
def test_a_file_that_the_command_or_its_build_names_is_watched(repo, words, more):
    as_command(repo, *words, more=more)
    repo.write("other.sh", "")
    assert "not affected" in repo.compas("select", "--base", "HEAD").output
    for name in ("a b.sh", "c.sh", "d.py"):
        repo.write(name, "")
    assert "a file that `command` or `build` names changed" in repo.compas("select", "--base", "HEAD").output


def test_an_option_that_no_argument_takes_is_refused(repo):
    as_command(repo, "cat", "{mod}", more="    options:\n      style: [a, b]\n")
    repo.run(status=2)
    assert "compas.yml:4: `command` has no `{style}`" in repo.output


def test_the_map_commands_say_that_a_command_has_none(repo):
    as_command(repo, "cat")
    for *words, status in (("map", "build", 0), ("map", "check", "kv", 2), ("why", f"{FILE}:1", 2)):
        done = repo.compas(*words)
        assert (done.status, "kv is a command" in done.output) == (status, True)
