"""Tracing by *marks*: a call before each statement of a function, compiled in when its file is imported.

A tracer makes code about three times slower, and marks cost far less. They show which statements ran and which
conditions were false, but not in what order. That is all that a map needs.
"""

import ast
import builtins
import os
import sys
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

from .tracing import FROM_OUTSIDE, LINE_BITS, TO_OUTSIDE, Tracer

_NAME = "_compas_mark_"
"""Marked code is cached under it, so marks of another form need another."""
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BRANCHES = (ast.If, ast.While, ast.For, ast.AsyncFor)
_BLOCKS = ("body", "orelse", "finalbody")


def _parts(node: Any) -> Iterator[Any]:
    for name in (*_BLOCKS, "handlers", "cases"):
        yield from getattr(node, name, ())


def _in_functions(module: ast.Module) -> list[Any]:
    """The functions, and every statement in them."""
    found = []
    waiting = [(node, False) for node in module.body]
    for node, is_inside in waiting:
        is_inside = is_inside or isinstance(node, _FUNCTIONS)
        waiting += [(part, is_inside) for part in _parts(node)]
        if is_inside:
            found.append(node)
    return found


def _is_string(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and type(node.value.value) is str


def _always_matches(pattern: ast.pattern) -> bool:
    if isinstance(pattern, ast.MatchAs):
        return pattern.pattern is None or _always_matches(pattern.pattern)
    return isinstance(pattern, ast.MatchOr) and any(map(_always_matches, pattern.patterns))


def _place(line: int) -> dict[str, Any]:
    return {"lineno": line, "end_lineno": line, "col_offset": 0, "end_col_offset": 0}


class _Marker:
    def __init__(self, name: str) -> None:
        """`name` is that of the built-in that takes the arcs. It returns None."""
        self._name = name

    def _call(self, line: int, skipped: bool = False) -> ast.expr:
        arc = line | TO_OUTSIDE if skipped else FROM_OUTSIDE | line << LINE_BITS
        place = _place(line)
        return ast.Call(ast.Name(self._name, ast.Load(), **place), [ast.Constant(arc, **place)], [], **place)

    def _statement(self, line: int, skipped: bool = False) -> ast.stmt:
        return ast.Expr(self._call(line, skipped), **_place(line))

    def _case(self, line: int, skipped: bool = False) -> ast.match_case:
        """One that is never taken."""
        place = _place(line)
        return ast.match_case(ast.MatchAs(**place), self._call(line, skipped), [ast.Pass(**place)])

    def _block(self, block: list[ast.stmt]) -> Iterator[ast.stmt]:
        for node in block:
            if not _is_string(node):
                yield self._statement(node.lineno)
            yield node

    def _cases(self, cases: list[ast.match_case]) -> Iterator[ast.match_case]:
        for case in cases:
            yield self._case(case.pattern.lineno)
            yield case
            if case.guard or not _always_matches(case.pattern):
                yield self._case(case.pattern.lineno, skipped=True)

    def mark(self, node: Any) -> None:
        for name in _BLOCKS:
            if hasattr(node, name):
                setattr(node, name, list(self._block(getattr(node, name))))
        if isinstance(node, _BRANCHES):
            node.orelse.insert(0, self._statement(node.lineno, skipped=True))
        elif isinstance(node, ast.Match):
            node.cases = list(self._cases(node.cases))
        elif isinstance(node, ast.ExceptHandler) and node.type:
            node.type = ast.BoolOp(ast.Or(), [self._call(node.lineno), node.type], **_place(node.lineno))
        elif isinstance(node, ast.ExceptHandler):
            node.body.insert(0, self._statement(node.lineno))


def marked(source: bytes, path: str, name: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        module = ast.parse(source, path)
        marker = _Marker(name)
        for node in _in_functions(module):
            marker.mark(node)
        return compile(module, path, "exec", dont_inherit=True)


class Marks(Tracer):
    """It traces after all, once a file has been run without marks, as when a harness loads one by its path."""

    def __init__(self, coverage_folder: str, files: dict[str, int]) -> None:
        super().__init__(coverage_folder, files)
        self._are_complete = True
        self._is_tracing = False
        self._expected: set[str] = set()
        sys.addaudithook(self._on_event)

    def name_for(self, path: str) -> str:
        """Of the built-in that a file's marks call; empty if the file is not traced."""
        real = os.path.realpath(path)
        if real not in self._files:
            return ""
        name = f"{_NAME}{self._files[real]}"
        setattr(builtins, name, self._arcs.setdefault(real, set()).add)
        return name

    def expect(self, path: str) -> None:
        """The file is about to run with marks."""
        self._expected.add(path)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and isinstance(arguments[0], CodeType):
            path = arguments[0].co_filename
            if path in self._expected:
                self._expected.remove(path)
            elif not path.startswith("<") and os.path.realpath(path) in self._files:
                self._are_complete = False

    def distrust(self) -> None:
        super().distrust()
        self._are_complete = False

    def start(self) -> None:
        self._take()
        self._is_tracing = not self._are_complete
        if self._is_tracing:
            super().start()

    def stop(self) -> dict[int, bytes]:
        if self._is_tracing:
            self._is_tracing = False
            return super().stop()
        self.has_lost_track = not self._are_complete
        return self._take()
