"""A slice as a spec of its own, which stock Fandango runs."""

import ast
import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from compas_ci.errors import CompasError, EmptySlice
from compas_ci.features.extract import OPTIONS_RULE
from compas_ci.features.model import FeatureModel
from compas_ci.generation.guards import Guards
from compas_ci.generation.rewriting import MOST_PLACEMENTS, Rewriting, Variant, rewrite
from compas_ci.model.clauses import Code, Formula, mentioned
from compas_ci.model.derivation import bits_of
from compas_ci.model.grammar import Call, Expr, Ref, sites
from compas_ci.model.slices import Slice, feature_of
from compas_ci.spec.printing import Printer, print_code, print_formula, print_literal
from compas_ci.spec.python import CHOOSE
from compas_ci.spec.vacuity import Simplifier

_CHOOSING = '''\
import random as _slice_random

_slice_forbidden = {forbidden}
_slice_pending = []


def _slice_choice(options, values):
    """random.choice, but for the values that this slice asks for or rules out."""
    wanted = [at for at in range(len(values)) if values[at] in _slice_pending]
    allowed = [at for at in range(len(values)) if values[at] not in _slice_forbidden]
    if not allowed:
        _slice_give_up(values)
    at = _slice_random.choice(wanted or allowed)
    if wanted:
        _slice_pending.remove(values[at])
    return options[at]


def _slice_force(values, generator, arguments):
    """Calls a generator until it has chosen all these values."""
    for attempt in range({tries}):
        _slice_pending.extend(values)
        result = generator(*arguments)
        if not _slice_pending:
            return result
        _slice_pending.clear()
    _slice_give_up(values)


def _slice_give_up(values):
    from fandango.errors import FandangoGeneratorError
    _slice_pending.clear()
    raise FandangoGeneratorError("the slice cannot be kept at " + str(values), "<start>")'''


@dataclass(frozen=True)
class Export:
    text: str
    notes: tuple[str, ...]
    """Where the file is not exactly the slice, or leaves a value to Fandango's solver, and why."""


def export(model: FeatureModel, chosen: Slice) -> Export:
    """The slice must not be empty."""
    return _Exporter(model, chosen).run()


def _pinned(model: FeatureModel) -> set[str]:
    """The symbols that something other than a rule refers to by name."""
    shape, rules = model.shape, model.grammar.rules.values()
    names = {name for clause in model.grammar.clauses for name in mentioned(clause.formula)}
    handed = [ref for call in shape.calls for ref in call.args]
    handed += [ref for ref in shape.order if isinstance(ref, Ref) and ref.name in names]
    visible = [name for name, bit in shape.symbol_bit.items() if any(shape.symbols[ref] & bit for ref in handed)]
    names |= model.python.named_symbols(visible)
    codes = [code for expr in model.runtime.computed for code in expr.bounds or ()]
    for rule in rules:
        if rule.generator and not isinstance(rule.body, Call):  # It converts an output back to an argument.
            codes.append(rule.generator)
            names.add(rule.name)
    return names | {name for code in codes for _, search in code.searches for name in search.names()}


