import json
import re
from dataclasses import replace
from pathlib import Path

import yaml

from compas_ci.model.result import ChangedLine, Place, Plan
from compas_ci.report import sarif as module
from compas_ci.report.folder import clear_reports, write_reports
from compas_ci.report.sarif import sarif
from tests.github.results import CRASH, FILE, SKIPPED, WITHHELD, result_saying, result_with


def results(result, prefix="."):
    (run,) = json.loads(sarif(result, prefix))["runs"]
    assert {found["ruleId"] for found in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    return run["results"]


def place(found):
    at = found["locations"][0]["physicalLocation"]
    return at["artifactLocation"]["uri"], at["region"]["startLine"]


def test_levels_follow_the_verdict_and_withheld_findings_are_left_out():
    changed, old = replace(CRASH, kind="changed", fails=False), replace(CRASH, kind="novel", new=False, fails=False)
    found = results(result_with(old, changed, WITHHELD, CRASH))
    assert [(one["ruleId"], one["level"]) for one in found] == [
        ("crash", "error"), ("changed", "warning"), ("novel", "note"),
    ]  # fmt: skip
    assert results(SKIPPED) == []


def test_a_finding_is_put_on_a_changed_line():
    def at(finding, **more):
        return place(results(result_with(finding, **more))[0])

    assert at(replace(CRASH, place=Place(FILE, 43))) == (FILE, 43)
    assert at(CRASH) == (FILE, 41)
    assert at(CRASH, changed=(ChangedLine(FILE, 41, True), ChangedLine(FILE, 60, True, finding=CRASH.id))) == (FILE, 60)
    assert at(CRASH, changed=(), plan=Plan("all")) == (FILE, 90)
    assert at(replace(CRASH, place=Place("/usr/lib/x.py", 9)), changed=(), plan=Plan("all")) == ("compas.yml", 1)


def test_the_fingerprint_outlives_a_move_and_tells_findings_apart():
    moved = replace(CRASH, place=Place(FILE, 43))
    prints = [one["partialFingerprints"] for one in results(result_with(CRASH, moved, replace(CRASH, id="other")))]
    assert prints[0] == prints[1] != prints[2] and prints[0].keys() == {"compasFinding/v1"}


def test_a_region_has_both_ends(tmp_path):
    (tmp_path / FILE).parent.mkdir(parents=True)
    (tmp_path / FILE).write_bytes(b"\r\n" * 40 + "x = 'é'\r\n".encode())
    log = json.loads(sarif(result_with(CRASH), top=tmp_path))
    region = log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 41, "startColumn": 1, "endLine": 41, "endColumn": 8}
    assert "sarif-2.1.0" in log["$schema"]


def test_the_example_uploads_only_runs_that_hold_all_of_their_findings():
    example = yaml.safe_load((Path(__file__).parents[2] / "action/examples/code-scanning.yml").read_text())
    assert list(example[True]) == ["pull_request"]  # YAML reads `on` as true.


def test_text_is_no_link_and_no_placeholder():
    (found,) = results(result_saying("[a](b) {0} \ud800#?"))
    assert not re.search(r"(?<!\\)\[|(?<!{){0", found["message"]["text"])
    assert re.fullmatch(r"[\w%]+", place(found)[0])


def test_the_gravest_results_are_kept_within_the_limit(monkeypatch):
    monkeypatch.setattr(module, "MOST_RESULTS", 2)
    found = results(result_with(*[replace(CRASH, fails=False)] * 3, CRASH))
    assert [one["level"] for one in found] == ["error", "warning"]


def test_the_folder_has_it_with_paths_from_the_top_until_the_next_run(tmp_path):
    (tmp_path / ".git").mkdir()
    write_reports(result_with(CRASH), out := tmp_path / "out", tmp_path / "my lib")
    assert place(json.loads((out / "result.sarif").read_text())["runs"][0]["results"][0])[0] == f"my%20lib/{FILE}"
    assert all(f"compas replay {out}/findings/" in (out / name).read_text() for name in ("junit.xml", "result.sarif"))
    clear_reports(out)
    assert not list(out.iterdir())
