"""Planting faults with generic mutation operators, which know nothing of any format or map."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from compas_ci.languages.python.language import tree_of
from compas_ci.languages.python.tree import header
from compas_ci.languages.source import Source, Statement

_COMPARISONS = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt,
    ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
}  # fmt: skip
_ARITHMETIC = {
    ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.FloorDiv: ast.Mult, ast.LShift: ast.RShift,
    ast.RShift: ast.LShift, ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd,
}  # fmt: skip


@dataclass(frozen=True)
class Fault:
    file: str
    statement: Statement
    operator: str
    node: ast.expr | ast.stmt
    replacement: str

    def planted(self, source: Source) -> str:
        """The file's text with the fault."""
        node, lines = self.node, [line.encode() for line in source.lines]
        assert node.end_lineno is not None
        middle = lines[node.lineno - 1][: node.col_offset] + self.replacement.encode()
        middle += lines[node.end_lineno - 1][node.end_col_offset :]
        return b"\n".join([*lines[: node.lineno - 1], middle, *lines[node.end_lineno :]]).decode()

    def __str__(self) -> str:
        return f"{self.file}:{self.node.lineno} `{ast.unparse(self.node):.50}` to `{self.replacement:.50}`"


def _variants(node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        yield "comparison", ast.Compare(node.left, [_COMPARISONS[type(node.ops[0])]()], node.comparators)
    elif isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        yield "arithmetic", ast.BinOp(node.left, _ARITHMETIC[type(node.op)](), node.right)
    elif isinstance(node, ast.BoolOp):
        yield "and/or", ast.BoolOp(ast.Or() if isinstance(node.op, ast.And) else ast.And(), node.values)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield "not", node.operand
    elif isinstance(node, ast.Constant):
        if isinstance(node.value, bool):
            yield "constant", ast.Constant(not node.value)
        elif isinstance(node.value, int):
            yield "constant", ast.Constant(node.value + 1)
        elif isinstance(node.value, str):
            yield "constant", ast.Constant(node.value + "x")
        elif isinstance(node.value, bytes):
            yield "constant", ast.Constant(node.value + b"x")


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """All but annotations and the insides of f-strings."""
    if isinstance(node, ast.expr):
        yield node
    if not isinstance(node, ast.JoinedStr | ast.arg | ast.pattern):
        for child in ast.iter_child_nodes(node):
            yield from _expressions(child)


def faults_of(file: str, statement: Statement) -> list[Fault]:
    node = tree_of(statement)
    found = []
    annotations = (getattr(node, "annotation", None), getattr(node, "returns", None))
    for expression in (e for part in header(node) if part not in annotations for e in _expressions(part)):
        for operator, variant in _variants(expression):
            found.append(Fault(file, statement, operator, expression, f"({ast.unparse(variant)})"))
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr | ast.Break | ast.Continue | ast.Raise):
        found.append(Fault(file, statement, "deletion", node, "pass"))
    return found
