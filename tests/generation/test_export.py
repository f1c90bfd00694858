"""Slices as files, run by Fandango itself."""

import re

import pytest

from compas_ci.errors import CompasError
from compas_ci.features.extract import extract
from compas_ci.generation.export import export
from compas_ci.model.slices import Slice
from compas_ci.spec.load import load
from tests.spec.helpers import model_of, stock, stock_accepts, stock_fuzz

LIST = """
<start> ::= <item>{1,2}
<item> ::= <word> | "null" | "(" <word> ")" | r"[0-9]" | <pair>
<word> ::= "w"
<pair> ::= "p" <word>?
"""
CHOOSING = """
import random
def flags():
    if random.random() < 0.5:
        return "-"
    mode = random.choice(["r", "w", "x"])  # how it is opened
    return mode
<start> ::= <flags>{3}
<flags> ::= r"[-a-z]" := flags()
"""


def written(spec, *terms):
    return export(model_of(spec), Slice.of(terms))


def test_rules_are_rewritten_and_dead_ones_dropped_with_their_clauses():
    spec = """
<start> ::= <colour> <note>*
<colour> ::= <grey> | <palette>
<grey> ::= "grey"
<palette> ::= r"[0-9]"
<note> ::= "text" | "time"
where int(<palette>) > 3
where |<colour>.<palette>| + |<grey>| < 4
where  len(str(<start>)) > 2
"""
    result = written(spec, "colour=grey", "note=time")
    assert result.notes == ()
    assert result.text.splitlines()[2:] == [
        "<start> ::= <colour> <note>* <note_with_time> <note>*",
        "<colour> ::= <grey>",
        '<note> ::= "text" | "time"',
        '<note_with_time> ::= "time"',
        '<grey> ::= "grey"',
        "",
        "where 0 + |<grey>| < 4",
        "where  len(str(<start>)) > 2",
    ]
    assert all(re.fullmatch("grey(text|time)+", text) and "time" in text for text in stock_fuzz(result.text))


@pytest.mark.parametrize(
    ("value", "inside", "outside"),
    [
        ("item=pair", "wp", "ww"),
        ("item=null", "wnull", "w1"),
        ("item=lparen", "w(w)", "ww"),
        ("pair.word=absent", "pwp", "1pw"),
        ("pair.word=present", "ppw", "pp"),
    ],
)
def test_a_rule_that_a_clause_names_is_guarded_and_not_copied(value, inside, outside):
    result = written(LIST + "where len(str(<item>)) < 9\n", value)
    assert "<item_with" not in result.text
    assert "know <item> by name" in result.notes[0]
    fandango = stock(result.text)
    assert (stock_accepts(fandango, inside), stock_accepts(fandango, outside)) == (True, False)


def test_a_branch_that_is_a_pattern_is_guarded_by_its_text():
    spec = LIST + "where len(str(<item>)) < 9\n"
    known = {"item=word", "item=null", "item=lparen", "item=pair"}
    (value,) = (value for value in model_of(spec).values if value.startswith("item=") and value not in known)
    assert all(re.search("[0-9]", text) for text in stock_fuzz(written(spec, value).text))


def test_no_marker_is_put_where_children_are_counted():
    with pytest.raises(CompasError, match="reads children by their position"):
        written(LIST + 'where str(<item>[0]) != "?"\n', "item=lparen")


@pytest.mark.parametrize(
    ("code", "is_copied"),
    [
        ("str(tree)", True),
        ('str(len(list(tree.find_subtrees("<item>")))) + str(tree)', False),
        ("tree.children[0].symbol.name()[1:-1] + str(tree)", False),
    ],
)
def test_a_rule_that_python_may_know_by_name_is_not_copied(code, is_copied):
    rules = LIST.replace("<start>", "<list>")
    result = written(f'def f(tree):\n    return {code}\n<start> ::= r".*" := f(<list>){rules}', "item=null")
    assert ("<item_with_null>" in result.text) is is_copied
    assert all("null" in text for text in stock_fuzz(result.text))


def test_a_value_may_be_in_either_argument_of_a_generator():
    spec = '<start> ::= r".*" := str(<a>) + str(<b>)\n<a> ::= <sign>\n<b> ::= <sign>\n<sign> ::= "+" | "-"\n'
    result = written(spec, "sign=plus")
    assert (result.notes, set(stock_fuzz(result.text, 6))) == ((), {"++", "+-", "-+"})


def test_a_choice_in_python_is_forced_once_and_free_otherwise():
    found = stock_fuzz(written(CHOOSING, "flags.mode=w", "flags.mode!=x").text, 15)
    assert all("w" in text and "x" not in text for text in found)
    assert any("r" in text for text in found)


def test_python_that_the_slice_does_not_touch_keeps_its_comments():
    assert "# how it is opened" in written(CHOOSING).text


@pytest.mark.parametrize(("term", "expected"), [("word=no", "no"), ("word!=no", "yes")])
def test_a_value_below_a_generator_is_guarded(term, expected):
    spec = 'import random\n<start> ::= <word> := ["yes", "no"][random.randrange(2)]\n<word> ::= "yes" | "no"\n'
    assert set(stock_fuzz(written(spec, term).text, 2)) == {expected}


def test_a_computed_count_is_kept():
    spec = '<start> ::= <n> <c>{int(<n>)}\n<n> ::= r"[1-3]"\n<c> ::= "+" | "-"\n'
    assert all(len(t) == int(t[0]) + 1 and "+" in t for t in stock_fuzz(written(spec, "c=plus").text, 5))


def test_a_slice_that_is_too_long_to_write_out_says_so():
    result = written('<start> ::= <c>{1,300}\n<c> ::= "+" | "-"\n', "c=plus")
    assert result.notes[0].startswith("Not exact: <start> has more than 64 ways")
    assert all("+" in text for text in stock_fuzz(result.text, 3))


def test_a_slice_that_needs_a_module_beside_the_spec_says_so(tmp_path):
    (tmp_path / "words.py").write_text("WORD = 'w'\n")
    (tmp_path / "main.fan").write_text('import words\n<start> ::= r"[a-z]" := words.WORD\n')
    assert (
        export(extract(load("main.fan", tmp_path)), Slice()).notes[0].startswith("Not standalone: it imports `words`")
    )


def test_an_option_is_not_part_of_the_file():
    result = export(model_of(LIST, options={"strict": ["true", "false"]}), Slice.of(["strict=true", "item=null"]))
    assert "option of the harness" in result.notes[0]
    assert all("null" in text for text in stock_fuzz(result.text))
