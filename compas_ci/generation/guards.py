"""Clauses that keep or exclude a value where rewriting the rules cannot.

Fandango's trees do not record which side of a choice was taken, so a guard looks for a symbol
that only this side has, or for its text. Failing both, the side gets an empty marker symbol.
"""

import re
from collections.abc import Callable

from compas_ci.errors import CompasError
from compas_ci.features.model import FeatureModel
from compas_ci.model.clauses import Code, Compare, Formula, Junction, Quantified, Search, Test, has_index, mentioned
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Pattern, Ref, Repeat, Seq, sites
from compas_ci.spec.patterns import fixed_text
from compas_ci.spec.printing import print_literal

_SLOT = "_tree0_"


def _unavoidable(expr: Expr) -> list[Expr]:
    """The sites that each derivation of the expression passes, within its rule."""
    if isinstance(expr, Seq):
        return [expr, *(site for item in expr.items for site in _unavoidable(item))]
    return [expr, *_unavoidable(expr.item)] if isinstance(expr, Repeat) and expr.low else [expr]


def _count(search: Search, some: bool) -> Formula:
    return Compare(">" if some else "==", Code(_SLOT, ((_SLOT, Search("count", base=search)),)), Code("0"))


def _child(parent: str, name: str) -> Search:
    return Search("child", base=Search("rule", parent), inner=Search("rule", name))


class Guards:
    def __init__(self, model: FeatureModel, fresh_name: Callable[[str], str]) -> None:
        self._model, self._shape, self._fresh_name = model, model.shape, fresh_name
        self.markers: dict[tuple[Expr, int], str] = {}
        self._one = fresh_name("one")

    def guard(self, bit: int, wanted: bool) -> Formula:
        """Holds if an input has the value or, unless `wanted`, if it lacks it."""
        if calls := [call for call, mask in self._model.call_masks.items() if mask & bit]:
            rules = dict.fromkeys(call.rule for call in calls if isinstance(call, Call))
            return Junction(False, tuple(_count(Search("rule", name), True) for name in rules))
        places = [(site, at) for site, sides in self._model.marks.items() for at, s in enumerate(sides) if s == bit]
        return Junction(not wanted, tuple(dict.fromkeys(self._place(site, at, wanted) for site, at in places)))

    def _place(self, site: Expr, at: int, wanted: bool) -> Formula:
        rule = self._model.grammar.rules[self._shape.owner[site]]
        body = rule.body.output if isinstance(rule.body, Call) else rule.body
        part = self._shape.below[site][at if isinstance(site, Alt) else 0]
        inside = sites(part)
        elsewhere = {other.name for other in sites(rule.body) if isinstance(other, Ref) and other not in inside}
        own = next((s.name for s in _unavoidable(part) if isinstance(s, Ref) and s.name not in elsewhere), None)
        each = Search("star", base=Search("rule", rule.name))
        if isinstance(site, Repeat) and at == 0:
            if own and site in _unavoidable(body):
                return Quantified(not wanted, f"<{self._one}>", each, _count(_child(self._one, own), not wanted))
        elif own:
            return _count(_child(rule.name, own), wanted)
        elif site is body and isinstance(site, Alt) and (test := self._has_text(part, wanted)):
            return Quantified(not wanted, f"<{self._one}>", each, test)
        return _count(Search("rule", self._marker(site, at, rule.name)), wanted)

    def _has_text(self, branch: Expr, wanted: bool) -> Formula | None:
        tree = ((_SLOT, Search("rule", self._one)),)
        text, read = fixed_text(branch), ""
        if all(isinstance(site, Bit | Seq) for site in sites(branch)):
            text, read = "".join(str(s.value) for s in sites(branch) if isinstance(s, Bit)), f"{_SLOT}.to_bits()"
        if text is not None:
            left = Code(read or f"{type(text).__name__}({_SLOT})", tree)
            return Compare("==" if wanted else "!=", left, Code(print_literal(text)))
        if isinstance(branch, Pattern):
            match = f"__import__('re').fullmatch({branch.source!r}, {type(branch.source).__name__}({_SLOT}))"
            return Test(Code(f"{match} is {'not ' * wanted}None", tree))
        return None

    def _marker(self, site: Expr, at: int, rule: str) -> str:
        value = self._model.labels(self._model.marks[site][at])[0]
        if (site, at) not in self.markers:
            if self._counts_children(rule):
                raise CompasError(
                    f"{self._model.grammar.name}: the slice cannot be written. Only an extra symbol in <{rule}> would"
                    f" let a clause see `{value}`, and the spec reads children by their position. Give that part of"
                    " the rule a symbol of its own."
                )
            self.markers[site, at] = self._fresh_name(re.sub(r"\W+", "_", f"is_{value}", flags=re.ASCII))
        return self.markers[site, at]

    def _counts_children(self, rule: str) -> bool:
        """Whether a clause or Python might notice one more child in the rule."""
        shape, walks = self._shape, self._model.python.mentions("children", "_children")
        seen = {arg.name for call in shape.calls for arg in call.args} if walks else set()
        for clause in shape.grammar.clauses:
            if walks or has_index(clause.formula):
                seen |= mentioned(clause.formula)
        refs = (expr for expr in shape.order if isinstance(expr, Ref) and expr.name in seen)
        return any(shape.symbols[ref] & shape.symbol_bit[rule] for ref in refs)
