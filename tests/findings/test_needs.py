import re
from unittest.mock import Mock

import pytest

from compas_ci.features.extract import extract
from compas_ci.findings.needs import needed_values
from compas_ci.findings.reduction import Reducer, damaged_alike
from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Edit, Step
from compas_ci.spec.load import load


def names(generator, inputs, pattern, valid=True):
    """What is named for each input that the pattern matches."""

    def fails(data, _mask):
        return bool(re.search(pattern, data))

    found = []
    for made in [one for one in inputs if fails(one.data, 0)][:8]:
        reducer = Reducer(generator, fails, valid)
        found.append(set(needed_values(generator, reducer, reducer.reduce(made.tree), fails, valid)))
    assert len(found) > 2
    return found


@pytest.mark.parametrize(
    ("pattern", "needed"),
    [
        (rb"\$", {"value=colour"}),
        (rb"^plain.*'", {"mode=plain", "value=text"}),
        (rb"title .* #", {"wrapping=titled", "pair.comment=present"}),
        (rb"=", set()),
        (rb"[$']", set()),
    ],
)
def test_only_the_needed_values_are_named(generator, draw, pattern, needed):
    assert all(found == needed for found in names(generator, draw(100), pattern))


def test_a_file_that_is_cut_short_names_the_part_that_it_ends_in(generator, draw):
    mutants = [made for step in range(12) for made in draw(150, "value=colour", steps=(Step(Edit.MUTATE, step),))]
    assert all(found == {"value=colour"} for found in names(generator, mutants, rb"\$[0-9a-f]?\Z", valid=False))


def test_a_file_that_is_cut_to_nothing_names_nothing(generator, draw):
    mutants = [made for step in range(6) for made in draw(150, steps=(Step(Edit.MUTATE, step),))]
    assert not any(names(generator, mutants, rb"\A.{0,3}\Z", valid=False))


@pytest.mark.parametrize(
    ("damaged", "expected"), [(b"a=1 b=[2", b"b=[2"), (b"a=1 b=[2?3] c=4", b"b=[2?5] d=[6,7]")], ids=["cut", "edit"]
)
def test_damage_carries_over_to_the_likest_place(damaged, expected):
    assert damaged_alike(b"a=1 b=[2,3] c=4", damaged, b"b=[2,5] d=[6,7]")[0] == expected


def test_damage_does_not_carry_over_without_what_was_damaged():
    assert damaged_alike(b"a=[1,2]", b"a=[1?2]", b"a=1") == []


def test_a_value_that_occurs_many_times_takes_a_bounded_search(tmp_path):
    (path := tmp_path / "many.fan").write_text('<start> ::= <item>{20}\n<item> ::= "aa" | "bb" | "cc"\n')
    generator = Generator(extract(load(str(path))))
    tree = generator.parse(b"aa" * 20)
    reducer = Reducer(generator, lambda *_: False, True)
    reducer.given, reducer.edited = tree, Mock(wraps=reducer.edited)
    assert needed_values(generator, reducer, tree, lambda data, _: b"aa" in data, True) == ("item=aa",)
    assert reducer.edited.call_count < 1000
