"""The facts about Fandango that we rely on, or work around. A new release of it may change any."""

import pytest
from fandango.errors import FandangoError
from fandango.language.grammar import nodes

from compas_ci.spec.views import View
from tests.spec.helpers import generator_of, inputs, stock, stock_accepts, stock_fuzz, texts


def test_a_test_of_an_absent_symbol_holds_but_exists_and_counts_do_not():
    rules = '<start> ::= "x" | <a>\n<a> ::= "a"\n'
    for clause, holds in [
        ('str(<a>) == "b"', True),
        ('forall <v> in <a>: str(<v>) == "b"', True),
        ('exists <v> in <a>: str(<v>) == "a"', False),
        ("|<a>| > 0", False),
    ]:
        spec = f"{rules}where {clause}\n"
        assert stock_accepts(stock(spec), "x") is holds
        assert (generator_of(spec).parse(b"x") is not None) is holds


def test_a_clause_on_a_child_that_was_cut_does_not_load():
    with pytest.raises(FandangoError, match="has no child"):
        stock('<start> ::= <a> <b>\n<a> ::= "a"\n<b> ::= "b"\nwhere str(<a>.<b>) == "b"\n')


def test_a_quantifier_may_name_an_undefined_symbol():
    spec = '<start> ::= <a>\n<a> ::= "a"\nwhere forall <v> in <a>: str(<v>.<nowhere>) == "b"\n'
    assert stock_accepts(stock(spec), "a")
    assert set(texts(spec)) == {"a"}


def test_a_clause_holds_for_every_combination_of_its_symbols():
    spec = '<start> ::= <p> <p>\n<p> ::= <a> <b>\n<a> ::= r"[xy]"\n<b> ::= r"[xy]"\nwhere str(<a>) == str(<b>)\n'
    assert not stock_accepts(stock(spec), "xxyy")
    assert set(texts(spec)) == {"xxxx", "yyyy"}


def test_a_comparison_that_raises_passes_there_and_fails_here():
    spec = '<start> ::= <d> <d>\n<d> ::= "0" | "1"\nwhere 2 // int(<d>) == 2\n'
    assert stock_accepts(stock(spec), "01")
    assert set(texts(spec)) == {"11"}


def test_a_computed_count_binds_a_bare_terminal_here():
    spec = '<start> ::= <n> "a"{int(<n>)}\n<n> ::= r"[1-4]"\n'
    assert set(texts(spec, count=60)) == {"1a", "2aa", "3aaa", "4aaaa"}


def test_clauses_see_the_arguments_of_generators():
    spec = '<start> ::= r"[A-Z]" := str(<a>).upper()\n<a> ::= "x" | "y" | "z"\nwhere str(<a>) == "y"\n'
    assert set(stock_fuzz(spec, 1)) == set(texts(spec)) == {"Y"}


def test_no_generator_runs_below_the_output_of_another():
    spec = '<start> ::= <a> := "outer"\n<a> ::= r"[a-z]+" := "inner"\n'
    assert set(stock_fuzz(spec, 1)) == set(texts(spec)) == {"outer"}


def test_a_redefinition_drops_the_generator():
    spec = '<start> ::= r"[a-z]" := "a"\n<start> ::= "b"\n'
    assert set(stock_fuzz(spec, 1)) == set(texts(spec)) == {"b"}


def test_a_generator_error_discards_only_the_derivation():
    spec = """
from fandango.errors import FandangoGeneratorError
def refuse():
    raise FandangoGeneratorError("no", "<start>")
<start> ::= "kept" | <a>
<a> ::= "a" := refuse()
"""
    assert set(stock_fuzz(spec, 1)) == {"kept"}


def test_an_open_class_in_text_means_printable_characters():
    spec = '<start> ::= r"[^a].{8}"\n'
    assert all(text.isascii() and text.isprintable() for text in texts(spec))
    assert all(text.isascii() for text in stock_fuzz(spec))


def test_its_printer_loses_what_ours_keeps():
    assert "{2,}" not in str(stock('<start> ::= "a"{2,}\n').grammar)


def test_its_limit_on_repetitions_is_global():
    assert isinstance(nodes.MAX_REPETITIONS, int)
    assert stock('<start> ::= "a"*\n').grammar.get_max_repetition() == nodes.MAX_REPETITIONS


def test_a_view_answers_as_a_real_tree_does():
    spec = '<start> ::= <w> ("," <w>){2} <n>\n<w> ::= "(" <w> ")" | r"[ab]"\n<n> ::= <d>{3}\n<d> ::= r"[0-9]"\n'
    generator, fandango = generator_of(spec), stock(spec)
    questions = [
        str,
        len,
        lambda tree: [child.is_terminal for child in tree._children],
        lambda tree: [str(found) for found in tree.find_subtrees("<w>")],
        lambda tree: [tree.get_index(found) for found in tree.find_subtrees("<w>")],
        lambda tree: (int(tree[-1]), str(tree[-1][1]), str(tree[1:3]), tree[-1].symbol.name()),
        lambda tree: (tree[0] == tree[2], tree[1] == ",", tree.size()),
    ]
    for made in inputs(generator, count=12):
        view, real = View(generator.runtime.parser, made.tree), next(iter(fandango.parse(made.data.decode())))
        assert [ask(view) for ask in questions] == [ask(real) for ask in questions]
