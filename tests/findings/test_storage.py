import json
from dataclasses import replace

import pytest

from compas_ci.config import load_config
from compas_ci.errors import CompasError
from compas_ci.findings.storage import Stored, earlier_findings, read_finding, regression_test, store
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding, Place
from tests.support import CONFIG

FINDING = Finding(
    "0123456789", Kind.CRASH, True, Origin.VALID, ("a=b",), place=Place("é.py", 3, "f"), options={"strict": True}
)
DATA = b"\0\xff\r\n'\"\\"


@pytest.fixture
def subject(tmp_path):
    (tmp_path / "compas.yml").write_text(CONFIG)
    return load_config(tmp_path).subjects["kv"]


@pytest.fixture
def folder(tmp_path, subject):
    store(tmp_path, subject, FINDING, DATA, b"\xab")
    return tmp_path / "findings" / "kv-0123456789"


def test_a_finding_is_read_back_from_its_folder_or_a_file_in_it(folder):
    assert read_finding(folder) == read_finding(folder / "input") == (Stored("kv", FINDING, "ab"), DATA)


def test_earlier_findings_are_the_subjects_own(tmp_path, subject, folder):
    store(tmp_path, replace(subject, name="kv-2"), FINDING, b"other", b"")
    (folder.parent / "kv-empty").mkdir()
    assert [data for _, data in earlier_findings(tmp_path, "kv")] == [DATA]
    assert earlier_findings(tmp_path / "nowhere", "kv") == []


@pytest.mark.parametrize("text", ["{", "[]", '{"format": 1}', json.dumps({"format": 99})])
def test_a_broken_finding_is_named(folder, text):
    (folder / "finding.json").write_text(text)
    with pytest.raises(CompasError, match=r"finding\.json"):
        read_finding(folder)


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(CompasError, match="not a finding's folder"):
        read_finding(tmp_path)


def test_the_regression_test_passes_on_the_bytes_and_options_and_keeps_messages_as_text(subject):
    finding, scope, calls = replace(FINDING, head="Error: x\nraise SystemExit\r1/0"), {}, []
    exec(regression_test(replace(subject, harness="json:loads"), finding, DATA, ""), scope)
    scope["harness"] = lambda *data, **options: calls.append((data, options))
    scope["test_crash_0123456789"]()
    assert calls == [((DATA,), {"strict": True})]
