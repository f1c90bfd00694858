"""Fandango's grammar and constraint objects, turned into our plain types."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fandango.language.tree_value import TreeValueType

from compas_ci.errors import SpecError
from compas_ci.model.clauses import Code, Compare, Formula, Junction, Quantified, Search, Test
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Ref, Repeat, Rule, Seq
from compas_ci.spec.limits import RULE_LIMIT
from compas_ci.spec.notations.draft import rebuilt, uses


@dataclass(frozen=True)
class Definition:
    """One production, still in Fandango's types; or in ours, if it is from another notation."""

    body: Any
    generator: tuple[str, Mapping[str, Any]] | None
    place: str
    standard: bool

    @property
    def uses(self) -> list[str]:
        searches = self.generator[1].values() if self.generator else ()
        return [*_symbols(self.body), *(name for search in searches for name in _search(search).names())]


def _name(symbol: Any) -> str:
    return str(symbol.name())[1:-1]


def _search(search: Any) -> Search:
    match type(search).__name__:
        case "AnnotatedSearch":
            return _search(search.inner)
        case "RuleSearch":
            return Search("rule", _name(search.symbol))
        case "AttributeSearch":
            return Search("child", base=_search(search.base), inner=_search(search.attribute))
        case "DescendantAttributeSearch":
            return Search("below", base=_search(search.base), inner=_search(search.attribute))
        case "ItemSearch":
            return Search("item", base=_search(search.base), index=search.slices)
        case "StarSearch":
            return Search("star", base=_search(search.base))
        case "LengthSearch":
            return Search("count", base=_search(search.value))
    picks = zip(search.symbols, search.slices, strict=True)
    index = tuple((_name(symbol), direct, items) for (symbol, direct), items in picks)
    return Search("select", base=_search(search.base), index=index)


def _code(text: str, searches: Mapping[str, Any], prefix: str = "_tree") -> Code:
    """Fandango's placeholders hold memory addresses; ours are numbered."""
    renamed = []
    for at, (placeholder, search) in enumerate(searches.items()):
        text = text.replace(placeholder, f"{prefix}{at}_")
        renamed.append((f"{prefix}{at}_", _search(search)))
    return Code(text, tuple(renamed))


def convert_formula(constraint: Any) -> Formula:
    match kind := type(constraint).__name__:
        case "ComparisonConstraint":
            left = _code(constraint._left, constraint._left_searches, "_left")
            right = _code(constraint._right, constraint._right_searches, "_right")
            return Compare(constraint._operator.value, left, right)
        case "ConjunctionConstraint" | "DisjunctionConstraint":
            parts = tuple(map(convert_formula, constraint.constraints))
            return Junction(kind == "ConjunctionConstraint", parts)
        case "ForallConstraint" | "ExistsConstraint":
            bound = constraint.bound if isinstance(constraint.bound, str) else constraint.bound.name()
            body = convert_formula(constraint.statement)
            return Quantified(kind == "ForallConstraint", bound, _search(constraint.search), body)
    return Test(_code(constraint.expression, constraint.searches))


def _terminal(symbol: Any, place: str) -> Expr:
    value = symbol.value()
    if value.is_type(TreeValueType.TRAILING_BITS_ONLY):
        return Bit(int(value))
    text: str | bytes = bytes(value) if value.is_type(TreeValueType.BYTES) else str(value)
    if not symbol.is_regex:
        return Literal(text)
    try:
        re.compile(text)
    except (re.error, OverflowError) as error:
        raise SpecError(f"{place}: the regular expression {text!r} is wrong: {error}.") from None
    return Pattern(text)


