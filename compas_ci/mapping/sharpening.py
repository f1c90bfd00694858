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
from compas_ci.model.slices import Recipe, Slice, feature_of

_FIRST_TRIES, _FURTHER_TRIES, _ENOUGH_TRIES = 4, 8, 20
"""Inputs of a guess; of the best slice in one round; and of that slice in all."""
_PROMISING = 0.5
"""The rate of hits from which a slice is worth more inputs."""
_GUESSES = 2
"""For one point in one round."""
_MOST_SLICES = 24
"""For one point. If none of so many does, a hit takes data that no value names."""
_SURE = 3
"""In standard deviations, for a term that helps many points."""
_MOST_HELPERS = 4
_LEAST_SHARE = 0.1
"""Of all inputs, for a value that is to help by being there. A rare one owes its score to a few inputs."""
_MOST_RIVALS = 7
"""Of one value. Ruling out more makes advice that nobody reads."""
_MOST_TERMS = 12


class _Lead(NamedTuple):
    rate: float
    needs: Terms
    hits: int


def _leads(attribution: Attribution) -> list[list[_Lead]]:
    """For each set of needed values, the likeliest point behind it. Those that are a value's best come first."""
    fresh = attribution.evidence.fresh
    leads: dict[Terms, _Lead] = {}
    for hits in sorted({hits & fresh for hits in attribution.evidence.hits.values()} - {0}):
        if needs := attribution.shared(hits, fresh)[0]:
            lead = _Lead(attribution.rate(hits, needs), needs, hits)
            leads[needs] = max(leads.get(needs, lead), lead)
    first: list[_Lead] = []
    others: list[_Lead] = []
    seen: set[str] = set()
    for lead in sorted(leads.values(), reverse=True):
        if lead.needs not in attribution.drawn or not attribution.is_enough(lead.hits, lead.needs):
            (others if seen.issuperset(lead.needs) else first).append(lead)
        seen.update(lead.needs)
    return [first, others]


def general_helpers(attribution: Attribution) -> list[str]:
    return _helpers_of(attribution, _leads(attribution))


def _helpers_of(attribution: Attribution, tiers: Sequence[Sequence[_Lead]]) -> list[str]:
    """The terms that help many points, the surest first. Each point alone has too few inputs to show them."""
    excess = dict.fromkeys(attribution.having, 0.0)
    variance = dict.fromkeys(attribution.having, 0.0)
    for lead in chain(*tiers):
        among = attribution.unaided(lead.hits, lead.needs, attribution.inputs(lead.needs, attribution.evidence.fresh))
        total = among.bit_count()
        for value, inputs in attribution.having.items():
            size = (among & inputs).bit_count()
            # Divided by the total, so that no point counts for more than another.
            excess[value] += ((lead.hits & among & inputs).bit_count() - lead.rate * size) / total
            variance[value] += lead.rate * (1 - lead.rate) * size * (1 - size / total) / total**2
    scores = {value: excess[value] / math.sqrt(variance[value]) for value in excess if variance[value]}
    sure = sorted((value for value in scores if abs(scores[value]) > _SURE), key=lambda value: -abs(scores[value]))
    fresh = attribution.evidence.fresh
    rare = {
        value for value in sure if attribution.inputs((value,), fresh).bit_count() < _LEAST_SHARE * fresh.bit_count()
    }
    terms = (value if scores[value] > 0 else value.replace("=", "!=") for value in sure)
    return [term for term in terms if term not in rare]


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


def _unrivalled(attribution: Attribution, terms: Terms, values: Terms) -> Terms:
    """Without the siblings of these values, which then stand wherever their features do, and not just somewhere."""
    ruled_out = []
    for feature in set(map(feature_of, values)):
        rivals = [value for value in attribution.having if feature_of(value) == feature and value not in terms]
        if len(rivals) <= _MOST_RIVALS:
            ruled_out += [value.replace("=", "!=") for value in rivals]
    return tuple(Slice.of((*terms, *ruled_out)).terms)


def _guesses(attribution: Attribution, lead: _Lead, best: Terms, helpers: Sequence[str]) -> Iterator[Terms]:
    helped = _helped(attribution, lead, helpers)
    yield helped
    yield _unrivalled(attribution, helped, lead.needs)
    for guess in attribution.guesses(lead.hits, lead.needs):
        yield guess
        yield from (_unrivalled(attribution, best, (value,)) for value in Slice.of(best).required)
        yield tuple(Slice.of((*best, *guess)).terms)


def _wishes(attribution: Attribution, lead: _Lead, helpers: Sequence[str]) -> Iterator[tuple[Terms, int]]:
    """Slices with their numbers of inputs, the most wanted first."""
    trials = attribution.trials(lead.hits, lead.needs)
    settled = max((trial.rate for trial in trials if trial.total >= _ENOUGH_TRIES), default=0)
    if settled >= NEARLY_ALL:
        return
    if lead.needs not in attribution.drawn and lead.rate >= NEARLY_ALL:
        yield lead.needs, _FURTHER_TRIES  # Forced, the values may stand in other places than they do by chance.
        return
    hopeful = [trial for trial in trials if trial.rate > settled and trial.rate >= max(_PROMISING, lead.rate)]
    if hopeful:
        likeliest = max(hopeful, key=lambda trial: (trial.rate, trial.total, -len(trial.terms)))
        yield likeliest.terms, _FURTHER_TRIES
        if likeliest.hits == likeliest.total:
            return
    if sum(set(lead.needs) < set(trial.terms) for trial in trials) < _MOST_SLICES:
        best = attribution.proven(lead.hits, lead.needs) or lead.needs
        for terms in _guesses(attribution, lead, best, helpers):
            if terms not in attribution.drawn and len(terms) <= _MOST_TERMS:
                yield terms, _FIRST_TRIES


def sharpenings(attribution: Attribution, supply: Supply, seed: int, count: int) -> list[Recipe]:
    """At most about so many inputs, for one round."""
    slices: dict[Slice, int] = {}
    tiers = _leads(attribution)
    helpers = _helpers_of(attribution, tiers)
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
