import datetime
import runpy
from functools import partial
from pathlib import Path

import pytest

from compas_ci.generation import drawing
from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/toml/harness.py"))["read"]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:toml").model())


def inputs(generator, *terms, count=20):
    return [generator.make(Recipe(0, Slice.of(terms), index)).data for index in range(count)]


def everything(value):
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from everything(inner)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("value=string", str),
        ("value=integer", int),
        ("value=float", float),
        ("value=bool", bool),
        ("value=array", list),
        ("value=inline_table", dict),
        ("date_time=local_date", datetime.date),
        ("date_time=local_time", datetime.time),
        ("date_time=offset_date_time", datetime.datetime),
    ],
)
def test_a_value_parses_as_its_type(generator, value, kind):
    for data in inputs(generator, value):
        assert kind in [type(found) for found in everything(read(data))][1:]


def test_a_repeated_header_adds_to_the_same_array(generator):
    for data in inputs(generator, "array_of_tables.next_element=present", "value!=array"):
        assert any(isinstance(found, list) and len(found) > 1 for found in everything(read(data)))


def test_sibling_keys_share_a_table(generator):
    for data in inputs(generator, "line=sibling_lines"):
        assert any(isinstance(found, dict) and len(found) > 1 for found in list(everything(read(data)))[1:])


def test_keys_stay_unique_when_every_leaf_is_shortest(generator, monkeypatch):
    monkeypatch.setattr(drawing, "site_drawer", partial(drawing.site_drawer, least=True))
    for data in inputs(Generator(generator.model), "document=with_tables", count=300):
        assert read(data)


def test_no_mark_is_left_in_the_text(generator):
    assert not any(
        b"\xef\xb7\x90" <= data[at : at + 3] <= b"\xef\xb7\x95"
        for data in inputs(generator, "child=sub_table")
        for at in range(len(data))
    )
