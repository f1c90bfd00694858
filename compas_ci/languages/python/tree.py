"""Walking a Python file's syntax tree, statement by statement."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Row = tuple[ast.AST, int | None, tuple[str, str, bool, int, int, str]]
"""A statement's node, its parent's number, and its `Position`."""
Docstrings = dict[str, tuple[int, str]]
"""By scope: the line and the text."""


def _compile(source: str | bytes, flags: int) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(source, "<source>", "exec", flags, dont_inherit=True)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "it is nested too deeply") from None


def parse(source: str | bytes) -> list[ast.stmt]:
    """Bytes are decoded as an import would. Raises `SyntaxError`."""
    module: ast.Module = _compile(source, ast.PyCF_ONLY_AST)
    return module.body


def check(data: bytes) -> None:
    """Raises `SyntaxError` also for what only the compiler refuses."""
    _compile(data, 0)


def header(node: ast.AST) -> Iterator[ast.AST]:
    """The parts of a statement that are not statements of their own."""
    for name, value in ast.iter_fields(node):
        if name not in BLOCKS:
            items = value if isinstance(value, list) else [value]
            yield from (item for item in items if isinstance(item, ast.AST))


@cache
def _blocks(fields: tuple[str, ...]) -> list[str]:
    return [name for name in BLOCKS if name in fields]


def _header_span(node: Any) -> tuple[int, int]:
    lines = [node.lineno] if hasattr(node, "lineno") else []
    parts: list[Any] = list(header(node))
    for part in parts:
        if hasattr(part, "lineno"):
            lines += part.lineno, part.end_lineno
        else:
            parts += ast.iter_child_nodes(part)
    return min(lines), max(lines)


def rows(data: bytes) -> tuple[list[Row], Docstrings]:
    """The file's statements in order, and apart from them its docstrings. Raises `SyntaxError`."""
    found: list[Row] = []
    docstrings: Docstrings = {}
    times_defined: Counter[str] = Counter()

    def new_scope(outer: str, name: str) -> str:
        scope = f"{outer}.{name}" if outer else name
        times_defined[scope] += 1
        return f"{scope}#{times_defined[scope]}" if times_defined[scope] > 1 else scope

    def add(nodes: list[Any], scope: str, at_import: bool, parent: int | None, arm: str) -> None:
        for node in nodes:
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and type(node.value.value) is str:
                if node is nodes[0] and (parent is None or isinstance(found[parent][0], DEFINITIONS)):
                    docstrings[scope] = node.lineno, node.value.value
                continue
            blocks = _blocks(node._fields)
            if not blocks:
                found.append((node, parent, (scope, "", at_import, node.lineno, node.end_lineno, arm)))
                continue
            number = len(found)
            opens = new_scope(scope, node.name) if isinstance(node, DEFINITIONS) else ""
            found.append((node, parent, (scope, opens, at_import, *_header_span(node), arm)))
            for name in blocks:
                add(getattr(node, name), opens or scope, at_import and not isinstance(node, FUNCTIONS), number, name)

    try:
        add(parse(data), "", True, None, "body")
    except RecursionError:
        raise SyntaxError("it is nested too deeply") from None
    return found, docstrings
