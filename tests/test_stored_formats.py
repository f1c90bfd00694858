"""Whatever a release has stored opens whole. Add a sample for each new format; never edit an old one."""

import json
from pathlib import Path

import pytest

from compas_ci.errors import CompasError
from compas_ci.featuremap.store import read_map, to_text
from compas_ci.model.result import read_result
from tests.support import FILE

SAMPLES = Path(__file__).parent / "samples"


def holds(new, old):
    """Whether everything in `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


def test_a_map_of_format_1(repo):
    path = SAMPLES / "map-1.json"
    assert holds(json.loads(to_text(read_map(path))), json.loads(path.read_text()))
    repo.write("maps/kv.json", path.read_text())
    assert "knows 100%" in repo.compas("map", "check").output
    assert "Exclusive to value=colour" in repo.compas("why", f"{FILE}:{repo.line('int(digits')}").output


def test_a_result_of_format_1():
    path = SAMPLES / "result-1.json"
    assert holds(json.loads(read_result(path).to_json()), json.loads(path.read_text()))


def test_a_result_of_format_1_is_merged_and_shown(repo):
    repo.write("old/result.json", (SAMPLES / "result-1.json").read_text())
    findings = read_result(repo.root / "old").subjects[0].findings
    for finding in findings:
        repo.write(f"old/{finding.input}", finding.preview)
    assert repo.compas("merge", "old", "--out", "compas-out").status == 1
    assert all(finding.id in repo.comment for finding in findings)
    assert repo.compas("report", "old/result.json", "-o", "page.html").status == 0
    assert all(finding.id in repo.read("page.html") for finding in findings)


def test_a_finding_of_format_1(repo):
    assert repo.compas("replay", SAMPLES / "finding-1").status == 0
    repo.edit('"grey"', '"gray"')
    assert repo.compas("replay", SAMPLES / "finding-1").status == 1


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [('"format": 1', '"format": 2', "Upgrade compas-ci"), ('"seed": 0', '"seed": []', "`seed` must be a whole number")],
)
def test_a_newer_or_damaged_result_is_refused(tmp_path, old, new, said):
    (tmp_path / "result.json").write_text((SAMPLES / "result-1.json").read_text().replace(old, new))
    with pytest.raises(CompasError, match=said):
        read_result(tmp_path)
