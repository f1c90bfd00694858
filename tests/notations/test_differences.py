import json

import pytest

from compas_ci.features.differences import changed_code, differences
from tests.spec.helpers import grammar_of, model_of

LARK = """\
start: statement+
statement: "print" value | "set" NAME value | block
block: "begin" statement "end"
value: NUMBER | NAME | "nil"
NUMBER: /[0-9]+/
NAME: /[a-z]+/
%ignore " "
"""
FAN = """\
def twice(text):
    return 2 * str(text)
<start> ::= <flags> | <pair> | <list>
<flags> ::= 0 1 0 0 0 0 0 0
<pair> ::= r"[a-z]+" := twice(<word>)
<word> ::= r"[a-z]"
<list> ::= <size> " " "x"{int(<size>)}
<size> ::= r"[0-9]"
where int(<size>) > 1
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"nil"', '"nil" | "true"', {"new": ["value=true"]}),
        ('"nil"', '"nil" | pair\npair: "<" ("up" | "down") ">"', {"new": ["value=pair"]}),
        ('"print" value', '"print" value ["to" NAME]', {"new": ["statement.to=present"]}),
        ('"print" value', '"print" value | "print" value "twice"', {"new": ["statement=twice"]}),
        ('"end"', '"end" | "skip"', {"new": ["block=skip"]}),
        ('"end"', '"done"', {"changed": ["statement=block"]}),
        ("/[0-9]+/", "/[0-9_]+/", {"changed": ["value=NUMBER"]}),
        (' | "nil"', "", {"gone": ["value=nil"]}),
        ("statement+", 'statement+ "."', {"is_general": True}),
        ('NUMBER | NAME | "nil"', '"nil" | NAME | NUMBER', {}),
    ],
)
def test_an_edit_counts_for_the_innermost_values_around_it(folder, old, new, expected):
    found = differences(folder.load("a.lark", LARK).model, folder.load("b.lark", LARK.replace(old, new)).model)
    assert {key: value for key, value in vars(found).items() if value and key != "within_new"} == expected


def test_a_new_property_and_a_new_bound_of_a_schema(folder):
    def model(properties):
        return folder.load("a.schema.json", json.dumps({"properties": properties})).model

    old = {"size": {"type": "integer", "maximum": 5}, "name": {"type": "string"}, "unit": {"enum": ["cm", "mm"]}}
    new = {"first": {"type": "null"}} | old | {"size": {"type": "integer", "maximum": 9}}
    found = differences(model(old), model(new))
    assert (found.new, found.changed, found.is_general) == (["a.first=present"], ["a.size=present"], False)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("0 1 0", "0 0 1", ["start=flags"]),
        ('" "', '"\\t"', ["start=list"]),
        ('r"[a-z]"', 'r"[a-f]"', ["start=pair"]),
        ("    return", "    # A comment.\n    return", []),
    ],
)
def test_an_edit_of_a_fan_file(old, new, changed):
    edited = FAN.replace(old, new)
    found = differences(model_of(FAN), model_of(edited))
    assert (found.changed, found.new, found.gone, found.is_general) == (changed, [], [], False)
    assert not changed_code(grammar_of(FAN), grammar_of(edited))


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("2 *", "3 *", "the Python"),
        ("> 1", "> 2", "a constraint"),
        ("twice(<word>)", "twice(twice(<word>))", "a generator"),
        ("{int(<size>)}", "{int(<size>) + 1}", "a computed repetition"),
    ],
)
def test_changed_code_is_told(old, new, kind):
    assert changed_code(grammar_of(FAN), grammar_of(FAN.replace(old, new))) == kind
