"""Variants of the changed functions that report what they do.

The *light* one logs each decision and what it returns. The *close* one also shows its operands and its variables.
Both evaluate what the function does, in its order and in its frame, and every node keeps its line.
"""

import ast
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any, NamedTuple, TypeVar

from .wishing import WITH_A_CONSTANT, WITHOUT_ARGUMENTS

HOOKS = "__compas__"
"""The builtin through which the variants report. A class does not mangle such a name."""
_LOG = "__compas_log__"
CONDITION, LOOP_TEST, ROUND, ARM = "condition", "loop test", "round", "arm"
_SEES_ITS_FRAME = frozenset(["locals", "vars", "eval", "exec"])
_LONGEST_TEXT = 80

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Node = TypeVar("_Node", bound=ast.AST)


class Site(NamedTuple):
    """A place of decision. A log has twice its number if it went the false way, and one more for the true way."""

    function: int
    line: int
    kind: str
    text: str
    loops: tuple[int, ...]
    """The `ROUND` sites of the loops around it, outermost first."""


def _at(node: _Node, like: ast.AST) -> _Node:
    return ast.fix_missing_locations(ast.copy_location(node, like))


def _hook(name: str, *arguments: Any) -> ast.expr:
    values = [one if isinstance(one, ast.expr) else ast.Constant(one) for one in arguments]
    return ast.Call(ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load()), values, [])


def _logged(code: int) -> ast.expr:
    return ast.Call(ast.Name(_LOG, ast.Load()), [ast.Constant(code)], [])


def _before(first: ast.stmt, statement: ast.stmt) -> ast.stmt:
    """On the first line alone, so that a trace shows no line that it would not show anyway."""
    line = min([first.lineno, *(one.lineno for one in getattr(first, "decorator_list", ()))])
    return _at(statement, ast.Pass(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0))


def _dotted(node: ast.AST) -> Iterator[str]:
    """The names and attributes that a statement's own expressions read."""
    if isinstance(node, ast.Name):
        yield node.id
    elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        yield f"{node.value.id}.{node.attr}"
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
            yield from _dotted(child)


