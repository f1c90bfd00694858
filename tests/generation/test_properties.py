"""Random small grammars, with Fandango's parser as the judge.

Each branch and repetition starts with a tag of its own. So no text has two derivations, and the
values that a text has can be read off Fandango's tree.
"""

from itertools import combinations
from random import Random

import pytest

from compas_ci.errors import EmptySlice
from compas_ci.generation.export import export
from compas_ci.generation.generator import Generator
from compas_ci.generation.twise import count_combinations, covering_slices
from compas_ci.model.slices import Edit, Recipe, Slice, Step
from tests.spec.helpers import generator_of, inputs, model_of, stock, stock_accepts

SEEDS = range(24)
NAMES = ["start", "ant", "bee", "cat", "dog"]


def random_spec(seed, order=None):
    rng, tags, lines = Random(seed), iter("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), []
    for at, name in enumerate(NAMES):
        later = NAMES[at + 1 :]
        if later and rng.random() < 0.35:
            count = rng.choice(["?", "*", "+", "{0,2}", "{1,3}", "{2}", "{2,}"])
            lines.append(f'<{name}> ::= "{next(tags)}" <{later[0]}>{count} "."')
            continue
        branches = [f'"{next(tags)}x"']
        for number in range(rng.randint(1, 2)):
            tag, used = next(tags), [rng.choice(later * 2 + NAMES[1:]) for _ in range(rng.randint(0, 2 - number))]
            used[: number == 0] = later[:1] if number == 0 else []
            lines.append(f'<via_{tag}> ::= "{tag}" ' + " ".join(f"<{symbol}>" for symbol in used) + ' r"[0-9]"')
            branches.append(f"<via_{tag}>")
        if order:
            order.shuffle(branches)
        lines.append(f"<{name}> ::= " + " | ".join(branches))
    if order:
        order.shuffle(lines)
    return "\n".join(lines) + "\n"


def true_labels(fandango, model, text):
    (tree,) = fandango.parse(text)
    found = set()
    for at, name in enumerate(NAMES):
        for node in tree.find_subtrees(f"<{name}>"):
            if len(node.children) == 1:
                (child,) = node.children
                found.add(f"{name}={child if child.is_terminal else child.symbol.name()[1:-1]}")
            elif (feature := f"{name}.{NAMES[at + 1]}") in model.features:
                found.add(f"{feature}={'present' if len(node.children) > 2 else 'absent'}")
    return sorted(found)


def some_slices(generator, seed, count):
    rng, values, found = Random(seed), generator.model.values, []
    for _ in range(count * 4):
        picked = rng.sample(values, min(len(values), rng.randint(1, 3)))
        chosen = Slice.of(value.replace("=", "!=") if rng.random() < 0.3 else value for value in picked)
        if generator.probe(Recipe(0, chosen, 0)) is not None:
            found.append(chosen)
    return found[:count]


def is_in(chosen, labels):
    return set(chosen.required) <= set(labels) and set(chosen.forbidden).isdisjoint(labels)


def short(made):
    """Fandango's parser is slow, and stops at 20 repetitions."""
    return [one for one in made if len(one.data) <= 40]


@pytest.mark.parametrize("seed", SEEDS)
def test_inputs_are_in_the_language_with_the_forced_values_and_true_labels(seed):
    generator, fandango, judged = generator_of(random_spec(seed)), stock(random_spec(seed)), 0
    for chosen in [Slice(), *some_slices(generator, seed, 4)]:
        for made in short(inputs(generator, *chosen.terms, count=4)):
            for one in short([made, generator.make(made.recipe.then(Step(Edit.VARY, 1)))]):
                labels = true_labels(fandango, generator.model, one.data.decode())
                assert generator.model.labels(one.mask) == labels
                assert is_in(chosen, labels)
                judged += 1
    assert judged


@pytest.mark.parametrize("seed", SEEDS)
def test_reordering_renames_nothing(seed):
    assert sorted(model_of(random_spec(seed, Random(1))).values) == sorted(model_of(random_spec(seed)).values)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_recipe_gives_one_input_whatever_was_made_before(seed):
    first, second = generator_of(random_spec(seed)), generator_of(random_spec(seed))
    recipes = [Recipe(0, chosen, index) for chosen in some_slices(first, seed, 12) for index in range(8)]
    assert [first.make(r).data for r in recipes] == [second.make(r).data for r in recipes[::-1]][::-1]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_slice_that_has_an_input_is_called_empty(seed):
    generator, rng = generator_of(random_spec(seed)), Random(seed)
    for made in inputs(generator, count=20):
        labels = generator.model.labels(made.mask)
        lacking = sorted(set(generator.model.values) - set(labels))
        chosen = Slice(tuple(labels), tuple(rng.sample(lacking, len(lacking) // 2)))
        generator.logic.check(chosen)
        assert is_in(chosen, generator.model.labels(generator.make(Recipe(0, chosen, 0)).mask))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_written_slice_has_just_the_inputs_of_the_slice(seed):
    generator = generator_of(random_spec(seed))
    for chosen in some_slices(generator, seed, 2):
        written = export(generator.model, chosen)
        fandango = stock(written.text)
        for made in short([*inputs(generator, count=8), *inputs(generator, *chosen.terms, count=5)]):
            belongs = is_in(chosen, generator.model.labels(made.mask))
            if not (belongs and written.notes):
                assert stock_accepts(fandango, made.data.decode()) is belongs, (made.data, written.text)


@pytest.mark.parametrize("strength", [2, 3])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_suite_covers_every_feasible_combination(seed, strength):
    generator = generator_of(random_spec(seed))
    slices, empty = covering_slices(generator, strength, Slice())
    masks = [generator.make(Recipe(5, chosen, 0)).mask for chosen in slices]  # Any seed must do.
    covered = {some for mask in masks for some in combinations(generator.model.labels(mask), strength)}
    feasible, judge = set(), Generator(generator.model)
    for some in combinations(sorted(generator.model.values), strength):
        try:
            judge.make(Recipe(0, Slice(some), 0))
            feasible.add(some)
        except EmptySlice:
            assert some not in covered
    assert (covered, empty) == (feasible, [])
    assert count_combinations(masks, strength) == len(feasible)
    assert {value for mask in masks for value in generator.model.labels(mask)} == set(generator.model.values)
