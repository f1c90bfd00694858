"""A subject's syntax is that of its own interpreter."""

import json.decoder
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from compas_ci.languages.python import interpreters
from compas_ci.languages.python.language import PYTHON
from compas_ci.languages.python.reading import plain_rows
from tests.support import FILE, PARSER

SAMPLE = Path(json.decoder.__file__).read_bytes() + b'a = f"{b!r:>{c}} {d=}" f"{e:{f}}"\n'


@cache
def python(*versions):
    for version in versions:
        for found in (shutil.which(f"python{version}"), *Path.home().glob(f".pyenv/versions/{version}.*/bin/python")):
            if found and not subprocess.run([found, "-c", ""], capture_output=True).returncode:
                return str(found)
    pytest.skip(f"needs Python {' or '.join(versions)}")


def test_another_process_tells_the_same_facts():
    assert interpreters.ask(sys.executable, "rows", SAMPLE) == plain_rows(SAMPLE)
    with pytest.raises(SyntaxError) as raised:
        interpreters.ask(sys.executable, "check", b"a\nreturn\n")
    assert raised.value.lineno == 2


@pytest.mark.parametrize("version", ["3.10", "3.12", "3.13"])
def test_fingerprints_are_the_same_under_every_version(version):
    ours, theirs = (language.parse(SAMPLE).statements for language in (PYTHON, PYTHON.run_by(python(version))))
    assert [(one.line, one.fingerprint) for one in ours] == [(one.line, one.fingerprint) for one in theirs]


def test_newer_syntax_is_mapped_planned_and_placed(repo, monkeypatch):
    monkeypatch.setenv("COMPAS_PYTHON", python("3.13", "3.12"))
    repo.write(FILE, PARSER + "type Pairs = list\n")
    repo.commit()
    assert "100%" in repo.compas("map", "check").output
    repo.edit("int(digits, 16)", "{}[digits]")
    assert repo.plan()["slices"] == [["value=colour"]]
    assert repo.run(status=1, inputs=30)["findings"][0]["place"]["function"] == "parse_colour"


def test_layout_that_an_older_python_refuses_is_a_change(repo, monkeypatch):
    repo.write(FILE, PARSER + "def pick(a, b):\n    return a[(*b,)]\n")
    repo.commit()
    repo.edit("a[(*b,)]", "a[*b]")
    assert repo.plan()["mode"] == "none"
    monkeypatch.setenv("COMPAS_PYTHON", python("3.10"))
    assert repo.plan()["mode"] == "all"


def test_an_empty_map_is_never_written_in_silence(repo):
    repo.write("src/kv/tables.py", "same = lambda data: data\n")
    repo.write("fuzz/harness.py", "from kv.tables import same\n\n\ndef read(data):\n    return same(data)\n")
    repo.edit("[src/kv]", "[src/kv/tables.py]", "compas.yml")
    assert "the map is empty" in repo.compas("map", "build", "--inputs", "30", "--jobs", "1").output
    repo.write("src/kv/tables.py", "def broken(:\n")
    done = repo.compas("map", "build")
    assert (done.status, "tables.py does not parse under" in done.output) == (2, True)
