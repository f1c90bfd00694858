"""The few slices that together reach all that the whole suite reaches."""

import heapq
from collections.abc import Mapping

from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.model import ValueFacts
from compas_ci.model.result import Terms


def greedy_cover(hits: list[int], having: Mapping[str, int]) -> tuple[Terms, ...]:
    """`hits` has the inputs that reach each point, and `having` those that have each value.

    Of two slices that reach as much, the narrower one is taken: it gets there in fewer inputs.
    """
    left = set(filter(None, hits))
    cover: list[Terms] = []
    # What a value reaches of the rest only shrinks, so an old count that is still the best needs no other recounted.
    queue = [(-len(left), inputs.bit_count(), at, value) for at, (value, inputs) in enumerate(having.items())]
    heapq.heapify(queue)
    while left and queue:
        _, size, at, value = heapq.heappop(queue)
        reached = [point for point in left if point & having[value]]
        if reached and queue and (-len(reached), size, at, value) > queue[0]:
            heapq.heappush(queue, (-len(reached), size, at, value))
        elif reached:
            cover.append((value,))
            left.difference_update(reached)
    if left:
        cover.append(())  # What is left needs no value at all.
    return tuple(cover)


def cover_of(attribution: Attribution, facts: Mapping[str, ValueFacts]) -> tuple[Terms, ...]:
    """A slice is credited only with inputs that it would yield: not with those whose rare values were forced."""
    evidence = attribution.evidence
    rare = {value for value, fact in facts.items() if not fact.share}
    forced: dict[frozenset[str], int] = {}
    for terms, inputs in evidence.by_slice().items():
        values = frozenset(rare.intersection(terms))
        forced[values] = forced.get(values, 0) | inputs & evidence.fresh
    yields = {}
    for value, fact in facts.items():
        if not fact.is_usual:  # A value that nearly every input has would cover everything, and focus on nothing.
            own = {value, *fact.implies}
            yields[value] = attribution.having[value] & sum(
                inputs for values, inputs in forced.items() if values <= own
            )
    return greedy_cover([hits & evidence.fresh for hits in evidence.hits.values()], yields)
