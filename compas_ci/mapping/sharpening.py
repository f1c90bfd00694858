"""Looking for the slices that the map advises: narrower ones, which are seen to hit a point every time.

A value may be needed and not be enough, as when a parser skips the place where it was put. What goes with the
hits is only a guess, so each guess gets inputs of its own, and the best so far gets more.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from compas_ci.featuremap.attribution import NEARLY_ALL, Attribution
from compas_ci.inputs.supply import Supply
from compas_ci.model.result import Terms
from compas_ci.model.slices import Recipe, Slice

_FIRST_TRIES, _FURTHER_TRIES, _ENOUGH_TRIES = 4, 6, 14
"""Inputs of a guess; of the best slice in one round; and of that slice in all."""
_PROMISING = 0.7
"""The rate of hits from which a slice is worth more inputs."""
_GUESSES = 2
"""For one point in one round."""
_SURE = 3
"""In standard deviations, for a term that helps many points."""
_MOST_HELPERS = 3


class _Lead(NamedTuple):
    rate: float
    needs: Terms
    hits: int


def _leads(attribution: Attribution) -> list[list[_Lead]]:
    """For each set of needed values, the likeliest point behind it. Those that are a value's best come first."""
    fresh = attribution.evidence.fresh
    leads = {}
    for hits in sorted(
        {hits & fresh for hits in attribution.evidence.hits.values()} - {0}, key=lambda h: (h.bit_count(), h)
    ):
        needs, among = attribution.shared(hits, fresh)
        leads[needs] = _Lead(hits.bit_count() / among.bit_count(), needs, hits)
    leads.pop((), None)
    first: list[_Lead] = []
    others: list[_Lead] = []
    seen: set[str] = set()
    for lead in sorted(leads.values(), reverse=True):
        if lead.rate < NEARLY_ALL:
            (others if seen.issuperset(lead.needs) else first).append(lead)
        seen.update(lead.needs)
    return [first, others]


def _general_helpers(attribution: Attribution, leads: Sequence[_Lead]) -> list[str]:
    """The terms that help many points, the surest first. Each point alone has too few inputs to show them."""
    excess = dict.fromkeys(attribution.having, 0.0)
    variance = dict.fromkeys(attribution.having, 0.0)
    for lead in leads:
        among = attribution.inputs(lead.needs, attribution.evidence.fresh)
        total = among.bit_count()
        for value, inputs in attribution.having.items():
            size = (among & inputs).bit_count()
            # Divided by the total, so that no point counts for more than another.
            excess[value] += ((lead.hits & inputs).bit_count() - lead.rate * size) / total
            variance[value] += lead.rate * (1 - lead.rate) * size * (1 - size / total) / total**2
    scores = {value: excess[value] / math.sqrt(variance[value]) for value in excess if variance[value]}
    sure = sorted((value for value in scores if abs(scores[value]) > _SURE), key=lambda value: -abs(scores[value]))
    return [value if scores[value] > 0 else value.replace("=", "!=") for value in sure]


def _helped(attribution: Attribution, lead: _Lead, helpers: Sequence[str]) -> Terms:
    """With the first few of the general helpers that seem to help this point too."""
    added: list[str] = []
    among = attribution.inputs(lead.needs, attribution.evidence.fresh)
    for term in helpers:
        narrowed = attribution.inputs((term,), among)
        count = (lead.hits & narrowed).bit_count()
        if count > 1 and count * among.bit_count() > (lead.hits & among).bit_count() * narrowed.bit_count():
            added.append(term)
            among = narrowed
    return tuple(Slice.of((*lead.needs, *added[:_MOST_HELPERS])).terms)


def _wishes(attribution: Attribution, lead: _Lead, helpers: Sequence[str]) -> Iterator[tuple[Terms, int]]:
    """Slices with their numbers of inputs, the most wanted first."""
    best = attribution.proven(lead.hits, lead.needs) or lead.needs
    drawn = attribution.drawn.get(best, 0)
    total = drawn.bit_count()
    found = (drawn & lead.hits).bit_count()
    if total and total < _ENOUGH_TRIES and found >= _PROMISING * total:
        yield best, _FURTHER_TRIES
    if not total or found < NEARLY_ALL * total:
        guesses = chain([_helped(attribution, lead, helpers)], attribution.guesses(lead.hits, lead.needs))
        yield from ((terms, _FIRST_TRIES) for terms in guesses if terms not in attribution.drawn)


def sharpenings(attribution: Attribution, supply: Supply, seed: int, count: int) -> list[Recipe]:
    """At most about so many inputs, for one round."""
    slices: dict[Slice, int] = {}
    tiers = _leads(attribution)
    helpers = _general_helpers(attribution, list(chain(*tiers)))
    for leads in tiers:
        # A lead that has had inputs gives way to the others.
        tries = {lead: sum(set(lead.needs) <= set(terms) for terms in attribution.drawn) for lead in leads}
        wishes = [_wishes(attribution, lead, helpers) for lead in sorted(leads, key=tries.__getitem__)]
        for wish in wishes * _GUESSES:
            if count <= 0:
                break
            asked = ((Slice.of(terms), number) for terms, number in wish)
            for chosen, number in (one for one in asked if one[0] not in slices and supply.possible(one[0])):
                slices[chosen] = number
                count -= number
                break
    return [Recipe(seed, chosen, index) for chosen, number in slices.items() for index in range(number)]
