"""Which of a failing input's values the failure needs.

A value is needed if no input without it was found to fail. Two kinds are tried: the reduced input
with that one choice made otherwise, and fresh inputs that have the other values but not this one.
For a mutated input, such inputs are given the same damage.
"""

import contextlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from compas_ci.errors import EmptySlice
from compas_ci.findings.reduction import Reducer, Spent, Test, with_damage
from compas_ci.generation.editing import editable
from compas_ci.generation.generator import Generator
from compas_ci.generation.mutation import Mutant
from compas_ci.model.derivation import KINDS, Node, assemble, own_mask, whole_bytes
from compas_ci.model.grammar import Alt, Call, Repeat
from compas_ci.model.slices import Recipe, Slice

_FRESH = 6
"""Fresh rivals for one value. A failure that half of them would show is then missed once in 64 times."""
_MOST_EDITS = 200
"""For one value. Where it occurs many times, the ways to take each one out multiply."""


class _Search:
    def __init__(self, generator: Generator, reducer: Reducer, valid: bool) -> None:
        self.generator, self.model, self.reducer, self.valid = generator, generator.model, reducer, valid
        self._edits_left = 0

    def _otherwise(self, node: Node, bit: int, others: int) -> Iterator[partial[Node]]:
        """The ways to make this node's choice differently."""
        expr, tools = node.expr, self.generator.tools(Slice())
        if isinstance(expr, Alt):
            for at in tools.drawer.steering.branches(expr)[:12]:
                if at != node.choice:
                    yield partial(self.reducer.other_branch, node, at, True)
                    yield partial(self._around, expr, at, node)
        elif isinstance(expr, Repeat):
            yield partial(self._toggled, expr, node)
        if isinstance(expr, Alt | Call):
            with contextlib.suppress(EmptySlice):
                without = self.generator.tools(Slice((), tuple(self.model.labels(bit))))
                yield from [partial(without.repairer.redraw, node, others)] * 4

    def _toggled(self, expr: Repeat, node: Node) -> Node:
        return assemble(self.model.marks, expr, [] if node.kids else [self.reducer.smallest(expr.item)])

    def _around(self, expr: Alt, at: int, node: Node) -> Node:
        """Another branch, drawn with the values inside this one that it can hold."""
        drawer = self.generator.tools(Slice()).drawer
        need = node.kids[0].mask & ~KINDS & drawer.steering.reach[expr.items[at]]
        drawer.state.fuel = 4
        kid = drawer.draw(expr.items[at], need if drawer.steering.can_hold(expr.items[at], need) else 0)
        return assemble(self.model.marks, expr, [kid], at)

    def edits(self, root: Node, bit: int, others: int, depth: int = 0) -> Iterator[Node]:
        """Inputs much like this one that lack the value."""
        if not depth:
            self._edits_left = _MOST_EDITS
        for path, node in editable(root):
            hidden = self.model.call_masks[node.expr] & node.mask if isinstance(node.expr, Call) else 0
            if (own_mask(self.model.marks, node.expr, node.kids, node.choice) | hidden) & bit:
                for edit in self._otherwise(node, bit, others):
                    self._edits_left -= 1
                    if self._edits_left < 0:
                        return
                    if (edited := self.reducer.edited(root, path, edit)) is None:
                        continue
                    if not edited.mask & bit:
                        yield edited
                    elif depth < 6 and (rest := next(self.edits(edited, bit, others, depth + 1), None)):
                        yield rest  # The value occurs more than once.
                return

    def strangers(self, bit: int, others: list[str]) -> Iterator[Node]:
        """Fresh inputs that lack the value, and have as many of the others as they can, the first ones first."""
        forbidden, logic, kept = tuple(self.model.labels(bit)), self.generator.logic, list[str]()
        for value in others[:12]:
            if logic.allows(Slice((*kept, value), forbidden)):
                kept.append(value)
        with contextlib.suppress(EmptySlice):
            for index in range(_FRESH):
                yield self.generator.make(Recipe(0, Slice(tuple(kept), forbidden), index)).tree

    def moved(self, root: Node, bit: int, others: int) -> Iterator[Node]:
        """For a mutated input: a part of it, damage and all, in a place that does without the value."""
        if not isinstance(self.reducer.given, Mutant):
            return
        with contextlib.suppress(EmptySlice):
            without = Reducer(self.generator, lambda *_: False, self.valid, tuple(self.model.labels(bit)))
            roots = (without.edited(root, (), edit) for edit in without.moves(root, others))
            yield from islice((one for one in roots if one and not one.mask & bit), _FRESH)

    def needed(self, root: Node, needed: int, fails: Test) -> int:
        """What is left of `needed` once each value has been tried. A second round has fewer in its way."""
        model, logic = self.model, self.generator.logic
        shown = 0
        try:
            for _ in range(2):
                before, untried, tried = needed, model.labels(needed), list[str]()
                while untried := [value for value in untried if model.bit[value] & needed]:
                    # Inner choices first: changing an outer one throws away what is inside it.
                    inner = (
                        v for v in untried[::-1] if not any(o != v and logic.implies(Slice((o,)), v) for o in untried)
                    )
                    untried.remove(value := next(inner, untried[-1]))
                    others = [v for v in (*tried, *untried[::-1]) if model.bit[v] & needed]
                    if not any(logic.implies(Slice((v,)), value) for v in others):
                        bit = model.bit[value]
                        far = self.strangers(bit, others) if self.valid else self.moved(root, bit, needed & ~bit)
                        rivals = chain(self.edits(root, bit, needed & ~bit), far)
                        needed &= next((r.mask for r in rivals if fails(whole_bytes(r.data), r.mask)), needed)
                        tried.append(value)
                        shown |= bit
                if needed == before:
                    break
        except Spent:
            return needed & shown  # A value that was never tried is not known to be needed.
        return needed


