"""Which values differ between two versions of a grammar.

A value's *form* is what it puts into an input by itself: its branch, with the rules below it written out
as far as the next features. So an edit counts for the innermost values around it, and for no others.
"""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from compas_ci.features.model import Feature, FeatureModel
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Grammar, Literal, Pattern, Ref, Repeat, Seq, sites
from compas_ci.model.slices import feature_of
from compas_ci.spec.notations.draft import GAP

_COMMA = ", "
"""Between the members of a JSON object. Whether a member has one before it depends on the others."""


@dataclass(frozen=True)
class Differences:
    new: list[str]
    """Only the outermost ones."""
    within_new: list[str]
    """The others, and a protocol's new orders of messages."""
    changed: list[str]
    gone: list[str]
    """By their former names."""
    is_general: bool
    """Something changed that belongs to no value."""


def _digest(text: str) -> str:
    return text and hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16]


def _branch(site: Expr, side: int) -> Expr | None:
    """None for the side of a repetition that has no item."""
    if isinstance(site, Alt):
        return site.items[side]
    return site.item if isinstance(site, Repeat) and side else None


class _Forms:
    def __init__(self, model: FeatureModel, stand_ins: Mapping[Expr, Expr]) -> None:
        """`stand_ins` has choices that count as one of their branches."""
        self._model = model
        self._stand_ins = stand_ins
        self._rules: dict[str, str] = {}
        self._skips_separators = model.grammar.is_borrowed
        """A new token moves them all over a grammar in another notation."""

    def _feature(self, site: Expr) -> Feature | None:
        bits = self._model.marks.get(site)
        return self._model.features[feature_of(self._model.labels(bits[0])[0])] if bits else None

    def of(self, expr: Expr) -> str:
        if expr in self._stand_ins:
            return self.of(self._stand_ins[expr])
        if feature := self._feature(expr):
            return "" if feature.kind == "optional" else f"<{feature.name}>"
        if isinstance(expr, Ref):
            return "" if expr.name == GAP and self._skips_separators else self._of_rule(expr)
        if isinstance(expr, Literal):
            is_separator = not expr.value.strip() or expr.value == _COMMA
            return "" if not expr.value or (is_separator and self._skips_separators) else repr(expr.value)
        if isinstance(expr, Bit):
            return f"{expr.value}"
        if isinstance(expr, Pattern):
            return f"r{expr.source!r}"
        inner = [self.of(part) for part in self._model.shape.below[expr]]
        if isinstance(expr, Repeat):
            return inner[0] and f"({inner[0]}){expr.low}-{expr.high}"
        if isinstance(expr, Call) or (isinstance(expr, Seq) and expr.shuffled):
            return f"{type(expr).__name__}({','.join(inner)})"
        return f"({'|'.join(sorted(set(inner)))})" if isinstance(expr, Alt) else "".join(inner)

    def _of_rule(self, ref: Ref) -> str:
        if ref.key not in self._rules:
            self._rules[ref.key] = ref.name  # For a rule that leads back to itself.
            self._rules[ref.key] = _digest(self.of(self._model.shape.below[ref][0]))
        return self._rules[ref.key]

    @cached_property
    def values(self) -> dict[str, set[str]]:
        """A value has a form for each place that can choose it. To lack an optional part is no syntax."""
        forms: dict[str, set[str]] = {}
        for site, bits in self._model.marks.items():
            for side, bit in enumerate(bits):
                value = self._model.labels(bit)[0]
                branch = _branch(site, side)
                is_lack = value.endswith("=absent") and self._model.features[feature_of(value)].kind == "optional"
                if branch and not is_lack and branch is not self._stand_ins.get(site):
                    most = f"{site.high}" if isinstance(site, Repeat) else ""
                    forms.setdefault(value, set()).add(self.of(branch) + most)
        return forms


def _stand_ins(model: FeatureModel, other: FeatureModel) -> dict[Expr, Expr]:
    """Where a rule is a choice in only this version: the branch that is the whole rule in the other."""
    ours = _Forms(model, {})
    theirs = _Forms(other, {})
    found: dict[Expr, Expr] = {}
    for key, rule in model.grammar.rules.items():
        twin = other.grammar.rules.get(key)
        if twin and isinstance(rule.body, Alt) and rule.body in model.marks and not isinstance(twin.body, Alt):
            form = theirs.of(twin.body)
            if same := next((item for item in rule.body.items if ours.of(item) == form), None):
                found[rule.body] = same
    return found


