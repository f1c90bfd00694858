"""Checking a derivation against the spec's `where` clauses and computed repetitions.

The meaning is Fandango's, but for two cases that it lets pass: here a comparison that raises
fails, and a computed count binds a bare terminal too.
"""

import contextlib
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal

from compas_ci.errors import SpecError
from compas_ci.model.clauses import Clause, Code, Compare, Formula, Junction, Search, Test, codes, mentioned
from compas_ci.model.derivation import BYTES, Node, Path
from compas_ci.model.grammar import Call, Ref, Repeat
from compas_ci.spec.outputs import arguments_around, field_fixes
from compas_ci.spec.parsing import Parser
from compas_ci.spec.runtime import Runtime, describe
from compas_ci.spec.views import View

Scope = Mapping[str, Any]
_BYTE_ORDERS: tuple[Literal["big", "little"], ...] = ("big", "little")
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(slots=True)
class Violation:
    """One way in which a derivation breaks a clause."""

    places: list[Path]
    """The subtrees that the failed test looked at."""
    badness: float = 1.0
    """Above 0.5 and up to 1; lower when a failed comparison was close."""
    fixes: list[tuple[Path, Any]] = field(default_factory=list)
    """For an equation: a subtree, and the value that it would need to have."""
    count: tuple[int, int] | None = None
    """For a computed repetition, which is the first place: the bounds that it must keep."""
    gap: int | None = None
    """For a comparison of numbers: how far apart its sides are."""
    error: str = ""
    clause: str = ""
    number: int = -1
    """Of the clause, among those that are checked."""


class _Root(View):
    """The whole derivation, which every clause searches."""

    __slots__ = ("_found",)

    def __init__(self, parser: Parser, node: Node) -> None:
        super().__init__(parser, node)
        self._found: dict[str, list[View]] = {}

    def find_subtrees(self, symbol: Any) -> Iterator[View]:
        if (found := self._found.get(name := str(symbol))) is None:
            found = self._found[name] = list(super().find_subtrees(name))
        return iter(found)


def _find(search: Search, tree: View, scope: Scope, direct: bool = False) -> list[View]:
    if search.kind == "rule":
        if (bound := scope.get(f"<{search.name}>")) is not None:
            return [bound]
        return tree.find_direct_trees(search.name) if direct else list(tree.find_subtrees(search.name))
    assert search.base
    bases = _find(search.base, tree, scope, direct)
    if not bases:
        return bases
    if search.kind == "child" and search.inner and (name := search.inner.name) and f"<{name}>" not in scope:
        return [view for base in bases for view in base.find_direct_trees(name)]
    if search.inner:
        return [v for base in bases for v in _find(search.inner, base, scope, search.kind == "child")]
    if search.kind == "item":
        return [base[search.index] for base in bases]
    if search.kind == "select":
        picked: list[View] = []
        for name, is_direct, index in search.index:
            for base in bases:
                found = _find(Search("rule", name), base, {}, is_direct)
                found = found if index is None else found[index]
                picked += found if isinstance(found, list) else [found]
        return picked
    return bases


def _distance(left: Any, right: Any) -> float:
    """A number that grows slowly from 0 to 1 as two values lie further apart."""
    if isinstance(left, int | float) and isinstance(right, int | float):
        gap = math.log(abs(left - right) + 1)
        return gap / (gap + 4) if math.isfinite(gap) else 1
    return 1


def _gap(left: Any, right: Any) -> int | None:
    if isinstance(left, int | float | View) and isinstance(right, int | float | View):
        with contextlib.suppress(ValueError, OverflowError):
            return abs(int(left) - int(right))
    return None


