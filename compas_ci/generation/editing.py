"""Replacing parts of a derivation, so that all that is computed from them follows."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from compas_ci.features.model import FeatureModel
from compas_ci.model.derivation import Node, Path, assemble
from compas_ci.model.grammar import Call, Expr


def drawn_kids(node: Node) -> Sequence[Node]:
    """All kids but a generator's output."""
    return node.kids[:-1] if type(node.expr) is Call else node.kids


def editable(node: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Every node but those in a generator's output, which only the generator may write."""
    stack = [(path, node)]
    while stack:
        path, node = stack.pop()
        yield path, node
        kids = drawn_kids(node)
        stack += [((*path, at), kids[at]) for at in reversed(range(len(kids)))]


def outside_outputs(root: Node, path: Path) -> Path:
    """The path, cut short at the first generator into whose output, or run of characters into which, it leads."""
    for depth, step in enumerate(path):
        if step >= len(drawn_kids(root)):
            return path[:depth]
        root = root.kids[step]
    return path


class Editor:
    def __init__(self, model: FeatureModel) -> None:
        self._model, self._runtime = model, model.runtime

    @cached_property
    def has_call(self) -> Mapping[Expr, int]:
        return self._model.shape.gather(lambda expr: isinstance(expr, Call))

    def replace(self, root: Node, edits: Mapping[Path, Node]) -> Node:
        """Calls the generators above each edit again, with the random draws that they had.

        Generators that share state are all called again, in order. Raises `Discard` if one fails.
        """
        self._runtime.reset()
        return self._rebuild(root, edits)

    def _rebuild(self, node: Node, edits: Mapping[Path, Node]) -> Node:
        if () in edits:
            node, edits = edits[()], {}
        if not edits and not (self._runtime.stateful and node.kids and self.has_call[node.expr]):
            return node
        by_kid: dict[int, dict[Path, Node]] = {}
        for path, new in edits.items():
            by_kid.setdefault(path[0], {})[path[1:]] = new
        kids = list(node.kids[:-1] if isinstance(node.expr, Call) else node.kids)
        for at in range(len(kids)) if self._runtime.stateful else by_kid:
            kids[at] = self._rebuild(kids[at], by_kid.get(at, {}))
        if isinstance(node.expr, Call):
            return self._runtime.call(node.expr, kids, node.choice)
        return assemble(self._model.marks, node.expr, kids, node.choice)
