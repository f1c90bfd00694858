import re

import pytest

from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Edit, Recipe, Slice, Step
from tests.findings.records import is_sealed, sealed_pairs


@pytest.fixture(scope="module")
def pairs(draw):
    """Valid inputs with a colour, and a mutant of each."""
    valid = draw(200, "value=colour")
    return [
        pair
        for step in range(5)
        for pair in zip(valid, draw(200, "value=colour", steps=(Step(Edit.MUTATE, step),)), strict=True)
    ]


def test_a_mutant_differs_but_keeps_its_labels_and_origin(pairs):
    for valid, mutant in pairs:
        assert mutant.data != valid.data
        assert (mutant.mask, mutant.tree.origin.data) == (valid.mask, valid.data)


def test_a_recipe_gives_one_mutant_whatever_came_before(generator, pairs):
    fresh = Generator(generator.model)
    assert all(fresh.make(mutant.recipe).data == mutant.data for _, mutant in pairs[::-25])


def test_a_mutant_of_a_mutant_has_the_valid_origin(generator):
    for recipe in (Recipe(1, Slice(), index) for index in range(100)):
        twice = generator.make(recipe.then(Step(Edit.MUTATE, 0)).then(Step(Edit.MUTATE, 1)).then(Step(Edit.MUTATE, 2)))
        assert twice.tree.origin.data == generator.make(recipe).data


def test_the_damage_is_mostly_in_the_slices_own_part(pairs):
    def colours(made):
        return re.findall(rb"\$[0-9a-f]{2}(?=[;| ])", made.data)

    assert sum(colours(valid) != colours(mutant) for valid, mutant in pairs) > 0.6 * len(pairs)


def test_checksums_are_mostly_computed_again_and_at_times_left_to_lie(pairs):
    inside = [
        is_sealed(mutant.data)
        for valid, mutant in pairs
        if mutant.data.count(b"|") == valid.data.count(b"|") and sealed_pairs(mutant.data) != sealed_pairs(valid.data)
    ]
    assert 0.5 < sum(inside) / len(inside) < 0.85


def test_the_kinds_of_damage(draw):
    pairs = [
        (valid.data, mutant.data)
        for step in range(10)
        for valid, mutant in zip(draw(150), draw(150, steps=(Step(Edit.MUTATE, step),)), strict=True)
    ]
    assert any(valid.startswith(mutant) for valid, mutant in pairs), "cut short"
    assert any(len(set(sealed_pairs(mutant))) == 3 < len(sealed_pairs(mutant)) for _, mutant in pairs), "one too many"
    assert any(re.search(rb"=(65535|2147483647|4294967296)\b", mutant) for _, mutant in pairs), "a boundary"
    assert any(re.search(rb"\(([a-z]{3,4})=[^|]*#\1\|", mutant) for _, mutant in pairs), "a name used twice"
