"""Kinds of change that the histories of real parsers have, and a planted fault does not."""

import pytest

from compas_ci.featuremap.anchor import Paths
from compas_ci.featuremap.model import SOME, VALUES, FeatureMap, Route, ValueFacts
from compas_ci.planning.selection import Selection
from tests.support import FILE

LEVEL = "    level = int(digits, 16)\n"
COLOUR = ["value=colour"]
TEXT_ARM = '    if text.startswith("\'"):\n        return parse_text(text)\n'
COLOUR_ARM = '    if text.startswith("$"):\n        return parse_colour(text)\n'


def test_a_statement_that_leaves_its_block_runs_for_every_input(repo):
    repo.edit("            key = key.upper()\n", "            pass\n        key = key.upper()\n")
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == ("cover", ["mode=loud"])


def test_an_arm_that_moves_up_is_passed_by_more_inputs(repo):
    repo.edit(COLOUR_ARM, "")
    repo.edit(TEXT_ARM, COLOUR_ARM + TEXT_ARM)
    plan = repo.plan()
    assert plan["mode"] == "cover"
    assert "value=colour" in plan["features"]


@pytest.mark.parametrize(
    ("old", "new", "mode"),
    [
        ("return parse_colour(text)", "return parse_colour(text + '')", "slices"),
        ('startswith("$")', 'startswith(("$", "#"))', "cover"),
    ],
)
def test_an_old_map_follows_reordered_arms(repo, old, new, mode):
    repo.edit(COLOUR_ARM, "")
    repo.edit(TEXT_ARM, COLOUR_ARM + TEXT_ARM)
    repo.commit()
    repo.edit(old, new)
    plan = repo.plan()
    assert plan["mode"] == mode
    assert COLOUR in (plan["slices"] if mode == "slices" else plan["also"])


def test_a_rewritten_arm_is_not_taken_for_the_line_after_it(repo):
    repo.edit(COLOUR_ARM, '    if text[:1] == "$":\n        return parse_colour(text[:])\n')
    repo.commit()
    repo.edit("text[:])", "text[1:])")
    plan = repo.plan()
    assert plan["mode"] != "slices" or COLOUR in plan["slices"]


def test_a_new_special_method_is_reached_through_its_class(repo):
    repo.edit("def parse_colour", "class Grey(tuple):\n    pass\n\n\ndef parse_colour")
    repo.edit('("grey", level)', "Grey([level])")
    repo.commit()
    repo.edit("(tuple):\n    pass\n", "(tuple):\n    pass\n\n    def __init__(self, items):\n        self.n = 1\n")
    plan = repo.plan()
    assert (plan["mode"], plan["slices"]) == ("slices", [COLOUR])


ANNOTATIONS = [
    ("def parse_list(text):", "def parse_list(text: str) -> tuple:"),
    ("def dumps(pairs):", "def dumps(pairs: list):"),
    ("FLAGS = ", "FLAGS: dict = "),
    ("    items = []", "    items: list = []"),
    ("import re\n", "import re\nfrom typing import Any\n"),
]


def test_annotations_name_no_feature_but_the_module_must_load(repo):
    for old, new in ANNOTATIONS:
        repo.edit(old, new)
    plan = repo.plan()
    assert (plan["mode"], plan["features"], len(plan["reasons"])) == ("cover", [], 1)
    repo.edit("int(digits, 16)", "int(digits, 17)")
    plan = repo.plan()
    assert (plan["mode"], plan["slices"]) == ("slices", [COLOUR])


def test_a_decorator_may_read_annotations(repo):
    repo.edit("def meaning(word):", "def meaning(word: str):")
    assert repo.plan()["slices"] == [["value=flag"]]


def test_only_the_changed_names_of_an_import_count(repo):
    repo.edit("import re\n", "import re\nfrom operator import index, truth\n")
    repo.edit(LEVEL, "    level = index(int(digits, 16))\n")
    repo.edit("        if strict:", "        if truth(strict):")
    repo.commit()
    repo.edit("import index, truth", "import truth")
    plan = repo.plan()
    assert (plan["mode"], plan["slices"]) == ("slices", [COLOUR])
    assert {reason["file"] for reason in plan["reasons"]} == {FILE}


@pytest.mark.parametrize(("imported", "name"), [("BASE", "BASE"), ("BASE as RADIX", "RADIX")])
def test_a_constant_of_another_file_leads_to_its_own_users(repo, imported, name):
    repo.write("src/kv/limits.py", "BASE = 16\nSIGN = '='\n")
    others = ", SIGN" if imported == name else ""
    repo.edit("import re\n", f"import re\nfrom kv.limits import {imported}{others}\n")
    repo.edit("int(digits, 16)", f"int(digits, {name})")
    repo.edit('partition("=")', "partition(SIGN)")
    repo.commit()
    repo.edit("16", "17", "src/kv/limits.py")
    plan = repo.plan()
    assert (plan["mode"], plan["slices"]) == ("slices", [COLOUR])


def plan_of(*routes):
    values = {"file=usual": ValueFacts(90), "value=date": ValueFacts(10, ("file=usual",))}
    values |= {f"day={day}": ValueFacts(1, ("file=usual", "value=date")) for day in "abc"}
    selection = Selection(FeatureMap("kv", "", values, ()))
    for route in routes:
        selection.add(route, "changed lines", FILE, 1)
    return selection.plan


def test_a_value_that_nearly_all_inputs_have_hides_no_feature():
    plan = plan_of(Route(VALUES, ("file=usual",)), Route(VALUES, ("value=date",)))
    assert (plan.mode, plan.features) == ("cover", ("value=date",))


def test_many_ways_within_one_feature_name_that_feature():
    plan = plan_of(Route(VALUES, via=(("day=a",), ("day=b",), ("day=c",))))
    assert (plan.mode, plan.features) == ("slices", ("value=date",))
    assert ("day=a", "value=date") in plan.also


@pytest.mark.parametrize(("rate", "mode"), [(25, "cover"), (1, "all")])
def test_a_line_without_a_feature_needs_pairs_only_if_it_is_rare(rate, mode):
    assert plan_of(Route(SOME, rate=rate, best=(("day=a",),))).mode == mode


def test_a_name_that_only_unreached_code_uses_has_one_reason(repo):
    repo.edit("def dumps", 'SIGN = "="\n\n\ndef dumps')
    repo.edit('"".join(f', "SIGN.join(f")
    assert {reason["mode"] for reason in repo.plan()["reasons"]} == {"all"}


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("src/PIL/Image.py", "PIL/Image.py"),
        ("vendor/x/PIL/Image.py", "PIL/Image.py"),
        ("lib/a/util.py", "src/a/util.py"),
        ("b/util.py", "deep/down/b/util.py"),
        ("c/util.py", None),
    ],
)
def test_a_file_is_found_under_another_prefix(path, key):
    assert Paths(["PIL/Image.py", "src/a/util.py", "deep/down/b/util.py"]).find(path) == key
