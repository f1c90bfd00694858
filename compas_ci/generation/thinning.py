"""A derivation that keeps one of its parts, and is as small as it can be everywhere else.

Most of a drawn input has nothing to do with a given line of the parser. Without it, the input runs several times
as fast, and an edit is far likelier to hit what that line reads.
"""

from compas_ci.features.model import FeatureModel
from compas_ci.generation.editing import drawn_kids
from compas_ci.generation.least import Least
from compas_ci.model.derivation import KINDS, Node, Path, assemble, node_at, own_mask
from compas_ci.model.grammar import Call, Repeat

WAYS = 14
"""To thin one derivation. More parts would each be smaller, which thinning the result again achieves too."""


def _pieces(root: Node, path: Path) -> list[Path]:
    """The parts with a choice in them, at the first place below `path` that has several."""
    while True:
        kids = drawn_kids(node_at(root, path))
        pieces = [(*path, at) for at, kid in enumerate(kids) if kid.data and kid.mask & ~KINDS]
        if len(pieces) != 1:
            return pieces
        path = pieces[0]


def parts_of(root: Node) -> list[Path]:
    """The largest part is cut again and again. Those that were cut stay in the list, as a line may need all of one."""

    def weight(path: Path) -> int:
        return node_at(root, path).mask.bit_count()

    parts: list[Path] = []
    whole: list[Path] = [()]
    while whole and len(parts) < WAYS:
        whole.sort(key=weight)
        pieces = sorted(_pieces(root, whole.pop()), key=weight, reverse=True)
        parts += pieces
        whole += pieces
    return parts[:WAYS]


class Thinner:
    def __init__(self, model: FeatureModel, least: Least) -> None:
        self._model = model
        self._least = least

    def thinned(self, node: Node, kept: Path | None, required: int) -> Node:
        """It also keeps one occurrence of each `required` value. Raises `Discard` if a generator fails."""
        kids = drawn_kids(node)
        if kept == () or not kids:
            return node
        if kept is None and not required:
            return self._least.of(node.expr)
        required &= ~own_mask(self._model.marks, node.expr, node.kids, node.choice)
        spare = len(kids) - max(node.expr.low, 1) if isinstance(node.expr, Repeat) else 0
        if kept:
            required &= ~node_at(node, kept).mask
        new = []
        for at, kid in enumerate(kids):
            within = kept[1:] if kept and kept[0] == at else None
            share = required & kid.mask
            required &= ~share
            if within is None and not share and spare > 0:
                spare -= 1
            else:
                new.append(self.thinned(kid, within, share))
        if isinstance(node.expr, Call):
            return self._model.runtime.call(node.expr, new, node.choice)
        return assemble(self._model.marks, node.expr, new, node.choice)