def _behind_damage(generator: Generator, mutant: Mutant, needed: int, fails: Test) -> int:
    """Damage can make one leaf of a whole subtree, whose values no edit gets at. In the valid input, edits do."""
    damage = with_damage(mutant, fails)

    def fails_damaged(data: bytes, mask: int) -> bool:
        return damage(data, mask) is not None

    reducer = Reducer(generator, fails_damaged, valid=True)
    root = reducer.reduce(mutant.origin, thorough=False)
    return _Search(generator, reducer, valid=True).needed(root, needed & root.mask, fails_damaged)


def needed_values(
    generator: Generator, reducer: Reducer, root: Node, fails: Test, valid: bool, among: int = -1
) -> tuple[str, ...]:
    if not root.data and not valid:
        return ()
    model = generator.model
    generator.seed("needs")
    needed = root.mask & among & ~KINDS & ~model.mask(generator.logic.fixed.required)
    needed = _Search(generator, reducer, valid).needed(root, needed, fails)
    leaves = (node for _, node in editable(root) if not node.kids)
    is_hidden = any(leaf.mask & needed & ~own_mask(model.marks, leaf.expr, (), leaf.choice) for leaf in leaves)
    if isinstance(reducer.given, Mutant) and is_hidden:
        needed = _behind_damage(generator, reducer.given, needed, fails)
    return plainest(generator, model.labels(needed))


def plainest(generator: Generator, values: list[str]) -> tuple[str, ...]:
    """Without the values that others imply; but `x.y=present` keeps the choice that `x` is."""
    logic, kept = generator.logic, list(values)
    for value in sorted(values, key=lambda value: not value.endswith(("=present", "=absent"))):
        others = [v for v in kept if v != value and logic.implies(Slice((v,)), value)]
        is_owner = any(
            v.endswith(("=present", "=absent")) and v.startswith(value.partition("=")[2] + ".") for v in others
        )
        if others and not is_owner:
            kept.remove(value)
    return tuple(kept)
