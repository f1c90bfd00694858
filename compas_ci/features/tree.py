"""The feature model as a tree: each feature hangs below the value without which it cannot come up."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from compas_ci.features.certain import certain, is_plain
from compas_ci.features.examples import shortest_examples
from compas_ci.features.lifting import Lifted
from compas_ci.features.logic import Logic
from compas_ci.features.model import Feature, FeatureModel
from compas_ci.model.clauses import Clause
from compas_ci.model.derivation import bits_of
from compas_ci.model.grammar import Alt, Expr
from compas_ci.model.slices import Slice, feature_of
from compas_ci.spec.vacuity import Simplifier, symbol_children


@dataclass(frozen=True)
class Branch:
    feature: Feature
    mandatory: bool
    """Every input with the value above makes this choice."""


@dataclass(frozen=True)
class FeatureTree:
    name: str
    below: dict[str | None, list[Branch]]
    """The features directly below each value, and (None) below the root."""
    always: tuple[str, ...]
    dead: tuple[str, ...]
    lifted: tuple[Lifted, ...]
    checked: tuple[Clause, ...]
    """The clauses that generation has to satisfy. A lifted one is also still checked."""
    idle: tuple[Clause, ...]
    """Those that are about symbols which no input has."""
    goals: tuple[Clause, ...]
    vocabularies: dict[str, int]
    data_choices: tuple[str, ...]
    examples: dict[str, str]

    def branches(self) -> Iterator[Branch]:
        return (branch for group in self.below.values() for branch in group)


def _on_every_path(model: FeatureModel) -> dict[Expr, int]:
    """For each site, the values that are taken on every way from the start symbol to it."""
    start = model.grammar.start
    table: dict[Expr, int] = {start: 0}
    queue = deque[Expr]([start])
    while queue:
        expr = queue.popleft()
        sides = model.marks.get(expr)
        for at, part in enumerate(model.shape.below[expr]):
            taken = table[expr] | (sides[at if isinstance(expr, Alt) else 1] if sides else 0)
            if (mask := table.get(part, -1) & taken) != table.get(part):
                table[part] = mask
                queue.append(part)
    return table


def _parents(model: FeatureModel) -> dict[str, str | None]:
    paths, above = _on_every_path(model), dict.fromkeys(model.features, -1)
    places = [(site, sides[0]) for site, sides in model.marks.items()]
    places += [(call, bit) for call, mask in model.call_masks.items() for bit in bits_of(mask)]
    for site, bit in places:
        above[feature_of(model.labels(bit)[0])] &= paths[site]
    above = {name: max(mask, 0) for name, mask in above.items()}
    return {
        name: max(model.labels(mask), key=lambda value: above[feature_of(value)].bit_count(), default=None)
        for name, mask in above.items()
    }


def _certain_choices(model: FeatureModel) -> dict[int, int]:
    """For each value's bit, and 0 for none: the features that come with it for sure, each as its first value's bit."""
    marks = {}
    for site, bits in model.marks.items():
        feature = model.features[feature_of(model.labels(bits[0])[0])]
        marks[site] = [model.bit[feature.values[0]]] * len(bits)
    table = certain(model, marks)
    found = {0: table[model.grammar.start]}
    for site, bits in model.marks.items():
        inside = [table[part] for part in model.shape.below[site]]
        for bit, mask in zip(bits, inside if isinstance(site, Alt) else [0, *inside], strict=True):
            found[bit] = found.get(bit, -1) & (mask | found[0])
    return found


def feature_tree(logic: Logic) -> FeatureTree:
    """Raises `EmptySlice` if the spec provably has no input."""
    model, fixed = logic.model, logic.fixed
    below: dict[str | None, list[Branch]] = {None: []}
    choices = _certain_choices(model) if is_plain(model) else None
    for name, parent in _parents(model).items():
        feature = model.features[name]
        if choices is None:
            is_mandatory = not logic.allows(Slice((parent,) if parent else (), tuple(feature.values)))
        else:
            is_mandatory = bool(choices[model.bit[parent] if parent else 0] & model.bit[feature.values[0]])
        below.setdefault(parent, []).append(Branch(feature, is_mandatory))
    simplifier = Simplifier(symbol_children(model.grammar))
    hard = [clause for clause in model.grammar.clauses if not clause.soft]
    idle = [clause for clause in hard if simplifier.simplify(clause.formula) is True]
    settled = [*idle, *(lifted.clause for lifted in logic.lifted)]
    return FeatureTree(
        model.grammar.name,
        below,
        fixed.required,
        fixed.forbidden,
        tuple(logic.lifted),
        tuple(clause for clause in hard if clause not in settled),
        tuple(idle),
        tuple(clause for clause in model.grammar.clauses if clause.soft),
        dict(model.vocabularies),
        tuple(model.data_choices),
        shortest_examples(model),
    )
