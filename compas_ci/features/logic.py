"""What follows from a choice of values, by SAT.

One variable says for each site that an input passes it at least once. Every valid input
satisfies the formula, so whatever it refutes is impossible. It does not count occurrences, and
so admits a little more than the spec does; generation has the last word.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import count

from compas_ci.errors import EmptySlice
from compas_ci.features.certain import certain, is_plain, possible
from compas_ci.features.lifting import Lifted, lift
from compas_ci.features.model import FeatureModel
from compas_ci.features.order import Order, Relation
from compas_ci.model.derivation import bits_of
from compas_ci.model.grammar import Alt, Call, Expr, Ref, Repeat
from compas_ci.model.slices import Slice, feature_of


class Logic:
    def __init__(self, model: FeatureModel) -> None:
        from pysat.solvers import Minisat22  # Most runs ask no such question.

        self.model = model
        self._fresh = count(1)
        self.variable = {value: next(self._fresh) for value in model.values}
        self.variable |= {former: self.variable[value] for value, former in model.former.items()}
        self._site = {expr: next(self._fresh) for expr in model.shape.order}
        self._solver = Minisat22()
        self._implied: dict[tuple[Slice, str], bool] = {}
        self._encode()
        self.lifted = lift(model)
        """The `where` clauses that provably say something about values alone."""
        self._switches = {next(self._fresh): lifted for lifted in self.lifted}
        for switch, lifted in self._switches.items():
            for combination in lifted.impossible:
                self._solver.add_clause([-switch, *(-literal for literal in self._literals(combination))])

    def _live_sites(self) -> set[Expr]:
        """Those that a derivation which ends can pass. Left to SAT, a recursion would vouch for itself."""
        shape, sizes = self.model.shape, self.model.shape.sizes()
        live, pending = set[Expr](), list[Expr]([shape.grammar.start])
        for expr in pending:
            if expr not in live and sizes[expr] < math.inf:
                live.add(expr)
                pending += shape.below[expr]
        return live

    def _encode(self) -> None:
        shape, site, add = self.model.shape, self._site, self._solver.add_clause
        live = self._live_sites()
        sources: dict[int, list[int]] = {bit: [] for bit in self.model.bit.values()}
        add([site[shape.grammar.start]])
        for expr, this in site.items():
            below = [site[part] for part in shape.below[expr]]
            if expr not in live:
                add([-this])
            if shape.above[expr]:
                add([-this, *(site[whole] for whole in shape.above[expr])])
            sides = self._sides(expr, this, below)
            for bit, side in zip(self.model.marks.get(expr, ()), sides, strict=False):
                sources[bit].append(side)
            if isinstance(expr, Call):
                for bit in bits_of(self.model.call_masks[expr]):
                    sources[bit].append(perhaps := next(self._fresh))
                    add([-perhaps, this])
        if self.model.order:
            self._encode_order(self.model.order, sources)
        for value in self.model.values:
            variable = self.variable[value]
            add([-variable, *sources[self.model.bit[value]]])
            for side in sources[self.model.bit[value]]:
                add([-side, variable])

    def _encode_order(self, order: Order, sources: dict[int, list[int]]) -> None:
        """An order needs both of its messages, and what comes next also comes later."""
        sent: dict[str, list[int]] = {}
        for message in order.states.messages:
            sent.setdefault(message.name, []).append(self._site[message])
        for fact, bit in order.bits.items():
            if fact.relation == Relation.SENDS:
                sources[bit] += sent[fact.message]
                continue
            perhaps = next(self._fresh)
            sources[bit].append(perhaps)
            self._solver.add_clause([-perhaps, *sent[fact.earlier]])
            self._solver.add_clause([-perhaps, *sent[fact.message]])
            for value in self.model.labels(order.bits.get(fact._replace(relation=Relation.LATER), 0)):
                self._solver.add_clause([-perhaps, self.variable[value]])

    def _sides(self, expr: Expr, this: int, below: list[int]) -> list[int]:
        """Says what passing a site means for its parts, and returns the sides of its choice."""
        add = self._solver.add_clause
        if isinstance(expr, Repeat) and expr.low == 0:
            below = [absent := next(self._fresh), *below]
            add([-absent, this])
        elif not isinstance(expr, Alt):
            for part in below:
                add([-this, part])
            return []
        add([-this, *below])
        if self.model.shape.once(expr):
            seen = below[0]
            for side in below[1:]:
                add([-seen, -side])
                add([-seen, later := next(self._fresh)])
                add([-side, later])
                seen = later
        return below

    def _literals(self, chosen: Slice) -> list[int]:
        self.model.mask([*chosen.required, *chosen.forbidden])
        return [self.variable[v] for v in chosen.required] + [-self.variable[v] for v in chosen.forbidden]

    def _solve(self, literals: Iterable[int]) -> bool:
        return bool(self._solver.solve([*self._switches, *literals]))

    def allows(self, chosen: Slice) -> bool:
        return self._solve(self._literals(chosen))

    def check(self, chosen: Slice) -> None:
        """Refuses an impossible slice, with the fewest values that show why."""
        literals = self._literals(chosen)
        if self._solve(literals):
            return
        terms = dict(zip(literals, chosen.terms, strict=True))
        core = [*literals, *self._switches]
        for literal in core[::-1]:
            if not self._solver.solve(rest := [other for other in core if other != literal]):
                core = rest
        clash = [terms[literal] for literal in core if literal in terms]
        clauses = [self._switches[literal] for literal in core if literal in self._switches]
        subject = f"the slice `{chosen}`" if literals else "the spec"
        raise EmptySlice(f"{self.model.grammar.name}: {subject} has no input: {self._reason(clash, clauses)}.")

    def _reason(self, clash: list[str], clauses: Sequence[Lifted]) -> str:
        named = " and ".join(f"`{term}`" for term in clash) or "every input"
        if clauses:
            texts = (f"`{' '.join(c.clause.text.split())}` ({c.clause.place})" for c in clauses)
            return f"{' and '.join(texts)} rules out {named}"
        if not clash:
            sizes = self.model.shape.sizes()
            endless = [e for e in sizes if isinstance(e, Ref) and sizes[e] == math.inf]
            return f"<{endless[0].name}> never ends"
        features = [self.model.features[feature_of(term.replace("!=", "="))] for term in clash]
        rules = " and ".join(f"<{rule}>" for rule in dict.fromkeys(feature.rule for feature in features))
        if len(clash) == 1:
            if "!=" in clash[0]:
                return f"every input has `{clash[0].replace('!=', '=')}` (see {rules})"
            return f"no derivation that ends leads to {named} (see {rules})"
        if len({feature.name for feature in features}) == 1 and not any("!=" in term for term in clash):
            return f"{named} exclude each other, because an input makes the choice in {rules} only once"
        return f"{named} cannot hold together (see {rules})"

    def propagate(self, chosen: Slice) -> Slice:
        """The slice with every value that it implies or rules out."""
        self.check(chosen)
        given = self._literals(chosen)
        self._solve(given)
        size = len(self.model.values)
        undecided, certain = set(self._solver.get_model()[:size]), []
        while undecided:
            literal = undecided.pop()
            self._solver.set_phases([-other for other in undecided])
            if self._solve([*given, -literal]):
                undecided.intersection_update(self._solver.get_model()[:size])
            else:
                certain.append(literal)
        values = self.model.values
        return Slice(
            tuple(sorted(values[literal - 1] for literal in certain if literal > 0)),
            tuple(sorted(values[-literal - 1] for literal in certain if literal < 0)),
        )

    @cached_property
    def fixed(self) -> Slice:
        """The values that every input has (required), and the dead ones (forbidden)."""
        model = self.model
        if not is_plain(model):
            return self.propagate(Slice())
        self.check(Slice())
        always = certain(model, model.marks)[model.grammar.start]
        dead = model.mask(model.values) & ~possible(model, self._live_sites())
        return Slice(tuple(model.labels(always)), tuple(model.labels(dead)))

    def implies(self, chosen: Slice, value: str) -> bool:
        if (chosen, value) not in self._implied:
            self._implied[chosen, value] = not self._solve([*self._literals(chosen), -self.variable[value]])
        return self._implied[chosen, value]