def _outermost(model: FeatureModel, values: Collection[str]) -> list[str]:
    """Those that an input can have without another of them around it."""
    wanted = model.mask(values)
    found = 0
    seen: set[Expr] = set()
    pending: list[Expr] = [model.grammar.start]
    for site in pending:
        bits = model.marks.get(site)
        for at, part in enumerate(model.shape.below[site]):
            bit = bits[at if isinstance(site, Alt) else 1] if bits else 0
            found |= bit & wanted
            if not bit & wanted and part not in seen:
                seen.add(part)
                pending.append(part)
    return [value for value in values if model.bit[value] & found]


def _code(grammar: Grammar) -> dict[str, object]:
    rules = grammar.rules.values()
    repeats = ((rule.name, site) for rule in rules for site in sites(rule.body) if isinstance(site, Repeat))
    return {
        "the Python": grammar.python,
        "a constraint": {repr((clause.formula, clause.soft)) for clause in grammar.clauses},
        "a generator": {(rule.name, repr(rule.generator)) for rule in rules if rule.generator},
        "a computed repetition": {(name, repr(site.bounds)) for name, site in repeats if site.bounds},
    }


def changed_code(old: Grammar, new: Grammar) -> str:
    """The kind of code that differs, if any. No form shows what it does, and it may act on any input."""
    before = _code(old)
    return next((kind for kind, code in _code(new).items() if code != before[kind]), "")


def _new_orders(old: FeatureModel, new: FeatureModel) -> list[str]:
    return [value for value in new.labels(new.order.mask if new.order else 0) if value not in old.bit]


def differences(old: FeatureModel, new: FeatureModel) -> Differences:
    """A value that only got another name, as when a new branch shares its keyword, does not differ."""
    before = _Forms(old, _stand_ins(old, new))
    after = _Forms(new, _stand_ins(new, old))
    gone = [value for value in before.values if value not in after.values]
    added = [value for value in after.values if value not in before.values]
    gone_forms = {(feature_of(value), *sorted(before.values[value])) for value in gone}
    added_forms = {(feature_of(value), *sorted(after.values[value])) for value in added}
    added = [value for value in added if (feature_of(value), *sorted(after.values[value])) not in gone_forms]
    gone = [value for value in gone if (feature_of(value), *sorted(before.values[value])) not in added_forms]
    outermost = _outermost(new, added)
    return Differences(
        new=outermost,
        within_new=[*(value for value in added if value not in outermost), *_new_orders(old, new)],
        changed=[value for value, forms in after.values.items() if before.values.get(value, forms) != forms],
        gone=_outermost(old, gone),
        is_general=before.of(old.grammar.start) != after.of(new.grammar.start),
    )


def values_of_rule(model: FeatureModel, name: str) -> list[str] | None:
    """The values that stand for a whole rule: its own, or the nearest above it. None if it needs no value."""
    mask = 0
    pending: list[Expr] = []
    for body in (rule.body for rule in model.grammar.rules.values() if rule.name == name):
        if isinstance(body, Alt) and body in model.marks:
            mask |= sum(set(model.marks[body]))
        else:
            pending.append(body)
    for site in pending:
        if site is model.grammar.start:
            return None
        for whole in model.shape.above.get(site, ()):
            if bits := model.marks.get(whole):
                mask |= bits[whole.items.index(site) if isinstance(whole, Alt) else 1]
            elif whole not in pending:
                pending.append(whole)
    return model.labels(mask)


def rules_of_value(model: FeatureModel, value: str) -> set[str]:
    """The names of the rules that its form is made of."""
    bit = model.bit[value]
    chosen = [(site, bits.index(bit)) for site, bits in model.marks.items() if bit in bits]
    found = {model.shape.owner[site] for site, _ in chosen}
    pending = [branch for site, side in chosen if (branch := _branch(site, side))]
    for expr in pending:
        for ref in (site for site in sites(expr) if isinstance(site, Ref) and site.key not in found):
            body = model.grammar.rules[ref.key].body
            if body not in model.marks:
                found.add(ref.key)
                pending.append(body)
    return {model.grammar.rules[key].name for key in found}
