"""The values that an expression of test code can have, worked out without running any of it."""

import ast
import base64
import binascii
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

Value = str | bytes | int | float
Names = Mapping[str, Sequence[Value]]
"""A parameter or a loop's variable has several values."""

_MOST_VALUES = 24
"""Of one expression. The combinations of several parameters multiply."""
_LONGEST = 1 << 18
_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "dedent": textwrap.dedent,
    "cleandoc": inspect.cleandoc,
    "fromhex": bytes.fromhex,
    "unhexlify": binascii.unhexlify,
    "a2b_hex": binascii.unhexlify,
    "b64decode": base64.b64decode,
    "a2b_base64": base64.b64decode,
    "decodebytes": base64.b64decode,
    "chr": chr,
}
_METHODS = frozenset("encode decode strip lstrip rstrip upper lower replace".split())
_CODECS = ("utf", "ascii", "latin", "iso", "cp")
"""Others may be slow, or no encodings at all."""
_UNKNOWN = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def called(node: ast.Call) -> str:
    """The last name of what is called."""
    return node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")


def _size(value: Value) -> int:
    return len(value) if isinstance(value, str | bytes) else 1


def _times(first: Any, second: Any) -> Any:
    text, count = (second, first) if isinstance(first, int) else (first, second)
    if not isinstance(text, str | bytes) or len(text) * count > _LONGEST:
        raise ValueError
    return text * count


def _filled(mark: str) -> Callable[..., Value]:
    """Only plain places are filled: a width could make any amount of text."""

    def fill(form: Any, *values: Any) -> Any:
        for value in values:
            if isinstance(form, bytes):
                form = form.replace(mark.encode(), value, 1)
            else:
                form = form.replace("%d", mark).replace(mark, str(value), 1)
        return form

    return fill


def _method(name: str) -> Callable[..., Value]:
    def call(value: Any, *arguments: Any) -> Any:
        if name == "replace" and _size(value) * _size(arguments[-1]) > _LONGEST:
            raise ValueError
        if name in ("encode", "decode") and not all(str(one).lower().startswith(_CODECS) for one in arguments[:1]):
            raise ValueError
        return getattr(value, name)(*arguments)

    return call


def _call(node: ast.Call) -> tuple[Callable[..., Value], Sequence[ast.expr]] | None:
    name = called(node)
    items = node.args[0].elts if node.args and isinstance(node.args[0], ast.List | ast.Tuple) else None
    if name in _FUNCTIONS and len(node.args) == 1:
        return _FUNCTIONS[name], node.args
    if name in ("bytes", "bytearray") and items:
        return lambda *numbers: bytes(numbers), items
    if not isinstance(node.func, ast.Attribute):
        return None
    if name == "join" and items:
        return lambda glue, *pieces: glue.join(pieces), [node.func.value, *items]
    if name == "format" and not node.keywords:
        return _filled("{}"), [node.func.value, *node.args]
    return (_method(name), [node.func.value, *node.args]) if name in _METHODS else None


def _operation(node: ast.expr) -> tuple[Callable[..., Value], Sequence[ast.expr]] | None:
    """How an expression's value comes from those of some others."""
    match node:
        case ast.BinOp(op=ast.Add()):
            return lambda first, second: first + second, [node.left, node.right]
        case ast.BinOp(op=ast.Mult()):
            return _times, [node.left, node.right]
        case ast.BinOp(op=ast.Mod()):
            return _filled("%s"), [node.left, *(node.right.elts if isinstance(node.right, ast.Tuple) else [node.right])]
        case ast.JoinedStr():
            return lambda *pieces: "".join(map(str, pieces)), node.values
        case ast.FormattedValue():
            return (repr if node.conversion == ord("r") else str), [node.value]
        case ast.Subscript(slice=ast.Slice(lower=ast.Constant(value=1), upper=None, step=None)):
            return lambda text: text[1:], [node.value]
        case ast.Call():
            return _call(node)
    return None


def values_of(node: ast.expr, names: Names) -> Sequence[Value]:
    """None if it is not known."""
    if isinstance(node, ast.Constant):
        return [node.value] if isinstance(node.value, str | bytes | int | float) else []
    if isinstance(node, ast.Name):
        return names.get(node.id, ())
    if isinstance(node, ast.Attribute):
        return names.get(node.attr, ()) if getattr(node.value, "id", "") in ("self", "cls") else ()
    operation = _operation(node)
    if not operation:
        return ()
    compute, operands = operation
    choices = []
    for operand in operands:
        choices.append(values_of(operand, names))
        if not choices[-1]:
            return ()
    values = []
    for arguments in islice(product(*choices), _MOST_VALUES):
        if sum(map(_size, arguments)) <= _LONGEST:
            with suppress(*_UNKNOWN):
                values.append(compute(*arguments))
    return values
