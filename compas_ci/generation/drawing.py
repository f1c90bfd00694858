"""The compiled generator: one closure for each site of the grammar.

Size is governed by *fuel*, which each repeated item and each recursive step uses up. Without
fuel, recursion takes the shortest way out and repetitions stay near their minimum. Choices that
do not recurse stay free, so that the end of an input is as varied as its start.
"""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from math import floor
from random import Random

from compas_ci.errors import SpecError
from compas_ci.generation.steering import Steering
from compas_ci.generation.tables import Tables
from compas_ci.model.derivation import BITS, Node, assemble, bits_of, concatenate
from compas_ci.model.grammar import Alt, Call, Expr, Pattern, Ref, Repeat, Seq
from compas_ci.spec.parsing import terminal_kind
from compas_ci.spec.patterns import characters, draw_count, run_drawer, site_drawer
from compas_ci.spec.runtime import Discard, describe
from compas_ci.spec.views import View

MOST_ITEMS = 1_000_000
"""In one repetition whose count is computed."""

_LAST_FUEL = -12
"""Below this, a forced value takes the way that is sure to end."""
_MOST_NEEDS = 300
"""Sets of values whose closures are kept, besides one for each single value."""
_MOST_MOVED = 6
"""More values than this stay in their known placement: looking for another takes too long."""

Draw = Callable[[], Node]
_Move = tuple[int, int, list[int]]
"""The part that has a value, the value, and all parts that could."""

# The closures fill their nodes in themselves: going through `Node.__init__` takes twice as long.
_blank = object.__new__


@dataclass(slots=True)
class State:
    rng: Random = field(default_factory=Random)
    fuel: int = 0
    last: dict[str, Node] = field(default_factory=dict)
    """The latest derivation of each symbol that a computed repetition reads."""


class _Closures(dict[Expr, Draw]):
    """Compiles each site when it is first drawn."""

    def __init__(self, compile_site: Callable[[Expr], Draw]) -> None:
        self._compile = compile_site

    def __missing__(self, expr: Expr) -> Draw:
        draw = self[expr] = self._compile(expr)
        return draw


