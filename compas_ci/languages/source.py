"""A Python file as functions and statements, with fingerprints that no layout or comment changes."""

import ast
import io
import tokenize
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any
from zlib import crc32

from compas_ci.files import decode

SOURCE_LIMIT_MB = 16
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_Branch = ast.If | ast.While | ast.For | ast.AsyncFor | ast.match_case


def header(node: ast.AST) -> Iterator[ast.AST]:
    """The parts of a statement that are not statements of their own."""
    for name, value in ast.iter_fields(node):
        if name not in _BLOCKS:
            yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, ast.AST))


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
            if value and name not in ("ctx", "type_comment") and not (is_statement and name in _BLOCKS):
                out.append(name)
                _spell(value, out)
        out.append(")")
    elif isinstance(node, list):
        for item in node:
            if not (isinstance(item, ast.Constant) and item.value == "" and any(_is_field(i) for i in node)):
                _spell(item, out)
    else:
        out.append(str(node))


def _is_field(node: object) -> bool:
    return isinstance(node, ast.FormattedValue)


def fingerprint(node: ast.AST) -> str:
    out: list[str] = []
    _spell(node, out)
    return f"{crc32(' '.join(out).encode()):08x}"


@dataclass(eq=False)
class Statement:
    """A simple statement, or the head of a compound one. Docstrings do not count."""

    node: ast.AST
    scope: str
    """The qualified name of the function or class that it is in; empty in a module."""
    at_import: bool
    line: int
    end: int
    parent: "Statement | None"
    arm: str
    """The parent's block that holds it: `body`, `orelse`..."""
    number: int
    inside: list["Statement"] = field(default_factory=list)
    """The statements directly in its blocks."""

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.node)

    @property
    def is_branch(self) -> bool:
        return isinstance(self.node, _Branch)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, _Definition)

    @property
    def is_silent(self) -> bool:
        """Whether it has no code, so that no trace ever shows it."""
        bare = isinstance(self.node, ast.AnnAssign) and not self.node.value
        return bare or isinstance(self.node, ast.Global | ast.Nonlocal)

    @property
    def enclosing(self) -> "Statement | None":
        """The parent, if that is in the same function."""
        return self.parent if self.parent and not self.parent.is_definition else None

    def block(self, arm: str) -> list["Statement"]:
        return [statement for statement in self.inside if statement.arm == arm]

    def descendants(self) -> Iterator["Statement"]:
        for statement in self.inside:
            yield statement
            yield from statement.descendants()


class Source:
    def __init__(self, text: str, first_line: int = 1) -> None:
        """Raises `SyntaxError` if the text does not parse."""
        self.lines = text.split("\n")
        self.statements: list[Statement] = []
        self.scopes: dict[str, list[Statement]] = {"": []}
        """The statements of each function and class, and (under "") of the module, in order."""
        self.definitions: dict[str, Statement] = {}
        self._names: Counter[str] = Counter()
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError(str(error) or "it is nested too deeply") from None
        if first_line > 1:
            ast.increment_lineno(tree, first_line - 1)
        self._add(tree.body, "", True, None, "body")

    def _add(self, nodes: Iterable[ast.AST], scope: str, at_import: bool, parent: Statement | None, arm: str) -> None:
        for node in nodes:
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and type(node.value.value) is str:
                continue
            statement = Statement(node, scope, at_import, *_span(node), parent, arm, len(self.statements))
            self.statements.append(statement)
            self.scopes[scope].append(statement)
            if parent:
                parent.inside.append(statement)
            inner, inner_at_import = scope, at_import
            if isinstance(node, _Definition):
                inner = f"{scope}.{node.name}" if scope else node.name
                self._names[inner] += 1
                inner += f"#{self._names[inner]}" if self._names[inner] > 1 else ""
                inner_at_import = at_import and isinstance(node, ast.ClassDef)
                self.scopes[inner], self.definitions[inner] = [], statement
            for name in _blocks(node._fields):
                self._add(getattr(node, name), inner, inner_at_import, statement, name)

    @cached_property
    def functions(self) -> dict[str, list[Statement]]:
        """The scopes that run after import."""
        return {name: found for name, found in self.scopes.items() if found and not found[0].at_import}

    @cached_property
    def _by_line(self) -> dict[int, list[Statement]]:
        table: dict[int, list[Statement]] = {}
        for statement in self.statements:
            for line in range(statement.line, statement.end + 1):
                table.setdefault(line, []).append(statement)
        return table

    def at(self, line: int) -> list[Statement]:
        return self._by_line.get(line, [])

    def text(self, line: int) -> str:
        return self.lines[line - 1].strip() if 0 < line <= len(self.lines) else ""


@cache
def _blocks(fields: tuple[str, ...]) -> list[str]:
    return [name for name in _BLOCKS if name in fields]


def _span(node: Any) -> tuple[int, int]:
    if not _blocks(node._fields):
        return node.lineno, node.end_lineno
    lines = [node.lineno] if hasattr(node, "lineno") else []
    parts: list[Any] = list(header(node))
    for part in parts:
        if hasattr(part, "lineno"):
            lines += part.lineno, part.end_lineno
        else:
            parts += ast.iter_child_nodes(part)
    return min(lines), max(lines)


def decode_python(data: bytes) -> str:
    """The text of a Python file, by its own coding line where it has one."""
    try:
        text = data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
    except (SyntaxError, UnicodeDecodeError, LookupError):
        text = decode(data)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@lru_cache(maxsize=256)
def parse(data: bytes) -> Source:
    """Raises `SyntaxError`."""
    return Source(decode_python(data))
