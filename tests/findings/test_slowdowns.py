"""Slowdowns. The planted ones are far beyond the thresholds, so that no test rests on the speed of the machine."""

import json

import pytest

from compas_ci.execution.costs import Usage
from compas_ci.findings.pace import Table
from compas_ci.inputs.shapes import Pattern, Way
from tests.findings.test_identity import accept
from tests.findings.test_round_trips import passes_its_test
from tests.jobs.test_old_failures import published
from tests.jobs.test_run import only
from tests.support import FILE

ITEM = "        items.append(item)\n"
QUADRATIC = (ITEM, "        items = [one for one in (*items, item) if str(one) or True]\n")
BACKTRACKING = ('r"-?[0-9]+"', 'r"-?(?:(?:[0-9]+)+(?!)|[0-9]+)"')
INPUTS = 250
REPORTS = ("junit.xml", "result.sarif")


def test_a_quadratic_loop_is_named_shown_replayed_merged_and_accepted(repo):
    repo.configure("fail-on: [slow]\n")
    repo.edit(*QUADRATIC)
    finding = only(repo.run("--verbose", status=1, inputs=INPUTS))
    assert "more than in proportion" in repo.output
    assert (finding["kind"], finding["new"], finding["place"]["line"]) == ("slow", True, repo.line("or True"))
    assert ";" in finding["part"] and len(finding["preview"]) < 40
    assert "value=list" in finding["features"]
    assert len(finding["growth"]["costs"]) == 3
    size = f"{finding['size']:,} bytes"
    assert f"| {size} |" in repo.comment and "grows: " in repo.output
    assert all(repo.read(f"compas-out/{name}").count(size) > 1 for name in REPORTS)
    assert repo.compas("replay", finding["id"]).status == 1
    assert not passes_its_test(repo, finding)
    repo.edit(*reversed(QUADRATIC))
    assert repo.compas("replay", finding["id"]).status == 0
    repo.edit(*QUADRATIC)
    for part in (1, 2):
        repo.compas("run", "--base", "HEAD", "--inputs", INPUTS, "-j1", "--shard", f"{part}/2", "--out", f"../{part}")
    assert repo.compas("merge", "../1", "../2").status == 1
    assert only(json.loads(repo.read("compas-out/result.json"))["subjects"][0])["id"] == finding["id"]
    accept(repo, finding["id"])
    assert only(repo.run(status=0, inputs=INPUTS))["accepted"]


def test_without_a_spec_a_regular_expression_that_backtracks_is_found_and_fails_nothing(repo):
    repo.write("compas.yml", repo.read("compas.yml").replace("spec: fuzz/kv.fan", "tests: [samples]"))
    repo.write("samples/number.kv", "plain\na=1\n")
    repo.commit()
    repo.edit(*BACKTRACKING)
    finding = only(repo.run(status=0, inputs=INPUTS))
    assert (finding["kind"], finding["place"]["function"]) == ("slow", "parse_number")
    assert finding["size"] < 60
    assert "1 difference to look at" in repo.comment


def test_a_pattern_is_grown_where_no_sample_has_it(repo):
    remark = '    text = re.sub(r"<!~\\s*[a-z]+~>", "", text)\n'
    head = next(line for line in repo.read(FILE).splitlines(keepends=True) if line.startswith("def loads"))
    repo.edit(head, head + remark)
    repo.commit()
    repo.edit("~\\s*", "~(?:\\s+)*")
    finding = only(repo.run(status=0, inputs=INPUTS))
    assert finding["kind"] == "slow"
    assert "<!~ " in finding["preview"]


def test_memory_counts_too(repo):
    repo.edit(ITEM, ITEM + "        spare.append(bytearray(b'x') * 100_000)\n")
    repo.edit("    items = []\n", "    items = []\n    spare = []\n")
    assert only(repo.run(status=0, inputs=INPUTS))["kind"] == "slow"


def test_a_slowdown_that_the_base_has_too_is_withheld(repo):
    repo.edit(*QUADRATIC)
    repo.commit()
    repo.edit("str(one) or True", "str(one) or 1")
    finding = only(repo.run(status=0, inputs=INPUTS))
    assert (finding["kind"], finding["new"], finding["input"], finding["growth"]) == ("slow", False, None, None)
    assert "A slowdown that the base also has" in repo.comment
    assert "repetition" not in published(repo)


def test_twice_the_work_is_no_finding(repo):
    repo.edit(
        "        item, text = parse_value(text)\n", "        parse_flag(text)\n        item, text = parse_value(text)\n"
    )
    assert not repo.run(status=0, inputs=INPUTS)["findings"]


@pytest.mark.parametrize(
    ("base", "head", "is_worse_order", "is_many_times"),
    [
        ((10, 20, 40), (20, 60, 200), True, False),
        ((10, 20, 40), (20, 40, 80), False, False),
        ((10, 40, 160), (30, 120, 480), False, False),
        ((10, 40, 160), (20, 160, 1280), True, False),
        ((1, 2, 4), (12, 24, 48), False, True),
        ((1, 2, 4), (1, 2, 90), False, False),
        ((0.1, 0.1, 0.1), (1, 4, 16), False, False),
    ],
)
def test_what_costs_say(base, head, is_worse_order, is_many_times):
    sides = ([Usage("ok", milliseconds / 1000, 0) for milliseconds in side] for side in (base, head))
    curves = Table((100, 200, 400), (100, 200, 400), *sides).time
    assert (curves.is_worse_order, curves.is_many_times) == (is_worse_order, is_many_times)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (Pattern(Way.NESTING, b"[", b"1", b"]"), b"[[[1]]]"),
        (Pattern(Way.NAMES, b"k=5%k1;", own_name=b"k"), b"kaaaa=5%k1;kbaaa=5%k1;k=5%k1;"),
        (Pattern(Way.CHAIN, b"2:1,1 ", own_name=b"2", reference=b"1"), b"1000:1,1 1001:1000,1000 2:1001,1001 "),
    ],
)
def test_three_parts(pattern, text):
    assert pattern.text(3) == text
