"""The benchmark of real fixes, on a made-up history."""

import json

import pytest

from benchmarks.fixes.cases import FIXES, HARMLESS, Case
from benchmarks.fixes.libraries import LIBRARIES
from benchmarks.fixes.records import ATHERIS, COMPAS, Ledger, Record, summary
from benchmarks.fixes.scratch import Clones, Scratch
from benchmarks.speed.measure import Failed, python
from benchmarks.subjects import git

BROKEN = """
class CBORDecodeError(Exception): pass
def loads(data):
    assert data != b"old crash"
    return data[0]
"""
FIXED = BROKEN.replace("    return", "    if not data: raise CBORDecodeError\n    return")


@pytest.fixture
def scratch(tmp_path):
    clone = tmp_path / "clones/cbor2"
    before = {"cbor2/__init__.py": BROKEN, "cbor2/fast.c": "", "tests/test_old.py": "", "tests/fuzzers/found": ""}
    after = {"cbor2/__init__.py": FIXED, "tests/test_new.py": ""}
    for files in before, after:
        for name, text in files.items():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            (clone / name).write_text(text)
        git(clone, "init", "--quiet")
        git(clone, "add", "--all")
        git(clone, "commit", "--quiet", "-m", "step")
    return Scratch.of_base(Clones(clone.parent), LIBRARIES["cbor2"], Case("cbor2", "HEAD", "empty"), tmp_path / "case")


def test_a_fix_is_taken_back_beside_the_tests_from_before_it(scratch, tmp_path):
    (tmp_path / "maps").mkdir()
    scratch.open_pull(tmp_path / "maps")
    files = git(scratch.root, "ls-files").split()
    assert files == [".gitignore", "compas.yml", "harness.py", "src/cbor2/__init__.py", "tests/test_old.py"]
    assert git(scratch.root, "show", "HEAD:src/cbor2/__init__.py") == FIXED
    assert (scratch.root / "src/cbor2/__init__.py").read_text() == BROKEN


@pytest.mark.parametrize(("last", "found"), [(b"", True), (b"b", False)])
def test_a_replay_goes_past_an_old_crash(scratch, tmp_path, last, found):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, data in enumerate([b"old crash", b"a", last]):
        (corpus / str(number)).write_bytes(data)
    request = {"base": scratch.base, "head": scratch.head, "harness": scratch.library.harness, "corpus": corpus}
    request |= {"packages": ["cbor2"], "rejects": scratch.library.rejects, "options": {}}
    answer = json.loads(python("-m", "benchmarks.fixes.peer", "replay", json.dumps(request, default=str))[1])
    assert (answer["found"], answer["inputs"]) == (found, 3)


def test_a_run_resumes_with_what_is_missing_or_went_wrong(tmp_path):
    first, second = FIXES[:2]
    ledger = Ledger(tmp_path / "out", {"seconds": 20})
    ledger.add(Record(first.name, COMPAS, found=True, named=True))
    ledger.add(Record(second.name, COMPAS, error="died"))
    resumed = Ledger(tmp_path / "out", {"seconds": 20})
    assert not resumed.lacks(first, COMPAS)
    assert resumed.lacks(first, ATHERIS)
    assert resumed.lacks(second, COMPAS)
    assert "| all | 1 of 2 (errors: 1) | 0 of 2 (errors: 1) |" in summary(resumed, FIXES)
    with pytest.raises(Failed, match="another --out"):
        Ledger(tmp_path / "out", {"seconds": 5})


def test_only_the_value_of_a_feature_names_a_construct():
    case = Case("markdown-it-py", "0", "", "table", ("table", r"\|"))
    assert case.is_named_by(["word=x", "word=|"])
    assert case.is_named_by(["test=test_Tables"])
    assert not case.is_named_by(["table=none"])


def test_every_case_is_listed_once_and_has_a_harness():
    cases = FIXES + HARMLESS
    assert len({case.name for case in cases}) == len(cases)
    for case in cases:
        assert LIBRARIES[case.library].harness.exists()
        assert bool(case.construct) == bool(case.patterns)
        assert not case.is_named_by(["word=unrelated"])
