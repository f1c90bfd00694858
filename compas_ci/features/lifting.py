"""Turning `where` clauses into statements about values, where that can be proved.

A clause qualifies if it is pure, has no quantifier, and names only whole symbols with few
texts, or counts of symbols that occur at most once. It is then tried on every combination.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from math import prod

from compas_ci.features.model import FeatureModel
from compas_ci.model.clauses import Clause, Quantified, atoms, codes, searches
from compas_ci.model.derivation import BITS, Node, assemble
from compas_ci.model.grammar import Alt, Bit, Expr, Ref, Repeat, Seq
from compas_ci.model.slices import Slice
from compas_ci.spec.checking import Checker
from compas_ci.spec.parsing import terminal_kind
from compas_ci.spec.patterns import fixed_text
from compas_ci.spec.views import View

MOST_TEXTS = 256
MOST_TRIALS = 4096

_State = tuple[Slice, list[Node | None]]
"""What some values say about a symbol: it has one of these derivations, or (None) is absent."""


@dataclass(frozen=True)
class Lifted:
    clause: Clause
    impossible: tuple[Slice, ...]
    """No valid input is in any of these slices."""


def _derivations(model: FeatureModel, expr: Expr, depth: int = 0) -> list[Node] | None:
    """Every derivation of an expression, if there are few."""
    if isinstance(expr, Bit):
        return [Node(expr, (), str(expr.value), BITS)]
    if (text := fixed_text(expr)) is not None:
        return [Node(expr, (), text.encode() if isinstance(text, str) else text, terminal_kind(expr))]
    plain = isinstance(expr, Ref | Alt) or (isinstance(expr, Seq) and not expr.shuffled)
    if depth > 12 or not (plain or (isinstance(expr, Repeat) and expr.high and expr.high <= 8)):
        return None
    parts = []
    for part in model.shape.below[expr]:
        if model.shape.recurses(part) or (found := _derivations(model, part, depth + 1)) is None:
            return None
        parts.append(found)
    nodes: Iterator[Node]
    if isinstance(expr, Alt):
        nodes = (assemble(model.marks, expr, [kid], at) for at, kids in enumerate(parts) for kid in kids)
    else:
        counts = range(expr.low, (expr.high or 0) + 1) if isinstance(expr, Repeat) else [1]
        nodes = (assemble(model.marks, expr, kids) for n in counts for kids in product(*parts * n))
    found = list(islice(nodes, MOST_TEXTS + 1))
    return found if len(found) <= MOST_TEXTS else None


def _guard(model: FeatureModel, ref: Ref) -> str | None:
    """The value that holds exactly if the symbol occurs, where there is one."""
    shape = model.shape
    if sum(isinstance(e, Ref) and e.name == ref.name for e in shape.order) > 1:
        return None
    expr: Expr = ref
    while len(shape.above[expr]) == 1 and isinstance(shape.above[expr][0], Seq | Ref):
        expr = shape.above[expr][0]
    if len(shape.above[expr]) != 1 or not (sides := model.marks.get(whole := shape.above[expr][0])):
        return None
    bit = sides[whole.items.index(expr) if isinstance(whole, Alt) else 1]
    return model.labels(bit)[0] if _has_one_site(model, bit) else None


def _has_one_site(model: FeatureModel, bit: int) -> bool:
    return sum(sides.count(bit) for sides in model.marks.values()) == 1


def _states(model: FeatureModel, name: str, counted: bool, read: bool) -> list[_State] | None:
    shape = model.shape
    refs = [expr for expr in shape.order if isinstance(expr, Ref) and expr.name == name]
    if len({ref.key for ref in refs}) != 1 or (counted and name in shape.repeated):
        return None
    ref, guard = refs[0], _guard(model, refs[0])
    absent: list[_State] = [(Slice((), (guard,)), [None])] if guard else []
    if not read:
        return [(Slice((guard,)), [Node(ref, (), b"", 0)]), *absent] if guard else None
    nodes = _derivations(model, ref)
    if nodes is None:
        return None
    body = shape.below[ref][0]
    states: list[_State] = []
    for bit in model.marks.get(body, ()) if isinstance(body, Alt) else ():
        if _has_one_site(model, bit):
            states.append((Slice(tuple(model.labels(bit))), [node for node in nodes if node.mask & bit]))
    if not states and guard:
        states.append((Slice((guard,)), list(nodes)))
    return states + absent if states else None


def _lift(model: FeatureModel, checker: Checker, clause: Clause) -> Lifted | None:
    formula = clause.formula
    if any(isinstance(atom, Quantified) for atom in atoms(formula)):
        return None
    read, counted = set[str](), set[str]()
    for search in searches(formula):
        inner = search.base if search.kind == "count" and search.base else search
        inner = inner.base if inner is not search and inner.kind == "star" and inner.base else inner
        if inner.kind != "rule":
            return None
        (read if inner is search else counted).add(inner.name)
    tables = []
    for name in sorted(read | counted):
        if not (states := _states(model, name, name in counted, name in read)):
            return None
        tables.append(states)
    if not tables or prod(sum(len(nodes) for _, nodes in table) for table in tables) > MOST_TRIALS:
        return None
    inside = model.shape.symbols
    bodies = [rule.body for rule in model.grammar.rules.values() if rule.name in read | counted]
    if any(inside[body] & model.shape.symbol_bit[name] for body in bodies for name in read | counted):
        return None
    if not all(model.python.is_pure(code.text) for code in codes(formula)):
        return None

    def fails(nodes: tuple[Node | None, ...]) -> bool:
        tree = View(model.runtime.parser, Node(Seq(()), [node for node in nodes if node], b"", 0))
        return bool(checker.of_clause(clause, tree, {}))

    impossible = tuple(
        Slice.of(term for said, _ in states for term in said.terms)
        for states in product(*tables)
        if all(map(fails, product(*(nodes for _, nodes in states))))
    )
    return Lifted(clause, impossible) if impossible else None


def lift(model: FeatureModel) -> list[Lifted]:
    if not model.grammar.clauses:
        return []
    checker = Checker(model.runtime)
    with model.runtime.guarded():
        found = [_lift(model, checker, clause) for clause in checker.clauses]
    return [lifted for lifted in found if lifted]
