"""The output folder may be the user's: only our own files are replaced, and no earlier verdict stays."""

import json
import shutil
from pathlib import Path

import pytest

from compas_ci.errors import CompasError
from compas_ci.report.folder import clear_reports, discard_reports, write_reports
from tests.github.results import CRASH, SKIPPED, result_with

THEIRS = {
    "junit.xml": '<?xml version="1.0"?>\n<testsuites name="pytest tests"/>',
    "comment.md": "### Coverage\n",
    "result.sarif": json.dumps({"runs": [{"tool": {"driver": {"name": "Bandit"}}}]}),
}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_our_reports_go_beside_the_users_files_and_only_ours_are_discarded(tmp_path):
    for name, text in THEIRS.items():
        (tmp_path / name).write_text(text)
    clear_reports(tmp_path)
    for result in (SKIPPED, result_with(CRASH)):
        written = write_reports(result, tmp_path)
    assert contents(tmp_path).keys() == {*THEIRS, *(f"compas-{name}" for name in THEIRS), "result.json"}
    assert "Failed" in contents(tmp_path)["compas-comment.md"]
    assert "so ours is `compas-junit.xml`" in written.notes[-1]
    discard_reports(tmp_path)
    assert contents(tmp_path) == THEIRS


@pytest.mark.parametrize("content", [b"", b"[]", b'{"verdict": "pass"}', b"\xff\xfe\xfd"])
def test_another_result_is_refused_before_any_work(tmp_path, content):
    (tmp_path / "result.json").write_bytes(content)
    with pytest.raises(CompasError, match=r"result\.json is not a file of Compás CI"):
        clear_reports(tmp_path)
    assert (tmp_path / "result.json").read_bytes() == content


def test_the_reports_of_format_1_are_known_as_ours(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "samples/result-1.json", tmp_path / "result.json")
    (tmp_path / "comment.md").write_text("### ⚠️ Compás CI: Passed\n")
    (tmp_path / "junit.xml").write_text('<?xml version="1.0" encoding="utf-8"?>\n<testsuites name="Compás CI" />')
    (tmp_path / "result.sarif").write_text(json.dumps({"runs": [{"tool": {"driver": {"name": "Compás CI"}}}]}))
    discard_reports(tmp_path)
    assert not contents(tmp_path)
