"""The string and bytes literals of test code, each with the test that it stands in."""

import ast
import base64
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from compas_ci.languages.python.folding import Value, called, values_of
from compas_ci.languages.written import FILE_NAME, Likelihood, Quoted

_Scope = ChainMap[str, Sequence[Value]]
_NO_INPUTS = frozenset(
    "skip skipif skipIf skipUnless skipTest xfail fail filterwarnings importorskip warns usefixtures patch object"
    " getattr setattr hasattr getenv setenv open Path print subTest fixture".split()
)
"""Calls whose string arguments are names or messages."""
_NO_INPUT_KEYWORDS = frozenset("id ids match msg reason encoding errors mode name scope".split())
_HEX = re.compile(r"(?:\s*[0-9a-fA-F]{2})+\s*")
_REMARK = re.compile(r"(?:#|//|;).*")
"""At the end of a line of a hex dump."""
_BASE64 = re.compile(r"[A-Za-z0-9+/\s]{8,}={0,2}\s*")


def _columns(targets: Sequence[str], rows: ast.expr, scope: _Scope) -> dict[str, Sequence[Value]]:
    """What each name stands for, if the rows are written out."""
    columns: dict[str, list[Value]] = {name: [] for name in targets}
    for row in getattr(rows, "elts", ()):
        cells = [row]
        if isinstance(row, ast.Call) and called(row) == "param":
            cells = row.args
        elif len(targets) > 1:
            cells = getattr(row, "elts", [])
        for name, cell in zip(targets, cells, strict=False):
            columns[name] += values_of(cell, scope)
    return dict(columns)


class _Reader:
    def __init__(self, text: bytes) -> None:
        self._has_hex = bool(re.search(rb"unhexlify|fromhex|a2b_hex", text))
        self._has_base64 = bool(re.search(rb"b64decode|a2b_base64|decodebytes", text))
        self.found: list[Quoted] = []

    def _forms(self, value: Value) -> Iterator[bytes]:
        """A test that decodes its parameter has the encoded form in its table."""
        if isinstance(value, bytes):
            yield value
        elif isinstance(value, str) and self._has_hex and _HEX.fullmatch(value):
            yield bytes.fromhex(value)
        elif isinstance(value, str) and self._has_hex and "\n" in value and _HEX.fullmatch(_REMARK.sub("", value)):
            yield bytes.fromhex(_REMARK.sub("", value))
        elif isinstance(value, str):
            yield value.encode("utf-8", "surrogatepass")
            if self._has_base64 and _BASE64.fullmatch(value):
                with suppress(ValueError):
                    yield base64.b64decode(value)

    def _take(self, values: Iterable[Value], test: str, likelihood: Likelihood) -> None:
        for data in (data for value in values for data in self._forms(value)):
            is_file = likelihood == Likelihood.LIKELY and FILE_NAME.fullmatch(data)
            self.found.append(Quoted(data, test, Likelihood.DOUBTFUL if is_file else likelihood))

    def _expression(self, node: ast.expr, scope: _Scope, test: str, likelihood: Likelihood) -> None:
        if values := values_of(node, scope):
            self._take(values, test, likelihood)
            return
        if isinstance(node, ast.Call):
            self._call(node, scope, test)
            return
        if isinstance(node, ast.BinOp | ast.JoinedStr):
            likelihood = Likelihood.FRAGMENT
        elif isinstance(node, ast.Compare | ast.Subscript):
            likelihood = Likelihood.DOUBTFUL  # What is expected, or a key.
        self._inside(node, scope, test, likelihood)

    def _call(self, node: ast.Call, scope: _Scope, test: str) -> None:
        name = called(node)
        if name in _NO_INPUTS:
            return
        if isinstance(node.func, ast.Attribute):
            self._expression(node.func.value, scope, test, Likelihood.FRAGMENT)
        likelihood = Likelihood.DOUBTFUL if name.startswith("assertEq") else Likelihood.LIKELY
        keywords = [keyword.value for keyword in node.keywords if keyword.arg not in _NO_INPUT_KEYWORDS]
        for argument in [*node.args[name == "parametrize" :], *keywords]:
            self._expression(argument, scope, test, likelihood)

    def _inside(self, node: ast.AST, scope: _Scope, test: str, likelihood: Likelihood = Likelihood.LIKELY) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self._expression(child, scope, test, likelihood)
            else:
                self.read(child, scope, test)

    def _definition(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, scope: _Scope, test: str
    ) -> None:
        is_own = node.name.lower().startswith("test") and node.name.lower() != "test"
        test = node.name if is_own else test
        inner = scope.new_child()
        for decorator in node.decorator_list:
            self._expression(decorator, scope, test, Likelihood.LIKELY)
            if isinstance(decorator, ast.Call) and called(decorator) == "parametrize" and len(decorator.args) > 1:
                listed = getattr(decorator.args[0], "elts", decorator.args[:1])
                targets = re.findall(r"\w+", " ".join(str(name) for one in listed for name in values_of(one, scope)))
                inner.update(_columns(targets, decorator.args[1], scope))
        for statement in node.body:
            self.read(statement, inner, test)

    def read(self, node: ast.AST, scope: _Scope, test: str) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._definition(node, scope, test)
            case ast.Expr(value=ast.Constant()) | ast.Raise():
                pass  # A docstring, or a message.
            case ast.Assert():
                self._expression(node.test, scope, test, Likelihood.LIKELY)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)) if node.value:
                is_expected = name.lower().startswith(("expect", "want", "__"))
                self._expression(node.value, scope, test, Likelihood.DOUBTFUL if is_expected else Likelihood.LIKELY)
                scope[name] = values_of(node.value, scope)
            case ast.AugAssign(target=ast.Name(id=name)):
                joined = ast.BinOp(ast.Name(name), node.op, node.value)
                self._expression(joined, scope, test, Likelihood.LIKELY)
                scope[name] = values_of(joined, scope)
            case ast.For():
                targets = [getattr(one, "id", "") for one in getattr(node.target, "elts", [node.target])]
                scope.update(_columns(targets, node.iter, scope))
                self._inside(node, scope, test)
            case _:
                self._inside(node, scope, test)


def literals(tree: ast.Module, text: bytes) -> list[Quoted]:
    reader = _Reader(text)
    reader.read(tree, ChainMap(), "")
    return reader.found
