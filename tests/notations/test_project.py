"""A library that is made from a Lark grammar, from `compas init` to a pull request."""

import json
import shutil

import pytest

from compas_ci.config import load_config
from compas_ci.mapping.refusals import Answer, refusal_chances
from tests.support import Repo

GRAMMAR_FILE, CODE_FILE = "calc/grammar.lark", "calc/__init__.py"
GRAMMAR = """\
start: statement+
statement: "show" term ";" -> show
         | "goto" NAME ";" -> goto
         | "let" NAME "=" term ";" -> let
term: INT -> number
    | NAME -> name
    | "-" term -> minus
%import common (INT, CNAME, WS)
NAME: CNAME
%ignore WS
"""
CODE = """\
import lark

_PARSER = lark.Lark.open("grammar.lark", rel_to=__file__, parser="lalr")


class CalcError(Exception):
    pass


def _value(term):
    if term.data == "minus":
        return ["-", _value(term.children[0])]
    return str(term.children[0])


def _run(statement):
    if statement.data == "goto":
        raise CalcError("not supported")
    return _value(statement.children[-1])


def loads(text: str):
    try:
        return [_run(statement) for statement in _PARSER.parse(text).children]
    except lark.UnexpectedInput as error:
        raise CalcError("syntax") from error
"""
TESTS = """\
from calc import loads

def test_it():
    assert loads("let velocity = 299792;")
    assert loads("show velocity;")
"""


def library(root, tests=TESTS):
    repo = Repo.create(root)
    repo.write(GRAMMAR_FILE, GRAMMAR)
    repo.write(CODE_FILE, CODE)
    repo.write(".gitignore", "__pycache__/\ncompas-out/\n")
    if tests:
        repo.write("tests/test_calc.py", tests)
    return repo


@pytest.fixture(scope="module")
def _mapped(tmp_path_factory):
    repo = library(tmp_path_factory.mktemp("calc"))
    repo.write("docs/other.abnf", 'other = "?" 1*DIGIT\n')
    assert repo.compas("init").status == 0
    assert repo.compas("map", "build", "--inputs", 200, "-j", 1).status == 0
    repo.commit()
    return repo


@pytest.fixture
def repo(_mapped, tmp_path):
    return Repo(shutil.copytree(_mapped.root, tmp_path / "repo"))


def test_init_finds_the_grammar(repo):
    subject = load_config(repo.root).only(())
    assert (subject.name, subject.spec, subject.tests) == ("calc", GRAMMAR_FILE, ("tests",))


def test_without_tests_init_tries_the_code_on_the_grammars_inputs(tmp_path):
    repo = library(tmp_path, tests="")
    repo.edit('raise CalcError("syntax") from error', "raise", CODE_FILE)
    assert "the harness accepts" in repo.compas("init").output
    subject = load_config(repo.root).only(())
    assert subject.spec == GRAMMAR_FILE
    assert "lark.UnexpectedInput" in subject.rejects
    assert "calc.loads(data.decode())" in repo.read(".compas/harness.py")


def test_what_the_harness_refuses_is_drawn_less_and_the_tests_lend_words(repo):
    def texts(spec):
        assert repo.compas("generate", spec, "-n", 100, "-d", "inputs").status == 0
        names = (json.loads(line)["file"] for line in repo.read("inputs/labels.jsonl").splitlines())
        return [repo.read(f"inputs/{name}") for name in names]

    values = json.loads(repo.read(".compas/maps/calc.json"))["values"]
    assert [value for value, facts in values.items() if facts.get("refused")] == ["statement=goto"]
    plain, learnt = texts(GRAMMAR_FILE), texts("calc")
    assert sum("goto" in text for text in learnt) < 10 < sum("goto" in text for text in plain)
    assert sum("velocity" in text for text in learnt) > 10
    assert any("299792" in text for text in learnt)


def test_a_value_is_not_blamed_for_its_company():
    bad, bystander, other = 1 << 8, 1 << 9, 1 << 10
    answers = [Answer(bad | bystander, False)] * 40 + [Answer(bystander, True)] * 8 + [Answer(other, True)] * 40
    chances = refusal_chances(answers)
    assert list(chances) == [bad]
    assert chances[bad] > 0.9


def test_new_syntax_is_named_and_its_fault_is_found(repo):
    repo.edit("-> minus\n", '-> minus\n    | "(" term "," term ")" -> pair\n', GRAMMAR_FILE)
    repo.edit(
        "    return str(", '    if term.data == "pair":\n        return term.children[2]\n    return str(', CODE_FILE
    )
    result = repo.run(status=1, inputs=100)
    assert result["plan"]["features"][0] == "term=pair"
    assert f"`term=pair` from `{GRAMMAR_FILE}:8`" in repo.comment
    assert any("IndexError" in finding["head"] for finding in result["findings"])


def test_syntax_that_is_taken_away_is_tried_too(repo):
    repo.edit('    | "-" term -> minus\n', "", GRAMMAR_FILE)
    (finding,) = repo.run(status=1, inputs=100)["findings"]
    assert finding["kind"] == "rejected"
    assert "-" in finding["preview"]


@pytest.mark.parametrize(
    ("old", "new", "mode", "features"),
    [
        ("-> minus\n", '-> minus\n    | "nil" -> nil\n', "slices", ["term=nil"]),
        ('"show" term', '"print" term', "slices", ["statement=show"]),
        ("term: INT", "!term: INT", "slices", ["term=minus", "term=name", "term=number"]),
        ("start:", "// A comment.\nstart:", "cover", []),
        ("start:", "start: (", "all", []),
    ],
)
def test_plans_from_the_working_tree_and_from_a_patch(repo, old, new, mode, features):
    repo.edit(old, new, GRAMMAR_FILE)
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == (mode, features)
    patch = repo.git("diff")
    repo.git("checkout", ".")
    assert repo.plan("--diff", "-", stdin=patch) == plan


def test_a_slice_is_a_fan_file(repo):
    assert repo.compas("slice", f"{GRAMMAR_FILE}#term", "term=minus", "-o", "minus.fan").status == 0
    assert repo.compas("generate", "minus.fan", "-n", 1, "-d", "inputs").status == 0
    assert repo.read("inputs/0000.minus").lstrip().startswith("-")
