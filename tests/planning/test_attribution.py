"""What a map concludes from inputs whose causes are known."""

from random import Random
from types import SimpleNamespace

from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import VALUES
from compas_ci.featuremap.namesakes import Namesakes
from compas_ci.mapping.cover import Goal, choose
from compas_ci.mapping.observing import Trace
from compas_ci.mapping.sharpening import sharpenings
from compas_ci.model.slices import Recipe, Slice

BITS = {f"{name}=on": 1 << at for at, name in enumerate("abcdef")}


def observed(points, forced=()):
    """Each of a to d is in half of the inputs; e and f only in those of their own slices."""
    rng, evidence = Random(0), Evidence()
    for index, own in enumerate([()] * 400 + [(value,) for value in forced] * 20):
        names = {name for name in "abcd" if rng.random() < 0.5} | {value[0] for value in own}
        mask = sum(BITS[f"{name}=on"] for name in names)
        evidence.add(Recipe(0, Slice(own), index), 1, mask, points(names, rng), True)
    return Attribution(evidence, BITS)


def route(is_hit):
    attribution = observed(lambda names, rng: [0] * is_hit(names, rng))
    return attribution.route(attribution.evidence.hits[0])


def test_a_value_that_is_enough_gets_no_narrower_slice():
    found = route(lambda names, _: "a" in names)
    assert (found.by, found.needs, found.rate, found.best) == (VALUES, ("a=on",), 100, ())


def test_a_needed_value_is_joined_by_those_that_make_a_hit_sure():
    found = route(lambda names, rng: "a" in names and ({"b", "c"} <= names or rng.random() < 0.1))
    assert (found.needs, found.best[0]) == (("a=on",), ("a=on", "b=on", "c=on"))


def test_a_value_that_is_in_the_way_is_ruled_out():
    found = route(lambda names, _: "a" in names and "b" not in names)
    assert (found.needs, found.best[0]) == (("a=on",), ("a=on", "b!=on"))


def test_the_cover_credits_a_slice_only_with_what_it_reaches_again_and_again():
    goal = Goal(observed(lambda names, _: [2 * ord(name) for name in names], forced=("e=on", "f=on")))

    def shown(*inputs):
        return goal.shown([Trace({2 * ord(name) for name in names}, True) for names in inputs])

    tried = {("a=on",): shown("abcdef", *["abcd"] * 5), ("e=on", "f=on"): shown(*["abcdef"] * 6)}
    assert choose(goal, tried)[0] == (("e=on", "f=on"),)


def test_namesakes_share_a_rare_word_with_the_function_or_its_file():
    values = ["word=DSYNC", "test=test_tables", "sample=nested-list.md", *(f"test=test_parse_{at}" for at in range(9))]
    namesakes = Namesakes(values)
    assert namesakes.of("rules/table.py", "parse_row") == {"test=test_tables"}
    assert namesakes.of("types.py", "DSYNC.listBlock") == {"word=DSYNC", "sample=nested-list.md"}


def test_inputs_that_are_refused_earlier_do_not_hide_the_ways_to_a_line():
    rng, evidence = Random(0), Evidence()
    for index in range(600):
        names = {name for name in "abcd" if rng.random() < 0.2}
        is_accepted = rng.random() < 0.85
        points = [0] * (is_accepted and bool(names & {"a", "b"}))
        evidence.add(Recipe(0, Slice(), index), 1, sum(BITS[f"{name}=on"] for name in names), points, is_accepted)
    assert Attribution(evidence, BITS).route(evidence.hits[0]).via == (("a=on",), ("b=on",))


def test_a_value_that_all_but_a_few_hits_have_is_the_way_there():
    attribution = observed(lambda names, rng: [0] * (rng.random() < (0.7 if "e" in names else 0.005)), ("e=on",) * 5)
    found = attribution.route(attribution.evidence.hits[0])
    assert (found.by, found.needs, found.via) == (VALUES, (), (("e=on",),))


def test_the_inputs_of_a_narrower_slice_prove_it_but_do_not_flatter_the_needed_value():
    evidence = observed(lambda names, _: [0] * ({"a"} <= names and "b" not in names)).evidence
    narrower = Slice(("a=on",), ("b=on",))
    for index in range(4000):
        evidence.add(Recipe(1, narrower, index), 1, BITS["a=on"], [0], True)
    found = Attribution(evidence, BITS).route(evidence.hits[0])
    assert (found.needs, found.rate in (25, 50), found.best[0]) == (("a=on",), True, ("a=on", "b!=on"))


def test_a_slice_without_a_miss_is_tried_further_though_another_has_more_hits():
    evidence = observed(lambda names, rng: [0] * ("e" in names and rng.random() < 0.8), ("e=on",) * 3).evidence
    unbeaten = Slice(("e=on", "f=on"))
    for index in range(4):
        evidence.add(Recipe(1, unbeaten, index), 1, BITS["e=on"] | BITS["f=on"], [0], True)
    supply = SimpleNamespace(possible=lambda _: True)
    assert {recipe.slice for recipe in sharpenings(Attribution(evidence, BITS), supply, 2, 100)} == {unbeaten}
