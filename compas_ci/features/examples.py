"""A shortest example of each value, worked out from the rules alone. None of the spec's Python runs."""

import math
from random import Random

from compas_ci.features.model import FeatureModel
from compas_ci.model.distances import Distances
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Repeat
from compas_ci.spec.patterns import site_drawer, width

_LONGEST = 80
"""In characters. A longer example is cut down to the value's own part."""
_SAME_LENGTH = 0.5
"""Sizes that are closer differ only in their nodes. Of such branches, one of letters or digits reads best."""
_ELLIPSIS = "…".encode()


class _Examples:
    def __init__(self, model: FeatureModel) -> None:
        self._shape = model.shape
        self._sizes = model.shape.sizes(extra=_pattern_length)
        self._distances = Distances(model.shape, self._sizes, lambda _site, _side: 0)
        self._least: dict[Expr, bytes] = {}
        self._around: dict[Expr, tuple[bytes, bytes]] = {model.grammar.start: (b"", b"")}

    def cost(self, site: Expr, side: int) -> float:
        part = site.items[side] if isinstance(site, Alt) else self._shape.below[site][0] if side else None
        return self._distances.context.get(site, math.inf) + (self._sizes[part] if part else 0)

    def own(self, site: Expr, side: int) -> bytes:
        return (
            self.least(self._shape.below[site][side * isinstance(site, Alt)]) if side or isinstance(site, Alt) else b""
        )

    def least(self, expr: Expr) -> bytes:
        """Cut off where it is too long to be shown anyway."""
        if expr not in self._least:
            self._least[expr] = self._least_of(expr)[: 4 * _LONGEST]
        return self._least[expr]

    def _least_of(self, expr: Expr) -> bytes:
        if isinstance(expr, Literal):
            return expr.value if isinstance(expr.value, bytes) else expr.value.encode("utf-8", "replace")
        if isinstance(expr, Pattern):
            return site_drawer(expr, Random(0), self._shape.owner[expr], least=True)()
        if isinstance(expr, Call | Bit) or (isinstance(expr, Repeat) and expr.bounds):
            return _ELLIPSIS
        if isinstance(expr, Alt):
            smallest = min(expr.items, key=self._sizes.__getitem__)
            most = self._sizes[smallest] + _SAME_LENGTH
            equals = [item for item in expr.items if self._sizes[item] < most and not self._shape.recurses(item)]
            return next((text for text in map(self.least, equals) if text.isalnum()), self.least(smallest))
        if isinstance(expr, Repeat):
            return self.least(expr.item) * min(expr.low, 4 * _LONGEST) if expr.low else b""
        return b"".join(map(self.least, self._shape.below[expr]))

    def around(self, site: Expr) -> tuple[bytes, bytes]:
        """What stands before and after the site in a shortest input that has it."""
        if site not in self._around:
            whole, at = self._distances.nearest[site]
            before, after = self.around(whole)
            parts = self._shape.below[whole]
            if isinstance(whole, Repeat):
                after = self.least(site) * min(max(whole.low - 1, 0), 4 * _LONGEST) + after
            elif not isinstance(whole, Alt):
                before += b"".join(map(self.least, parts[:at]))
                after = b"".join(map(self.least, parts[at + 1 :])) + after
            self._around[site] = (before[-4 * _LONGEST :], after[: 4 * _LONGEST])
        return self._around[site]


def _pattern_length(site: Expr, _side: int) -> float:
    return width(site.source)[0] - 1 if isinstance(site, Pattern) else 0


def _shown(data: bytes) -> str:
    """On one line, with what is not printable escaped."""
    text = data.decode("utf-8", "backslashreplace")
    return "".join(one if one.isprintable() else one.encode("unicode_escape").decode() for one in text)


def shortest_examples(model: FeatureModel) -> dict[str, str]:
    """A whole input where the rules alone decide what is valid; else the value's own part, between ellipses.

    A value whose part has no text of its own, as where Python computes it, gets none.
    """
    examples = _Examples(model)
    places: dict[int, tuple[float, Expr, int]] = {}
    for site, bits in model.marks.items():
        for side, bit in enumerate(bits):
            cost = examples.cost(site, side)
            if cost < places.get(bit, (math.inf,))[0]:
                places[bit] = (cost, site, side)
    is_plain = not model.runtime.has_code and not any(isinstance(site, Bit) for site in model.shape.order)
    found = {}
    for bit, (_, site, side) in sorted(places.items()):
        own = examples.own(site, side)
        whole = own.join(examples.around(site)) if is_plain else None
        value = model.labels(bit)[0]
        if whole is not None and len(_shown(whole)) <= _LONGEST and not model.schema_fault(whole):
            found[value] = _shown(whole)
        elif own.replace(_ELLIPSIS, b""):
            found[value] = f"…{_shown(own).strip('…')[:_LONGEST]}…"
    return {
        value: text for value, text in found.items() if text and model.features[value.partition("=")[0]].rule[:1] != "@"
    }