class Drawer:
    """Draws derivations that have no forbidden value."""

    def __init__(self, steering: Steering, state: State) -> None:
        self.steering, self.state = steering, state
        self.shape, self.marks, self.runtime = steering.shape, steering.model.marks, steering.model.runtime
        self.free = _Closures(self._compile)
        self._steered: dict[int, _Closures] = {}
        self._random = state.rng.random
        searches = [s for e in self.runtime.computed for code in e.bounds or () for _, s in code.searches]
        self._remembered = {list(search.names())[-1] for search in searches}
        self._tables = Tables(steering, self._remembered)

    def rule(self, expr: Expr) -> str:
        return self.shape.grammar.rules[self.shape.owner[expr]].name

    def _compile(self, expr: Expr) -> Draw:
        if table := self._tables[expr]:
            nodes, size, random = table.nodes, len(table.nodes), self._random
            return (lambda: nodes[floor(random() * size)]) if table.is_choice else repeat(nodes[0]).__next__
        if isinstance(expr, Pattern):
            return self._pattern(expr)
        if isinstance(expr, Ref):
            return self._ref(expr)
        if isinstance(expr, Alt):
            return self._alt(expr)
        if isinstance(expr, Repeat):
            return self._repeat(expr)
        if isinstance(expr, Call):
            return self._call(expr, [0] * len(expr.args), 0)
        assert isinstance(expr, Seq)
        return self._seq(expr, [0] * len(expr.items))

    def _pattern(self, expr: Pattern) -> Draw:
        try:
            text, kind = site_drawer(expr, self.state.rng, self.rule(expr)), terminal_kind(expr)
        except (KeyError, ValueError) as error:
            raise SpecError(f"<{self.rule(expr)}>: cannot draw from {expr.source!r}: {error}") from None

        def draw() -> Node:
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, (), None
            node.data, node.mask = text(), kind
            return node

        return draw

    def _ref(self, expr: Ref, need: int = 0) -> Draw:
        free, body, last = self._having(need), self.shape.below[expr][0], self.state.last
        inner: Draw

        def first() -> Node:
            """The rule is compiled only now, since it may lead back here."""
            nonlocal inner
            inner = free[body]
            return inner()

        inner = first

        def draw() -> Node:
            kid = inner()
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, (kid,), None
            node.data, node.mask = kid.data, kid.mask
            return node

        def remembered() -> Node:
            node = last[expr.name] = draw()
            return node

        return remembered if expr.name in self._remembered else draw

    def _seq(self, expr: Seq, shares: Sequence[int]) -> Draw:
        draws = [self._having(share)[item] for item, share in zip(expr.items, shares, strict=True)]
        if expr.shuffled:
            return lambda: assemble(self.marks, expr, [d() for d in self.state.rng.sample(draws, len(draws))])
        join = concatenate if self.runtime.parser.kinds[expr] & BITS else b"".join

        def draw() -> Node:
            kids, pieces, mask = [], [], 0
            for item in draws:
                kid = item()
                kids.append(kid)
                pieces.append(kid.data)
                mask |= kid.mask
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, kids, None
            node.data, node.mask = join(pieces), mask
            return node

        return draw

    def _alt(self, expr: Alt) -> Draw:
        steering, state, random, free = self.steering, self.state, self._random, self.free
        branches = steering.branches(expr)
        least = min(steering.sizes[expr.items[at]] for at in branches)
        items = expr.items
        every = [(at, free[items[at]], steering.side(expr, at), self.shape.recurses(items[at])) for at in branches]
        exits = [option for option in every if not option[3] or steering.sizes[items[option[0]]] == least]

        def draw() -> Node:
            options = every if state.fuel > 0 else exits
            at, item, mark, recursive = options[floor(random() * len(options))]
            if recursive:
                state.fuel -= 2
            kid = item()
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, (kid,), at
            node.data, node.mask = kid.data, kid.mask | mark
            return node

        return draw

    def count(self, expr: Repeat, mean: float = 1.6) -> int:
        low, high = self.steering.counts(expr)
        if expr.bounds:
            low, high = self._computed(expr)
        return low if low == high else draw_count(self._random, low, high, mean)

    def _computed(self, expr: Repeat) -> tuple[int, int]:
        """A first guess at computed bounds. The checker has the last word."""
        bounds = []
        for code in expr.bounds or ():
            nodes = {name: self.state.last.get(list(search.names())[-1]) for name, search in code.searches}
            if not all(nodes.values()):
                return 1, 2
            try:
                views = {name: View(self.runtime.parser, node) for name, node in nodes.items() if node}
                bounds.append(int(self.runtime.evaluate(code, views)))
            except SpecError:
                raise
            except Exception as error:
                raise Discard(f"the computed count in <{self.rule(expr)}> raised {describe(error)}") from None
        low, high = max(bounds[0], 0), bounds[1]
        if not low <= min(high, MOST_ITEMS):
            raise Discard(f"the computed count in <{self.rule(expr)}> is {low} to {high}")
        return low, high

    def run(self, expr: Repeat) -> Callable[[int], Node] | None:
        """For mere characters: draws a leaf of so many."""
        if not self.runtime.parser.is_plain_run(expr) or not (found := characters(self.shape, expr.item)):
            return None
        text, kind = run_drawer(found[1], self.state.rng), self.runtime.parser.kinds[expr]
        encoding = "latin-1" if found[0] else "utf-8"
        return lambda count: Node(expr, (), text(count).encode(encoding), kind if count else 0)

    def _repeat(self, expr: Repeat) -> Draw:
        state, random, free, item = self.state, self._random, self.free, expr.item
        low, high = self.steering.counts(expr)
        if run := self.run(expr):
            if expr.bounds or low == high:
                return lambda: run(self.count(expr, 4))
            return lambda: run(draw_count(random, low, high, 4))
        empty, present = assemble(self.marks, expr, ()), self.steering.side(expr, 1)
        recursive, is_fixed = self.shape.recurses(item), bool(expr.bounds) or low == high
        cost = 0 if is_fixed or (high == 1 and not recursive) else 1
        join = concatenate if self.runtime.parser.kinds[expr] & BITS else b"".join

        def optional() -> Node:
            if random() < 0.5:
                return empty
            kid = free[item]()
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, (kid,), None
            node.data, node.mask = kid.data, kid.mask | present
            return node

        def draw() -> Node:
            if is_fixed:
                count = self.count(expr)
            elif state.fuel > 0 or not cost:
                count = draw_count(random, low, high, 1.6)
            else:
                count = low if recursive or random() < 0.5 else low + 1
            if not count:
                return empty
            state.fuel -= count * cost
            kids, pieces, mask, one = [], [], present, free[item]
            for _ in range(count):
                kid = one()
                kids.append(kid)
                pieces.append(kid.data)
                mask |= kid.mask
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, kids, None
            node.data, node.mask = join(pieces), mask
            return node

        return optional if high == 1 and not is_fixed and not cost else draw

    def _call(self, expr: Call, shares: Sequence[int], need: int) -> Draw:
        draws = [self._having(share)[arg] for arg, share in zip(expr.args, shares, strict=True)]
        hidden, forbidden = self.steering.model.call_masks[expr], self.steering.forbidden
        rest, random, call = need & ~self.steering.steerable(expr, need), self._random, self.runtime.call
        # What Python decides by itself can only be had by asking again.
        tries = range(1 if self.runtime.stateful or not (rest or forbidden) else 24)

        def draw() -> Node:
            args = []
            for arg in draws:
                args.append(arg())
            for _ in tries:
                node = call(expr, args, (floor(random() * 2**48), need & hidden, forbidden & hidden))
                if not (rest and rest & ~node.mask) and not node.mask & forbidden:
                    break
            return node

        return draw

    def draw(self, expr: Expr, need: int = 0) -> Node:
        """A derivation with each value in `need`, which the site must be able to hold."""
        return self._having(need)[expr]()

    def _having(self, need: int) -> _Closures:
        """The closures that put these values into what they draw."""
        if not need:
            return self.free
        if (found := self._steered.get(need)) is None:
            if len(self._steered) > _MOST_NEEDS + len(self.steering.model.values):
                self._steered.clear()
                gc.collect()  # Closures refer to each other, and the command seldom looks for cycles.
            found = self._steered[need] = _Closures(lambda expr: self._steer(expr, need))
        return found

    def _steer(self, expr: Expr, need: int) -> Draw:
        if isinstance(expr, Ref):
            return self._ref(expr, need)
        if isinstance(expr, Alt):
            return self._steered_alt(expr, need)
        shares, state, reach = self.steering.way(expr, need), self.state, self.steering.reach
        if isinstance(expr, Repeat):
            return self._steered_repeat(expr, shares)
        parts = expr.args if isinstance(expr, Call) else self.shape.below[expr]
        is_settled = all(not reach[part] & need & ~share for part, share in zip(parts, shares, strict=True))
        assert isinstance(expr, Seq | Call)

        def compiled(moved: Sequence[int]) -> Draw:
            return self._call(expr, moved, need) if isinstance(expr, Call) else self._seq(expr, moved)

        if is_settled or need.bit_count() > _MOST_MOVED:
            return compiled(shares)
        dealt: dict[tuple[int, ...], Draw] = {}
        moves = [
            (source, bit, [at for at, part in enumerate(parts) if reach[part] & bit])
            for source, share in enumerate(shares)
            for bit in bits_of(share)
        ]

        def draw() -> Node:
            moved = shares if state.fuel <= _LAST_FUEL else self._deal(parts, shares, moves)
            if len(dealt) > 64:
                dealt.clear()
            return (dealt.get(moved) or dealt.setdefault(moved, compiled(moved)))()

        return draw

    def _steered_alt(self, expr: Alt, need: int) -> Draw:
        steering, state, random = self.steering, self.state, self._random
        options = {}
        for at in steering.takers(expr, need) if need.bit_count() <= _MOST_MOVED else [steering.way(expr, need)]:
            item, mark = expr.items[at], steering.side(expr, at)
            if steering.can_hold(item, need & ~mark):
                options[at] = (at, item, self._having(need & ~mark), mark, 2 * self.shape.recurses(item))
        # Mostly take the value right here, and at times deeper down.
        every = [*options.values(), *[o for o in options.values() if need & o[3]] * (2 * len(options) - 2)]
        surest = options[steering.way(expr, need)]

        def draw() -> Node:
            at, item, closures, mark, cost = every[floor(random() * len(every))] if state.fuel > _LAST_FUEL else surest
            state.fuel -= cost
            kid = closures[item]()
            node = _blank(Node)
            node.expr, node.kids, node.choice = expr, (kid,), at
            node.data, node.mask = kid.data, kid.mask | mark
            return node

        return draw

    def _steered_repeat(self, expr: Repeat, shares: Sequence[int]) -> Draw:
        state, random, free, item = self.state, self._random, self.free, expr.item
        least = max(len(shares), self.steering.counts(expr)[0]) if shares else 0
        cost, steered = expr.high != 1 or self.shape.recurses(expr), [self._having(share) for share in shares]

        def draw() -> Node:
            may_grow = shares and expr.high != 1 and (state.fuel > 0 or expr.bounds)
            count = max(least, self.count(expr)) if may_grow else least
            state.fuel -= count * cost
            turns = [free] * (count - len(steered))
            for closures in steered:
                turns.insert(int(random() * (len(turns) + 1)), closures)
            return assemble(self.marks, expr, [closures[item]() for closures in turns])

        return draw

    def _deal(self, parts: Sequence[Expr], shares: Sequence[int], moves: Sequence[_Move]) -> tuple[int, ...]:
        """Moves values from a known placement to other parts that can hold them too."""
        holds, moved = self.steering.can_hold, list(shares)
        for source, bit, takers in moves:
            at = takers[floor(self._random() * len(takers))]
            if at != source and holds(parts[at], moved[at] | bit) and holds(parts[source], moved[source] ^ bit):
                moved[source] ^= bit
                moved[at] |= bit
                self.state.fuel -= 1
        return tuple(moved)
