"""Keeping "only with" true: it names no value that the shown input lacks, or that a failing input does without."""

from collections.abc import Iterable, Sequence

from compas_ci.features.model import FeatureModel
from compas_ci.findings.needs import plainest
from compas_ci.generation.generator import Generator
from compas_ci.generation.tables import literal_node
from compas_ci.model.derivation import whole_bytes
from compas_ci.model.grammar import Alt, Call, Expr, Literal, Ref, Repeat, Seq
from compas_ci.model.slices import Slice
from compas_ci.samples.labels import Labels

_DEEPEST = 6
"""A value's own literals are near its choice. Further down, rules may recurse."""


def _is_left(model: FeatureModel, expr: Expr, data: bytes, depth: int = 0) -> bool:
    """False only if the expression must give literals, and the input has none of them."""
    if isinstance(expr, Literal):
        return whole_bytes(literal_node(expr).data) in data
    if depth == _DEEPEST or not isinstance(expr, Alt | Ref | Repeat | Seq):
        return True
    if isinstance(expr, Repeat) and not expr.low:
        return True
    parts = model.shape.below[expr]
    literals = [part for part in parts if isinstance(part, Literal)] if isinstance(expr, Seq) else []
    return not parts or any(_is_left(model, part, data, depth + 1) for part in literals or parts)


def _under_generators(model: FeatureModel) -> set[Expr]:
    """A generator may compress or encode these, so the bytes say nothing of them."""
    found: set[Expr] = set()
    waiting: list[Expr] = [expr for expr in model.shape.below if isinstance(expr, Call)]
    while waiting:
        expr = waiting.pop()
        if expr not in found:
            found.add(expr)
            waiting += model.shape.below[expr]
    return found


def still_present(model: FeatureModel, values: Sequence[str], data: bytes, options: int) -> tuple[str, ...]:
    """A damaged input keeps the labels of the valid one, though a value's text may have been cut out."""
    named = model.mask(values)
    hidden = _under_generators(model)
    gone = 0
    left = options
    for site, sides in model.marks.items():
        branches = site.items if isinstance(site, Alt) else (Seq(()), *model.shape.below[site])
        for bit, branch in zip(sides, branches, strict=False):
            if not bit & named:
                continue
            if site in hidden or branch not in model.shape.below or _is_left(model, branch, data):
                left |= bit
            else:
                gone |= bit
    return tuple(value for value in values if not model.bit[value] & gone & ~left)


def written_in(model: FeatureModel, mask: int, text: bytes) -> tuple[str, ...]:
    """Those of an input's values whose own literals stand in a piece of it. This needs no derivation."""
    values = model.labels(mask)
    unspoken = still_present(model, values, b"", 0)
    return tuple(value for value in still_present(model, values, text, 0) if value not in unspoken)


def in_every_input(labels: Labels, values: Sequence[str], inputs: Sequence[bytes]) -> tuple[str, ...]:
    """Without the words that one of the inputs lacks, even as a part of a longer word."""
    texts = [data.lower() for data in inputs]
    return tuple(value for value in values if all(labels.words.get(value, b"").lower() in text for text in texts))


def shared_with(generator: Generator, values: Sequence[str], own: int, masks: Iterable[int]) -> tuple[str, ...]:
    """What is left of `values`, and of all that they imply, in view of other inputs with the same bug."""
    model = generator.model
    common = own
    for mask in masks:
        common &= mask
    if not model.mask(values) & ~common:
        return tuple(values)
    fixed = model.mask(generator.logic.fixed.required)
    needed = Slice(tuple(values))
    return plainest(generator, [one for one in model.labels(common & ~fixed) if generator.logic.implies(needed, one)])
