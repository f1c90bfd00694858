"""What is kept for speed changes no input, and stays bounded."""

from itertools import combinations, islice
from random import Random

import pytest

from compas_ci.features.extract import extract
from compas_ci.generation import generator as generator_module
from compas_ci.generation.generator import Generator
from compas_ci.generation.tables import Tables
from compas_ci.inputs.specs import resolve
from compas_ci.model.derivation import walk
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load


def derivations(generator, recipes):
    def nodes(tree):
        return [(path, node.expr, node.data, node.mask, node.choice) for path, node in walk(tree)]

    return {recipe: nodes(generator.make(recipe).tree) for recipe in recipes}


@pytest.fixture(scope="module")
def model():
    return resolve("builtin:toml").model()


@pytest.fixture(scope="module")
def recipes(model):
    pairs = islice(combinations(Random(0).sample(model.values, 12), 2), 40)
    slices = [Slice(), *(Slice(tuple(sorted(pair))) for pair in pairs if not pair[0].startswith("document"))]
    return [Recipe(0, chosen, 0) for chosen in slices]


def test_tables_give_the_derivations_that_closures_do(model, recipes, monkeypatch):
    with_tables, build = derivations(Generator(model), recipes), Tables._build
    monkeypatch.setattr(Tables, "_build", lambda self, expr: None if self._shape.below[expr] else build(self, expr))
    assert derivations(Generator(model), recipes) == with_tables


def test_freeing_placements_changes_no_input(model, recipes, monkeypatch):
    roomy, tight = Generator(model), Generator(model)
    expected = derivations(roomy, recipes)
    monkeypatch.setattr(generator_module, "_MOST_PLACEMENTS", 3)
    assert derivations(tight, reversed(recipes)) == expected
    monkeypatch.undo()
    assert tight.tools(Slice()).drawer.steering.remembered < roomy.tools(Slice()).drawer.steering.remembered / 2


def test_a_choice_between_texts_in_a_pattern_gives_each(tmp_path):
    (spec := tmp_path / "words.fan").write_text('<start> ::= r"(one|three|)" "."\n')
    generator = Generator(extract(load(str(spec))))
    assert {generator.make(Recipe(0, Slice(), n)).data for n in range(40)} == {b"one.", b"three.", b"."}
