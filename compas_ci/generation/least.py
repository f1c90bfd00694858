"""The least derivation of each part of a grammar."""

from collections.abc import Mapping
from random import Random

from compas_ci.features.model import FeatureModel
from compas_ci.generation.drawing import Drawer
from compas_ci.generation.tables import literal_node
from compas_ci.model.derivation import Node, assemble
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Ref, Repeat
from compas_ci.spec.parsing import terminal_kind
from compas_ci.spec.patterns import site_drawer


class Least:
    def __init__(self, model: FeatureModel, drawer: Drawer) -> None:
        """It does without the values that the drawer forbids, where a choice allows it."""
        self._model = model
        self._drawer = drawer
        self._known: dict[Expr, Node] = {}

    def of(self, expr: Expr, reuse: Mapping[str, Node] | None = None) -> Node:
        """With the subtrees in `reuse` for their rules. Raises `Discard` if a generator fails."""
        if reuse:
            return self._built(expr, reuse)
        if expr not in self._known:
            self._known[expr] = self._built(expr, {})
        return self._known[expr]

    def _built(self, expr: Expr, reuse: Mapping[str, Node]) -> Node:
        marks = self._model.marks
        drawer = self._drawer
        if isinstance(expr, Literal | Bit):
            return literal_node(expr)
        if isinstance(expr, Pattern):
            text = site_drawer(expr, Random(0), drawer.rule(expr), least=True)
            return Node(expr, (), text(), terminal_kind(expr))
        if isinstance(expr, Alt):
            at = min(drawer.steering.branches(expr), key=lambda at: drawer.steering.sizes[expr.items[at]])
            return assemble(marks, expr, [self.of(expr.items[at], reuse)], at)
        if isinstance(expr, Repeat):
            return assemble(marks, expr, [self.of(expr.item, reuse) for _ in range(expr.low)])
        if isinstance(expr, Call):
            return self._model.runtime.call(expr, [self.of(arg, reuse) for arg in expr.args], (0, 0, 0))
        if isinstance(expr, Ref) and expr.key in reuse:
            return assemble(marks, expr, reuse[expr.key].kids)
        return assemble(marks, expr, [self.of(part, reuse) for part in self._model.shape.below[expr]])
