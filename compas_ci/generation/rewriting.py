"""A grammar whose derivations are those of a slice.

Forbidden sides are cut. A required value is handed down from the start symbol: each rule on its
way gets a *variant* that must produce it, with one branch for each place where it can be. Derivation
trees keep their shape wherever code might look at it. What cannot be done so is left to a guard.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice, product

from compas_ci.features.certain import EVERYTHING, certain
from compas_ci.features.model import FeatureModel
from compas_ci.generation.steering import Steering
from compas_ci.model.clauses import has_index
from compas_ci.model.derivation import BYTES, bits_of
from compas_ci.model.grammar import Alt, Call, Expr, Literal, Ref, Repeat, Seq, sites

MOST_PLACEMENTS = 64
"""Ways to place the values in one sequence or repetition that are written out."""
MOST_VARIANTS = 2000
_MOST_TRIED = 20_000

Variant = tuple[str, int, int]
"""A symbol, the mask of the values that it must produce and, unless 0, one of the ways to do so."""
Markers = Mapping[tuple[Expr, int], str]
"""The empty symbol to put after a side of a choice, so that a guard can see the side in a tree."""
_NOTHING = Seq(())


def _sequence(items: Sequence[Expr]) -> Expr:
    flat = [part for item in items for part in (item.items if isinstance(item, Seq) and not item.shuffled else [item])]
    return flat[0] if len(flat) == 1 else Seq(tuple(flat)) if flat else _NOTHING


def _repetition(item: Expr, low: int, high: int | None) -> Expr:
    if high == 0 or item is _NOTHING:
        return _NOTHING
    return item if low == high == 1 else Repeat(item, low, high)


def _subsets(mask: int) -> Iterator[int]:
    bits = list(bits_of(mask))
    return (sum(some) for size in range(len(bits), 0, -1) for some in combinations(bits, size))


def _certain(steering: Steering) -> dict[Expr, int]:
    """The values that every derivation of each site has."""
    marks = steering.model.marks.items()
    allowed = {site: [EVERYTHING if bit & steering.forbidden else bit for bit in bits] for site, bits in marks}
    return certain(steering.model, allowed)


def rewrite(
    model: FeatureModel, required: int, forbidden: int, pinned: Collection[str], markers: Markers
) -> "Rewriting":
    """`pinned` symbols are known by name to clauses or Python, and so cannot have copies."""
    shape, rules = model.shape, model.grammar.rules
    # A generator's output is parsed with the rules below it, so those must stay whole.
    contexts = Counter(rule.name for rule in rules.values())
    whole = {
        rule.name: f"<{rule.name}> is also what a generator's output is parsed with"
        for rule in rules.values()
        if rule.observed or contexts[rule.name] > 1
    }
    outputs = {site for call in shape.calls for site in sites(call.output)}
    uncut = 0
    for site, sides in model.marks.items():
        if site in outputs or rules[shape.owner[site]].name in whole:
            uncut |= sum(set(sides))
    steering = Steering(model, forbidden & ~uncut)
    if any(steering.sizes[expr.item] == math.inf > steering.sizes[expr] for expr in model.runtime.computed):
        steering = Steering(model, forbidden & sum(set[int]().union(*model.hidden)))
    certain = _certain(steering)
    while True:
        result = Rewriting(steering, certain, whole, required, markers)
        copied = {name for name, count in Counter(name for name, _, _ in result.bodies).items() if count > 1}
        if not (clashes := copied.intersection(pinned)):
            return result
        # The one nearest to the start first: those below it may then need no copy.
        name = next(name for name, _, _ in result.bodies if name in clashes)
        whole[name] = f"clauses or Python know <{name}> by name, so it cannot be copied"


class Rewriting:
    def __init__(
        self, steering: Steering, certain: Mapping[Expr, int], whole: Mapping[str, str], required: int, markers: Markers
    ) -> None:
        """`whole` has the symbols that get no variants, each with the reason."""
        self.steering, self._certain, self._whole, self._markers = steering, certain, whole, markers
        self._model, self._shape = steering.model, steering.shape
        self.keys: dict[str, str] = {}
        """For each symbol, the key of the rule that stands for it."""
        for key, rule in self._model.grammar.rules.items():
            if not rule.observed or rule.name not in self.keys:
                known = self._model.grammar.rules.get(self.keys.get(rule.name, ""))
                if not (known and isinstance(known.body, Call)):
                    self.keys[rule.name] = key
        self.bodies: dict[Variant, Expr] = {}
        self.variants: dict[str, Variant] = {}
        """What the key of each new reference means."""
        self.hidden: dict[Variant, int] = {}
        """The values that a variant's generator must choose in Python."""
        self.unforced: dict[int, str] = {}
        """Required values that the rules do not force, each with the reason."""
        self.crowded: set[str] = set()
        """Symbols in which only some of the placements are written out."""

        self._waiting: list[Variant] = []
        self._current: Variant = ("start", 0, 0)
        start = Ref("start", self.keys["start"])
        self._holds = steering.can_hold
        root = self._ref(start, required & ~certain[self._model.grammar.rules[start.key].body])
        self.start = self.variants[root.key]
        for name, need, way in self._waiting:
            self._current = (name, need, way)
            self.bodies[self._current] = self._filled(self._model.grammar.rules[self.keys[name]].body, need)

    def _leave(self, need: int, reason: str) -> int:
        for bit in bits_of(need):
            self.unforced.setdefault(bit, reason)
        return 0

    def _ref(self, ref: Ref, need: int, way: int = 0) -> Ref:
        if ref.name in self._whole:
            need = self._leave(need, self._whole[ref.name])
        elif len(self.variants) > MOST_VARIANTS:
            need = self._leave(need, f"that would take more than {MOST_VARIANTS} rules")
        key = f"{ref.name} {need} {way}"
        if key not in self.variants:
            self.variants[key] = (ref.name, need, way)
            self._waiting.append((ref.name, need, way))
        return Ref(ref.name, key)

    def _filled(self, expr: Expr, need: int) -> Expr:
        """For where the syntax does not allow nothing at all."""
        result = self._expr(expr, need)
        return self.empty(expr) if result is _NOTHING else result

    def empty(self, expr: Expr) -> Expr:
        return Literal(b"" if self._model.runtime.parser.kinds[expr] & BYTES else "")

    def _either(self, expr: Expr, ways: Iterator[Expr]) -> Expr:
        found = list(islice(ways, MOST_PLACEMENTS + 1))
        if len(found) > MOST_PLACEMENTS:
            self.crowded.add(self._current[0])
        return self._alternative(expr, found)

    def _alternative(self, expr: Expr, ways: Sequence[Expr]) -> Expr:
        return ways[0] if len(ways) == 1 else Alt(tuple(self.empty(expr) if way is _NOTHING else way for way in ways))

    def _expr(self, expr: Expr, need: int) -> Expr:
        need &= ~self._certain[expr]
        if isinstance(expr, Ref):
            return self._ref(expr, need)
        if isinstance(expr, Alt):
            return self._alt(expr, need)
        if isinstance(expr, Repeat):
            return self._repeat(expr, need)
        if isinstance(expr, Seq):
            return self._either(expr, (self._seq(expr, shares) for shares in self._placements(expr.items, need)))
        return self._call(expr, need) if isinstance(expr, Call) else expr

    def _alt(self, expr: Alt, need: int) -> Expr:
        branches = []
        for at in self.steering.branches(expr):
            if self._holds(expr.items[at], rest := need & ~self.steering.side(expr, at)):
                branches.append(self._marked(expr, at, self._expr(expr.items[at], rest)))
        return self._alternative(expr, branches)

    def _marked(self, expr: Expr, side: int, written: Expr) -> Expr:
        name = self._markers.get((expr, side))
        return _sequence([written, Ref(name, name)]) if name else written

    def _seq(self, expr: Seq, shares: Sequence[int]) -> Expr:
        items = [self._expr(item, share) for item, share in zip(expr.items, shares, strict=True)]
        items = [item for item in items if item is not _NOTHING]
        return Seq(tuple(items), True) if expr.shuffled and len(items) > 1 else _sequence(items)

    def _placements(self, parts: Sequence[Expr], need: int) -> Iterator[list[int]]:
        """Each way to give every value to one part."""
        bits, found = list(bits_of(need)), False
        takers = [[at for at, part in enumerate(parts) if self.steering.reach[part] & bit] for bit in bits]
        for places in islice(product(*takers), _MOST_TRIED):
            shares = [0] * len(parts)
            for bit, at in zip(bits, places, strict=True):
                shares[at] |= bit
            if all(map(self._holds, parts, shares)):
                found = True
                yield shares
        if math.prod(map(len, takers)) > _MOST_TRIED:
            self.crowded.add(self._current[0])
        if not found:
            yield [self._leave(need, f"<{self._current[0]}> has too many places for it")] * len(parts)

    def _may_nest(self, name: str) -> bool:
        """Whether nothing would notice one more level at this symbol."""
        if len(self.variants) + MOST_PLACEMENTS >= MOST_VARIANTS:
            return False
        walks = self._model.python.mentions("children", "_children", "sources", "parent")
        is_root = name == "start" and name not in self._shape.repeated
        return (is_root or not walks) and not any(has_index(c.formula) for c in self._model.grammar.clauses)

    def _call(self, expr: Call, need: int) -> Expr:
        own = need & self._model.call_masks[expr]
        steerable = self.steering.steerable(expr, need)
        self._leave(need & ~own & ~steerable, f"the generator of <{expr.rule}> decides on it")
        # A rule has one generator, so each placement among its arguments takes a rule of its own.
        ways, way = list(islice(self._placements(expr.args, steerable), MOST_PLACEMENTS + 1)), self._current[2]
        if len(ways) > 1 and not way and self._may_nest(expr.rule):
            ref = Ref(expr.rule, expr.rule)
            return self._either(expr, (self._ref(ref, need, number + 1) for number in range(len(ways))))
        if own:
            self.hidden[self._current] = own
        shares = ways[max(way - 1, 0)]
        if len(ways) > 1 and not way:
            reach = [self.steering.reach[arg] for arg in expr.args]
            open_bits = sum(bit for bit in bits_of(steerable) if sum(bool(mask & bit) for mask in reach) > 1)
            self._leave(open_bits, f"more than one argument of the generator of <{expr.rule}> can have it")
            shares = [share & ~open_bits for share in shares]
        args = tuple(self._ref(arg, share & ~self._certain[arg]) for arg, share in zip(expr.args, shares, strict=True))
        return Call(expr.rule, expr.code, args, self._filled(expr.output, 0))

    def _repeat(self, expr: Repeat, need: int) -> Expr:
        low, high = self.steering.counts(expr)
        if high == 0:
            return self._marked(expr, 0, _NOTHING)
        if expr.bounds:
            self._leave(need, f"the count of a repetition in <{self._current[0]}> is computed")
            return Repeat(self._filled(expr.item, 0), expr.low, expr.high, expr.bounds)
        if not need and (expr, 0) not in self._markers and (expr, 1) not in self._markers:
            return _repetition(self._expr(expr.item, 0), low, high)
        rest = need & ~self.steering.side(expr, 1)
        absent = [self._marked(expr, 0, _NOTHING)] if low == 0 and not need & ~self.steering.side(expr, 0) else []
        ways = self._spread(expr.item, max(low, 1), high, rest & ~self._certain[expr.item])
        return self._either(expr, chain(absent, (self._marked(expr, 1, way) for way in ways)))

    def _spread(self, item: Expr, low: int, high: int | None, need: int) -> Iterator[Expr]:
        """From `low` to `high` items that have the values between them."""
        if not need:
            yield _repetition(self._expr(item, 0), low, high)
            return
        if high == 0 or need & ~self.steering.reach[item]:
            return
        shares = [share for share in islice(_subsets(need), 256) if self._holds(item, share)]
        if need.bit_count() > 8:
            self.crowded.add(self._current[0])
        # How many items come before the first special one; with no upper bound, the last count is open.
        for before in range(max(low, 1) if high is None else high - (need not in shares)):
            is_open = high is None and before + 1 >= low
            for share in shares:
                left = None if high is None else high - before - 1
                for after in self._spread(item, max(low - before - 1, 0), left, need & ~share):
                    most = None if is_open else before
                    lead = _NOTHING if most == 0 else _repetition(self._expr(item, 0), before, most)
                    yield _sequence([lead, self._expr(item, share), after])
