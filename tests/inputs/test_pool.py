"""What a search keeps, and what it goes on from."""

from collections import Counter
from random import Random

from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Focus, Pool
from compas_ci.model.derivation import NO_TREE
from compas_ci.model.slices import Recipe, Slice
from compas_ci.search.schedule import search_sizes


def pool_of(*offers):
    pool = Pool(Focus(aimed={1}, around={1, 2, 3}))
    for data, points in offers:
        pool.offer(Input(Recipe(0, Slice(), 0), NO_TREE, data, 0), points, accepted=True)
    return pool


def parents(pool):
    rng = Random(0)
    return Counter(pool.any(rng).data for _ in range(2000))


def test_of_the_inputs_with_one_path_the_smallest_stays():
    assert set(parents(pool_of((b"long", {1, 2}), (b"s", {1, 2}), (b"longer", {1, 2})))) == {b"s"}


def test_a_new_path_is_kept_though_it_has_no_new_point():
    assert parents(pool_of((b"a", {1, 2}), (b"b", {1, 3}), (b"both", {1, 2, 3})))[b"both"] > 50


def test_inputs_that_reach_the_change_are_edited_most():
    counts = parents(pool_of((b"aimed", {1, 2}), (b"near", {2, 3}), (b"far", {9})))
    assert counts[b"aimed"] > 1200 and counts[b"near"] > 100 and counts[b"far"] > 20


def test_a_search_leaves_the_common_pool_alone():
    common = pool_of((b"common", {1}))
    common.copy().offer(Input(Recipe(0, Slice(), 0), NO_TREE, b"", 0), {1, 7}, accepted=True)
    assert set(parents(common)) == {b"common"}


def test_searches_add_up_to_the_total():
    assert [sum(search_sizes(total)) for total in (0, 1, 999, 123_456)] == [0, 1, 999, 123_456]
    assert max(search_sizes(123_456)) == 4000
