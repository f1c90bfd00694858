"""Asking Fandango's solver for a slice's inputs, and turning its answers into derivations."""

import contextlib
from functools import lru_cache

from compas_ci.errors import CompasError
from compas_ci.features.model import FeatureModel
from compas_ci.model.clauses import mentioned
from compas_ci.model.derivation import Node
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.checking import Checker
from compas_ci.spec.parsing import TooHard
from compas_ci.spec.runtime import Discard
from compas_ci.spec.solver import SOLUTIONS, Unfinished, solve


def can_relabel(model: FeatureModel) -> bool:
    """Whether an input's text shows all its values, and all that the clauses look at."""
    shape = model.shape
    names = {name for clause in model.grammar.clauses for name in mentioned(clause.formula)}
    watched = sum(shape.symbol_bit.get(name, 0) for name in names)
    marked = shape.gather(lambda expr: expr in model.marks)
    return not any(
        model.call_masks[call] or shape.symbols[call] & watched or any(marked[arg] for arg in call.args)
        for call in shape.calls
    ) and not (model.runtime.stateful and shape.calls)


class Fallback:
    def __init__(self, model: FeatureModel, checker: Checker) -> None:
        self._model, self._checker = model, checker
        self._answers = lru_cache(maxsize=64)(self._ask)

    def tree(self, recipe: Recipe) -> Node:
        """Raises `Discard`, with what became of the solver, if it has no valid input either."""
        trees, failure = self._answers(recipe.slice, hash((recipe.seed, recipe.index // SOLUTIONS)) % 2**32)
        if not trees:
            raise Discard(failure)
        return trees[recipe.index % len(trees)]

    def _ask(self, chosen: Slice, seed: int) -> tuple[list[Node], str]:
        from compas_ci.generation.export import export

        model = self._model
        try:
            with model.runtime.unhurried():
                texts = solve(export(model, chosen).text, model.grammar.files[0][0], seed)
        except Unfinished as error:
            return [], str(error)
        except CompasError:
            return [], "could not be given the slice"
        required, forbidden, trees = model.mask(chosen.required), model.mask(chosen.forbidden), []
        for text in texts:
            with contextlib.suppress(TooHard, Discard):
                tree = model.runtime.parser.parse(model.grammar.start, text)
                if tree and tree.mask & (required | forbidden) == required and not self._checker.violations(tree):
                    trees.append(tree)
        return trees, "found none either"
