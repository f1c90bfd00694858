"""What is left of a clause in a grammar in which some of its searches can find nothing.

Fandango refuses to load such a clause, but it cannot simply be dropped: a test of an absent
symbol holds, whereas `exists` fails and a count is zero.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from compas_ci.model.clauses import Code, Compare, Formula, Junction, Search, Test
from compas_ci.model.grammar import Grammar, Ref, sites
from compas_ci.spec.printing import fill

_Symbols = frozenset[str]
_Bound = Mapping[str, _Symbols]


def symbol_children(grammar: Grammar) -> dict[str, set[str]]:
    children: dict[str, set[str]] = {}
    for rule in grammar.rules.values():
        children.setdefault(rule.name, set()).update(site.name for site in sites(rule.body) if isinstance(site, Ref))
    return children


class Simplifier:
    def __init__(self, children: Mapping[str, set[str]]) -> None:
        """`children` has each symbol that can occur, with the symbols in its rule."""
        self._children = children
        self._within = cache(self._closure)

    def _closure(self, symbols: _Symbols) -> _Symbols:
        found, pending = set(symbols), list(symbols)
        for name in pending:
            pending += (new := self._children[name] - found)
            found |= new
        return frozenset(found)

    def _ends(self, search: Search, among: _Symbols, bound: _Bound) -> _Symbols:
        """At least the symbols that the search can end on; none if it can find nothing."""
        if search.base is None:
            return bound.get(f"<{search.name}>") or among & {search.name}
        if not (bases := self._ends(search.base, among, bound)):
            return bases
        if search.kind == "child":
            assert search.inner
            return self._ends(search.inner, frozenset().union(*(self._children[name] for name in bases)), bound)
        if search.inner:
            return self._ends(search.inner, self._within(bases), bound)
        if search.kind == "select":
            return self._within(bases) & {name for name, _, _ in search.index}
        return self._within(bases) if search.kind == "item" else bases

    def _code(self, code: Code, bound: _Bound) -> Code | None:
        """None if there is nothing to evaluate the code on."""
        everything, constants = frozenset(self._children), {}
        for name, search in code.searches:
            if not self._ends(search, everything, bound):
                if search.kind not in ("count", "star"):
                    return None
                constants[name] = "0" if search.kind == "count" else "[]"
        return Code(fill(code.text, constants), tuple(pair for pair in code.searches if pair[0] not in constants))

    def simplify(self, formula: Formula, bound: _Bound | None = None) -> Formula | bool:
        """An equal formula if nothing changes, and a truth value if the grammar settles it."""
        bound = bound or {}
        if isinstance(formula, Test):
            code = self._code(formula.code, bound)
            return Test(code) if code else True
        if isinstance(formula, Compare):
            left, right = self._code(formula.left, bound), self._code(formula.right, bound)
            return Compare(formula.operator, left, right) if left and right else True
        if isinstance(formula, Junction):
            results = [self.simplify(part, bound) for part in formula.parts]
            if any(result is (not formula.every) for result in results):
                return not formula.every
            parts = tuple(result for result in results if not isinstance(result, bool))
            return Junction(formula.every, parts) if parts else formula.every
        if not (symbols := self._ends(formula.search, frozenset(self._children), bound)):
            return formula.every
        body = self.simplify(formula.body, {**bound, formula.bound: symbols})
        if body is True and formula.every:
            return True
        return replace(formula, body=Test(Code(str(body))) if isinstance(body, bool) else body)
