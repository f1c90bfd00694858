"""Which part of a derivation a cut goes through."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from compas_ci.features.model import FeatureModel
from compas_ci.model.derivation import Node, own_mask, whole_bytes
from compas_ci.model.grammar import Call, Ref
from compas_ci.model.messages import lines_of, messages_of
from compas_ci.samples.structure import Span

MOST_NAMED = 3
"""More cuts say no more than that the input came in pieces."""


class CutPart(NamedTuple):
    """The smallest part with text on both sides of a cut."""

    span: Span
    rule: str
    value: str
    """The innermost one around it, if any."""


def _holder(nodes: Iterable[Node], start: int, cut: int) -> tuple[Node, int] | None:
    """Of nodes whose text begins at `start`: the one that is cut, and where it begins."""
    for node in nodes:
        if not isinstance(node.data, bytes):
            return None
        if start < cut < start + len(node.data):
            return node, start
        start += len(node.data)
    return None


def _cut_part(model: FeatureModel, tops: Sequence[Node], cut: int) -> CutPart | None:
    part = None
    rule = ""
    value = ""
    found = _holder(tops, 0, cut)
    while found:
        node, start = found
        if isinstance(node.expr, Ref) and not model.grammar.rules[node.expr.key].standard:
            rule = node.expr.name
        value = next(iter(model.labels(own_mask(model.marks, node.expr, node.kids, node.choice))), value)
        part = CutPart((start, start + len(node.data)), rule, value)
        found = _holder(node.kids[-1:] if isinstance(node.expr, Call) else node.kids, start, cut)
    return part


def cut_parts(model: FeatureModel, root: Node, data: bytes, cuts: Sequence[int]) -> dict[int, CutPart]:
    """By cut. There are none if `data` is no longer the derivation's text."""
    tops = messages_of(root) if model.order else [root]
    text = lines_of(tops) if model.order else whole_bytes(root.data)
    if text != data or len(cuts) > MOST_NAMED:
        return {}
    return {cut: part for cut in cuts if (part := _cut_part(model, tops, cut))}
