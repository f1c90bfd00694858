"""The features of a sequence as a whole: which messages it has, and which comes after which."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from compas_ci.errors import SpecError
from compas_ci.model.derivation import BYTES, Node, assemble
from compas_ci.model.grammar import Alt, parts
from compas_ci.model.messages import lines_of, messages_of, name_of
from compas_ci.model.states import Move, States

MESSAGE_LIMIT = 100
"""Kinds of message of one party. Each two of them can make four values."""


class Relation(StrEnum):
    SENDS = "sends"
    NEXT = "next"
    LATER = "later"


@dataclass(frozen=True)
class Succession:
    """One feature. `helo.next=mail` is `mail` right after `helo`, and `helo.later=mail` some time after it."""

    name: str
    relation: Relation
    earlier: str
    """Empty for `sends`."""
    messages: tuple[str, ...]


class Fact(NamedTuple):
    """What one value says."""

    relation: Relation
    earlier: str
    message: str


def successions(states: States, taken: Collection[str]) -> Iterator[Succession]:
    """With the values that the spec allows. `taken` has the names of its other choices."""
    names = list(dict.fromkeys(site.name for site in states.messages))
    if len(names) > MESSAGE_LIMIT:
        grammar = states.shape.grammar
        raise SpecError(
            f"{grammar.name}: `{grammar.party}` has {len(names):,} kinds of message; the limit is {MESSAGE_LIMIT}."
            " Make those that the same states allow one message with alternatives."
        )
    bit = {name: 1 << at for at, name in enumerate(names)}

    def own(move: Move) -> int:
        return bit[move.message.name] if move.message else 0

    at_once = [sum(set(map(own, moves))) for moves in states.moves]
    ever = states.gather(own)
    found = {(Relation.SENDS, ""): ever[0]}
    found |= {(relation, name): 0 for name in names for relation in (Relation.NEXT, Relation.LATER)}
    for move in (move for moves in states.moves for move in moves):
        if move.message:
            found[Relation.NEXT, move.message.name] |= at_once[move.target]
            found[Relation.LATER, move.message.name] |= ever[move.target]
    for (relation, earlier), mask in found.items():
        name = f"{earlier}.{relation}".lstrip(".")
        name += "_message" if name in taken else ""
        if mask:
            yield Succession(name, relation, earlier, tuple(one for one in names if bit[one] & mask))


class Order:
    """The masks of those values."""

    def __init__(self, states: States, masks: Mapping[Succession, Sequence[int]]) -> None:
        self.states = states
        whole = states.shape.below[states.shape.grammar.start][0]
        self.options = [part for part in parts(whole) if isinstance(part, Alt) and not states.speaks(part)]
        """The sites of a subject's options: above the messages, no other choice is without one."""
        self.bits = {
            Fact(feature.relation, feature.earlier, message): bit
            for feature, bits in masks.items()
            for message, bit in zip(feature.messages, bits, strict=True)
        }
        self.mask = sum(set(self.bits.values()))
        self.of_relation = dict.fromkeys(Relation, 0)
        self.after = dict.fromkeys(["", *(site.name for site in states.messages)], 0)
        """For each message, the values that it makes possible. Those of `sends` need none."""
        self.with_ = dict.fromkeys(self.after, 0)
        """For each message, the values that it brings, of those that are possible by then."""
        for fact, bit in self.bits.items():
            self.of_relation[fact.relation] |= bit
            self.after[fact.earlier] |= bit
            self.with_[fact.message] |= bit

    def values_of(self, names: Iterable[str]) -> int:
        mask = 0
        possible = self.after[""]
        for name in names:
            mask |= possible & self.with_[name]
            possible = possible & ~self.of_relation[Relation.NEXT] | self.after[name]
        return mask

    def with_options(self, root: Node, options: Sequence[Node]) -> Node:
        """A walk passes a subject's options by. They come before the spec's own start."""
        if not options:
            return root
        whole = root.kids[0] if root.kids else Node(self.states.shape.below[root.expr][0], (), b"", 0)
        kids = [*options, *whole.kids[len(options) :]]
        return assemble({}, root.expr, [assemble({}, whole.expr, kids)])

    def finished(self, root: Node) -> Node:
        """A sequence's derivation, with the lines of its messages as its text, and with the values of their order."""
        messages = messages_of(root)
        mask = root.mask & ~self.mask | self.values_of(map(name_of, messages)) | BYTES
        return Node(root.expr, root.kids, lines_of(messages), mask, root.choice)
