"""Sites with so few derivations that all are built beforehand, and drawing one is a look-up."""

from collections.abc import Collection
from typing import NamedTuple

from compas_ci.generation.steering import Steering
from compas_ci.model.derivation import BITS, Node, assemble
from compas_ci.model.grammar import Alt, Bit, Expr, Literal, Pattern, Ref, Seq
from compas_ci.spec.parsing import terminal_kind
from compas_ci.spec.patterns import listed_matches

_LONGEST = 1024
"""Bytes in a part: a spec of doubling rules must not fill memory before anything is drawn."""


class Table(NamedTuple):
    nodes: list[Node]
    """Equally likely."""
    is_choice: bool
    """False for a constant, which takes no random number."""


class Tables(dict[Expr, Table | None]):
    def __init__(self, steering: Steering, remembered: Collection[str]) -> None:
        """Drawing a `remembered` symbol has an effect, so nothing that holds one gets a table."""
        self._steering, self._remembered = steering, remembered
        self._shape, self._marks = steering.shape, steering.model.marks

    def __missing__(self, expr: Expr) -> Table | None:
        self[expr] = None  # The answer for a site that leads back to itself.
        table = self[expr] = self._build(expr)
        return table

    def _build(self, expr: Expr) -> Table | None:
        if isinstance(expr, Literal | Bit):
            return Table([literal_node(expr)], False)
        if isinstance(expr, Pattern) and not expr.unless and (texts := listed_matches(expr.source)):
            return Table([Node(expr, (), text, terminal_kind(expr)) for text in texts], len(texts) > 1)
        if isinstance(expr, Alt):
            return self._either(expr)
        if (isinstance(expr, Ref) and expr.name not in self._remembered) or (type(expr) is Seq and not expr.shuffled):
            return self._joined(expr)
        return None

    def _either(self, expr: Alt) -> Table | None:
        nodes = []
        for at in self._steering.branches(expr):
            if not (table := self[expr.items[at]]) or table.is_choice or self._shape.recurses(expr.items[at]):
                return None
            nodes.append(assemble(self._marks, expr, (table.nodes[0],), at))
        return Table(nodes, True) if nodes else None

    def _joined(self, expr: Expr) -> Table | None:
        """For parts of which at most one is a choice."""
        rows: list[tuple[Node, ...]] = [()]
        is_choice = False
        for part in self._shape.below[expr]:
            if not (table := self[part]) or (is_choice and table.is_choice) or len(table.nodes[0].data) > _LONGEST:
                return None
            is_choice |= table.is_choice
            rows = [(*row, node) for row in rows for node in table.nodes]
        return Table([assemble(self._marks, expr, row) for row in rows], is_choice)


def literal_node(expr: Literal | Bit) -> Node:
    if isinstance(expr, Bit):
        return Node(expr, (), str(expr.value), BITS)
    data = expr.value if isinstance(expr.value, bytes) else expr.value.encode("utf-8", "surrogatepass")
    return Node(expr, (), data, terminal_kind(expr))
