import math
from statistics import median

import pytest

from compas_ci.findings.reduction import Budgeted, Reducer, Spent, reduce_bytes
from compas_ci.model.slices import Edit, Step
from tests.findings.records import is_sealed, sealed_pairs


def has_colour(data, _mask=0):
    return any(b"$" in pair for pair in sealed_pairs(data))


def test_every_input_tried_is_valid_and_the_last_is_the_least(generator, draw):
    tried = []

    def fails(data, _mask):
        tried.append(data)
        return has_colour(data)

    failing = [made for made in draw(30, "value=colour") if has_colour(made.data)]
    sizes = {len(Reducer(generator, fails, valid=True).reduce(made.tree).data) for made in failing}
    assert sizes == {len("loud:(aa=$00|01234567)")}
    assert all(map(is_sealed, tried))


def test_a_part_moves_to_a_cheaper_place(generator, draw):
    def fails(data, _mask):
        return b"[$" in data

    failing = [made for made in draw(150, "value=colour", "wrapping=titled") if b"title [$" in made.data]
    reduced = {len(Reducer(generator, fails, valid=True).reduce(made.tree).data) for made in failing}
    assert reduced == {len("loud:(aa=[$00;]|01234567)")}


def test_a_spent_budget_leaves_the_best_so_far(generator, draw):
    made = max((one for one in draw(30, "value=colour") if has_colour(one.data)), key=lambda one: len(one.data))
    calls = []
    fails = Budgeted(lambda data, mask: calls.append(data) or has_colour(data, mask), 0, 5, math.inf)
    reduced = Reducer(generator, fails, valid=True).reduce(made.tree)
    assert len(calls) == 5
    assert has_colour(reduced.data) and len(reduced.data) < len(made.data)


def test_a_budget_counts_an_input_once_for_each_setting_of_the_options():
    fails = Budgeted(lambda _data, mask: bool(mask & 8), options=8, calls=2, deadline=math.inf)
    assert [fails(b"a", mask) for mask in (8, 24, 0, 16)] == [True, True, False, False]
    with pytest.raises(Spent):
        fails(b"b", 0)


def test_no_call_is_made_after_the_deadline():
    fails = Budgeted(lambda *_: True, 0, 100, deadline=0)
    assert reduce_bytes(b"abcdef", lambda data: fails(data, 0)) == b"abcdef"


def test_bytes_keep_only_what_fails():
    assert reduce_bytes(bytes(range(200)), lambda data: b"\7" in data and b"bc" in data) == b"\7bc"


@pytest.mark.parametrize("order", ["big", "little"])
def test_a_length_shrinks_with_what_it_counts(order):
    def fails(data):
        return data[2:6] == b"TYPE" and int.from_bytes(data[:2], order) == len(data) - 6 and b"!" in data

    reduced = reduce_bytes((21).to_bytes(2, order) + b"TYPE" + b"x" * 17 + b"!yyy", fails)
    assert reduced == (1).to_bytes(2, order) + b"TYPE!"


def test_a_whole_record_goes_with_its_length():
    def fails(data):
        while len(data) > 3 and data[:3] == bytes(3) and data[4:5] != b"!":
            data = data[4 + data[3] + 2 :]
        return data[:3] == bytes(3) and data[4:5] == b"!"

    assert len(reduce_bytes(b"\0\0\0\x0d" + b"a" * 15 + b"\0\0\0\x17" + b"b" * 25 + b"\0\0\0\1!", fails)) == 5


def test_a_file_that_is_cut_short_is_reduced_with_its_checksums_right(generator, draw):
    def fails(data, _mask):
        return has_colour(data) and data.count(b"(") > data.count(b")")

    mutants = [made for step in range(8) for made in draw(150, "value=colour", steps=(Step(Edit.MUTATE, step),))]
    cut = [made for made in mutants if made.tree.origin.data.startswith(made.data) and fails(made.data, 0)]
    reduced = [Reducer(generator, fails, valid=False).reduce(made.tree).data for made in cut]
    assert median(len(pair) for made in cut for pair in sealed_pairs(made.data)) > len("aa=$00")
    assert median(len(pair) for data in reduced for pair in sealed_pairs(data)) == len("aa=$00")