class _Exporter:
    def __init__(self, model: FeatureModel, chosen: Slice) -> None:
        self._model, self._chosen = model, chosen
        self._notes: list[str] = []
        self._taken = {*model.shape.symbol_bit, *(n for c in model.grammar.clauses for n in mentioned(c.formula))}
        self._required, self._forbidden = model.mask(chosen.required), model.mask(chosen.forbidden)
        for value in model.labels(self._required | self._forbidden):
            if model.features[feature_of(value)].rule == OPTIONS_RULE:
                self._notes.append(f"`{feature_of(value)}` is an option of the harness, which no input shows.")
                self._required &= ~model.bit[value]
                self._forbidden &= ~model.bit[value]
        self._hidden = sum({bit for masks in model.hidden for bit in masks})
        self._wrappers: list[str] = []

    def _fresh_name(self, wish: str) -> str:
        numbered = (f"{wish}_{number}" for number in range(2, len(self._taken) + 3))
        self._taken.add(name := next(name for name in (wish, *numbered) if name not in self._taken))
        return name

    def run(self) -> Export:
        model, guards, pinned = self._model, Guards(self._model, self._fresh_name), _pinned(self._model)
        while True:  # A guard names symbols too, which may rule out copies that were made.
            known = len(pinned), len(guards.markers)
            result = rewrite(model, self._required, self._forbidden, pinned, guards.markers)
            uncut = self._forbidden & ~result.steering.forbidden & result.steering.reach[model.grammar.start]
            formulas = {bit: guards.guard(bit, bit in result.unforced) for bit in (*result.unforced, *bits_of(uncut))}
            pinned |= {name for formula in formulas.values() for name in mentioned(formula)}
            if known == (len(pinned), len(guards.markers)):
                break
        names = self._names(result)
        printer = Printer({key: names[variant] for key, variant in result.variants.items()})
        bodies = {name: self._forced(result, variant, name) for variant, name in names.items()}
        children = {
            name: {printer.symbol(site)[1:-1] for site in sites(body) if isinstance(site, Ref)}
            for name, body in bodies.items()
        }
        used = set[str]().union(*children.values())
        markers = {name: result.empty(site) for (site, _), name in guards.markers.items() if name in used}
        simplifier = Simplifier(children | {name: set() for name in markers})
        rules = [*self._rules(result, names, bodies, printer), *(printer.rule(*pair) for pair in markers.items())]
        clauses = [*self._clauses(simplifier), *self._guards(result, formulas, simplifier)]
        self._notes += [
            f"Not exact: <{name}> has more than {MOST_PLACEMENTS} ways to place the values, and only the first are"
            " written out, so the file gives a part of the slice."
            for name in sorted(result.crowded)
        ]
        folder = Path(model.grammar.files[0][0]).parent
        self._notes += [
            f"Not standalone: it imports `{module}`, which lies beside the spec. Keep the two together."
            for module in sorted(model.python.imports())
            if module and ((folder / f"{module}.py").is_file() or (folder / module / "__init__.py").is_file())
        ]
        title = f"The slice `{self._chosen}`" if self._chosen.terms else "All"
        comments = [f"{title} of {model.grammar.name}, written by `compas slice`.", *self._notes]
        header = "\n".join(f"# {' '.join(line.split())}" for line in comments)
        sections = (header, self._python(), "\n".join(rules), "\n".join(clauses))
        return Export("\n\n".join(filter(None, sections)) + "\n", tuple(self._notes))

    def _names(self, result: Rewriting) -> dict[Variant, str]:
        """A symbol's plainest variant keeps its name. The spec's order of rules is kept."""
        by_symbol: dict[str, list[Variant]] = {name: [] for name in result.keys}
        for variant in result.bodies:
            by_symbol[variant[0]].append(variant)
        names = {}
        for symbol, variants in by_symbol.items():
            variants.sort(key=lambda variant: (variant != result.start, variant[1].bit_count(), variant[2]))
            for variant in variants:
                words = [self._word(value) for value in self._model.labels(variant[1])]
                wish = f"{symbol}_with_{'_and_'.join(words)}" if words else f"any_{symbol}"
                names[variant] = symbol if variant == variants[0] else self._fresh_name(wish)
        return names

    def _word(self, value: str) -> str:
        feature, _, side = value.partition("=")
        if self._model.features[feature].kind != "alternative":
            part = feature.rpartition(".")[2]
            side = {"present": part, "absent": f"no_{part}"}.get(side, f"{part}_{side}")
        return re.sub(r"\W+", "_", side, flags=re.ASCII)

    def _forced(self, result: Rewriting, variant: Variant, name: str) -> Expr:
        """The variant's body, with a generator that makes its hidden choices as asked."""
        body = result.bodies[variant]
        if not isinstance(body, Call):
            return body
        original = self._model.grammar.rules[result.keys[variant[0]]].body
        assert isinstance(original, Call)
        always = sum(result.unforced) & self._model.call_masks[original]
        if len({feature_of(value) for value in self._model.labels(always)}) < always.bit_count():
            raise CompasError(
                f"{self._model.grammar.name}: the slice cannot be written: it needs two versions of the generator of"
                f" <{body.rule}>, but {result.unforced[next(bits_of(always))]}."
            )
        code = self._steered(self._model.python.generators[original])
        if values := self._model.labels(result.hidden.get(variant, 0) | always):
            slots = [slot for slot, _ in body.code.searches]
            self._wrappers.append(f"def _slice_make_{name}({', '.join(slots)}):\n    return {code or body.code.text}")
            code = f"_slice_force({_list(values)}, _slice_make_{name}, [{', '.join(slots)}])"
        return replace(body, code=Code(code, body.code.searches)) if code else body

    def _steered(self, tree: ast.AST) -> str:
        """The code with the slice's hidden choices handed to `_slice_choice`; empty if it has none."""
        tree, touched = copy.deepcopy(tree), False
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == CHOOSE:
                site = ast.literal_eval(node.args.pop(0))
                masks, node.func.id = self._model.hidden[site], self._model.python.choices[site].function
                if any(mask & (self._required | self._forbidden) for mask in masks):
                    node.args.append(ast.List([ast.Constant(self._model.labels(mask)[0]) for mask in masks]))
                    node.func.id, touched = "_slice_choice", True
        return ast.unparse(tree) if touched else ""

    def _python(self) -> str:
        model, pieces = self._model, []
        statements = iter(model.python.module.body)
        for source, written in model.grammar.statements:
            own = ast.Module([next(statements) for _ in ast.parse(source).body], [])
            pieces.append(self._steered(own) or written)
        if (self._required | self._forbidden) & self._hidden:
            # A second call would see the state that the first one left.
            forbidden, tries = _list(model.labels(self._forbidden & self._hidden)), 1 if model.python.shared else 100
            pieces = [_CHOOSING.format(forbidden=forbidden, tries=tries), *pieces, *self._wrappers]
        gaps = ("\n\n\n" if "\n" in before + piece else "\n" for before, piece in pairwise(["", *pieces]))
        return "".join(gap + piece for gap, piece in zip(gaps, pieces, strict=True)).strip()

    def _rules(
        self, result: Rewriting, names: Mapping[Variant, str], bodies: Mapping[str, Expr], printer: Printer
    ) -> Iterator[str]:
        for (symbol, _, _), name in names.items():
            rule, text = self._model.grammar.rules[result.keys[symbol]], printer.rule(name, bodies[name])
            if rule.generator and not isinstance(rule.body, Call):
                is_usable = all(search.name in bodies for _, search in rule.generator.searches)
                text += f" := {print_code(rule.generator)}" if is_usable else ""
            if not rule.standard or text != Printer().rule(symbol, rule.body):
                yield text

    def _clauses(self, simplifier: Simplifier) -> Iterator[str]:
        for clause in self._model.grammar.clauses:
            rest = simplifier.simplify(clause.formula)
            if rest == clause.formula:
                yield clause.text
            elif rest is False:
                raise EmptySlice(
                    f"{self._model.grammar.name}: the slice `{self._chosen}` has no input: the clause at"
                    f" {clause.place} asks for a symbol that it rules out."
                )
            elif rest is not True and not clause.soft:
                yield f"where {print_formula(rest)}"

    def _guards(self, result: Rewriting, formulas: Mapping[int, Formula], simplifier: Simplifier) -> Iterator[str]:
        for bit, formula in formulas.items():
            value, rest = self._model.labels(bit)[0], simplifier.simplify(formula)
            term = value if bit in result.unforced else value.replace("=", "!=")
            reason = result.unforced.get(bit, "a generator or a computed count decides on it")
            if bit & self._hidden:
                self._notes.append(f"Not exact: `{value}` is chosen in every call, not just in one: {reason}.")
            elif rest is not True:
                self._notes.append(f"`{term}` is left to a `where` clause: {reason}.")
            if rest is not True:
                yield f"where {print_formula(rest) if rest else False}  # {term}"


def _list(values: list[str]) -> str:
    return f"[{', '.join(map(print_literal, values))}]"
