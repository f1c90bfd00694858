"""A sequence of messages as one input: a line for each message, with escapes as in a Python string.

Any bytes read as such a sequence, so all that edits, stores or shortens inputs works on these too.
"""

import codecs
import re
from collections.abc import Iterable
from typing import TypeGuard

from compas_ci.model.derivation import Node, Path, whole_bytes
from compas_ci.model.grammar import Expr, Ref

_ESCAPE = re.compile(rb"\\(?:x[0-9a-fA-F]{2}|[\\nrt])")


def escaped(message: bytes) -> bytes:
    return message.decode("latin-1").encode("unicode_escape")


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return escape[0].decode("unicode_escape").encode("latin-1")


def as_lines(messages: Iterable[bytes]) -> bytes:
    return b"".join(escaped(message) + b"\n" for message in messages)


def from_lines(data: bytes) -> list[bytes]:
    """A backslash that starts no escape stands for itself."""
    return [_ESCAPE.sub(_unescaped, line) for line in data.removeprefix(codecs.BOM_UTF8).splitlines()]


def with_message(messages: list[bytes], at: int, message: bytes) -> bytes:
    """The whole input, with another message in that place."""
    return as_lines([*messages[:at], message, *messages[at + 1 :]])


def is_message(expr: Expr) -> TypeGuard[Ref]:
    return type(expr) is Ref and bool(expr.sender)


def placed_messages(root: Node) -> list[tuple[Path, Node]]:
    """The messages of a derivation, in order."""
    found = []
    stack: list[tuple[Path, Node]] = [((), root)]
    while stack:
        path, node = stack.pop()
        if is_message(node.expr):
            found.append((path, node))
        else:
            stack += [((*path, at), node.kids[at]) for at in reversed(range(len(node.kids)))]
    return found


def messages_of(root: Node) -> list[Node]:
    return [node for _, node in placed_messages(root)]


def name_of(message: Node) -> str:
    assert isinstance(message.expr, Ref)
    return message.expr.name


def lines_of(messages: Iterable[Node]) -> bytes:
    return as_lines(whole_bytes(message.data) for message in messages)
