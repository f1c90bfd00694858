"""Which of a failing input's values the failure needs.

A value is needed if no input without it was found to fail. Two kinds are tried: the reduced input
with that one choice made otherwise, and fresh inputs that have the other values but not this one.
"""

import contextlib
from collections.abc import Iterator
from functools import partial
from itertools import chain

from compas_ci.errors import EmptySlice
from compas_ci.findings.reduction import Reducer, Spent, Test
from compas_ci.generation.editing import editable
from compas_ci.generation.generator import Generator
from compas_ci.model.derivation import KINDS, Node, assemble, own_mask, whole_bytes
from compas_ci.model.grammar import Alt, Call, Repeat
from compas_ci.model.slices import Recipe, Slice

_FRESH = 6


class _Search:
    def __init__(self, generator: Generator, reducer: Reducer, valid: bool) -> None:
        self.generator, self.model, self.reducer, self.valid = generator, generator.model, reducer, valid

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
        for path, node in editable(root):
            hidden = self.model.call_masks[node.expr] & node.mask if isinstance(node.expr, Call) else 0
            if (own_mask(self.model.marks, node.expr, node.kids, node.choice) | hidden) & bit:
                for edit in self._otherwise(node, bit, others):
                    if (edited := self.reducer.edited(root, path, edit)) is None:
                        continue
                    if not edited.mask & bit:
                        yield edited
                    elif depth < 6 and (rest := next(self.edits(edited, bit, others, depth + 1), None)):
                        yield rest  # The value occurs more than once.
                return

    def strangers(self, bit: int, others: int) -> Iterator[Node]:
        """Fresh inputs that lack the value, and have as many of the others as they can."""
        if not self.valid:
            return
        forbidden, logic, kept = tuple(self.model.labels(bit)), self.generator.logic, list[str]()
        for value in self.model.labels(others)[:12]:
            if logic.allows(Slice((*kept, value), forbidden)):
                kept.append(value)
        with contextlib.suppress(EmptySlice):
            for index in range(_FRESH):
                yield self.generator.make(Recipe(0, Slice(tuple(kept), forbidden), index)).tree


def needed_values(generator: Generator, reducer: Reducer, root: Node, fails: Test, valid: bool) -> tuple[str, ...]:
    model, logic = generator.model, generator.logic
    search, needed = _Search(generator, reducer, valid), root.mask & ~KINDS & ~model.mask(logic.fixed.required)
    generator.seed("needs")
    untried = [value for value in model.values if model.bit[value] & needed]
    with contextlib.suppress(Spent):
        while untried := [value for value in untried if model.bit[value] & needed]:
            # Inner choices first: changing an outer one throws away what is inside it.
            inner = (v for v in reversed(untried) if not any(o != v and logic.implies(Slice((o,)), v) for o in untried))
            untried.remove(value := next(inner, untried[-1]))
            bit = model.bit[value]
            if not any(logic.implies(Slice((v,)), value) for v in model.labels(needed & ~bit)):
                rivals = chain(search.edits(root, bit, needed & ~bit), search.strangers(bit, needed & ~bit))
                needed &= next((r.mask for r in rivals if fails(whole_bytes(r.data), r.mask)), needed)
    return _plainest(generator, model.labels(needed))


def _plainest(generator: Generator, values: list[str]) -> tuple[str, ...]:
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
