"""How large a spec may be. Each limit is checked before the work that it bounds."""

import math
import re
from collections.abc import Iterator, Mapping

from compas_ci.errors import SpecError
from compas_ci.files import MEGABYTE
from compas_ci.model.grammar import Alt, Bit, Expr, Grammar, Literal, Pattern, Ref, Repeat, sites
from compas_ci.model.shape import Shape
from compas_ci.spec.patterns import characters, least_steps

RULE_LIMIT = 20_000
"""The grammars of large programming languages have about a thousand."""
DEPTH_LIMIT = 5_000
"""Rules that lead to one another. Drawing them takes the interpreter's own stack."""
PERMUTATION_LIMIT = 9
"""Fandango builds every order of the items."""
STATEMENT_LIMIT = 100_000
"""Of Python. A file's statements count once for each way in which it is included."""
PART_LIMIT = 5_000_000
"""Nodes of a typical derivation. So many take a gigabyte."""
INPUT_LIMIT_MB = 64

_RULE_HEAD = re.compile(r"<\w+>[ \t]*::=")


def count_rules(text: str) -> int:
    """Without parsing, which takes milliseconds for each."""
    return len(_RULE_HEAD.findall(text))


def _check_depth(grammar: Grammar) -> None:
    def uses(key: str) -> Iterator[str]:
        return (site.key for site in sites(grammar.rules[key].body) if isinstance(site, Ref))

    seen = {grammar.start.key}
    stack = [uses(grammar.start.key)]
    while stack:
        key = next((key for key in stack[-1] if key not in seen), None)
        if key is None:
            stack.pop()
            continue
        seen.add(key)
        stack.append(uses(key))
        if len(stack) > DEPTH_LIMIT:
            raise SpecError(
                f"{grammar.name}: <{grammar.rules[key].name}> ends a chain of more rules than the limit of"
                f" {DEPTH_LIMIT:,}. Write the chain as a recursion or a repetition."
            )


def _parts_drawn(shape: Shape, expr: Expr, ending: Mapping[Expr, float]) -> list[tuple[Expr, float]]:
    """The parts of a site, each with how often it is drawn on average once the fuel is used up."""
    if isinstance(expr, Alt):
        branches = [item for item in expr.items if ending[item] < math.inf]
        exits = [item for item in branches if not shape.recurses(item)] or [min(branches, key=ending.__getitem__)]
        return [(item, 1 / len(exits)) for item in exits]
    if isinstance(expr, Repeat):
        may_add = expr.high != expr.low and not shape.recurses(expr.item)
        return [(expr.item, expr.low + may_add / 2)] if ending[expr.item] < math.inf else []
    return [(part, 1) for part in shape.below[expr]]


def _own_bytes(expr: Expr) -> float:
    if isinstance(expr, Literal):
        return len(expr.value)
    if isinstance(expr, Pattern):
        return least_steps(expr.source)
    return 1 / 8 if isinstance(expr, Bit) else 0


def _is_run(shape: Shape, expr: Expr) -> bool:
    """A repetition of characters that are no choices of the spec's own, which a derivation keeps as one leaf."""
    if not isinstance(expr, Repeat) or not characters(shape, expr.item):
        return False
    item = shape.resolve(expr.item)
    return not isinstance(item, Alt) or shape.grammar.rules[shape.owner[item]].standard


def _check_size(shape: Shape) -> None:
    """Every site is checked, since a slice can force any."""
    grammar = shape.grammar
    ending = shape.sizes()
    nodes: dict[Expr, float] = {}
    size: dict[Expr, float] = {}
    # A part that is not known yet closes a recursion, which the fuel ends.
    for expr in (expr for expr in shape.order if ending[expr] < math.inf):
        parts = _parts_drawn(shape, expr, ending)
        size[expr] = _own_bytes(expr) + sum(size.get(part, 0) * times for part, times in parts)
        nodes[expr] = 1 + sum(nodes.get(part, 0) * times for part, times in parts)
        if nodes[expr] > PART_LIMIT and _is_run(shape, expr):
            nodes[expr] = 1
        if size[expr] > INPUT_LIMIT_MB * MEGABYTE:
            excess = f"more than the limit of {INPUT_LIMIT_MB} MB"
        elif nodes[expr] > PART_LIMIT:
            excess = f"more parts than the limit of {PART_LIMIT:,}"
        else:
            continue
        raise SpecError(
            f"{grammar.name}: <{grammar.rules[shape.owner[expr]].name}> would give an input {excess}."
            " Lower its counts, or those of the rules that it uses."
        )


def check_limits(grammar: Grammar) -> None:
    _check_depth(grammar)
    _check_size(Shape(grammar))
