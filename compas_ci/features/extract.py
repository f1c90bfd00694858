"""Finding the features of a spec: alternatives, optional parts, and choices hidden in its Python."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from compas_ci.config import FeatureRules
from compas_ci.errors import CompasError, did_you_mean
from compas_ci.features.model import Feature, FeatureKind, FeatureModel
from compas_ci.features.naming import Namer, constant_name, distinct, signature
from compas_ci.features.order import Succession, successions
from compas_ci.features.telling import TellingNamer
from compas_ci.model.grammar import Alt, Bit, Expr, Grammar, Literal, Pattern, Ref, Repeat, Rule, Seq, sites
from compas_ci.model.shape import Shape
from compas_ci.model.states import States
from compas_ci.spec.patterns import characters, fixed_text, width
from compas_ci.spec.python import SpecPython

OPTIONS_RULE = "@options"
MOST_LITERALS = 40
"""An alternative of more literals than this is a vocabulary, which is data."""
_KINDS: dict[type, FeatureKind] = {int: "python", Succession: "order"}
_DATA_WORDS = re.compile(r"(^|_)(digit|letter|alpha|char|bit|hex|byte)s?\d*$", re.IGNORECASE)


@dataclass
class _Choice:
    """One place where a choice is made. Places with one name are one feature."""

    name: str
    sides: list[str]
    rule: str
    site: Expr | int | Succession
    """An expression, the number of a hidden choice, or the order of some messages."""
    is_data: bool = False
    keys: list[str] = field(default_factory=list)
    former: list[str] = field(default_factory=list)
    """The sides as release 1 named them, if it did otherwise."""


def _is_character_data(shape: Shape, expr: Alt, rule: Rule) -> bool:
    """Digits, letters and byte ranges, as opposed to a few characters that each mean something."""
    if all(isinstance(item, Bit) for item in expr.items):
        return bool(_DATA_WORDS.search(rule.name)) or expr is not rule.body
    found = [characters(shape, item) for item in expr.items]
    if not all(found):
        return False
    ranges = [one[1] for one in found if one]
    if any(sum(high - low + 1 for low, high in one) > 2 for one in ranges):
        return True
    points = sorted({one[0][0] for one in ranges})
    if any(fixed_text(item) is None for item in expr.items):
        return False  # The spec gave each its own name.
    if not all(chr(point).isalnum() and point < 128 for point in points):
        return len(points) >= 16 or bool(_DATA_WORDS.search(rule.name))
    is_range = points[-1] - points[0] + 1 == len(points)
    if _DATA_WORDS.search(rule.name) or len(points) >= 8:
        return True
    return is_range and len(points) > 2


def _is_data(shape: Shape, expr: Alt, rule: Rule, namer: Namer) -> bool:
    if isinstance(namer, TellingNamer):
        keywords = sum(map(namer.is_keyword, expr.items))
        if keywords > MOST_LITERALS and keywords > 0.9 * len(expr.items):
            return True
        if expr.name or any(expr.labels) or (keywords and not all(characters(shape, item) for item in expr.items)):
            return False
    if rule.standard or _is_character_data(shape, expr, rule):
        return True
    if all(isinstance(item, Pattern) and fixed_text(item) is None for item in expr.items):
        return not any(re.search(r"[A-Za-z]{3}", signature(item)) for item in expr.items)
    literals = sum(fixed_text(shape.resolve(item)) is not None for item in expr.items)
    return literals > MOST_LITERALS and literals > 0.9 * len(expr.items)


def _repeats_data(shape: Shape, expr: Repeat) -> bool:
    """`<digit>*` is one number or another; it is not a feature that is present or absent."""
    item = shape.resolve(expr.item)
    if isinstance(item, Alt):
        return _is_character_data(shape, item, shape.grammar.rules[shape.owner[item]])
    if isinstance(item, Pattern) and fixed_text(item) is None:
        return width(item.source) == (1, 1) and expr.high != 1
    return isinstance(item, Bit) and expr.high != 1


def _sides(namer: Namer, site: Alt) -> list[str]:
    labels = site.labels or [""] * len(site.items)
    unlabelled = iter(namer.branches([item for item, label in zip(site.items, labels, strict=True) if not label]))
    names = [label or next(unlabelled) for label in labels]
    return [
        f"plain_{name}" if name in labels and not label else name for name, label in zip(names, labels, strict=True)
    ]


def _grammar_choices(shape: Shape) -> list[_Choice]:
    namer = TellingNamer(shape) if shape.grammar.is_borrowed else Namer(shape)
    found = []
    for rule in shape.grammar.rules.values():
        if rule.body not in shape.below:
            continue
        symbol, inside = namer.symbol(rule.name), sites(rule.body)
        groups = [site for site in inside if isinstance(site, Alt)]
        data = {group: _is_data(shape, group, rule, namer) for group in groups}
        is_sole = len({signature(group) for group in groups if not data[group]}) == 1
        for site in inside:
            if isinstance(site, Alt):
                own = site is rule.body or (is_sole and not data[site])
                name = site.name or (symbol if own else f"{symbol}.{namer.words(site)[0]}")
                sides = _sides(namer, site)
                found.append(_Choice(name, sides, rule.name, site, data[site] or len(set(sides)) < 2))
            elif isinstance(site, Repeat) and site.low == 0 and not site.bounds and not site.is_data:
                name = f"{symbol}.{namer.optional(site.item)}"
                is_data = rule.standard or _repeats_data(shape, site)
                is_data |= isinstance(namer, TellingNamer) and namer.is_spacing(site.item)
                found.append(_Choice(name, ["absent", "present"], rule.name, site, is_data))
    # `("a" | "b")?` is two choices that their words alone do not tell apart.
    optional = {choice.name for choice in found if isinstance(choice.site, Repeat)}
    for choice in found:
        if isinstance(choice.site, Alt) and choice.name in optional:
            choice.name += ".kind"
    return found


def _improve_names(shape: Shape, choices: list[_Choice]) -> None:
    """In a `.fan` file only a poor name gives way, and only if each value stays the value that it was."""
    namer = TellingNamer(shape)
    features: dict[str, list[_Choice]] = {}
    for choice in choices:
        features.setdefault(choice.name, []).append(choice)
    for group in features.values():
        wishes: dict[str, set[str]] = {}
        for choice in group:
            items = choice.site.items if isinstance(choice.site, Alt) else ()
            is_poor = [namer.is_poor(side, item) for side, item in zip(choice.sides, items, strict=False)]
            better = namer.branches(items) if any(is_poor) else []
            for at, side in enumerate(choice.sides):
                is_better = better and is_poor[at] and not namer.is_poor(better[at], items[at])
                wishes.setdefault(side, set()).add(better[at] if is_better else side)
        taken = Counter([*wishes, *(name for names in wishes.values() for name in names)])
        renamed = {side: name for side, (name, *others) in wishes.items() if not others and taken[name] == 1}
        for choice in group if renamed else ():
            choice.former = choice.sides
            choice.sides = [renamed.get(side, side) for side in choice.sides]


def _hidden_choices(python: SpecPython, taken: set[str]) -> list[_Choice]:
    reachable = set[int]().union(*python.call_choices.values())
    found = []
    for at, choice in enumerate(python.choices):
        forms = [getattr(option, "id", None) or repr(option) for option in choice.options]
        sides = distinct([constant_name(option) for option in choice.options], forms)
        words = (re.sub(r"\W+", "_", word).strip("_") for word in (choice.scope, choice.target))
        name = ".".join(word for word in words if word) or "choice"
        name += ".choice" if name in taken else ""
        found.append(_Choice(name, sides, choice.scope, at, at not in reachable, forms))
    # Two lists in one function, with nothing but their contents to go by.
    lists = Counter(name for name, _ in {(choice.name, frozenset(choice.keys)) for choice in found})
    for one in found:
        if lists[one.name] > 1:
            one.name += "." + "_or_".join(sorted(set(one.sides))[:3])
    return found


def _given_name(rules: FeatureRules, feature: str, sides: Sequence[str]) -> str:
    """What the config calls a value that is known by any of these sides. Empty if it leaves the name alone."""
    given = (rules.rename.get(f"{feature}={side}") for side in sides)
    return next(filter(None, given), "").rpartition("=")[2]


def _overrule(choices: list[_Choice], rules: FeatureRules) -> None:
    names = {choice.name for choice in choices}
    values = {f"{choice.name}={side}" for choice in choices for side in (*choice.sides, *choice.former)}
    for key, listed, known in (
        ("ignore", rules.ignore, names),
        ("keep", rules.keep, names),
        ("rename", rules.rename, names | values),
    ):
        for name in listed:
            if name not in known:
                raise CompasError(
                    f"{rules.place}: `{key}` names `{name}`, which is no choice of the spec."
                    + did_you_mean(name, known)
                )
    for choice in choices:
        choice.is_data = choice.name in rules.ignore or (choice.is_data and choice.name not in rules.keep)
        sides, former = choice.sides, choice.former or choice.sides
        given = [_given_name(rules, choice.name, names) for names in zip(sides, former, strict=True)]
        choice.sides = [name or side for name, side in zip(given, sides, strict=True)]
        choice.former = [name or side for name, side in zip(given, former, strict=True)]
        choice.name = rules.rename.get(choice.name, choice.name)


def _with_options(grammar: Grammar, options: Mapping[str, Collection[str]]) -> tuple[Grammar, list[_Choice]]:
    """Options become choices that add no text, so that all that works for features works for them."""
    if not options:
        return grammar, []
    groups = {name: Alt(tuple(Literal("") for _ in sides)) for name, sides in options.items()}
    rule = Rule(OPTIONS_RULE, Seq((*groups.values(), grammar.start)), standard=True)
    grammar = replace(grammar, start=Ref(rule.name, rule.name), rules={rule.name: rule, **grammar.rules})
    return grammar, [_Choice(name, list(options[name]), rule.name, group) for name, group in groups.items()]


def extract(
    grammar: Grammar, rules: FeatureRules | None = None, options: Mapping[str, Collection[str]] | None = None
) -> FeatureModel:
    grammar, settings = _with_options(grammar, options or {})
    shape = Shape(grammar)
    python = SpecPython(shape)
    choices = _grammar_choices(shape)
    if not grammar.is_borrowed:
        _improve_names(shape, choices)
    choices += _hidden_choices(python, {choice.name for choice in choices})
    states = States(shape) if grammar.party else None
    for one in successions(states, {choice.name for choice in choices}) if states else ():
        choices.append(_Choice(one.name, list(one.messages), one.earlier or "start", one))
    if rules:
        _overrule(choices, rules)
    for name in sorted({c.name for c in settings} & {c.name for c in choices if not c.is_data}):
        raise CompasError(f"`{name}` is both an option and a feature of {grammar.name}. Rename the feature.")
    choices += settings
    places: dict[str, list[_Choice]] = {}
    for choice in choices:
        if not choice.is_data:
            places.setdefault(choice.name, []).append(choice)
    features = []
    for name, group in places.items():
        first = group[0].site
        is_optional = isinstance(first, Repeat) or (isinstance(first, Alt) and first.labels == ("absent", "present"))
        features.append(
            Feature(
                name,
                tuple(dict.fromkeys(side for choice in group for side in choice.sides)),
                _KINDS.get(type(first), "optional" if is_optional else "alternative"),
                group[0].rule,
                once=len(group) == 1 and not isinstance(first, int | Succession) and shape.once(first),
            )
        )
    sides = {c.site: [f"{c.name}={side}" for side in c.sides] for c in choices if not c.is_data}
    vocabularies = {c.name: len(c.sides) for c in choices if c.is_data and len(c.sides) > MOST_LITERALS}
    standard = {rule.name for rule in grammar.rules.values() if rule.standard}
    told = {*places, *vocabularies, *(rules.ignore if rules else ())}
    own = (c for c in choices if not isinstance(c.site, int) and c.rule not in standard and len(set(c.sides)) > 1)
    data_choices = list(dict.fromkeys(c.name for c in own if c.name not in told))
    model = FeatureModel(shape, python, features, sides, vocabularies, data_choices, states)
    for choice in (choice for choice in choices if not choice.is_data):
        for side, old in zip(choice.sides, choice.former, strict=False):
            model.also_call(f"{choice.name}={side}", f"{choice.name}={old}")
    return model
