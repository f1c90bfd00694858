"""Making a drawn derivation satisfy the spec's clauses.

A field that an equation defines is computed. For any other failure, a part that the clause looked
at is drawn again, and the change is kept unless it makes things worse.
"""

from collections.abc import Iterator

from compas_ci.errors import SpecError
from compas_ci.generation.aiming import borrowed, nudged
from compas_ci.generation.drawing import MOST_ITEMS, Drawer
from compas_ci.generation.editing import Editor, editable, outside_outputs
from compas_ci.model.derivation import Node, Path, assemble, node_at
from compas_ci.model.grammar import Bit, Literal, Repeat
from compas_ci.spec.checking import Checker, Violation
from compas_ci.spec.runtime import Discard

_ROUNDS_OF_EQUATIONS = 6
_PATIENCE = 40
_MOST_STEPS = 600
_AIMED_SHARE = 0.7
"""Of the steps of a repair that aims. The others draw, which alone changes an input's structure."""


class Unsolved(Discard):
    """A clause would not hold. The message names it."""


def _badness(violations: list[Violation]) -> float:
    return sum(violation.badness for violation in violations)


def _overlap(first: Path, second: Path) -> bool:
    return first[: len(second)] == second[: len(first)]


class Repairer:
    def __init__(self, checker: Checker, editor: Editor, drawer: Drawer) -> None:
        self._checker, self._editor, self._drawer = checker, editor, drawer
        self._rng = drawer.state.rng

    def compute(self, root: Node, keep: Path | None = None) -> tuple[Node, list[Violation]]:
        """Fills in the fields that equations define, and returns what still fails.

        Nothing at, above or below `keep` is touched.
        """
        return self._compute(root, self._checker.violations(root), [] if keep is None else [keep], None, 0)

    def _compute(
        self, root: Node, violations: list[Violation], kept: list[Path], fresh: Path | None, required: int
    ) -> tuple[Node, list[Violation]]:
        """`fresh` was just drawn: where an equation has two sides, the other one gives way."""
        written: set[tuple[Path, bytes | str]] = set()
        for _ in range(_ROUNDS_OF_EQUATIONS):
            edits: dict[Path, Node] = {}
            for violation in violations:
                for path, node in self._fixes(root, violation, [*kept, *edits], fresh, required):
                    # A field that is to get an earlier text again is pulled two ways.
                    if (path, node.data) not in written:
                        written.add((path, node.data))
                        edits[path] = node
                        break
            if not edits:
                break
            root = self._editor.replace(root, edits)
            violations = self._checker.recheck(root, edits, violations)
        return root, violations

    def _fixes(
        self, root: Node, violation: Violation, taken: list[Path], fresh: Path | None, required: int
    ) -> Iterator[tuple[Path, Node]]:
        if violation.count and not violation.fixes:
            if not any(_overlap(violation.places[0], other) for other in taken):
                yield from self._resize(root, violation.places[0], *violation.count)
            return
        # `<a> == <b>` can be mended on either side; the later one follows the earlier.
        fixes = sorted(violation.fixes, key=lambda fix: (fresh is None or not _overlap(fix[0], fresh), fix[0]))
        for path, value in reversed(fixes):
            if not any(_overlap(path, other) for other in taken) and outside_outputs(root, path) == path:
                old = node_at(root, path)
                node = self._drawer.runtime.parse_value(old.expr, value)
                if node and not node.mask & self._drawer.steering.forbidden:
                    is_loss = old.mask & required & ~node.mask
                    yield from () if is_loss and len(fixes) > 1 else [(path, node)]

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

    def repair(self, root: Node, required: int, budget: int, aims: bool = False) -> Node:
        """Raises `Unsolved` if the search leads nowhere, or has cost the checker more work than `budget`."""
        root, violations = self._compute(root, self._checker.violations(root), [], None, required)
        idle, end = 0, self._checker.work + budget
        for _ in range(_MOST_STEPS):
            if not violations or idle > _PATIENCE or self._checker.work > end:
                break
            idle += 1
            try:
                step = self._aimed_step if aims and self._rng.random() < _AIMED_SHARE else self._step
                changed, remaining = step(root, violations, required)
            except Discard:
                continue
            keeps_values = not root.mask & required & ~changed.mask
            if keeps_values and _badness(remaining) <= _badness(violations):
                idle = 0 if _badness(remaining) < _badness(violations) else idle
                root, violations = changed, remaining
        if violations:
            failed = violations[0]
            raise Unsolved(f"{failed.clause} " + (f"raised {failed.error}" if failed.error else "does not hold"))
        return root

    def _step(self, root: Node, violations: list[Violation], required: int) -> tuple[Node, list[Violation]]:
        rng = self._rng
        path = outside_outputs(root, rng.choice(rng.choice(violations).places))
        roll = rng.random()
        if roll < 0.35:
            inner = [at for at, node in editable(node_at(root, path), path) if not isinstance(node.expr, Literal | Bit)]
            path = rng.choice(inner or [path])
        elif roll < 0.55:
            path = path[: max(0, len(path) - rng.randint(1, 4))]
        root = self._editor.replace(root, {path: self.redraw(node_at(root, path), required)})
        return self._compute(root, self._checker.recheck(root, [path], violations), [], path, required)

    def _aimed_step(self, root: Node, violations: list[Violation], required: int) -> tuple[Node, list[Violation]]:
        """Moves a number towards its bound, or copies a text; failing both, draws."""
        violation = self._rng.choice(violations)
        path = outside_outputs(root, self._rng.choice(violation.places))
        old = node_at(root, path)
        if violation.gap is None:
            new = borrowed(root, old, self._rng)
        else:
            new = self._drawer.runtime.parse_value(old.expr, nudged(old, violation.gap, self._rng))
        # A generator's node cannot be had by parsing: it would lose its arguments.
        is_parsed_call = violation.gap is not None and self._editor.has_call[old.expr]
        if not new or is_parsed_call or new.mask & self._drawer.steering.forbidden:
            return self._step(root, violations, required)
        root = self._editor.replace(root, {path: new})
        return self._compute(root, self._checker.recheck(root, [path], violations), [], path, required)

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