class Checker:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        shape = runtime.shape
        self.clauses = [clause for clause in shape.grammar.clauses if not clause.soft]
        computed = set(runtime.computed)
        self._has_computed = shape.gather(lambda expr: expr in computed) if computed else {}
        self.is_needed = bool(self.clauses or computed)
        self.work = 0
        """Counts what checking has cost so far, in a way that is the same on every machine."""
        self._reads = [self._symbols_read(clause) for clause in self.clauses]

    def _symbols_read(self, clause: Clause) -> int:
        """The symbols whose change can change the clause's truth."""
        runtime = self._runtime
        if runtime.stateful or not all(runtime.python.is_pure(code.text) for code in codes(clause.formula)):
            return -1
        return sum(runtime.shape.symbol_bit.get(name, 0) for name in mentioned(clause.formula))

    def violations(self, root: Node) -> list[Violation]:
        return self._violations(root, None, [])

    def recheck(self, root: Node, edited: Iterable[Path], before: list[Violation]) -> list[Violation]:
        """The violations after some edits. Clauses that look elsewhere keep those that they had."""
        shape, touched = self._runtime.shape, 0
        for path in edited:
            node = root
            for step in path:
                if type(node.expr) is Call:
                    break
                if type(node.expr) is Ref:
                    touched |= shape.symbol_bit[node.expr.name]
                node = node.kids[step]
            touched |= shape.symbols[node.expr]
        return self._violations(root, touched, before)

    def _violations(self, root: Node, touched: int | None, before: list[Violation]) -> list[Violation]:
        tree = _Root(self._runtime.parser, root)
        self.work += 4 + min(len(root.data) // 4, 200)
        found = list(self._counts(root, (), tree)) if self._has_computed else []
        for number, clause in enumerate(self.clauses):
            if touched is None or self._reads[number] & touched:
                for violation in self.of_clause(clause, tree, {}):
                    violation.number = number
                    found.append(violation)
            else:
                found += [violation for violation in before if violation.number == number]
        return found

    def of_clause(self, clause: Clause, tree: View, scope: Scope) -> list[Violation]:
        self._runtime.running = f"the clause at {clause.place}"
        found = self._check(clause.formula, tree, scope)
        words = f"`{' '.join(clause.text.split()):.120}` ({clause.place})" if found else ""
        for violation in found:
            violation.clause = words
        return found

    def _check(self, formula: Formula, tree: View, scope: Scope) -> list[Violation]:
        try:
            if isinstance(formula, Test | Compare):
                return self._check_atom(formula, tree, scope)
            if isinstance(formula, Junction):
                results = (self._check(part, tree, scope) for part in formula.parts)
            else:
                instances = _find(formula.search, tree, scope)
                results = (self._check(formula.body, tree, {**scope, formula.bound: v}) for v in instances)
        except (IndexError, TypeError) as error:  # A search such as `<a>[3]` found nothing to take.
            return [Violation([()], error=describe(error))]
        if formula.every:
            return [violation for result in results for violation in result]
        failures = []
        for result in results:
            if not result:
                return []
            failures.append(result)
        if not failures:
            return [Violation([()])]
        # The nearest way to hold counts, but a repair may try any.
        nearest = min(failures, key=lambda result: sum(violation.badness for violation in result))
        for other in failures:
            if other is not nearest:
                nearest[0].places += other[0].places
                nearest[0].fixes += other[0].fixes
        return nearest

    def _check_atom(self, atom: Test | Compare, tree: View, scope: Scope) -> list[Violation]:
        sides = [atom.code] if isinstance(atom, Test) else [atom.left, atom.right]
        names, choices = [], list[list[Any]]()
        for name, search in (pair for code in sides for pair in code.searches):
            found = _find(search, tree, scope)
            if not found and search.kind not in ("count", "star"):
                return []
            names.append(name)
            choices.append([len(found)] if search.kind == "count" else [found] if search.kind == "star" else found)
        bound = {name: value for name, value in scope.items() if name[0] != "<"}
        failed = []
        for values in product(*choices):
            variables = bound | dict(zip(names, values, strict=True))
            if violation := self._try(atom, variables):
                for value in variables.values():
                    views = value if isinstance(value, list) else [value]
                    violation.places += [view.path if isinstance(view, View) else () for view in views]
                violation.places = violation.places or [()]
                failed.append(violation)
        return failed

    def _try(self, atom: Test | Compare, variables: Scope) -> Violation | None:
        evaluate = self._runtime.evaluate
        self.work += 1
        try:
            if isinstance(atom, Test):
                return None if evaluate(atom.code, variables) else Violation([])
            left, right = evaluate(atom.left, variables), evaluate(atom.right, variables)
            if _OPERATORS[atom.operator](left, right):
                return None
            violation = Violation([], 0.55 + 0.45 * _distance(left, right), gap=_gap(left, right))
        except SpecError:
            raise
        except Exception as error:
            return Violation([], error=describe(error))
        if atom.operator == "==":
            for code, own, other in ((atom.left, left, right), (atom.right, right, left)):
                if len(code.searches) == 1 and isinstance(view := variables[code.searches[0][0]], View) and view.rule:
                    violation.fixes += [(view.path, value) for value in _solutions(view, own, other)]
        return violation

    def _counts(self, node: Node, path: Path, tree: View) -> Iterator[Violation]:
        expr = node.expr
        if isinstance(expr, Repeat) and expr.bounds:
            count = len(node.kids) or len(node.data if node.mask & BYTES else node.data.decode())
            places, rule = [path], self._runtime.shape.owner[expr].partition("@")[0]
            try:
                low, high = (self._bound(code, path, tree, places) for code in expr.bounds)
                if not low <= count <= high:
                    violation = Violation(places, count=(low, high), clause=f"the computed count in <{rule}>")
                    violation.gap = max(low - count, count - high)
                    violation.fixes = list(field_fixes(tree.node, path, places[1:], count))
                    yield violation
            except SpecError:
                raise
            except Exception as error:
                yield Violation([()], error=describe(error), clause=f"the computed count in <{rule}>")
        for at, kid in enumerate(node.kids):
            if self._has_computed[kid.expr]:
                yield from self._counts(kid, (*path, at), tree)

    def _bound(self, code: Code, path: Path, tree: View, places: list[Path]) -> int:
        """A computed bound reads the last match of its search before the repetition.

        In a generator's output, a field of the input comes before that generator's arguments, which are not in it.
        """
        variables = {}
        arguments = arguments_around(tree.node, path) or {}
        for name, search in code.searches:
            before = [(at, view) for view in _find(search, tree, {}) if (at := view.path) < path]
            if not before:
                raise LookupError(f"no <{list(search.names())[-1]}> comes before the repetition")
            shown = [pair for pair in before if not any(pair[0][: len(at)] == at for at in arguments)]
            place, variables[name] = max(shown or before, key=lambda pair: pair[0])
            places.append(place)
        return int(self._runtime.evaluate(code, variables))


def _solutions(view: View, own: Any, wanted: Any) -> list[Any]:
    """Guesses at the text that would make a side of an equation, now `own`, come out as `wanted`.

    The side may be the symbol's text, or the number that this spells in a usual way.
    """
    with contextlib.suppress(Exception):
        if own is view or own is view._real or view == own:
            return [wanted]
    data, found = view.node.data, list[Any]()
    if type(own) is not int or type(wanted) is not int or not isinstance(data, bytes) or not 0 < len(data) <= 32:
        return []
    for order in _BYTE_ORDERS:
        if int.from_bytes(data, order) == own and 0 <= wanted < 256 ** len(data):
            found.append(wanted.to_bytes(len(data), order))
    for base, letter in ((8, "o"), (16, "x"), (16, "X")):
        with contextlib.suppress(ValueError):
            if int(data, base) == own:
                found.append(f"{wanted:0{len(data)}{letter}}")
    return found
