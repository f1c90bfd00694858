"""Which names a statement gives a meaning to, and which it uses."""

import ast

from .tree import DEFINITIONS, header

_MUTATORS = frozenset("add append clear extend insert pop register remove setdefault sort update".split())
_ANNOTATIONS = ("annotation", "returns")
"""A type that is named in these fields does nothing to an input."""


def _root(node: ast.AST) -> str | None:
    while isinstance(node, ast.Subscript):
        node = node.value
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else None


def bound(node: ast.AST) -> set[str]:
    """What the statement defines, assigns, imports or fills."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    names: set[str | None] = set()
    local: set[str] = set()
    for part in (part for top in header(node) for part in ast.walk(top)):
        if isinstance(part, ast.alias):
            names.add(part.asname or part.name.partition(".")[0])
        elif isinstance(part, ast.Name | ast.Attribute | ast.Subscript) and not isinstance(part.ctx, ast.Load):
            names.add(_root(part))
        elif isinstance(part, ast.Attribute) and part.attr in _MUTATORS and isinstance(node, ast.Expr):
            names.add(_root(part.value))
        elif isinstance(part, ast.comprehension):
            local.update(name.id for name in ast.walk(part.target) if isinstance(name, ast.Name))
    return {name for name in names - local if name}


def used(node: ast.AST) -> set[str]:
    """Each `name` that the statement reads, and each `.name` as an attribute or an import."""
    names: set[str] = set()
    annotations = [getattr(node, field, None) for field in _ANNOTATIONS]
    parts = [part for part in header(node) if part not in annotations]
    for part in parts:
        if isinstance(part, ast.Name):
            if isinstance(part.ctx, ast.Load):
                names.add(part.id)
            continue
        if isinstance(part, ast.Attribute):
            names.add("." + part.attr)
        elif isinstance(part, ast.alias):
            names.add("." + part.name)
        elif isinstance(part, ast.Call) and getattr(part.func, "id", "") in ("getattr", "hasattr"):
            names.update(f".{name.value!s}" for name in part.args[1:2] if isinstance(name, ast.Constant))
        for field, value in ast.iter_fields(part):
            if field not in _ANNOTATIONS:
                children = value if isinstance(value, list) else [value]
                parts += [child for child in children if isinstance(child, ast.AST)]
    return names
