from pathlib import Path

import lark
import pytest

from compas_ci.generation.lean import Habits
from compas_ci.scaffold.grammars import grammar_files

GRAMMAR = r"""
start: statement+
?statement: "if" value "then" statement -> condition
          | NAME "=" value ";" -> assignment
value: NAME | SIGNED_INT | HEX | ESCAPED_STRING | "[" _separated{value, ","} "]" | colour | "nil"i
_separated{item, separator}: item (separator item)*
NAME: /[fi]{1,2}/
HEX.2: /0x[0-9]{1,2}/
%import common (SIGNED_INT, ESCAPED_STRING, WS)
%import .colours.colour
%ignore WS
%ignore /#[^\n]*/
"""


def test_lark_itself_reads_each_input_as_it_is_labelled(folder):
    folder.write("colours.lark", 'colour: "red" | "green"\n')
    spec = folder.load("g.lark", GRAMMAR)
    assert {"statement=condition", "value=HEX", "value=nil", "colour=green"} <= spec.values
    parser = lark.Lark.open("g.lark", parser="lalr")
    for text in spec.of_each_value(count=15):
        tokens = parser.parse(text).scan_values(lambda token: token.type == "NAME")
        assert "if" not in list(tokens)
    for text in spec.texts("value=HEX"):
        assert list(parser.parse(text).scan_values(lambda token: token.type == "HEX"))
    for text in spec.texts("statement=condition"):
        assert list(parser.parse(text).find_data("condition"))


def test_a_declared_token_is_named(folder):
    spec = folder.load("g.lark", 'start: "a" | _INDENT "b"\n%declare _INDENT\n')
    assert set(spec.texts()) == {"a"}
    assert spec.warnings.startswith("g.lark:2: only code makes the token `_INDENT`")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('start: "a"\nb: (\n', "g.lark:2: not valid Lark"),
        ('start: b\nb: "a" other\n', "g.lark:2: not valid Lark"),
        ("start: A\n%import .missing.A\n", "g.lark:2: the imported missing.lark is not beside"),
        ("start: A\nA: /(/\n", "g.lark:2: a terminal is wrong"),
    ],
)
def test_errors_have_the_cause_and_the_line(folder, text, message):
    assert folder.error("g.lark", text).startswith(message)


def test_nested_repetitions_do_not_stall_the_reading_of_a_sample(folder):
    spec = folder.load("g.lark", 'start: TEXT "."\nTEXT: /"((?:(?!%)[a-z])+)*"/\n')
    spec.generator.adopt(Habits(words=[b"a" * 39 + b"_"]))
    assert spec.texts(count=1)
    assert spec.generator.parse(b'"' + b"a" * 60 + b'".')


def test_imported_rules_keep_their_names_unless_two_have_one(folder):
    folder.write("shapes.lark", 'shape: dot | line\ndot: "." | "o"\nline: "flat" | "tall"\n')
    spec = folder.load("g.lark", 'start: shape dot\ndot: "!"\n%import .shapes.shape\n')
    assert {"shape=line", "line=flat", "shapes__dot=o"} <= spec.values


def test_an_import_from_a_folder_above(folder):
    folder.write("colours.lark", 'colour: "red"\n')
    assert set(folder.load("sub/g.lark", "start: colour\n%import .colours.colour\n").texts(count=1)) == {"red"}
    assert grammar_files(Path.cwd(), Path.cwd()) == ["sub/g.lark"]
