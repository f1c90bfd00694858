"""The structure of text without a grammar, the edits on it, and the labels."""

from random import Random

import pytest

from compas_ci.model.slices import Recipe, Slice
from compas_ci.model.words import word_value
from compas_ci.samples import part_edits
from compas_ci.samples.editing import edited
from compas_ci.samples.labels import Labels, telling_words
from compas_ci.samples.material import Draw, Material
from compas_ci.samples.text import Text


def parts(data, shape):
    text = Text(data)
    found = [part for sort in text.groups for part in sort if part.shape == shape]
    return [(data[part.start : part.end], data[slice(*part.inside)]) for part in found]


@pytest.mark.parametrize(
    ("data", "shape", "expected"),
    [
        (b"a\r\n  b", b"line", [(b"a\r\n", b"a"), (b"  b", b"b")]),
        (b"f(a, (b)) )", b"(", [(b"(b)", b"b"), (b"(a, (b))", b"a, (b)")]),
        (rb"""x "a\"b" 'c'""", b"quoted", [(rb'"a\"b"', rb"a\"b"), (b"'c'", b"c")]),
        (b"<p>a<br><B>b</b></p>", b"element", [(b"<B>b</b>", b"b"), (b"<p>a<br><B>b</b></p>", b"a<br><B>b</b>")]),
        (b"BEGIN:A\nx\nEND:A\n", b"begin", [(b"BEGIN:A\nx\nEND:A\n", b"x\n")]),
        (b"[1, 22]", b"item", [(b"1,", b"1"), (b" 22", b"22")]),
    ],
)
def test_parts(data, shape, expected):
    assert parts(data, shape) == expected


def test_a_block_is_a_line_with_those_indented_below_it():
    assert (b"a:\n  b\n   c\n", b"  b\n   c\n") in parts(b"a:\n  b\n   c\nd\n", b"block")


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (part_edits.drop, b"x = [1,]\n"),
        (part_edits.empty, b"x = []\n"),
        (part_edits.repeat, b"x = [1,1, 'a']\n"),
        (part_edits.reorder, b"'a' = [1, x]\n"),
        (part_edits.nest, b"x = [[1, 'a']]\n"),
        (part_edits.exchange, b"x = {k: 2}\n"),
        (part_edits.splice, b"x = {k: 2}\n"),
        (part_edits.replace_by_word, b"x = [null, 'a']\n"),
    ],
)
def test_each_edit_can_make_what_it_is_for(edit, expected):
    draw = Draw(Material(donors=[b"y = {k: 2}\n"], words=[b"null"]), Random(0))
    assert expected in {edit(Text(b"x = [1, 'a']\n"), draw) for _ in range(3000)}


@pytest.mark.parametrize("data", [b"", b"\n", b"a", b"\xff\0\x01", b"(((", b"1" * 5000, "é <a>'\\".encode()])
def test_any_input_can_be_edited_and_a_seed_repeats(data):
    material = Material(donors=[b"", data, b"\x80\x02ab"], near_words=[b"a", b" "], near_numbers=[-1, 2**70])

    def children():
        draw = Draw(material, Random(1))
        return [edited(data, draw) for _ in range(150 if len(data) > 99 else 1500)]

    made = children()
    assert made == children()
    assert sum(child != data for child in made) > 0.85 * len(made)
    assert max(map(len, made)) <= len(data) + 512


@pytest.mark.parametrize("word", [b"DOCTYPE", b"a = b,", b"\x89PNG\r\n", "\u2028é".encode(), b"#1~m", b"!=", b"\\"])
def test_any_word_is_one_readable_value(word):
    value = word_value(word)
    recipe = Recipe(0, Slice.of([value]), 1)
    assert value.isprintable() and Recipe.parse(str(recipe)) == recipe


def test_a_name_is_a_label_as_a_whole_and_in_any_case():
    samples = [b"<!doctype html>", b"a type", *[b"<p>%d" % number for number in range(10)]]
    words = telling_words([b"DOCTYPE", b"type", b"<", b"<!", b"a", b"CDATA", b"NEW"], samples, wanted={b"NEW"})
    labels = Labels("s", words, ["test=one"], {})
    assert labels.values == ["word=<!", "word=DOCTYPE", "word=NEW", "word=type", "test=one"]
    assert labels.labels(labels.told(samples[0])) == ["word=<!", "word=DOCTYPE"]
