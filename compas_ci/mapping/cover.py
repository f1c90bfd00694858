"""The few slices that together reach all that the whole suite reaches."""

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
    while left:
        reach = {value: [point for point in left if point & inputs] for value, inputs in having.items()}
        best = max(reach, key=lambda value: (len(reach[value]), -having[value].bit_count()), default=None)
        if best is None or not reach[best]:
            cover.append(())  # What is left needs no value at all.
            break
        cover.append((best,))
        left.difference_update(reach[best])
    return tuple(cover)


def cover_of(attribution: Attribution, facts: Mapping[str, ValueFacts]) -> tuple[Terms, ...]:
    """A slice is credited only with inputs that it would yield: not with those whose rare values were forced."""
    evidence = attribution.evidence
    rare = {value for value, fact in facts.items() if not fact.share}
    forced = [(rare.intersection(terms), inputs & evidence.fresh) for terms, inputs in evidence.by_slice().items()]
    yields = {}
    for value, fact in facts.items():
        if not fact.is_usual:  # A value that nearly every input has would cover everything, and focus on nothing.
            own = {value, *fact.implies}
            yields[value] = attribution.having[value] & sum(inputs for values, inputs in forced if values <= own)
    return greedy_cover([hits & evidence.fresh for hits in evidence.hits.values()], yields)
