"""Edits that aim at what a clause asks for, where drawing a part again would seldom hit it."""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from compas_ci.generation.editing import editable
from compas_ci.model.derivation import BITS, BYTES, KINDS, Node, as_bits
from compas_ci.model.grammar import Ref

_LONGEST_NUMBER = 64
"""In bytes."""
_MOST_DOUBLINGS = 12
"""A side of a comparison may be a multiple or a fraction of the number that it reads."""
_SLACK = (0, 1, 2, 4, 8, 64, 1024)
"""How far past a bound a number may land, so that inputs do not all sit on it."""

_Spelling = Callable[[int], str | bytes | int]


def _readings(node: Node) -> list[tuple[int, _Spelling]]:
    """Each number that a text may spell, with how to spell another in that way."""
    data = node.data
    if not 0 < len(data) <= _LONGEST_NUMBER:
        return []
    if node.mask & KINDS == BITS or isinstance(data, str):
        return [(int(as_bits(data), 2), abs)]
    size = len(data)
    found: list[tuple[int, _Spelling]] = []
    with suppress(ValueError):
        found += [(int(data), str), (int(data), lambda number: f"{number:0{size}d}")]
    with suppress(ValueError):
        letter = "X" if data.isupper() else "x"
        found.append((int(data, 16), lambda number: f"{number:0{size}{letter}}"))
    if node.mask & BYTES:
        found.append((int.from_bytes(data), lambda number: (number % 256**size).to_bytes(size)))
        found.append((int.from_bytes(data, "little"), lambda number: (number % 256**size).to_bytes(size, "little")))
    return found


def nudged(node: Node, gap: int, rng: Random) -> str | bytes | int | None:
    """The number that a node spells, moved by about the gap between the sides of a failed comparison."""
    readings = _readings(node)
    if not readings:
        return None
    number, spell = rng.choice(readings)
    step = gap + rng.randint(0, rng.choice(_SLACK))
    if rng.random() < 0.4:
        step = (step << _MOST_DOUBLINGS) >> rng.randint(0, 2 * _MOST_DOUBLINGS)
    return spell(number + rng.choice((step, -step)))


def borrowed(root: Node, node: Node, rng: Random) -> Node | None:
    """A symbol with the text that it has elsewhere in the input, as the use of a name needs its declaration's."""
    expr = node.expr
    if not isinstance(expr, Ref):
        return None
    others = [
        other
        for _, other in editable(root)
        if isinstance(other.expr, Ref) and other.expr.key == expr.key and other.data != node.data
    ]
    if not others:
        return None
    other = rng.choice(others)
    return Node(expr, other.kids, other.data, other.mask)
