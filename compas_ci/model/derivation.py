"""How one input came from the grammar. One type serves generation, labels, mutation and reduction."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from compas_ci.model.grammar import Alt, Expr, Repeat, Seq

# The lowest bits of a mask say which kinds of terminal a text is made of. Values take the rest.
TEXT, BYTES, BITS = 1, 2, 4
KINDS = TEXT | BYTES | BITS
FIRST_VALUE_BIT = 3

Marks = Mapping[Expr, tuple[int, ...]]
"""The value mask of each side of a choice: a branch each, or (absent, present) for a repetition."""

Path = tuple[int, ...]


class Node:
    """The derivation of one expression. Never changed once built, so edits share subtrees.

    A node without `kids` is a leaf whatever its expression is: a run of plain characters, or
    what a mutation put there.
    """

    __slots__ = ("choice", "data", "expr", "kids", "mask")

    def __init__(self, expr: Expr, kids: Sequence["Node"], data: Any, mask: int, choice: Any = None) -> None:
        self.expr = expr
        self.kids = kids
        self.data = data
        """The text as bytes, or as a string of 0 and 1 while it does not fill whole bytes."""
        self.mask = mask
        """Every value at or below this node, and the kinds of terminal in its text."""
        self.choice = choice
        """For an alternative, the branch. For a generator, what is needed to call it again."""


NO_TREE = Node(Seq(()), (), b"", 0)
"""Stands for the derivation of an input that has none, or no longer needs it."""


def as_bits(data: bytes | str) -> str:
    if isinstance(data, str):
        return data
    return f"{int.from_bytes(data):0{8 * len(data)}b}" if data else ""


def concatenate(pieces: Sequence[bytes | str]) -> bytes | str:
    try:
        return b"".join(pieces)  # type: ignore[arg-type]
    except TypeError:
        bits = "".join(map(as_bits, pieces))
        return bits if len(bits) % 8 else int(bits, 2).to_bytes(len(bits) // 8)


def whole_bytes(data: bytes | str) -> bytes:
    """The text, padded with zero bits if it ends inside a byte."""
    if isinstance(data, bytes):
        return data
    size = (len(data) + 7) // 8
    return int(data.ljust(8 * size, "0"), 2).to_bytes(size)


def own_mask(marks: Marks, expr: Expr, kids: Sequence[Node], choice: Any) -> int:
    """The value that is chosen at this very node."""
    sides = marks.get(expr)
    if sides is None:
        return 0
    if isinstance(expr, Repeat):
        return sides[bool(kids)]
    return sides[choice] if isinstance(expr, Alt) and choice is not None else 0


def assemble(marks: Marks, expr: Expr, kids: Sequence[Node], choice: int | None = None) -> Node:
    """The node for anything but a terminal or a generator."""
    mask = own_mask(marks, expr, kids, choice)
    for kid in kids:
        mask |= kid.mask
    data = kids[0].data if len(kids) == 1 else concatenate([kid.data for kid in kids])
    return Node(expr, kids, data, mask, choice)


def walk(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Every node with its path, wholes before their parts."""
    stack = [(path, node)]
    while stack:
        path, node = stack.pop()
        yield path, node
        stack += [((*path, at), node.kids[at]) for at in reversed(range(len(node.kids)))]


def node_at(root: Node, path: Path) -> Node:
    for step in path:
        root = root.kids[step]
    return root


def bits_of(mask: int) -> Iterator[int]:
    """Each set bit of a mask, as a mask of its own, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest
        mask ^= lowest
