"""One lane of a run: it makes a batch of inputs, runs them on both sides, and sums up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest

from compas_ci.execution.outcome import OK
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Pair, Sides
from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.generator import Input
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import Node
from compas_ci.model.grammar import Ref, Seq
from compas_ci.model.slices import Recipe
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch

HANGS_IN_A_BATCH = 64
"""So many end a batch. Each costs the brief limit, so this is some seconds."""
_MADE_AT_ONCE = 8
"""Derivations that are freed this soon stay in the processor's cache, which saves a fifth of the time."""
_NO_TREE = Node(Seq(()), (), b"", 0)

Report = tuple[Tally, Evidence]


@dataclass(frozen=True)
class Batch:
    order: int
    """The number of its first input within the run."""
    recipes: Sequence[Recipe]
    traced: bool
    deadline: float = math.inf


def _depth(node: Node) -> int:
    deepest = 0
    for kid in node.kids:
        if (depth := _depth(kid)) > deepest:
            deepest = depth
    return (type(node.expr) is Ref) + deepest


@dataclass(frozen=True)
class SearchLane:
    supply: Supply
    sides: Sides
    watch: Watch
    runner: Runner

    def _make(self, batch: Batch) -> tuple[list[Input], int]:
        """The inputs without their derivations, and the depth of the first and the largest."""
        made: list[Input] = []
        first: list[Input] = []
        largest: list[Input] = []
        with self.supply.generator.batch():
            for start in range(0, len(batch.recipes), _MADE_AT_ONCE):
                some = self.supply.make(batch.recipes[start : start + _MADE_AT_ONCE], batch.deadline)
                first = first or some[:1]
                largest = nlargest(1, largest + some, key=lambda one: len(one.data))
                made += [Input(one.recipe, _NO_TREE, one.data, one.mask) for one in some]
        return made, max((_depth(one.tree) for one in first + largest), default=0)

    def do(self, batch: Batch) -> Report:
        made, depth = self._make(batch)
        cases = self.supply.cases(made, batch.traced)
        rows = self.runner.run(cases, most_hangs=HANGS_IN_A_BATCH, deadline=batch.deadline)
        tally = Tally(empty=self.supply.empty, depth=depth)
        evidence = Evidence()
        for order, (one, row) in enumerate(zip(made, rows, strict=False), batch.order):
            pair = Pair(*row)
            tally.count(order, one, pair, self.sides)
            if batch.traced:
                points = self.watch.reached(pair.head)
                tally.reached.update(points)
                evidence.add(one.recipe, len(one.data), one.mask, points, pair.head.status == OK)
        return tally, evidence