class _Close(ast.NodeTransformer):
    """Wraps the operands of an expression."""

    def __init__(self) -> None:
        self._places = 0

    def _shown(self, node: ast.expr, operation: str, operands: list[ast.expr]) -> list[ast.expr]:
        self._places += 1
        last = len(operands) - 1
        return [
            _at(_hook("see", self._places, at, operation if at == last else "", node.lineno, operand), operand)
            for at, operand in enumerate(operands)
        ]

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        self._places += 1
        names = (type(operation).__name__ for operation in node.ops)
        marks = (WITH_A_CONSTANT * isinstance(right, ast.Constant) for right in node.comparators)
        operations = ["", *map(str.__add__, names, marks)]
        node.left, *node.comparators = (
            _at(_hook("see", self._places, at, operation, node.lineno, operand), operand)
            for at, (operation, operand) in enumerate(zip(operations, [node.left, *node.comparators], strict=True))
        )
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        node.left, node.right = self._shown(node, type(node.op).__name__, [node.left, node.right])
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if isinstance(node.ctx, ast.Load) and not any(isinstance(part, ast.Slice | ast.Starred) for part in parts):
            node.value, node.slice = self._shown(node, "[]", [node.value, node.slice])
            return _at(_hook("got", node.lineno, node), node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        first = node.args[:2]
        is_telling = first or (isinstance(node.func, ast.Attribute) and f".{node.func.attr}" in WITHOUT_ARGUMENTS)
        if not is_telling or any(isinstance(argument, ast.Starred) for argument in first):
            return node
        if isinstance(node.func, ast.Attribute):
            node.func.value, *node.args[:2] = self._shown(node, f".{node.func.attr}", [node.func.value, *first])
        elif isinstance(node.func, ast.Name):
            node.args[:2] = self._shown(node, f"{node.func.id}()", first)
        return _at(_hook("got", node.lineno, node), node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        return node

    def subject_of(self, node: ast.Match) -> ast.expr:
        patterns = (part for case in node.cases for part in ast.walk(case.pattern))
        values = [one.value for one in patterns if isinstance(one, ast.MatchValue)]
        constants = tuple(value.value for value in values if isinstance(value, ast.Constant))
        return _at(_hook("match", node.lineno, constants, self.visit(node.subject)), node.subject)


class _Body(ast.NodeTransformer):
    """Rewrites the statements of one function, but not those of the functions and classes in it."""

    def __init__(self, function: int, sites: list[Site], close: _Close | None, changed: Collection[int]) -> None:
        self._function = function
        self._sites = sites
        self._close = close
        self._changed = changed
        self._loops: tuple[int, ...] = ()

    def _site(self, node: Any, kind: str) -> int:
        text = ast.unparse(node)[:_LONGEST_TEXT] if isinstance(node, ast.expr) and kind != ARM else ""
        self._sites.append(Site(self._function, node.lineno, kind, text, self._loops))
        return len(self._sites) - 1

    def _value(self, node: ast.expr) -> ast.expr:
        return self._close.visit(node) if self._close else self._decisions_in(node)

    def _decisions_in(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.IfExp):
            node.test = self._condition(node.test)
            node.body = self._decisions_in(node.body)
            node.orelse = self._decisions_in(node.orelse)
        elif isinstance(node, ast.BoolOp):
            node.values = [self._decisions_in(node.values[0]), *map(self._fallback, node.values[1:])]
        elif not isinstance(node, ast.Lambda | ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp):
            super().generic_visit(node)
        return node

    def _fallback(self, node: ast.expr) -> ast.expr:
        """A later operand of an `and` or an `or` that gives a value. Its truth is tested no more often than it was."""
        site = self._site(node, ARM)
        return _at(ast.BoolOp(ast.Or(), [_logged(2 * site + 1), self._decisions_in(node)]), node)

    def _condition(self, node: ast.expr, kind: str = CONDITION) -> ast.expr:
        if self._close:
            return self._value(node)
        if isinstance(node, ast.BoolOp):
            node.values = [self._condition(value, kind) for value in node.values]
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not) and isinstance(node.operand, ast.BoolOp):
            node.operand = self._condition(node.operand, kind)
            return node
        if isinstance(node, ast.Constant):
            return node
        site = self._site(node, kind)
        # The log returns None, which is false.
        return _at(ast.IfExp(node, ast.UnaryOp(ast.Not(), _logged(2 * site + 1)), _logged(2 * site)), node)

    def block(self, statements: list[ast.stmt], site: int | None = None) -> list[ast.stmt]:
        done = []
        if site is not None and not self._close:
            done.append(_before(statements[0], ast.Expr(_logged(2 * site + 1))))
        for statement in statements:
            if self._close and statement.lineno in self._changed:
                names = tuple(dict.fromkeys(_dotted(statement)))
                inner = getattr(statement, "body", None)
                last = inner[0].lineno - 1 if inner else statement.end_lineno
                done.append(_before(statement, ast.Expr(_hook("look", statement.lineno, last, names))))
            done.append(self.visit(statement))
        return done

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, Function | ast.ClassDef):
            return node
        return self._value(node) if isinstance(node, ast.expr) else super().visit(node)

    def generic_visit(self, node: Any) -> Any:
        for name, value in ast.iter_fields(node):
            if name == "test":
                node.test = self._condition(value)
            elif name in ("body", "orelse", "finalbody"):
                setattr(node, name, self.block(value))
            elif isinstance(value, list):
                value[:] = [self.visit(one) if isinstance(one, ast.AST) else one for one in value]
            elif isinstance(value, ast.AST) and name != "annotation":
                setattr(node, name, self.visit(value))
        return node

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> ast.stmt:
        if not isinstance(node, ast.While):
            node.iter = self._value(node.iter)
        outer = self._loops
        self._loops = (*outer, len(self._sites))
        site = self._site(node, ROUND)
        if isinstance(node, ast.While):
            node.test = self._condition(node.test, LOOP_TEST)
        node.body = self.block(node.body, site)
        self._loops = outer
        node.orelse = self.block(node.orelse)
        return node

    visit_For = visit_AsyncFor = visit_While = _loop

    def _try(self, node: Any) -> Any:
        """A changed handler is about what the body reads."""
        if any(one.lineno <= line <= one.end_lineno for one in node.handlers for line in self._changed):
            self._changed = {*self._changed, *range(node.lineno + 1, node.handlers[0].lineno)}
        return self.generic_visit(node)

    visit_Try = visit_TryStar = _try

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        node.body = self.block(node.body, self._site(node, ARM))
        return node

    def visit_Match(self, node: ast.Match) -> ast.stmt:
        node.subject = self._close.subject_of(node) if self._close else self._value(node.subject)
        for case in node.cases:
            case.guard = case.guard and self._condition(case.guard)
            case.body = self.block(case.body, self._site(case.pattern, ARM))
        return node

    def visit_Return(self, node: ast.Return) -> ast.stmt:
        if node.value:
            value = self._value(node.value)
            node.value = value if self._close else _at(_hook("give", self._function, value), value)
        return node


def _first_line(node: Function | ast.ClassDef) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def _rewrite(node: Function, body: _Body, number: int) -> None:
    start = int(ast.get_docstring(node, clean=False) is not None)
    if node.body[start:]:
        opening = ast.Assign([ast.Name(_LOG, ast.Store())], _hook("enter", number))
        node.body[start:] = [_before(node.body[start], opening), *body.block(node.body[start:])]


def _codes(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def _pruned(statements: list[ast.stmt], lines: Collection[int]) -> list[ast.stmt]:
    """Without the definitions that hold none of the lines, which would only take time to compile."""
    kept: list[ast.stmt] = []
    for statement in statements:
        if isinstance(statement, Function | ast.ClassDef):
            first = _first_line(statement)
            if not any(first <= line <= (statement.end_lineno or 0) for line in lines):
                continue
        if isinstance(statement, ast.ClassDef):
            statement.body = _pruned(statement.body, lines)
        kept.append(statement)
    return kept


def variant(
    source: bytes, path: str, functions: dict[int, int], changed: Collection[int], sites: list[Site] | None
) -> list[CodeType]:
    """The code of the functions, and of those around them. `functions` numbers them by a line of their heads.

    With `sites` it is the light variant, whose sites are added there.
    """
    tree = ast.parse(source, path)
    tree.body = _pruned(tree.body, functions)
    close = _Close() if sites is None else None
    for node in [node for node in ast.walk(tree) if isinstance(node, Function)]:
        number = next((functions[at] for at in range(_first_line(node), node.lineno + 1) if at in functions), None)
        names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)} if number is not None else set()
        if number is not None and names.isdisjoint(_SEES_ITS_FRAME):
            _rewrite(node, _Body(number, [] if sites is None else sites, close, changed), number)
    return list(_codes(compile(tree, path, "exec", dont_inherit=True)))
