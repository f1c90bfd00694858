"""Two versions of a file are the same only if Python would treat them the same."""

import ast
import importlib
import random
import re
import sys
import warnings
from pathlib import Path
from types import CodeType

import pytest

from compas_ci.changes.change import Change, FileChange
from compas_ci.changes.edits import compare_files
from compas_ci.config import Subject
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import align, short
from compas_ci.featuremap.model import Entry, Route
from compas_ci.languages.python.language import PYTHON
from compas_ci.model.enums import Mode
from compas_ci.planning.planner import Planner

WORDS = ["None", "False", "True", "0", "1", "0.0", "''", "b''", "()", "[]", "...", "_", "*", "**", "/", ",", "not", ""]
RARE_FORMS = [
    "def f(a, *, b): 'text'",
    "match a:\n    case None: b",
    "match a:\n    case [0, *_]: b",
    "a = {**b, 0: c[:0]}",
    "a = f'{b!r:}'",
]


def edited(lines, chance):
    """A line is deleted, doubled, moved or indented, or one of its words is replaced or gets a neighbour."""
    lines = list(lines)
    at = chance.randrange(len(lines))
    line = lines[at]
    word = chance.choice([*re.finditer(r"\w+|\*\*|\S|$", line)])
    other = chance.choice(WORDS)
    by_word = [
        [line[: word.start()] + new + line[word.end() :]] for new in (other, f"{word[0]}={other}", other + word[0])
    ]
    by_line = [[], [line, line], ["    " + line], [line.removeprefix("    ")], [line + " "], [line, lines[at - 1]]]
    lines[at : at + 1] = chance.choice(chance.choice([by_word, by_word, by_line]))
    return "\n".join(lines).encode()


def behaviour(code):
    """All of a code object but its positions."""
    constants = [behaviour(one) if isinstance(one, CodeType) else repr(one) for one in code.co_consts]
    return code.replace(co_consts=(), co_firstlineno=1, co_linetable=b""), constants


def compiled(data):
    """Laid out alike first, since line breaks alone can add an instruction that does nothing."""
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(data, "m.py", "exec")
            tree = ast.parse(data)
        except SyntaxError:
            return None
        for node in ast.walk(tree):
            node.lineno = node.end_lineno = 1
            node.col_offset = node.end_col_offset = 0
        return behaviour(compile(tree, "m.py", "exec"))


def with_each_word_edited(text):
    for word in re.finditer(r"\w+|\*\*|\S", text):
        for other in WORDS:
            for new in (other, f"{word[0]}={other}", f"{other}:"):
                yield (text[: word.start()] + new + text[word.end() :]).encode()


def assert_none_is_missed(folder, old, versions):
    (folder / "reader.py").write_text("rule = print.__doc__\n")
    subject = Subject("m", "builtin:toml", harness="reader.py:read")
    layout = Layout(subject, sys.executable, folder, folder, owned=["m.py"])
    before = compiled(old)
    valid = 0
    for new in versions:
        after = compiled(new)
        if after != before:
            valid += after is not None
            change = Change([FileChange("m.py", "m.py", lambda: old, lambda new=new: new)])
            assert Planner(layout, None).plan(change).mode != Mode.NONE, new.decode()
    assert valid >= 5


@pytest.mark.parametrize("module", ["bisect", "colorsys", "fnmatch", "json.scanner", "tomllib._re", "keyword"])
def test_whenever_the_compiled_code_differs_the_plan_is_not_none(tmp_path, module):
    text = Path(importlib.import_module(module).__file__).read_text("utf-8")
    chance = random.Random(module)
    assert_none_is_missed(tmp_path, text.encode(), [edited(text.split("\n"), chance) for _ in range(60)])


@pytest.mark.parametrize("text", RARE_FORMS)
def test_the_same_for_every_small_edit_of_forms_that_real_modules_seldom_have(tmp_path, text):
    compiling = (new for new in with_each_word_edited(text) if compiled(new))
    assert_none_is_missed(tmp_path, text.encode(), compiling)


CHAIN = "def f(a):\n    if a == 1:\n        g()\n    elif a == 2:\n        h()\n    else:\n        i()\n"


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("    if a == 1", "    if a == 0:\n        j()\n    elif a == 1", [2, 3, 4]),
        ("    elif", "    elif a == 0:\n        j()\n    elif", [4, 5]),
        ("    elif", "    if", [4]),
    ],
)
def test_an_edit_to_a_chain_of_conditions_leaves_the_other_arms_alone(old, new, lines):
    edits = compare_files(PYTHON, CHAIN.encode(), CHAIN.replace(old, new).encode())
    assert [statement.line for statement in edits.added] == lines


def long_function(numbers):
    return "".join(["def build(t):\n", *(f"    t.append({number})\n" for number in numbers)]).encode()


def test_edits_far_apart_in_a_long_function_of_repeating_statements():
    old = [number % 3 for number in range(3000)]
    new = [7, *old[:1500], 8, *old[1501:], 9]
    edits = compare_files(PYTHON, long_function(old), long_function(new))
    assert [statement.line for statement in edits.added] == [2, 1503, 3003]
    assert [statement.line for statement in edits.removed] == [1502]
    entries = [Entry(short(statement), Route()) for statement in edits.old.functions["build"]]
    assert len(align(edits.new.functions["build"], entries)) == 2999


def test_a_long_function_that_is_rewritten_selects_all(repo):
    repo.write("src/kv/table.py", long_function(range(1000)))
    repo.commit()
    repo.write("src/kv/table.py", long_function(range(1000, 2000)))
    assert "a file was largely rewritten" in [reason["text"] for reason in repo.plan()["reasons"]]
