"""Fingerprints of statements. Maps and findings store them, so they must never change."""

import ast
import re
from copy import copy, deepcopy
from zlib import crc32

from .tree import BLOCKS, FUNCTIONS, parse

_PLAIN_DECORATORS = frozenset(
    "abstractmethod cached_property classmethod overload property setter staticmethod".split()
)
"""These do not read a function's annotations, as `singledispatch` and validators do."""
_COMPLETIONS = (("", ""), ("", "\n pass"), ("", "\n pass\nexcept: pass"), ("try: pass\n", "\n pass"))
"""What makes a line parse if it is a simple statement, the head of a block, a `try`, or an `except`."""


def _spell(node: object, out: list[str]) -> None:
    """Writes out a tree in a way that stays the same from one Python version to the next."""
    if isinstance(node, ast.Constant):
        out.append(hex(node.value) if type(node.value) is int else ascii(node.value))
    elif isinstance(node, ast.Name):
        out.append(node.id)
    elif isinstance(node, ast.AST):
        out.append(type(node).__name__)
        is_statement = isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case)
        for name, value in ast.iter_fields(node):
            if value and name not in ("ctx", "type_comment") and not (is_statement and name in BLOCKS):
                out.append(name)
                _spell(value, out)
        out.append(")")
    elif isinstance(node, list):
        for item in node:
            # Some versions put empty strings between the fields of an f-string.
            is_empty = isinstance(item, ast.Constant) and item.value == ""
            if not (is_empty and any(isinstance(other, ast.FormattedValue) for other in node)):
                _spell(item, out)
    else:
        out.append(str(node))


def fingerprint(node: ast.AST) -> str:
    out: list[str] = []
    _spell(node, out)
    return f"{crc32(' '.join(out).encode()):08x}"


def untyped_fingerprint(node: ast.AST, is_in_class: bool) -> str | None:
    """None if no annotation could be left out. Those in a class may declare its fields."""
    if isinstance(node, ast.AnnAssign) and node.value and not is_in_class:
        return fingerprint(ast.Assign([node.target], node.value))
    if not isinstance(node, FUNCTIONS):
        return None
    decorators = (ast.unparse(decorator).rpartition(".")[2] for decorator in node.decorator_list)
    if not _PLAIN_DECORATORS.issuperset(decorators):
        return None
    bare = copy(node)
    bare.args = deepcopy(node.args)
    bare.returns = None
    for part in ast.walk(bare.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    return fingerprint(bare)


def line_fingerprint(line: str) -> str | None:
    line = re.sub(r"^elif\b", "if", line.strip())
    for before, after in _COMPLETIONS:
        try:
            body = parse(before + line + after)
        except SyntaxError:
            continue
        if not body:
            return None
        handlers = getattr(body[0], "handlers", None) if before else None
        return fingerprint(handlers[0] if handlers else body[0])
    return None
