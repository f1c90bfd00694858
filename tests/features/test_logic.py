from dataclasses import replace

import pytest

from compas_ci.errors import EmptySlice
from compas_ci.features.logic import Logic
from compas_ci.features.tree import feature_tree
from compas_ci.model.slices import Slice
from compas_ci.report.features import tree_lines, uvl
from tests.spec.helpers import model_of

IMAGE = """
<start> ::= <colour> <depth> <note>* <size>
<colour> ::= <grey> | <palette> | <endless>
<grey> ::= "grey"
<palette> ::= "palette" <order>
<order> ::= "sorted" | "unsorted"
<endless> ::= <loop> <endless>
<loop> ::= "up" <loop> | "down"
<depth> ::= "deep" | "flat"
<note> ::= "text" | "time"
<size> ::= r"[0-9]{2}"
where |<palette>| == 0 or str(<depth>) == "flat"
where int(<size>) > 3
maximizing int(<size>)
"""


@pytest.fixture(scope="module")
def logic():
    return Logic(model_of(IMAGE))


def test_siblings_exclude_each_other_only_where_the_choice_is_made_once(logic):
    assert logic.allows(Slice.of(["note=text", "note=time"]))
    with pytest.raises(EmptySlice, match="makes the choice in <depth> only once"):
        logic.check(Slice.of(["depth=deep", "depth=flat", "note=text"]))


def test_a_value_implies_the_way_to_it_and_what_clauses_say(logic):
    implied = logic.propagate(Slice.of(["order=sorted"]))
    assert implied.required == ("colour=palette", "depth=flat", "order=sorted")
    with pytest.raises(EmptySlice, match=r"test.fan:12\) rules out `colour=palette` and `depth=deep`"):
        logic.check(Slice.of(["colour=palette", "depth=deep"]))


def test_values_behind_a_rule_that_never_ends_are_dead(logic):
    assert logic.fixed == Slice((), ("colour=endless", "loop=down", "loop=up"))


def test_a_clause_can_make_a_value_certain():
    assert Logic(model_of('<start> ::= <a>\n<a> ::= "on" | "off"\nwhere str(<a>) != "off"')).fixed.required == ("a=on",)


@pytest.mark.parametrize("clause", ["str(<a>) == random.choice(['on'])", "str(<a>) == 'on' or int(<n>) > 5"])
def test_what_is_not_provable_is_not_lifted(clause):
    spec = f'import random\n<start> ::= <a> <n>\n<a> ::= "on" | "off"\n<n> ::= r"[0-9]+"\nwhere {clause}'
    assert Logic(model_of(spec)).lifted == []


def test_the_tree(logic):
    assert [text for _, text in tree_lines(replace(feature_tree(logic), examples={}))] == [
        "test.fan: 6 features, 13 values",
        "start.note (optional): absent | present",
        "  start.note=present",
        "    note (mandatory, any of): text | time",
        "colour (mandatory, one of): grey | palette | endless",
        "  colour=palette",
        "    order (mandatory, one of): sorted | unsorted",
        "  colour=endless",
        "    loop (mandatory, any of): up | down",
        "depth (mandatory, one of): deep | flat",
        "",
        "Dead (in no input):",
        "  colour=endless, loop=down, loop=up",
        "",
        "Lifted from clauses:",
        "  colour=palette excludes depth=deep (test.fan:12)",
        "",
        "Clauses left to the solver:",
        "  test.fan:13: where int(<size>) > 3",
        "",
        "Soft goals, which generation ignores:",
        "  test.fan:14: maximizing int(<size>)",
    ]


def test_uvl():
    spec = '<start> ::= <a> | "süß"\n<a> ::= "a" <b>?\n<b> ::= "b"\nwhere |<b>| == 0'
    assert uvl(feature_tree(Logic(model_of(spec)))).replace("\t", " ").splitlines() == [
        "features",
        ' "test spec"',
        "  mandatory",
        '   "start"',
        "    alternative",
        '     "start=a"',
        "      mandatory",
        '       "a/b"',
        "        alternative",
        '         "a/b=absent"',
        '         "a/b=present"',
        '     "start=s_u00fc_u00df"',
        "",
        "constraints",
        ' !"a/b=present"',
    ]
