"""Every fact about a statement by its name, and the program that tells them from another interpreter."""

import ast
import pickle
import sys
from collections.abc import Callable
from typing import Any

from . import facts, fingerprints, names, tree

PROTOCOL = 4
"""Of pickle. Every Python 3 in use reads it."""
FACTS: dict[str, Callable[[ast.AST], Any]] = {
    "role": facts.role,
    "form": lambda node: type(node).__name__,
    "fingerprint": fingerprints.fingerprint,
    "code": fingerprints.code,
    "untyped_code": fingerprints.untyped_code,
    "binds": names.bound,
    "uses": names.used,
    "imports": facts.imports,
    "packages": facts.packages,
    "docstrings_read": facts.docstrings_read,
    "is_decorated": facts.is_decorated,
    "settings": facts.settings,
    "has_special_name": facts.has_special_name,
}


def plain_rows(data: bytes) -> tuple[list[Any], tree.Docstrings]:
    """As `tree.rows`, with all the facts of each node in its place."""
    rows, docstrings = tree.rows(data)
    return [({name: fact(node) for name, fact in FACTS.items()}, *rest) for node, *rest in rows], docstrings


def serve() -> None:
    """Answers each request, a function of a file's bytes, with its result or its `SyntaxError`."""
    functions: dict[str, Callable[[bytes], object]] = {"rows": plain_rows, "check": tree.check}
    while True:
        try:
            name, data = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            answer = functions[name](data)
        except SyntaxError as error:
            answer = SyntaxError(error.msg, (None, error.lineno, None, None))
        sys.stdout.buffer.write(pickle.dumps(answer, PROTOCOL))
        sys.stdout.buffer.flush()
