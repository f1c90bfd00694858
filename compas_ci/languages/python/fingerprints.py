"""Two digests of a statement.

Maps and findings store its *fingerprint*, which must therefore never change, although a few different
statements share one. Its *code* is stored nowhere, and is equal only for the same syntax tree.
"""

import ast
import re
from collections.abc import Collection
from hashlib import blake2b
from zlib import crc32

from .tree import BLOCKS, FUNCTIONS, parse

_PLAIN_DECORATORS = frozenset(
    "abstractmethod cached_property classmethod overload property setter staticmethod".split()
)
"""These do not read a function's annotations, as `singledispatch` and validators do."""
_STATEMENTS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_SPELLING = ("kind", "type_comment")
"""The fields that the compiler ignores: a string's `u`, and a comment."""
_COMPLETIONS = (("", ""), ("", "\n pass"), ("", "\n pass\nexcept: pass"), ("try: pass\n", "\n pass"))
"""What makes a line parse if it is a simple statement, the head of a block, a `try`, or an `except`."""


def _fields(node: ast.AST, left_out: Collection[str]) -> list[tuple[str, object]]:
    """Without the blocks of a statement."""
    blocks = BLOCKS if isinstance(node, _STATEMENTS) else ()
    return [field for field in ast.iter_fields(node) if field[0] not in left_out and field[0] not in blocks]


def _literal(value: object) -> str:
    """Python refuses to write a huge number in decimal."""
    return hex(value) if type(value) is int else ascii(value)


def _without_padding(items: list[object]) -> list[object]:
    """Some versions put empty strings between the fields of an f-string."""
    if not any(isinstance(item, ast.FormattedValue) for item in items):
        return items
    return [item for item in items if not (isinstance(item, ast.Constant) and item.value == "")]


def fingerprint(node: ast.AST) -> str:
    """The tree is written out in a way that stays the same from one Python version to the next."""
    words: list[str] = []
    pending: list[object] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, str):
            words.append(part)
        elif isinstance(part, ast.Name):
            words.append(part.id)
        elif isinstance(part, ast.Constant):
            words.append(_literal(part.value))
        elif isinstance(part, ast.AST):
            words.append(type(part).__name__)
            pending.append(")")
            for name, value in reversed(_fields(part, ("ctx", "type_comment"))):
                if value:
                    pending += value, name
        elif isinstance(part, list):
            pending += reversed(_without_padding(part))
        else:
            words.append(str(part))
    return f"{crc32(' '.join(words).encode()):08x}"


def code(node: ast.AST, left_out: Collection[str] = _SPELLING) -> str:
    words: list[str] = []
    parts: list[object] = [node]
    for part in parts:
        if isinstance(part, ast.AST):
            words.append(type(part).__name__)
            parts += [value for _, value in _fields(part, left_out)]
        elif isinstance(part, list):
            words.append(f"[{len(part)}]")
            parts += part
        else:
            words.append(_literal(part))
    return blake2b(" ".join(words).encode(), digest_size=16).hexdigest()


def _is_plain(decorator: ast.expr) -> bool:
    return getattr(decorator, "attr", getattr(decorator, "id", "")) in _PLAIN_DECORATORS


def untyped_code(node: ast.AST) -> str:
    """Without the annotations that no decorator could read."""
    if isinstance(node, ast.AnnAssign) and node.value:
        return code(ast.Assign([node.target], node.value))
    if isinstance(node, FUNCTIONS) and all(map(_is_plain, node.decorator_list)):
        return code(node, (*_SPELLING, "annotation", "returns"))
    return code(node)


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
