"""Our plain types in Fandango's syntax. Fandango's own printer loses brackets, bounds and code."""

import ast
import contextlib
import re
from collections.abc import Mapping
from typing import Any

from compas_ci.model.clauses import Code, Compare, Formula, Junction, Search, Test
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Ref, Repeat, Seq

WIDTH = 100
_SIGNS = {(0, 1): "?", (0, None): "*", (1, None): "+"}


def _index(index: Any) -> str:
    if isinstance(index, list):
        return ", ".join(map(_index, index))
    if not isinstance(index, slice):
        return str(index)
    ends = (index.start, index.stop) if index.step is None else (index.start, index.stop, index.step)
    return ":".join("" if end is None else str(end) for end in ends)


def print_search(search: Search) -> str:
    if search.base is None:
        return f"<{search.name}>"
    base = print_search(search.base)
    if search.inner:
        inner = print_search(search.inner)
        return base + ("." if search.kind == "child" else "..") + (f"({inner})" if search.inner.inner else inner)
    if search.kind in ("star", "count"):
        return f"*{base}" if search.kind == "star" else f"len({base})" if search.base.kind == "star" else f"|{base}|"
    base = base if search.base.kind == "rule" else f"({base})"
    if search.kind == "item":
        return f"{base}[{_index(search.index)}]"
    picks = (
        f"{'' if direct else '*'}<{name}>" + ("" if index is None else f": {_index(index)}")
        for name, direct, index in search.index
    )
    return f"{base}{{{', '.join(picks)}}}"


def fill(text: str, texts: Mapping[str, str]) -> str:
    """Code with its placeholders replaced."""
    return re.sub(r"\b_[a-z]+\d+_\b", lambda found: texts.get(found[0], found[0]), text)


def print_code(code: Code) -> str:
    return fill(code.text, {name: print_search(search) for name, search in code.searches})


def print_formula(formula: Formula) -> str:
    if isinstance(formula, Test):
        return print_code(formula.code)
    if isinstance(formula, Compare):
        return f"{print_code(formula.left)} {formula.operator} {print_code(formula.right)}"
    if isinstance(formula, Junction):
        # Only an `or` holds an `and`: what a spec puts in brackets is plain Python to Fandango.
        pieces = (f"({print_formula(p)})" if isinstance(p, Test) else print_formula(p) for p in formula.parts)
        return (" and " if formula.every else " or ").join(pieces)
    among, body = print_search(formula.search), print_formula(formula.body)
    if formula.search.kind == "star":
        return f"{'all' if formula.every else 'any'}({body} for {formula.bound} in {among})"
    return f"{'forall' if formula.every else 'exists'} {formula.bound} in {among}: {body}"


def print_literal(value: str | bytes) -> str:
    """Like `repr`, with double quotes where they need no escape."""
    text = repr(value)
    prefix, inside = text[: isinstance(value, bytes)], text[isinstance(value, bytes) + 1 : -1]
    return text if '"' in inside else f'{prefix}"{inside}"'


def _by_number(found: re.Match[str]) -> str:
    return found[2] or f"\\U{ord(found[1]):08x}"


def _pattern(source: str | bytes) -> str:
    prefix, text = ("rb", source.decode("latin-1")) if isinstance(source, bytes) else ("r", source)
    for quote in ('"', "'", '"""', "'''"):
        with contextlib.suppress(SyntaxError, ValueError):
            if ast.literal_eval(written := f"{prefix}{quote}{text}{quote}") == source:
                return written
    if isinstance(source, str) and source != (plain := re.sub(r"\\?([^ !#-&(-~])|(\\.)", _by_number, source)):
        return _pattern(plain)
    raise AssertionError(f"no raw string holds {source!r}")


def _bounds(expr: Repeat) -> str:
    if expr.bounds:
        low, high = map(print_code, expr.bounds)
    elif sign := _SIGNS.get((expr.low, expr.high)):
        return sign
    else:
        low, high = str(expr.low), "" if expr.high is None else str(expr.high)
    return f"{{{low}}}" if low == high else f"{{{low},{high}}}"


class Printer:
    def __init__(self, names: Mapping[str, str] | None = None) -> None:
        """`names` gives the symbol to print for a reference's key, where that is not its own."""
        self._names = names or {}

    def symbol(self, ref: Ref) -> str:
        return f"<{self._names.get(ref.key, ref.name)}>"

    def expr(self, expr: Expr) -> str:
        if isinstance(expr, Literal):
            return print_literal(expr.value)
        if isinstance(expr, Bit):
            return str(expr.value)
        if isinstance(expr, Pattern):
            return _pattern(f"(?!{expr.unless})(?:{expr.source!s})" if expr.unless else expr.source)
        if isinstance(expr, Ref):
            return self.symbol(expr)
        if isinstance(expr, Alt):
            return " | ".join(map(self.expr, expr.items))
        if isinstance(expr, Repeat):
            return self._atom(expr.item) + _bounds(expr)
        if isinstance(expr, Call):
            return f"{self.expr(expr.output)} := {self._generator(expr)}"
        if expr.shuffled:
            return f"[[ {' '.join(map(self._atom, expr.items))} ]]"
        return " ".join(self._atom(item) if isinstance(item, Alt) else self.expr(item) for item in expr.items)

    def _atom(self, expr: Expr) -> str:
        return f"({self.expr(expr)})" if isinstance(expr, Alt | Seq | Repeat) else self.expr(expr)

    def _generator(self, call: Call) -> str:
        symbols = {arg.name: self.symbol(arg) for arg in call.args}
        return fill(call.code.text, {name: symbols[search.name] for name, search in call.code.searches})

    def rule(self, name: str, body: Expr) -> str:
        """One production. A long alternative is broken into lines."""
        head = f"<{name}> ::= "
        if not isinstance(body, Alt):
            return head + self.expr(body)
        first, *rest = map(self.expr, body.items)
        lines = [head + first]
        for branch in rest:
            if len(lines[-1]) + len(branch) + 3 > WIDTH:
                lines.append("   ")
            lines[-1] += f" | {branch}"
        return " \\\n".join(lines)