class _Rules:
    """Converts the rules that <start> leads to, once for each context (see `Rule`)."""

    def __init__(self, definition: Callable[[str, str], Definition]) -> None:
        self._definition = definition
        self._asked: dict[str, tuple[str, frozenset[str] | None, str]] = {}
        self._waiting: list[str] = []

    def _arguments(self, name: str, place: str) -> list[str]:
        """The symbols that a rule's generator takes, each once."""
        found = self._definition(name, place)
        searches = [_search(search) for search in found.generator[1].values()] if found.generator else []
        if any(search.kind != "rule" for search in searches):
            raise SpecError(f"{found.place}: the generator of <{name}> may only take plain symbols.")
        return list(dict.fromkeys(search.name for search in searches))

    @cached_property
    def _arguments_below(self) -> dict[str, set[str]]:
        """For each rule, the symbols that any generator at or below it takes."""
        users: dict[str, list[str]] = {"start": []}
        takers: dict[str, list[str]] = {}
        pending = [("start", "")]
        for name, place in pending:
            found = self._definition(name, place)
            arguments = self._arguments(name, place)
            for argument in arguments:
                takers.setdefault(argument, []).append(name)
            for symbol in (*arguments, *_symbols(found.body)):
                if symbol not in users:
                    pending.append((symbol, found.place))
                users.setdefault(symbol, []).append(name)
        below: dict[str, set[str]] = {name: set() for name in users}
        for argument, rules in takers.items():
            for name in rules:
                if argument not in below[name]:
                    below[name].add(argument)
                    rules.extend(users[name])
        return below

    def ref(self, name: str, path: frozenset[str] | None, place: str) -> Ref:
        """`path` holds the enclosing symbols; it is None below a generator's output."""
        if path is not None:
            path = (path | {name}) & self._arguments_below[name]
        key = f"{name}@" if path is None else "@".join([name, *sorted(path)])
        if key not in self._asked:
            self._asked[key] = (name, path, place)
            self._waiting.append(key)
        if len(self._asked) > RULE_LIMIT:
            raise SpecError(f"{place}: the spec has more rules than the limit of {RULE_LIMIT:,}.")
        return Ref(name, key)

    def finish(self) -> dict[str, Rule]:
        rules = {}
        for key in self._waiting:
            name, path, place = self._asked[key]
            found = self._definition(name, place)
            arguments = self._arguments(name, place)
            body: Expr
            if found.generator and path is not None and path.isdisjoint(arguments):
                args = tuple(self.ref(argument, path, found.place) for argument in arguments)
                body = Call(name, _code(*found.generator), args, self._expr(found.body, None, found.place))
            else:
                body = self._expr(found.body, path, found.place)
            generator = _code(*found.generator) if found.generator else None
            rules[key] = Rule(name, body, found.standard, path is None, generator)
        return rules

    def _expr(self, node: Any, path: frozenset[str] | None, place: str) -> Expr:
        if isinstance(node, Expr):
            return rebuilt(
                node, lambda leaf: self.ref(leaf.name, path, place) if isinstance(leaf, Ref) else replace(leaf)
            )
        match type(node).__name__:
            case "TerminalNode":
                return _terminal(node.symbol, place)
            case "NonTerminalNode":
                ref = self.ref(_name(node.symbol), path, place)
                return replace(ref, sender=node.sender or "", receiver=node.recipient or "")
            case "Concatenation":
                return Seq(tuple(self._expr(item, path, place) for item in node.nodes))
            case "Alternative" if node.is_permutation:
                return Seq(tuple(self._expr(order.nodes[0], path, place) for order in node.alternatives), True)
            case "Alternative":
                return Alt(tuple(self._expr(item, path, place) for item in node.alternatives))
        item = self._expr(node.node, path, place)
        if computed := node.bounds_constraint:
            low, high = (_code(data[0], data[2]) for data in (computed.expr_data_min, computed.expr_data_max))
            return Repeat(item, 0, None, (low, high))
        return Repeat(item, node.min, node.internal_max)


def _symbols(node: Any) -> list[str]:
    if isinstance(node, Expr):
        return uses(node)
    if type(node).__name__ == "NonTerminalNode":
        return [_name(node.symbol)]
    return [name for child in node.children() for name in _symbols(child)]


def convert_rules(definition: Callable[[str, str], Definition]) -> tuple[Ref, dict[str, Rule]]:
    """`definition(symbol, place of use)` looks a production up."""
    rules = _Rules(definition)
    start = rules.ref("start", frozenset(), "")
    return start, rules.finish()
