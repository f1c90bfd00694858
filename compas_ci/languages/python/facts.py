"""What sort of statement a node is, and what it imports."""

import ast
import re

from .tree import DEFINITIONS

_TYPING = ("typing", "typing_extensions", "collections.abc")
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


def is_decorated(node: ast.AST) -> bool:
    return isinstance(node, DEFINITIONS) and bool(node.decorator_list)


def has_special_name(node: ast.AST) -> bool:
    return isinstance(node, DEFINITIONS) and bool(re.match(r"__\w+__", node.name))
