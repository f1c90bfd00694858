"""What sort of statement a node is, and what it imports."""

import ast
import re

from .tree import DEFINITIONS, header

_TYPING = ("typing", "typing_extensions", "collections.abc")
DOCSTRING = "__doc__"
_CONSTANTS = "co_consts"
DOCSTRING_READERS = (DOCSTRING, _CONSTANTS, "doctest", "getdoc", "getsource", "getsourcelines", "pydoc")
"""The names by which Python and its standard library give out docstrings."""
_ROLES: dict[type, str] = {
    ast.FunctionDef: "function",
    ast.AsyncFunctionDef: "coroutine",
    ast.ClassDef: "class",
    **dict.fromkeys((ast.If, ast.While, ast.For, ast.AsyncFor, ast.match_case), "branch"),
    **dict.fromkeys((ast.Return, ast.Break, ast.Continue), "exit"),
    **dict.fromkeys((ast.Import, ast.ImportFrom), "import"),
    **dict.fromkeys((ast.Global, ast.Nonlocal), "declaration"),
}


def role(node: ast.AST) -> str:
    """The value of a `Role`."""
    if isinstance(node, ast.AnnAssign) and not node.value:
        return "declaration"
    return _ROLES.get(type(node), "other")


def imports(node: ast.AST) -> tuple[str, frozenset[tuple[str, str | None]], bool, bool] | None:
    """The fields of an `Import`."""
    if not isinstance(node, ast.ImportFrom):
        return None
    origin = "." * node.level + (node.module or "")
    names = frozenset((alias.name, alias.asname) for alias in node.names)
    return origin, names, bool(node.module), origin in _TYPING


def packages(node: ast.AST) -> set[str]:
    """The top-level modules that it imports by their full names."""
    if isinstance(node, ast.Import):
        return {alias.name.partition(".")[0] for alias in node.names}
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        return {node.module.partition(".")[0]}
    return set()


def _word(node: ast.AST) -> object:
    """The name that a node reads or imports, or its value: a string may be given to `getattr`."""
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return None
    return next((getattr(node, field) for field in ("id", "attr", "name", "value") if hasattr(node, field)), None)


def _is_reader(node: ast.AST) -> bool:
    """A function's docstring is its first constant. Code that goes through them all is after something else."""
    if isinstance(node, ast.Subscript):
        return _word(node.value) == _CONSTANTS
    return _word(node) in DOCSTRING_READERS and _word(node) != _CONSTANTS


def _copies_docstring(node: ast.AST) -> bool:
    """As a wrapper does. Only a reader of the copy would make that matter."""
    if not isinstance(node, ast.Assign) or _word(node.value) != DOCSTRING:
        return False
    return all(getattr(target, "attr", getattr(target, "id", "")) == DOCSTRING for target in node.targets)


def docstrings_read(node: ast.AST) -> str:
    """The value of a `Reads`."""
    if _copies_docstring(node):
        return "none"
    readers = [part for top in header(node) for part in ast.walk(top) if _is_reader(part)]
    if not packages(node).isdisjoint(DOCSTRING_READERS):
        return "any"
    if any(not isinstance(part, ast.Name) or part.id != DOCSTRING for part in readers):
        return "any"
    return "own" if readers else "none"


def is_decorated(node: ast.AST) -> bool:
    return isinstance(node, DEFINITIONS) and bool(node.decorator_list)


def settings(node: ast.AST) -> set[str]:
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return set()
    given = node.args
    positional = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)
    named = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    return {parameter.arg for parameter, default in (*positional, *named) if default}


def has_special_name(node: ast.AST) -> bool:
    return isinstance(node, DEFINITIONS) and bool(re.match(r"__\w+__", node.name))
