"""A thinned input keeps one part of its parent, is valid, and stays in its slice."""

import pytest

from compas_ci.generation.thinning import WAYS
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import MUTATION, Edit, Recipe, Slice, Step
from tests.spec.helpers import generator_of, inputs

COUNTED = """
<start> ::= <size> ":" <body>
<size> ::= r"[0-9]+"
<body> ::= <colour> <shape> <note>{0,6}
<colour> ::= "-" | <red> | <green>
<red> ::= "RED" r"[a-z]{8}"
<green> ::= "GREEN" r"[a-z]{8}"
<shape> ::= "." | <box> | <ring>
<box> ::= "BOX" r"[a-z]{8}"
<ring> ::= "RING" r"[a-z]{8}"
<note> ::= "TODO" | "DONE"
where int(<size>) == len(str(<body>))
"""


def thinned(generator, whole):
    return [generator.make(whole.recipe.then(Step(Edit.THIN, number))) for number in range(WAYS)]


def test_each_part_is_kept_alone_and_what_is_computed_follows():
    generator = generator_of(COUNTED)
    whole = next(one for one in inputs(generator, count=200) if b"RED" in one.data and b"BOX" in one.data)
    colour, shape = (whole.data[whole.data.index(word) :][:11] for word in (b"RED", b"BOX"))
    found = {one.data for one in thinned(generator, whole)}
    assert {b"12:" + colour + b".", b"12:-" + shape} <= found
    assert all(int(size) == len(body) for size, _, body in (data.partition(b":") for data in found))


def test_the_values_of_the_slice_stay():
    generator = generator_of(COUNTED)
    for whole in inputs(generator, "shape=ring", "colour!=red", count=10):
        for one in thinned(generator, whole):
            assert b"RING" in one.data and b"RED" not in one.data
            assert not one.recipe.mutated


@pytest.mark.parametrize("name", ["png", "pdf"])
def test_trimming_gives_smaller_valid_inputs_whatever_was_made_before(name):
    used, fresh = (resolve(f"builtin:{name}").supply() for _ in range(2))
    for whole in used.make(Recipe(0, Slice(), index) for index in range(3)):
        pieces = used.trimmed(whole)
        assert pieces and all(len(one.data) < len(whole.data) for one in pieces)
    assert [one.data for one in fresh.make(one.recipe for one in pieces)] == [one.data for one in pieces]
    assert not any(one.recipe.mutated for one in used.trimmed(used.make_one(whole.recipe.then(MUTATION))))
