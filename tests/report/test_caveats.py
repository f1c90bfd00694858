"""The first line, for results that are costly to bring about."""

from dataclasses import replace

import pytest

from compas_ci.languages.python.imports import imported_packages
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import ChangedLine, Shortfall, read_result
from compas_ci.report.markdown import comment
from compas_ci.report.marks import all_marks
from compas_ci.search.merging import merge_results
from tests.github.results import CRASH, FILE, WITHHELD, result_with


def first_line(**more):
    return comment(result_with(changed=(), **more)).partition("\n")[0]


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ({"stopped": "budget", "inputs": 12}, "only 12 inputs run: raise the budget"),
        ({"stopped": "hangs", "inputs": 160}, "too many inputs hung"),
        ({"compared": "nothing"}, "no base to compare with"),
        ({"compared": "outcomes"}, "results not compared"),
        ({"flaky": (CRASH,)}, "1 flaky failure"),
        ({"shortfall": Shortfall(90, 40)}, "install what the map was built with"),
        ({"shortfall": Shortfall(90, 40, ("<b>@x",))}, "install `<b>@x`"),
    ],
)
def test_no_tick(more, said):
    assert first_line(**more).startswith("### ⚠️ Compás CI: Passed, with ") and said in first_line(**more)


@pytest.mark.parametrize("more", [{}, {"stopped": "budget", "inputs": 9000}, {"flaky": (WITHHELD,)}])
def test_a_tick(more):
    assert first_line(**more) == "### ✅ Compás CI: Passed"


@pytest.mark.parametrize(
    ("cause", "waived", "icon"), [("TypeError", False, "⚠️"), ("TypeError", True, "✅"), ("ValueError", False, "✅")]
)
def test_a_refusal_that_wraps_a_new_fault_gets_no_tick(cause, waived, icon):
    head = f"KvError: bad input, caused by {cause}: no"
    finding = replace(CRASH, kind=Kind.REJECTED, origin=Origin.MUTATED, fails=False, waived=waived, head=head)
    assert comment(result_with(finding, changed=())).startswith(f"### {icon}")


def test_a_change_whose_base_could_not_be_had_gets_no_tick_but_a_run_of_everything_does():
    alone = replace(result_with(changed=(), compared="nothing"), base=None)
    assert comment(alone).startswith("### ✅")
    assert comment(replace(alone, lacks_base=True)).startswith("### ⚠️")


def test_unreached_lines_are_errors_only_if_they_fail_the_run():
    assert {mark.level for mark in all_marks(result_with())} == {"note"}
    assert {mark.level for mark in all_marks(replace(result_with(), fail_on=("unreached",)))} == {"error"}


@pytest.mark.parametrize("field", ["changed", "deleted"])
@pytest.mark.parametrize(("reached", "verdict"), [((False, True), "pass"), ((False, False), "fail")])
def test_a_line_is_unreached_only_if_no_shard_reached_it(tmp_path, field, reached, verdict):
    folders = [tmp_path / "1", tmp_path / "2"]
    for number, folder in enumerate(folders):
        part = result_with(**{"changed": (), field: (ChangedLine(FILE, 41, reached[number]),)})
        folder.mkdir()
        (folder / "result.json").write_text(replace(part, fail_on=("unreached",), shard=(number + 1, 2)).to_json())
        assert read_result(folder).verdict == "pass"
    assert merge_results(folders, tmp_path).verdict == verdict


def test_the_packages_that_a_file_imports():
    code = b"import os, a.b as c, d\ntry: import e\n  from f.g import h\nfrom . import i\nx = import_module('j.k')\n"
    assert imported_packages(code) == {"a", "d", "e", "f", "j"}
