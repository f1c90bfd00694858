import re
import time
import zlib
from random import Random

import pytest

from compas_ci.errors import EmptySlice, SpecError
from compas_ci.generation import generator as generation
from compas_ci.generation.twise import covering_slices
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec import runtime
from tests.spec.helpers import generator_of, inputs, texts

NESTED = """
<start> ::= <value>
<value> ::= "null" | "true" | <array>
<array> ::= "[" <value>{0,3} "]"
"""
STATEFUL = """
import random
state = {"depth": 0, "calls": 0}
def header():
    depth = random.choice([8, 16, 32])
    state.update(depth=depth, calls=state["calls"] + 1)
    return "%d/%d:" % (depth, state["calls"])
<start> ::= <header> <body>
<header> ::= r"[0-9/]+:" := header()
<body> ::= r"[0-9]+" := str(state["depth"])
"""


def test_a_forced_value_occurs_and_leaves_its_siblings_free():
    found = texts(NESTED, "value=array", "value!=true", count=60)
    assert all("[" in text and "true" not in text for text in found)
    assert any("null" in text for text in found)


def test_a_choice_in_python_is_forced_and_shared_state_starts_afresh():
    assert set(texts(STATEFUL, "header.depth=16")) == {"16/1:16"}
    assert set(texts(STATEFUL, "header.depth!=16")) == {"8/1:8", "32/1:32"}


def test_a_choice_below_a_generator_is_observed():
    spec = 'import random\n<start> ::= <word> := ["yes", "no"][random.randrange(2)]\n<word> ::= "yes" | "no"'
    assert set(texts(spec, "word=no")) == {"no"}


def test_bounded_repetitions_are_drawn_at_both_bounds():
    sizes = {len(text) for text in texts('<start> ::= "ab"{2,40}', count=100)}
    assert (min(sizes), max(sizes)) == (4, 80)


def test_lengths_and_checksums_are_computed():
    spec = """
import zlib
<start> ::= <chunk>{1,4}
<chunk> ::= <size> <octal> <body> <crc>
<size> ::= <byte>{2}
<octal> ::= r"[0-7]{4}"
<body> ::= <byte>{0,200}
<crc> ::= <byte>{4}
where forall <c> in <chunk>: int.from_bytes(bytes(<c>.<size>), "little") == len(bytes(<c>.<body>))
where forall <c> in <chunk>: int(str(<c>.<octal>), 8) == len(bytes(<c>.<body>))
where forall <c> in <chunk>: <c>.<crc> == zlib.crc32(bytes(<c>.<size>) + bytes(<c>.<body>)).to_bytes(4, "big")
"""
    generator = generator_of(spec)
    for made in inputs(generator):
        data = made.data
        while data:
            size = int.from_bytes(data[:2], "little")
            assert int(data[2:6], 8) == size
            assert int.from_bytes(data[6 + size : 10 + size]) == zlib.crc32(data[:2] + data[6 : 6 + size])
            data = data[10 + size :]
    assert generator.checker.work < 30 * 1000  # A search for a checksum would take far more.


def test_a_clause_may_index_a_run_of_characters():
    spec = '<start> ::= <digit>{4}\nwhere str(<start>[0]) == "7" and int(<start>[3]) > 7'
    assert all(re.fullmatch(r"7\d\d[89]", text) for text in texts(spec))


def test_an_equation_does_not_undo_the_repair_of_its_other_side():
    spec = '<start> ::= <a> "-" <b>\n<a> ::= <n>\n<b> ::= <n>\n<n> ::= r"[0-9]{3}"\n'
    found = texts(spec + "where str(<a>) == str(<b>)\nwhere int(<b>) > 990", count=5)
    assert all(re.fullmatch(r"(99[1-9])-\1", text) for text in found)


