"""What "only with" names is true of the input that is shown."""

import pytest

from compas_ci.features.extract import extract
from compas_ci.findings.naming import shared_with, still_present
from compas_ci.generation.generator import Generator
from compas_ci.spec.load import load

SPEC = r"""
import zlib
<start> ::= <wsp> <value> <packed>
<wsp> ::= <space> | <tab>
<space> ::= " "
<tab> ::= "\t"
<value> ::= <time> | <word>
<time> ::= "@" r"[0-9]{2}" <zone>
<zone> ::= "Z" | "z"
<word> ::= r"[a-c]+"
<packed> ::= r"[0-9a-f]+" := str(<inner>).encode().hex()
<inner> ::= "on" | "off"
"""


@pytest.fixture(scope="module")
def generator(tmp_path_factory):
    path = tmp_path_factory.mktemp("spec") / "s.fan"
    path.write_text(SPEC)
    return Generator(extract(load(str(path))))


@pytest.mark.parametrize(
    ("data", "left"),
    [(b"\t@1", ("wsp=tab", "value=time")), (b"@1", ("value=time",)), (b"1", ())],
)
def test_a_value_whose_text_was_cut_out_is_not_named(generator, data, left):
    assert still_present(generator.model, ("wsp=tab", "value=time"), data, 0) == left


def test_a_value_that_a_generator_encodes_is_still_named(generator):
    assert still_present(generator.model, ("inner=on",), b" a6f6e", 0) == ("inner=on",)


def test_another_input_with_the_bug_leaves_what_both_have(generator):
    mask = generator.model.mask
    small, large = (value for value in generator.model.values if value.startswith("zone="))
    own = mask(["wsp=tab", "value=time", small])
    assert shared_with(generator, ("wsp=tab", small), own, [mask(["wsp=space", "value=time", large])]) == (
        "value=time",
    )
