"""Clauses and counts that drawing alone would seldom satisfy. Fandango's solver is not asked."""

import re

import pytest

from compas_ci.errors import EmptySlice
from compas_ci.generation import generator as generation
from tests.spec.helpers import generator_of, inputs, texts


@pytest.fixture(autouse=True)
def _no_solver(monkeypatch):
    monkeypatch.setattr(generation, "can_relabel", lambda _model: False)


@pytest.mark.parametrize(
    ("body", "number", "read"),
    [
        ("<digit>+", "int(<start>)", int),
        ("<digit>{9}", "int(<start>)", int),
        ('r"[0-9a-f]{8}"', "int(str(<start>), 16)", lambda text: int(text, 16)),
        ("<byte>{4}", "int.from_bytes(bytes(<start>))", lambda text: int.from_bytes(text.encode("latin-1"))),
    ],
)
def test_a_narrow_range_is_hit(body, number, read):
    found = {read(text) for text in texts(f"<start> ::= {body}\nwhere 250000 < {number} < 250010", count=5)}
    assert len(found) > 1
    assert found <= set(range(250_001, 250_010))


def test_names_are_declared_before_their_use_in_every_slice():
    spec = """
<start> ::= <step>{1,6}
<step> ::= <let> | <show> | "(" <step>+ ")"
<let> ::= "let " <name> ";"
<show> ::= "show " <name> ("," <name>)? ";"
<name> ::= r"[a-z]{6}"
where forall <use> in <show>.<name>:
    exists <given> in <let>:
        str(<use>) in str(<given>) and is_before(<start>, <given>, <use>)
"""
    generator = generator_of(spec)
    for value in generator.model.values:
        for made in inputs(generator, value, count=3):
            text = made.data.decode()
            assert value in generator.model.labels(made.mask)
            assert all(f"let {use[1]}" in text[: use.start()] for use in re.finditer(r"(?:show |,)(\w+)", text))


@pytest.mark.parametrize("generator", ["'x' * int(<size>)", "'x' * random.randint(100, 900)"])
def test_a_count_binds_what_a_generator_returns(generator):
    spec = f"""import random
<start> ::= (<size> <body> ";"){{2}}
<size> ::= <digit>{{3}}
<body> ::= "x"{{int(<size>)}} := {generator}
"""
    records = [record for text in texts(spec, count=4) for record in text.split(";")[:-1]]
    assert len(set(records)) > 4
    assert all(int(record[:3]) == len(record) - 3 for record in records)


def test_a_count_reads_the_argument_where_the_input_has_no_such_field():
    spec = '<start> ::= "x"{{int(<n>)}} := "x" * (int(<n>) + {})\n<n> ::= "2" | "5"'
    assert set(texts(spec.format(0))) == {"xx", "xxxxx"}
    with pytest.raises(EmptySlice, match="the computed count in <start> does not hold"):
        texts(spec.format(1))
