"""Which names a statement gives a meaning to, and which statements use a name."""

import ast
from functools import cache

from compas_ci.languages.source import Source, Statement, header

_MUTATORS = frozenset("add append clear extend insert pop register remove setdefault sort update".split())


def _root(node: ast.AST) -> str | None:
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else None


def bound(statement: Statement) -> set[str]:
    """What the statement defines, assigns, imports or fills."""
    node, names = statement.node, set[str | None]()
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    for part in (part for top in header(node) for part in ast.walk(top)):
        if isinstance(part, ast.alias):
            names.add(part.asname or part.name.partition(".")[0])
        elif isinstance(part, ast.Name | ast.Attribute | ast.Subscript) and not isinstance(part.ctx, ast.Load):
            names.add(_root(part))
        elif isinstance(part, ast.Attribute) and part.attr in _MUTATORS and isinstance(node, ast.Expr):
            names.add(_root(part.value))
    local = {
        name.id
        for top in header(node)
        for part in ast.walk(top)
        if isinstance(part, ast.comprehension)
        for name in ast.walk(part.target)
        if isinstance(name, ast.Name)
    }
    return {name for name in names - local if name}


def _used(node: ast.AST, names: set[str]) -> None:
    if isinstance(node, ast.Name):
        names.update([node.id] if isinstance(node.ctx, ast.Load) else [])
    elif isinstance(node, ast.Attribute):
        names.add("." + node.attr)
    elif isinstance(node, ast.alias):
        names.add("." + node.name)
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("getattr", "hasattr") and len(node.args) > 1:
        names.update([f".{node.args[1].value!s}"] if isinstance(node.args[1], ast.Constant) else [])
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns"):  # A type named there does nothing to an input.
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    _used(child, names)


@cache
def users(source: Source) -> dict[str, list[Statement]]:
    """The statements that read each `name`, and each `.name` as an attribute or an import."""
    table: dict[str, list[Statement]] = {}
    for statement in source.statements:
        names: set[str] = set()
        node = statement.node
        for part in header(node):
            if part is not getattr(node, "annotation", None) and part is not getattr(node, "returns", None):
                _used(part, names)
        for name in names:
            table.setdefault(name, []).append(statement)
    return table
