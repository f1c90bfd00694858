"""A tick means tested. Where it is not, the first line says why, and `fail-on` can make that a failure."""

import json
import os

import pytest

from tests.jobs.test_run import LEVEL
from tests.support import FILE

BEYOND = LEVEL + "    if level > 300:\n        level = 300\n"
GUARDED = """\
try:
    import tints
except ImportError:
    tints = None


def parse_colour(text):
    if tints is None:
        return text[:3], text[3:]
"""


def first_line(repo):
    line = repo.comment.partition("\n")[0]
    assert repo.output.splitlines()[-1] == line.partition("Compás CI: ")[2].replace("`", "")
    return line


def forget_conditions(repo):
    lines = repo.read("maps/kv.json").splitlines(keepends=True)
    repo.write("maps/kv.json", "".join(line for line in lines if not line.startswith((' "setup"', ' "imports"'))))
    repo.commit()


@pytest.fixture
def optional(repo, monkeypatch):
    """The map was built with a package, without which colours are passed over."""
    library = repo.root.parent / "site-packages"
    library.mkdir()
    (library / "tints.py").write_text("VERSION = 1\n")
    monkeypatch.setenv("PYTHONPATH", str(library), prepend=os.pathsep)
    repo.edit("def parse_colour(text):\n", GUARDED)
    repo.edit(LEVEL, LEVEL + "    a = level\n    b = a\n    level = b\n")
    repo.compas("map", "build", "--inputs", 200, "-j", 1)
    repo.commit()
    return library / "tints.py"


def test_a_package_that_the_map_had_and_the_run_lacks_is_named(repo, optional):
    repo.edit("key.upper()", "str.upper(key)")
    repo.run(status=0, inputs=50)
    assert first_line(repo) == "### ✅ Compás CI: Passed"
    optional.unlink()
    subject = repo.run(status=0, inputs=50)
    assert all(line["reached"] for line in subject["changed"]) and subject["shortfall"]["missing"] == ["tints"]
    assert first_line(repo).startswith("### ⚠️") and "install `tints`" in first_line(repo)
    assert "cannot be imported here: tints" in repo.compas("map", "check").output

    repo.git("checkout", FILE)
    forget_conditions(repo)
    repo.write("requirements.txt", "other\n")
    assert not repo.run(status=0, inputs=50)["changed"]
    assert "install `tints`" in first_line(repo)
    repo.edit("    a = level\n", "    a = level // 0\n")
    repo.run(status=0, inputs=50)
    assert "1 changed line not reached: install `tints`" in first_line(repo)


def test_a_refresh_ignores_versions_and_comments(repo, optional):
    optional.with_name("helper.py").write_text("")
    optional.write_text("import helper\nVERSION = 2\n")
    repo.edit("import kv\n", "# Reads.\nimport kv\n", "fuzz/harness.py")
    assert "No change" in repo.compas("map", "build", "--inputs", 200, "-j", 1).output


@pytest.mark.parametrize(
    ("key", "file", "old", "new"),
    [
        ("harness", "fuzz/harness.py", "latin-1", "ascii"),
        ("rejects", "compas.yml", "kv.KvError", "Exception"),
        ("options", "compas.yml", "    rejects", "    options: {strict: [false, true]}\n    rejects"),
    ],
)
def test_map_check_names_what_the_map_was_not_built_with(repo, key, file, old, new):
    assert "another" not in repo.compas("map", "check").output
    repo.edit(old, new, file)
    done = repo.compas("map", "check")
    assert done.status == 0 and f"another `{key}`" in done.output
    forget_conditions(repo)
    assert "another" not in repo.compas("map", "check").output


def test_a_harness_that_reads_less_gets_no_tick(repo):
    repo.edit("data.decode(", 'data.partition(b"\\n")[0].decode(', "fuzz/harness.py")
    repo.run(status=0, inputs=50)
    assert "less code reached" in first_line(repo) and "another `harness`" in first_line(repo)


def test_a_harness_that_returns_nothing_gets_no_tick(repo):
    repo.edit("return kv", "kv", "fuzz/harness.py")
    repo.run(status=0, inputs=50)
    assert first_line(repo).endswith("results not compared: have the harness return or print what it parsed")


def test_a_deletion_gets_a_tick_only_where_inputs_get(repo):
    repo.edit(LEVEL, BEYOND + "        level += 1\n    level += 0\n")
    repo.commit()
    repo.edit("    level += 0\n", "")
    repo.run(status=0, inputs=100)
    assert first_line(repo) == "### ✅ Compás CI: Passed"
    repo.edit("        level += 1\n", "")
    repo.run(status=0, inputs=100)
    assert "⚠️ Compás CI: Passed, with 1 deletion not reached" in first_line(repo)
    assert f"the lines deleted at `{FILE}:{repo.line('level = 300')}`" in repo.comment


def test_so_it_is_with_a_function_that_no_input_called(repo):
    repo.edit('def dumps(pairs):\n    return "".join(f"{key}={value}" for key, value in pairs)\n', "")
    repo.run(status=0, inputs=50)
    assert "1 deletion not reached" in first_line(repo)


@pytest.mark.parametrize(
    ("word", "line"),
    [("unreached", BEYOND), ("flaky", "    level = int(digits, 16) // bool(__import__('os').urandom(1)[0] % 8)\n")],
)
def test_fail_on_makes_it_a_failure_in_every_report(repo, word, line):
    repo.edit(LEVEL, line)
    repo.run(status=0)
    assert first_line(repo).startswith("### ⚠️") and "<failure" not in repo.read("compas-out/junit.xml")
    repo.git("stash")
    repo.configure(f"fail-on: [crash, {word}]\n")
    repo.git("stash", "pop")
    repo.run(status=1)
    assert first_line(repo).startswith("### ❌ Compás CI: Failed, with 1 ")
    assert json.loads(repo.read("compas-out/result.json"))["verdict"] == "fail"
    assert f'<failure type="{word}"' in repo.read("compas-out/junit.xml")
    (found,) = json.loads(repo.read("compas-out/result.sarif"))["runs"][0]["results"]
    assert (found["ruleId"], found["level"]) == (word, "error")
