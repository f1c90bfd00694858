import runpy
from pathlib import Path
from xml.parsers import expat

import pytest

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/html/harness.py"))["read"]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:html").model())


def inputs(generator, *terms, count=10):
    return [generator.make(Recipe(0, Slice.of(terms), index)).data for index in range(count)]


@pytest.mark.parametrize(
    ("value", "way", "event"),
    [
        ("document=html5", "converted", "decl"),
        ("phrasing=comment", "converted", "comment"),
        ("void_close=self_closing", "converted", "startendtag"),
        ("xml_content=xml_instruction", "converted", "pi"),
        ("sgml_content=sgml_instruction", "converted_pieces", "pi"),
        ("unclosed_reference=unclosed_entity", "unconverted", "entityref"),
        ("unclosed_reference=unclosed_number", "unconverted_pieces", "charref"),
    ],
)
def test_a_value_gives_its_event(generator, value, way, event):
    # These can hide what follows them from the parser, or hold it in an attribute.
    plain = ["sgml_content!=marked_section", "sgml_content!=lone_delimiter", "sgml_attribute!=sgml_literal"]
    for data in inputs(generator, value, *plain, "comment_declaration!=spaced_close"):
        assert event in [found[0] for found in read(data)[way]], data


def test_xhtml_is_well_formed(generator):
    for data in inputs(generator, "document=xhtml", count=150):
        assert expat.ParserCreate().Parse(data, True) == 1


def test_no_tag_repeats_an_attribute(generator):
    for data in inputs(generator, "attributes.second_attribute=present", "document=html5", count=30):
        names = [[name for name, _ in found[2]] for found in read(data)["converted"] if found[0] == "starttag"]
        assert all(len(set(one)) == len(one) for one in names)


def test_the_harness_reads_references_both_ways():
    result = read(b"\xef\xbb\xbfsome\n&lt;")
    assert result["converted"] == result["converted_pieces"] == [("data", "some\n<", (1, 0))]
    assert result["unconverted"] == [("data", "some\n", (1, 0)), ("entityref", "lt", (2, 0))]


def test_the_harness_scans_an_internal_subset():
    doctype = 'DOCTYPE html [<!ENTITY a "]>">]'
    assert read(f"<!{doctype}>".encode())["declarations"] == [("decl", doctype, (1, 0))]
