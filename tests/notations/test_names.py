"""Names and examples, in every kind of spec."""

import json

import pytest

from compas_ci.features.examples import shortest_examples
from tests.support import FILE


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.abnf", 's = ws comma "left" / ws comma ws "right"\nws = *" "\ncomma = ","\n'),
        ("A.g4", "grammar A; s : COMMA 'left' | COMMA COMMA 'right' ; COMMA : ',' ;"),
        ("a.lark", 'start: s\ns: _NL "left" | _COMMA "right"\n_NL: /\\n+/\n_COMMA: ","\n'),
        ("a.fan", '<start> ::= <s>\n<s> ::= <ws> "left" | <comma> "right"\n<ws> ::= " "\n<comma> ::= ","\n'),
    ],
)
def test_a_keyword_names_a_branch_and_punctuation_does_not(folder, name, text):
    assert folder.load(name, text).values == {"s=left", "s=right"}


def test_an_example_is_a_shortest_whole_input(folder):
    spec = folder.load("a.abnf", 'list = "[" *item "]"\nitem = "nil" / "(" item ")" / "!" list\n')
    examples = shortest_examples(spec.model)
    assert (examples["list.item=absent"], examples["item=nil"], examples["item=list"]) == ("[]", "[nil]", "[![]]")


def test_features_why_and_the_report_show_examples(repo):
    example = r"loud\na=$aa\n"
    assert f"value=colour, as in: {example}" in repo.compas("features", "kv").output
    assert json.loads(repo.compas("features", "kv", "--json").output)["examples"]["value=colour"] == example
    assert f"value=colour, as in: {example}" in repo.compas("why", f"{FILE}:{repo.line('level = int')}").output
    assert repo.compas("report", "-o", "page.html").status == 0
    assert json.dumps(example) in repo.read("page.html")
