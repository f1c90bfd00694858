"""Reducing and naming for a sequence of messages: first the messages, then what is inside them.

A valid sequence stays the start of a conversation that the spec allows, since a party may hang up at any time.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, pairwise

from compas_ci.features.order import Fact, Relation
from compas_ci.findings.needs import needed_values, plainest
from compas_ci.findings.reduction import Edit, Reducer, Spent, Test, reduce_bytes
from compas_ci.generation.editing import editable
from compas_ci.generation.sequences import SequenceGenerator
from compas_ci.model.derivation import Node, Path, own_mask, whole_bytes
from compas_ci.model.messages import as_lines, messages_of, name_of, placed_messages
from compas_ci.spec.runtime import Discard

_SHORT = 12
"""In messages. For so few, every run and every pair of them is tried."""
_LONGEST_REPLACED = 4
"""Messages for which one other may do, such as the steps of a login."""


def _without_last(messages: Sequence[Node]) -> Iterator[list[Node]]:
    """What follows the failure goes first, which leaves far fewer runs and pairs to try."""
    for size in sorted({len(messages) // 2, len(messages) - 1}) if len(messages) > 1 else ():
        yield list(messages[:size])


def _without_some(messages: Sequence[Node]) -> Iterator[list[Node]]:
    """The greatest gain first; and the end first, which often follows the failure."""
    size = len(messages)
    is_short = size <= _SHORT
    for width in range(size, 0, -1):
        if is_short or width.bit_count() == 1 or width <= _LONGEST_REPLACED:
            step = 1 if is_short or width <= _LONGEST_REPLACED else width
            yield from ([*messages[:start], *messages[start + width :]] for start in range(size - width, -1, -step))
    for pair in combinations(range(size), 2) if is_short else ():
        yield [message for at, message in enumerate(messages) if at not in pair]


class SequenceReducer(Reducer):
    def __init__(self, generator: SequenceGenerator, fails: Test, valid: bool) -> None:
        super().__init__(generator, fails, valid)
        self._sequences = generator

    def _sweep(self, passes: Sequence[Callable[[Node], Iterator[Edit]]], path: Path = ()) -> None:
        """Only inside the messages, so that their order stays."""
        for inside in [path] if path else [at for at, _ in placed_messages(self.best)]:
            super()._sweep(passes, inside)

    def moves(self, root: Node, holding: int) -> Iterator[Edit]:
        return iter(())

    def _failing(self, messages: Sequence[Node], fails: Test) -> Node | None:
        make = self._sequences.in_order if self._valid else self._sequences.in_any_order
        root = make(messages, self.best.mask)
        return root if root and fails(whole_bytes(root.data), root.mask) else None

    def _least_of_kinds(self, but: Sequence[Node] = ()) -> list[Node]:
        found = []
        for site in self._sequences.kinds:
            if site.name not in map(name_of, but) and self._steering.can_hold(site, 0):
                with contextlib.suppress(Discard), self._sequences.batch():
                    found.append(self._sequences.mended(self.smallest(site)))
        return found

    def _with_one_for_many(self, messages: Sequence[Node]) -> Iterator[list[Node]]:
        others = self._least_of_kinds() if self._valid and len(messages) <= _SHORT else []
        for width in range(min(_LONGEST_REPLACED, len(messages)), 1, -1):
            for start in range(len(messages) - width + 1):
                yield from ([*messages[:start], other, *messages[start + width :]] for other in others)

    def _shorten_by(self, shorter_ones: Callable[[Sequence[Node]], Iterator[list[Node]]]) -> None:
        while True:
            tries = (self._failing(messages, self._fails) for messages in shorter_ones(messages_of(self.best)))
            root = next(filter(None, tries), None)
            if root is None:
                return
            self.best = root

    def reduce(self, root: Node, thorough: bool = True) -> Node:
        self.best = root if self._valid else self._sequences.in_any_order(messages_of(root), root.mask)
        with contextlib.suppress(Spent):
            self._shorten_by(_without_last)
            self._shorten_by(_without_some)
            self._shorten_by(self._with_one_for_many)
            super().reduce(self.best, thorough)
            self._shorten_by(_without_some)
        self.given = self.best
        return self.best

    def least_bytes(self) -> bytes:
        """Of the reduced sequence. A damaged one is also cut as bytes, message by message."""
        texts = [whole_bytes(message.data) for message in messages_of(self.best)]
        for at in range(0 if self._valid else len(texts)):

            def fails(text: bytes, at: int = at) -> bool:
                return self._fails(as_lines([*texts[:at], text, *texts[at + 1 :]]), self.best.mask)

            texts[at] = reduce_bytes(texts[at], fails)
        return as_lines(texts)

    def _bit(self, relation: Relation, earlier: str, message: Node) -> int:
        return self._sequences.order.bits.get(Fact(relation, earlier, name_of(message)), 0)

    def _fails_with_other(self, start: int, end: int, but: Sequence[Node], fails: Test) -> bool:
        """With a message of some other kind in place of a range."""
        messages = messages_of(self.best)
        others = self._least_of_kinds(but)
        return any(self._failing([*messages[:start], other, *messages[end:]], fails) for other in others)

    def _only_opens(self, message: Node) -> bool:
        """Every sequence starts with it and has it only there, so that all else comes later."""
        is_fixed = self._bit(Relation.SENDS, "", message) & self._model.mask(self._sequences.logic.fixed.required)
        return bool(is_fixed) and not any(self._bit(Relation.LATER, one.name, message) for one in self._sequences.kinds)

    def _needed_order(self, fails: Test) -> Iterator[int]:
        """Of the messages that no other kind can stand in for: each with the one before it."""
        messages = messages_of(self.best)
        needed = []
        for at, message in enumerate(messages[:_SHORT]):
            if message.kids and not self._fails_with_other(at, at + 1, [message], fails):
                needed.append(at)
                yield self._bit(Relation.SENDS, "", message)
        for first, second in pairwise(needed):
            pair = [messages[first], messages[second]]
            if not self._only_opens(pair[0]):
                yield self._bit(Relation.LATER, name_of(pair[0]), pair[1])
            if second == first + 1 and not self._fails_with_other(second, second, pair, fails):
                yield self._bit(Relation.NEXT, name_of(pair[0]), pair[1])

    def needed(self, fails: Test) -> tuple[str, ...]:
        """The way through the spec's states is not named, since the order of the messages says it."""
        order = 0
        with contextlib.suppress(Spent):
            for bit in self._needed_order(fails):
                order |= bit
        inside = 0
        options = [node for _, node in editable(self.best) if node.expr in self._sequences.order.options]
        for _, node in (placed for part in (*options, *messages_of(self.best)) for placed in editable(part)):
            inside |= own_mask(self._model.marks, node.expr, node.kids, node.choice)
        values = needed_values(self._sequences, self, self.best, fails, valid=False, among=inside)
        return plainest(self._sequences, [*self._model.labels(order), *values])
