"""Each step of steering, seen in the recipes that come after it."""

from collections import Counter
from types import SimpleNamespace

import pytest

from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.model.slices import Recipe, Slice
from compas_ci.planning.selection import Aim
from compas_ci.search.mix import Mix
from compas_ci.search.steering import steer
from compas_ci.search.tally import Tally

BITS = {"a=1": 8, "a=2": 16, "b=1": 32, "b=2": 64}
LINE, BLOCK = 2, 4
PLANNED = Slice(("a=1",))


class Line(SimpleNamespace):
    __hash__ = object.__hash__


@pytest.fixture
def mix():
    mix = Mix(0, list(BITS), lambda _: True)
    mix.only([PLANNED])
    return mix


def steered(mix, points, round_number=0, **tallied):
    """`points` says what the input with a number reaches. One input in ten has `b=2`."""
    evidence = Evidence()
    for index in range(100):
        mask = BITS["a=1"] | BITS["b=1" if index % 10 else "b=2"]
        evidence.add(Recipe(7, PLANNED, index), 1, mask, points(index), True)
    tally = Tally(reached=Counter({point: hits.bit_count() for point, hits in evidence.hits.items()}), **tallied)
    chains = {Aim("parser.py", Line(line=3)): [LINE, BLOCK]}
    return steer(mix, chains, tally, Attribution(evidence, BITS), round_number), mix.take(300)


def test_a_line_that_many_inputs_reach_changes_nothing(mix):
    is_settled, recipes = steered(mix, lambda _: [LINE, BLOCK])
    assert is_settled
    assert {(one.seed, one.slice) for one in recipes} == {(0, PLANNED)}


@pytest.mark.parametrize("point", [LINE, BLOCK])
def test_the_few_inputs_that_come_nearest_are_edited_and_their_values_drawn(mix, point):
    is_settled, recipes = steered(mix, lambda index: [] if index % 10 else [point])
    edits = [one for one in recipes if one.seed == 7]
    assert not is_settled
    assert len(edits) > 50 and all(one.steps and one.index % 10 == 0 for one in edits)
    drawn = Counter(one.slice for one in recipes)
    assert drawn[Slice(("b=2",))] > 3 * max(drawn[Slice(("b=1",))], 10)


def test_a_missed_line_brings_every_value_and_later_pairs(mix):
    _, recipes = steered(mix, lambda _: [BLOCK])
    assert {one.slice.required for one in recipes} == {(value,) for value in BITS}
    _, recipes = steered(mix, lambda _: [BLOCK], round_number=2)
    assert any(len(one.slice.required) == 2 for one in recipes)


def test_empty_and_hanging_slices_are_dropped_from_a_wide_mix(mix):
    mix.widen()
    _, recipes = steered(mix, lambda _: [LINE], empty={Slice(("a=2",)): "why"}, hanging={Slice(("b=1",))})
    assert {one.slice.required for one in recipes} == {("a=1",), ("b=2",)}


def test_a_narrow_mix_keeps_its_slice_though_it_hangs(mix):
    assert {one.slice for one in steered(mix, lambda _: [LINE], hanging={PLANNED})[1]} == {PLANNED}
