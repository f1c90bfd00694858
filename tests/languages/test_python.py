"""The facts that planning reads of Python statements."""

import ast
import sys
from pathlib import Path

import pytest

from compas_ci.languages import python
from compas_ci.languages.lookup import language_of
from compas_ci.languages.source import Role


def first(text):
    return language_of("a.py").parse(text.encode()).statements[0]


def test_a_language_is_found_by_path():
    assert language_of("pkg/a.py")
    assert language_of("pkg/a.pyi") is None


@pytest.mark.parametrize(
    ("text", "role", "binds", "uses"),
    [
        ("def f(a: T = d): pass", Role.FUNCTION, {"f"}, {"d"}),
        ("class C(B): pass", Role.CLASS, {"C"}, {"B"}),
        ("for a in b.c: d", Role.BRANCH, {"a"}, {"b", ".c"}),
        ("return getattr(a, 'b')", Role.EXIT, set(), {"getattr", "a", ".b"}),
        ("from m import a as b", Role.IMPORT, {"b"}, {".a"}),
        ("a: T", Role.DECLARATION, {"a"}, set()),
        ("a[0] = [b for b in c]", Role.OTHER, {"a"}, {"a", "b", "c"}),
    ],
)
def test_roles_and_names(text, role, binds, uses):
    statement = first(text)
    assert (statement.role, statement.binds, statement.uses) == (role, binds, uses)


@pytest.mark.parametrize(("decorator", "is_inert"), [("staticmethod", True), ("singledispatch", False)])
def test_annotations_count_only_where_something_may_read_them(decorator, is_inert):
    old, new = (first(f"@{decorator}\ndef f(a: {hint}): pass") for hint in ("int", "str"))
    assert old.fingerprint != new.fingerprint
    assert (old.untyped_code == new.untyped_code) == is_inert


def test_a_step_past_a_body_shows_a_false_condition():
    source = language_of("a.py").parse(b"if a:\n    b\nc\n")
    assert list(source.skipped(1, 3)) == [source.statements[0]]
    assert not list(source.skipped(1, 2))


@pytest.mark.parametrize("module", ["tree", "fingerprints", "names", "facts", "reading"])
def test_the_fact_modules_need_only_the_standard_library(module):
    text = Path(python.__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
    nodes = list(ast.walk(ast.parse(text, feature_version=(3, 10))))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {"." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {name for name in imported if name.partition(".")[0] not in sys.stdlib_module_names} <= {".", ".tree"}
