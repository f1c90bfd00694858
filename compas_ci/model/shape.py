"""What follows from a grammar's structure alone: reach, recursion, size and multiplicity."""

import math
import sys
from collections import deque
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TypeVar

from compas_ci.model.grammar import Alt, Bit, Call, Expr, Grammar, Literal, Pattern, Ref, Repeat, parts
from compas_ci.model.graphs import unions

T = TypeVar("T")

# Derivations are walked by recursion. From Python 3.11 that takes no C stack.
RECURSION_LIMIT = 50_000


class Shape:
    def __init__(self, grammar: Grammar) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        self.grammar = grammar
        self.below: dict[Expr, tuple[Expr, ...]] = {}
        """The parts of each site; for a reference, the rule's body."""
        self.above: dict[Expr, list[Expr]] = {grammar.start: []}
        self.owner: dict[Expr, str] = {}
        """The key of the rule in which each site is written."""
        self.order: list[Expr] = []
        """Every site, parts before the whole except around a recursion."""
        self._visit(grammar.start, grammar.start.key)
        self.symbol_bit = {
            name: 1 << at for at, name in enumerate(dict.fromkeys(r.name for r in grammar.rules.values()))
        }

    def _visit(self, expr: Expr, key: str) -> None:
        self.owner[expr] = key
        if isinstance(expr, Ref):
            key = expr.key
            self.below[expr] = (self.grammar.rules[key].body,)
        else:
            self.below[expr] = parts(expr)
        for part in self.below[expr]:
            self.above.setdefault(part, []).append(expr)
            if part not in self.below:
                self._visit(part, key)
        self.order.append(expr)

    def solve(self, bottom: T, step: Callable[[Expr, Mapping[Expr, T]], T]) -> dict[Expr, T]:
        """The fixed point of `step`, which computes a site's value from those of its parts."""
        table = dict.fromkeys(self.order, bottom)
        queue, queued = deque(self.order), set(self.order)
        while queue:
            expr = queue.popleft()
            queued.discard(expr)
            value = step(expr, table)
            if value != table[expr]:
                table[expr] = value
                for whole in self.above[expr]:
                    if whole not in queued:
                        queued.add(whole)
                        queue.append(whole)
        return table

    def gather(self, own: Callable[[Expr], int]) -> dict[Expr, int]:
        """For each site, the union of the masks of all sites at or below it."""
        return unions(reversed(self.order), self.below.__getitem__, own)

    def _own_symbol(self, expr: Expr) -> int:
        return self.symbol_bit[expr.name] if isinstance(expr, Ref) else 0

    @cached_property
    def symbols(self) -> dict[Expr, int]:
        """The symbols that can occur at or below each site, as a mask of `symbol_bit`."""
        return self.gather(self._own_symbol)

    def recurses(self, expr: Expr) -> bool:
        """Whether the site can lead back to the rule in which it is written."""
        return bool(self.symbols[expr] & self.symbol_bit[self.grammar.rules[self.owner[expr]].name])

    def sizes(
        self,
        allowed: Callable[[Expr, int], bool] = lambda _expr, _side: True,
        overhead: float = 1 / 64,
        extra: Callable[[Expr, int], float] = lambda _expr, _side: 0,
    ) -> dict[Expr, float]:
        """The size of each site's smallest derivation: its bytes, plus `overhead` for each node.

        `allowed(site, side)` can rule out a branch of an alternative, or the empty (0) or
        non-empty (1) side of a repetition. A site without a derivation gets infinity.
        `extra(site, side)` is added for a branch, or for a pattern, which counts as one byte.
        """

        def step(expr: Expr, table: Mapping[Expr, float]) -> float:
            size: float
            if isinstance(expr, Literal):
                size = len(expr.value)
            elif isinstance(expr, Pattern | Bit):
                size = 1 + extra(expr, 0)
            elif isinstance(expr, Alt):
                branches = (table[item] + extra(expr, at) for at, item in enumerate(expr.items) if allowed(expr, at))
                size = min(branches, default=math.inf)
            elif isinstance(expr, Repeat):
                if expr.low == 0 and allowed(expr, 0):
                    size = 0
                else:
                    size = max(expr.low, 1) * table[expr.item] if allowed(expr, 1) else math.inf
            else:
                size = sum(table[part] for part in self.below[expr])
            return size + overhead

        return self.solve(math.inf, step)

    @cached_property
    def repeated(self) -> set[str]:
        """The symbols that one input can have more than once."""
        symbols = self.symbols
        twice = 0
        for expr in (expr for expr in self.order if not isinstance(expr, Alt)):
            seen = self._own_symbol(expr)
            for part in self.below[expr]:
                twice |= seen & symbols[part]
                seen |= symbols[part]
            if isinstance(expr, Repeat) and expr.high != 1:
                twice |= symbols[expr.item]
        return {name for name, bit in self.symbol_bit.items() if twice & bit}

    def once(self, expr: Expr) -> bool:
        """Whether no input passes this site twice."""
        key = self.owner[expr]
        body = self.grammar.rules[key].body
        while expr is not body and self.above[expr]:
            expr = self.above[expr][0]
            if isinstance(expr, Repeat) and expr.high != 1:
                return False
        return self.grammar.rules[key].name not in self.repeated

    def resolve(self, expr: Expr) -> Expr:
        """The first expression behind a chain of references."""
        for _ in self.grammar.rules:
            if not isinstance(expr, Ref):
                break
            expr = self.below[expr][0]
        return expr

    @cached_property
    def calls(self) -> list[Call]:
        return [expr for expr in self.order if isinstance(expr, Call)]
