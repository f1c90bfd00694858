"""Where in a grammar the values of a slice can be placed.

Forbidden values are cut out of the grammar. Required ones are handed down from the start
symbol as a mask, and each site passes them on to parts that can hold them.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from compas_ci.errors import EmptySlice
from compas_ci.features.model import FeatureModel
from compas_ci.model.derivation import bits_of
from compas_ci.model.grammar import Alt, Call, Expr, Repeat
from compas_ci.model.graphs import unions

STEP_LIMIT = 300_000
"""For placing one set of values."""


class Steering:
    def __init__(self, model: FeatureModel, forbidden: int) -> None:
        self.model, self.shape, self.forbidden = model, model.shape, forbidden
        self.sizes = self.shape.sizes(self.allowed)
        self.reach = unions(reversed(self.shape.order), self._passable, self._own_values)
        """The values that can occur at or below each site."""
        self._takers: dict[Alt, dict[int, list[int]]] = {}
        self._ways: dict[tuple[Expr, int], Any] = {}
        self._failed: set[tuple[Expr, int]] = set()
        self._doubted: set[tuple[Expr, int]] = set()
        self._steps = 0
        """Those left for the current question."""

    @property
    def remembered(self) -> int:
        return len(self._ways) + len(self._failed)

    def forget(self) -> None:
        """Frees what was remembered about placements. Not for a steering that a drawer uses."""
        self._ways.clear()
        self._failed.clear()

    def side(self, expr: Expr, at: int) -> int:
        sides = self.model.marks.get(expr)
        return sides[at] if sides else 0

    def allowed(self, expr: Expr, at: int) -> bool:
        return not self.side(expr, at) & self.forbidden

    def branches(self, expr: Alt) -> list[int]:
        return [at for at, item in enumerate(expr.items) if self.allowed(expr, at) and self.sizes[item] < math.inf]

    def takers(self, expr: Alt, need: int) -> Sequence[int]:
        """The branches in which the first of these values can occur; indexed, since there may be thousands."""
        if expr not in self._takers:
            index = self._takers[expr] = {}
            for at in self.branches(expr):
                for bit in bits_of(self.side(expr, at) | self.reach[expr.items[at]]):
                    index.setdefault(bit.bit_length(), []).append(at)
        return self._takers[expr].get((need & -need).bit_length(), ())

    def counts(self, expr: Repeat) -> tuple[int, int | None]:
        if not self.allowed(expr, 1) or self.sizes[expr.item] == math.inf:
            return 0, 0
        return max(expr.low, int(not self.allowed(expr, 0))), expr.high

    def _passable(self, expr: Expr) -> Sequence[Expr]:
        """The parts that a derivation of the site can have."""
        if self.sizes[expr] == math.inf or (isinstance(expr, Repeat) and self.counts(expr)[1] == 0):
            return ()
        return [expr.items[at] for at in self.branches(expr)] if isinstance(expr, Alt) else self.shape.below[expr]

    def _own_values(self, expr: Expr) -> int:
        if self.sizes[expr] == math.inf:
            return 0
        if isinstance(expr, Alt):
            return sum({self.side(expr, at) for at in self.branches(expr)})
        if isinstance(expr, Repeat):
            low, high = self.counts(expr)
            return (0 if low else self.side(expr, 0)) | (0 if high == 0 else self.side(expr, 1))
        return self.model.call_masks[expr] & ~self.forbidden if isinstance(expr, Call) else 0

    def steerable(self, expr: Call, need: int) -> int:
        """The part of `need` that goes to a generator's arguments; Python has to bring the rest."""
        mask = 0
        for arg in expr.args:
            mask |= self.reach[arg]
        own = self.model.call_masks[expr]
        return need & mask & ~own

    def can_hold(self, expr: Expr, need: int, steps: int | None = None) -> bool:
        """Whether one derivation of the site can have all these values. Raises `EmptySlice` after `steps`."""
        key = (expr, need)
        if not need:
            return self.sizes[expr] < math.inf
        if key in self._ways:
            return True
        if need & ~self.reach[expr] or key in self._failed:
            return False
        # Around a recursion a first answer of "no" may be premature: ask until nothing new is found.
        self._steps = steps or STEP_LIMIT
        while True:
            known, self._doubted = len(self._ways), set()
            if self._holds(expr, need):
                return True
            if len(self._ways) == known:
                self._failed |= self._doubted
                return False

    def way(self, expr: Expr, need: int) -> Any:
        """A placement that is sure to end: a branch, or the masks for the parts."""
        return self._ways[expr, need]

    def _holds(self, expr: Expr, need: int) -> bool:
        key = (expr, need)
        if not need or key in self._ways:
            return True
        if need & ~self.reach[expr] or key in self._failed or key in self._doubted:
            return False
        self._doubted.add(key)
        way = self._find_way(expr, need)
        if way is None:
            return False
        self._ways[key] = way
        self._doubted.discard(key)
        return True

    def _find_way(self, expr: Expr, need: int) -> Any:
        if isinstance(expr, Alt):
            by_size = sorted(self.takers(expr, need), key=lambda at: self.sizes[expr.items[at]])
            return next((at for at in by_size if self._holds(expr.items[at], need & ~self.side(expr, at))), None)
        if isinstance(expr, Repeat):
            if need == self.side(expr, 0):
                if self.counts(expr)[0] == 0:
                    return ()
                if not need & self.reach[expr.item]:
                    return None
            rest = need & ~self.side(expr, 1)
            slots = max(1, min(rest.bit_count(), expr.high or rest.bit_count()))
            shares = self._share([expr.item] * slots, rest)
            return None if shares is None else tuple(share for share in shares if share) or (0,)
        if isinstance(expr, Call):
            return self._share(expr.args, self.steerable(expr, need))
        return self._share(self.shape.below[expr], need)

    def _share(self, parts: Sequence[Expr], need: int) -> tuple[int, ...] | None:
        """Deals the values out to the parts, those with the fewest takers first."""
        if len(parts) == 1:
            return (need,) if self._holds(parts[0], need) else None
        takers = {bit: [at for at, part in enumerate(parts) if self.reach[part] & bit] for bit in bits_of(need)}
        shares = [0] * len(parts)
        for bit, found in takers.items():
            if len(found) == 1:
                shares[found[0]] |= bit
        if not all(self._holds(part, share) for part, share in zip(parts, shares, strict=True)):
            return None
        rest = sorted((bit for bit in takers if len(takers[bit]) != 1), key=lambda bit: len(takers[bit]))

        def deal(index: int) -> Iterator[tuple[int, ...]]:
            if index == len(rest):
                yield tuple(shares)
                return
            bit, tried = rest[index], set()
            for at in sorted(takers[bit], key=lambda at: shares[at].bit_count()):
                self._steps -= 1
                if self._steps < 0:
                    raise EmptySlice("no place was found for so many values at once; ask for fewer")
                if (parts[at], shares[at]) not in tried and self._holds(parts[at], shares[at] | bit):
                    tried.add((parts[at], shares[at]))
                    shares[at] |= bit
                    yield from deal(index + 1)
                    shares[at] ^= bit

        return next(deal(0), None)