def test_the_solver_steps_in_where_repair_fails(monkeypatch):
    monkeypatch.setattr(generation, "REPAIRS", 1)
    monkeypatch.setattr(generation.Repairer, "_step", lambda _self, root, violations, _required: (root, violations))
    spec = '<start> ::= <sign> <n>\n<sign> ::= "+" | "-"\n<n> ::= r"[0-9]{2}"\nwhere int(<n>) % 10 > 8'
    generator = generator_of(spec)
    assert generator.probe(Recipe(0, Slice.of(["sign=minus"]), 0)) is None
    made = inputs(generator, "sign=minus", count=4)
    assert all(re.fullmatch(rb"-\d9", one.data) for one in made)
    assert {tuple(generator.model.labels(one.mask)) for one in made} == {("sign=minus",)}
    assert texts(spec, "sign=minus", count=4) == [one.data.decode() for one in made]


def test_what_the_solver_wrongly_lets_pass_is_no_input():
    with pytest.raises(EmptySlice, match=r"test.fan:3\) raised ZeroDivisionError.*solver found none either"):
        texts('<start> ::= <n>\n<n> ::= r"0+"\nwhere 1 // int(<n>) == 1')


@pytest.mark.parametrize(
    ("spec", "terms", "message"),
    [
        ('<start> ::= <a>{1,2}\n<a> ::= "x" | "y" | "+"', ["a=x", "a=y", "a=plus"], "no derivation has room.*<a>"),
        ('<start> ::= "a" <start>', [], "<start> never ends"),
        ('<start> ::= <a>\n<a> ::= "a" := str(1 / 0)', [], "generator of <a> raised ZeroDivisionError"),
        ('<start> ::= <a>\n<a> ::= "a" := "b"', [], "generator of <a> returned 'b', which does not fit"),
    ],
)
def test_an_empty_slice_names_the_rule(spec, terms, message):
    with pytest.raises(EmptySlice, match=message):
        texts(spec, *terms)


def test_a_generator_that_never_returns_is_stopped(monkeypatch):
    monkeypatch.setattr(runtime, "TIME_LIMIT", 0.1)
    with pytest.raises(SpecError, match="the generator of <start> did not finish"):
        texts('import time\n<start> ::= "a" := time.sleep(60)')


def test_a_suite_stays_within_its_slice_and_reports_empty_pairs():
    spec = """
<start> ::= <a> <b> <c>
<a> ::= "on" | "off"
<b> ::= "up" | "down"
<c> ::= "in" | "out" | "never"
where not str(<start>).startswith("onup")
"""
    generator = generator_of(spec)
    slices, empty = covering_slices(generator, 2, Slice.of(["c!=never"]))
    assert empty == [Slice(("a=on", "b=up"))]
    assert {one.forbidden for one in slices} == {("c=never",)}
    found = {generator.make(Recipe(0, one, 0)).data.decode() for one in slices}
    assert {"ondownin", "ondownout", "offupin", "offupout"} <= found
    assert any(text.startswith("offdown") for text in found)


def test_a_slice_of_many_values_gives_the_same_inputs_whatever_was_made_before():
    model, rng = resolve("builtin:toml").model(), Random(1)
    slices = [Slice.of(rng.sample(model.values, size)) for size in (5, 8, 12) for _ in range(4)]
    first, second = generation.Generator(model), generation.Generator(model)
    recipes = [Recipe(0, one, index) for one in slices if first.probe(Recipe(0, one, 0)) for index in range(3)]
    assert recipes
    assert [first.make(r).data for r in recipes] == [second.make(r).data for r in recipes[::-1]][::-1]


def test_other_work_in_a_series_is_not_the_specs_time(monkeypatch):
    monkeypatch.setattr(runtime, "TIME_LIMIT", 0.3)
    generator = generator_of('<start> ::= "a" := "a"')
    with generator.series():
        assert generator.make(Recipe(0, Slice(), 0)).data == b"a"
        time.sleep(0.6)
        assert generator.make(Recipe(0, Slice(), 1)).data == b"a"
    endless = generator_of('import time\n<start> ::= "a" := time.sleep(60)')
    with pytest.raises(SpecError, match="did not finish"), endless.series():
        endless.make(Recipe(0, Slice(), 0))
