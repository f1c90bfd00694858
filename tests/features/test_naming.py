import pytest

from compas_ci.config import FeatureRules
from compas_ci.errors import CompasError
from tests.spec.helpers import model_of


def features(text, **rules):
    model = model_of(text, FeatureRules(**rules))
    return {name: list(feature.sides) for name, feature in model.features.items()}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('<a> | "true" | "+" | b"\\x02" | ""', {"start": ["a", "true", "plus", "0x02", "empty"]}),
        ('"if" <a> | "if" <a> "else" <b>', {"start": ["if_a", "else"]}),
        ("<a> | <a> | <b>", {"start": ["a", "b"]}),
        ('r"GET" | r"PUT [a-z]+"', {"start": ["GET", "PUT"]}),
        ("0 0 | 0 1", {"start": ["00", "01"]}),
        ('<a>? ("," <b>)* <b>+', {"start.a": ["absent", "present"], "start.b": ["absent", "present"]}),
        ('"x" ("on" | "off")', {"start": ["on", "off"]}),
        ('(<a> | <b>) ("on" | "off")', {"start.a_or_b": ["a", "b"], "start.off_or_on": ["on", "off"]}),
    ],
)
def test_names_come_from_the_words_of_the_spec(body, expected):
    assert features(f'<start> ::= {body}\n<a> ::= "aa"\n<b> ::= "bb"') == expected


@pytest.mark.parametrize(
    "body", ['"0" | "1" | "2" | "3"', "<digit>* <ascii_letter>", 'r"[a-z]" | r"[0-9]+"', '[[ "a" "b" ]]', 'r"[a-z]"*']
)
def test_data_is_no_feature(body):
    assert features(f"<start> ::= {body}") == {}


def test_a_long_list_of_literals_is_a_vocabulary():
    model = model_of("<start> ::= " + " | ".join(f'"word{number}"' for number in range(300)))
    assert (model.features, model.vocabularies) == ({}, {"start": 300})


def test_unrolled_recursion_is_one_feature():
    levels = "".join(f'<value{n}> ::= "null" | <list{n}>\n<list{n}> ::= "[" <value{n - 1}> "]"\n' for n in (3, 2, 1))
    assert features(f'<start> ::= <value3>\n{levels}<value0> ::= "null"') == {"value": ["null", "list"]}


def test_a_choice_in_python_is_named_from_the_code():
    spec = """
import random
FAST, SLOW = 1, 2
def header():
    interlace = random.choice([0, 1])
    return str(dict(speed=random.choice((FAST, SLOW)), size=random.choice(range(9)), mode=interlace))
def unused():
    return random.choice("ab")
<start> ::= r".*" := header()
"""
    assert features(spec) == {"header.interlace": ["0", "1"], "header.speed": ["FAST", "SLOW"]}


def test_the_config_overrules():
    spec = '<start> ::= <level> <mode> <sign>\n<level> ::= "1" | "2" | "3"\n<mode> ::= "r" | "w"\n<sign> ::= "+" | "-"'
    found = features(spec, ignore=("sign",), keep=("level",), rename={"mode": "access", "mode=r": "read"})
    assert found == {"level": ["1", "2", "3"], "access": ["read", "w"]}
    with pytest.raises(CompasError, match="Did you mean `sign`"):
        features(spec, ignore=("sing",))
