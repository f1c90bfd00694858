"""Making a drawn derivation satisfy the spec's clauses.

A field that an equation defines is computed. For any other failure, a part that the clause looked
at is drawn again, and the change is kept unless it makes things worse.
"""

from compas_ci.errors import SpecError
from compas_ci.generation.drawing import MOST_ITEMS, Drawer
from compas_ci.generation.editing import Editor, editable, outside_outputs
from compas_ci.model.derivation import Node, Path, assemble, node_at
from compas_ci.model.grammar import Bit, Literal, Repeat
from compas_ci.spec.checking import Checker, Violation
from compas_ci.spec.runtime import Discard

_ROUNDS_OF_EQUATIONS = 6
_PATIENCE = 40
_MOST_STEPS = 600


def _badness(violations: list[Violation]) -> float:
    return sum(violation.badness for violation in violations)


class Repairer:
    def __init__(self, checker: Checker, editor: Editor, drawer: Drawer) -> None:
        self._checker, self._editor, self._drawer = checker, editor, drawer
        self._rng = drawer.state.rng

    def compute(self, root: Node, keep: Path | None = None) -> tuple[Node, list[Violation]]:
        """Fills in the fields that equations define, and returns what still fails.

        Nothing at, above or below `keep` is touched.
        """
        violations = self._checker.violations(root)
        for _ in range(_ROUNDS_OF_EQUATIONS):
            edits: dict[Path, Node] = {}
            touched = [] if keep is None else [keep]
            for violation in violations:
                for path, node in self._fixes(root, violation):
                    if not any(path[: len(other)] == other[: len(path)] for other in touched):
                        edits[path] = node
                        touched.append(path)
                        break
            if not edits:
                break
            root = self._editor.replace(root, edits)
            violations = self._checker.violations(root)
        return root, violations

    def _fixes(self, root: Node, violation: Violation) -> list[tuple[Path, Node]]:
        if violation.count:
            return self._resize(root, violation.places[0], *violation.count)
        found = []
        for path, value in violation.fixes:
            if outside_outputs(root, path) == path:
                node = self._drawer.runtime.parse_value(node_at(root, path).expr, value)
                if node and not node.mask & self._drawer.steering.forbidden:
                    found.append((path, node))
        # `<a> == <b>` can be mended on either side; the later one follows the earlier.
        return sorted(found, key=lambda fix: fix[0], reverse=True)

    def _resize(self, root: Node, path: Path, low: int, high: int) -> list[tuple[Path, Node]]:
        node, count = node_at(root, path), max(low, 0)
        if outside_outputs(root, path) != path or count > min(high, MOST_ITEMS) or not isinstance(node.expr, Repeat):
            return []
        if run := self._drawer.run(node.expr):
            return [(path, run(count))]
        if count and self._drawer.steering.counts(node.expr)[1] == 0:
            return []
        more = [self._drawer.draw(node.expr.item) for _ in range(count - len(node.kids))]
        return [(path, assemble(self._drawer.marks, node.expr, [*node.kids[:count], *more]))]

    def repair(self, root: Node, required: int) -> Node:
        """Raises `Discard`, with the clause that would not hold, if the search leads nowhere."""
        root, violations = self.compute(root)
        idle = 0
        for _ in range(_MOST_STEPS):
            if not violations or idle > _PATIENCE:
                break
            idle += 1
            try:
                changed, remaining = self._step(root, self._rng.choice(violations), required)
            except Discard:
                continue
            keeps_values = not root.mask & required & ~changed.mask
            if keeps_values and _badness(remaining) <= _badness(violations):
                idle = 0 if _badness(remaining) < _badness(violations) else idle
                root, violations = changed, remaining
        if violations:
            failed = violations[0]
            raise Discard(f"{failed.clause} " + (f"raised {failed.error}" if failed.error else "does not hold"))
        return root

    def _step(self, root: Node, violation: Violation, required: int) -> tuple[Node, list[Violation]]:
        rng = self._rng
        path = outside_outputs(root, rng.choice(violation.places))
        roll = rng.random()
        if roll < 0.35:
            inner = [at for at, node in editable(node_at(root, path), path) if not isinstance(node.expr, Literal | Bit)]
            path = rng.choice(inner or [path])
        elif roll < 0.55:
            path = path[: max(0, len(path) - rng.randint(1, 4))]
        return self.compute(self._editor.replace(root, {path: self.redraw(node_at(root, path), required)}))

    def redraw(self, node: Node, required: int) -> Node:
        """Another derivation of the node's expression that keeps its required values."""
        drawer, need = self._drawer, node.mask & required
        if not drawer.steering.can_hold(node.expr, need):
            raise Discard("the part cannot be drawn within the slice")
        drawer.state.fuel = self._rng.choice((0, 4, 12))
        try:
            return drawer.draw(node.expr, need)
        except RecursionError:
            raise SpecError(f"<{drawer.rule(node.expr)}> is nested too deeply.") from None
