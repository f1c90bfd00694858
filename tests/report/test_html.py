"""What the page is made from. test_html_browser.py has what it does."""

from dataclasses import replace

import pytest

from compas_ci.featuremap.model import FeatureMap, Route, ValueFacts
from compas_ci.jobs.report import page_model
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding, Plan, Result, SubjectResult
from compas_ci.report.evidence import wholes
from compas_ci.report.page_model import feature_parents, ways_in
from tests.github.results import CRASH, result_with
from tests.support import Repo


def test_a_feature_hangs_under_the_innermost_value_that_all_its_values_imply():
    implies = {
        "a=x": (), "a=y": (),
        "b=x": ("a=x",), "b=y": ("a=x",),
        "c=x": ("a=x", "b=y"), "c=y": ("a=x", "b=y", "gone=z"),
        "d=x": ("a=x",), "d=y": (),
        "e=x": ("f=x",), "f=x": ("e=x",),
    }  # fmt: skip
    found = FeatureMap("s", "", {value: ValueFacts(10, outer) for value, outer in implies.items()}, ())
    assert feature_parents(found) == {"b": "a=x", "c": "b=y", "e": "f=x"}


def test_the_reading_order_starts_with_the_common_code_and_has_each_function_once(repo):
    reading = page_model("kv", repo.root).maps["kv"].reading
    functions = {" or ".join(ways): [stop.function for stop in stops] for ways, stops in reading.items()}
    assert next(iter(functions)) == "common"
    assert "loads" in functions["common"]
    assert functions["value=colour"] == ["parse_colour"]
    listed = [name for names in functions.values() for name in names]
    assert len(listed) == len(set(listed))
    assert "dumps" not in listed


def test_a_function_with_several_ways_in_names_them_all():
    found = FeatureMap("s", "", {"a=x": ValueFacts(10), "a=y": ValueFacts(20), "b=x": ValueFacts(50)}, ())
    assert ways_in(found, Route("values", via=(("a=x", "b=x"), ("a=y",)))) == ("a=x", "a=y")


def test_no_file_outside_the_findings_gets_into_the_page(tmp_path):
    folder = Repo(tmp_path)
    folder.write("private", "not for the page")
    folder.write("out/findings/own/input", "the whole input")
    (tmp_path / "out/findings/own/head.txt").symlink_to(tmp_path / "private")
    paths = ("findings/own/input", "../private", str(tmp_path / "private"), "findings/\0")
    result = result_with(*(replace(CRASH, input=path) for path in paths))
    assert list(wholes(result, tmp_path / "out").values()) == [{"input": "the whole input"}, {}, {}, {}]


def test_the_same_map_gives_the_same_page_with_no_local_path(repo):
    assert repo.process("report").status == 0
    assert repo.compas("report", "kv", "-o", "a b/é.html").status == 0
    assert repo.read("compas-out/report.html") == repo.read("a b/é.html")
    assert str(repo.root) not in repo.read("a b/é.html")


def test_a_result_needs_no_config_and_withheld_findings_stay_withheld(tmp_path):
    findings = (
        Finding("1", Kind.CRASH, True, Origin.VALID, input="findings/1", fails=True, head="ShownError"),
        Finding("2", Kind.CRASH, False, Origin.VALID, head="SecretError"),
    )
    folder = Repo(tmp_path)
    folder.write("out/result.json", Result((SubjectResult("kv", Plan("all"), 5, findings),), base="abc").to_json())
    assert "no source for kv" in folder.compas("report", "out", "-o", "page.html").output
    page = folder.read("page.html")
    assert "ShownError" in page
    assert "details withheld" in page
    assert "SecretError" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["kvv"], "Did you mean `kv`"),
        (["README.md"], "not valid JSON"),
        (["src"], "Cannot read the result"),
        (["kv", "-o", "src"], "Cannot write"),
    ],
)
def test_bad_arguments_get_a_clear_error(repo, arguments, message):
    done = repo.compas("report", *arguments)
    assert done.status == 2
    assert message in done.output


def test_a_missing_map_says_how_to_build_it(repo):
    (repo.root / "maps" / "kv.json").unlink()
    done = repo.compas("report")
    assert done.status == 2
    assert "compas map build" in done.output
