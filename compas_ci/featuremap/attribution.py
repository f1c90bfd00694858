"""Explaining which inputs reach a point by the values that they have.

A slice leaves all else varying, so nearly every slice reaches nearly every line. The question
that tells lines apart is which values *all* the inputs that reach one have in common.
"""

import math
from collections.abc import Mapping

from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, VALUES, Route
from compas_ci.model.result import Terms

CHANCE = 2e-4
"""A shared value counts if chance would make it shared less often than this."""
_SURE = 0.9
_MOST_WAYS = 12
_LEAST_SUPPORT = 6
_SHARP = 0.97
_BOLD = 1.5
"""In standard deviations. A narrower slice is only a guess until inputs are drawn from it, so it may rest on less."""
_MOST_ADDED = 3
_RATES = (100, 90, 75, 50, 25, 10, 5, 1)


def coarse(share: float) -> int:
    return next((rate for rate in _RATES if share * 100 >= rate * 0.97), 0)


def _lower_bound(hits: int, total: int, z: float = 2) -> float:
    """Wilson's bound on a rate: low where there is little to go by."""
    rate = hits / total
    doubt = z * z / total
    return (rate + doubt / 2 - math.sqrt(doubt * (rate * (1 - rate) + doubt / 4))) / (1 + doubt)


class Attribution:
    def __init__(self, evidence: Evidence, bits: Mapping[str, int]) -> None:
        """`bits` has each value's mask, outer choices first."""
        self.evidence = evidence
        self.having = {value: evidence.having[bit] for value, bit in bits.items() if bit in evidence.having}
        self._routes: dict[int, Route] = {}

    def inputs(self, terms: Terms, among: int) -> int:
        for value in terms:
            among &= self.having.get(value, 0)
        return among

    def shared(self, hits: int, among: int, chance: float = CHANCE) -> tuple[Terms, int]:
        """The fewest values that narrow `among` down towards the hits, and what they leave of it."""
        candidates = [value for value, inputs in self.having.items() if hits & inputs == hits]
        # Of two values that the same inputs have, `x=y` says more than `x=present`.
        candidates.sort(key=lambda value: value.endswith(("=present", "=absent")))
        chosen, count = list[str](), hits.bit_count()
        while candidates and hits != among:
            value = min(candidates, key=lambda value: (among & self.having[value]).bit_count())
            narrowed = among & self.having[value]
            share = narrowed.bit_count() / among.bit_count()
            if share**count > chance or (chosen and share > 0.9):
                break
            chosen.append(value)
            among = narrowed
        return tuple(sorted(chosen)), among

    def _ways(self, hits: int, among: int) -> tuple[list[str], int, list[str]]:
        """Values that each make a hit nearly sure; the hits that they leave; and the likeliest others."""
        rate, sure, likely = hits.bit_count() / among.bit_count(), [], []
        for value, inputs in self.having.items():
            if found := (hits & inputs).bit_count():
                total = (among & inputs).bit_count()
                bound = _lower_bound(found, total)
                if total >= _LEAST_SUPPORT and found >= 0.97 * total and rate**found < CHANCE:
                    sure.append(value)
                if bound > 1.2 * rate and found > 1:
                    likely.append((-bound, value))
        ways, left = list[str](), hits
        while sure and len(ways) < _MOST_WAYS:
            value = max(sure, key=lambda value: (left & self.having[value]).bit_count())
            if (left & self.having[value]).bit_count() < 3:
                break
            ways.append(value)
            left &= ~self.having[value]
        return ways, left, [value for _, value in sorted(likely)[:3]]

    def _narrower(self, needs: Terms, value: str, among: int) -> Terms:
        """The slice for `value` within `needs`, without the values that it brings along anyway."""
        inputs = self.having[value] & among
        return tuple(sorted([value, *(need for need in needs if inputs & ~self.having[need])]))

    def sharpest(self, hits: int, needs: Terms) -> Terms:
        """`needs`, with the few further values that make a hit likeliest."""
        terms, among = list(needs), self.inputs(needs, self.evidence.fresh)
        for _ in range(_MOST_ADDED):
            found, total = (hits & among).bit_count(), among.bit_count()
            if not found or found == total:
                break
            options = (
                (_lower_bound(count, (among & inputs).bit_count(), _BOLD), value)
                for value, inputs in self.having.items()
                if (count := (hits & among & inputs).bit_count()) > 1
            )
            bound, value = max(options, default=(0, ""))
            if bound <= _lower_bound(found, total, _BOLD) + 0.01:
                break
            terms.append(value)
            among &= self.having[value]
        return tuple(sorted(terms))

    def route(self, hits: int) -> Route:
        if hits not in self._routes:
            self._routes[hits] = self._route(hits) if hits else Route()
        return self._routes[hits]

    def _route(self, every_hit: int) -> Route:
        evidence = self.evidence
        is_valid = bool(every_hit & evidence.valid)
        population = evidence.fresh if is_valid else evidence.mutants
        hits = every_hit & population
        witnesses = evidence.witnesses(every_hit & evidence.valid or every_hit, 2)
        seeds = tuple(map(str, witnesses))
        own = tuple(dict.fromkeys(recipe.slice.required for recipe in witnesses if recipe.slice.required))
        if not hits:
            return Route(SOME if is_valid else MUTATED, best=own, seeds=seeds)
        share = hits.bit_count() / population.bit_count()
        needs, among = self.shared(hits, population)
        if is_valid and share >= (0.9 if all(value.endswith("=present") for value in needs) else 0.97):
            return Route(COMMON, rate=coarse(share))
        rate = hits.bit_count() / among.bit_count()
        sharp = self.sharpest(hits, needs) if is_valid and needs else needs
        sharper = (sharp,) if sharp != needs else ()
        if rate >= _SURE:
            by = VALUES if is_valid else MUTATED
            return Route(by, needs, (), coarse(rate), sharper if rate < _SHARP else (), () if is_valid else seeds)
        ways, left, likely = self._ways(hits, among)
        via = tuple(sorted(self._narrower(needs, value, population) for value in ways))
        if is_valid and via and left.bit_count() <= 0.03 * hits.bit_count() and (share < 0.5 or len(via) <= 3):
            return Route(VALUES, needs, via, 100)
        if is_valid and share >= 0.5 and not needs:
            return Route(COMMON, rate=coarse(share))
        best = via[:4] or tuple(sorted(self._narrower(needs, value, population) for value in likely))
        best = tuple(dict.fromkeys((*sharper, *best)))[:4]
        by = MUTATED if not is_valid else VALUES if needs else SOME
        return Route(by, needs, (), coarse(rate), best or (() if needs else own), seeds if rate < 0.25 else ())

    def still_holds(self, old: Route, new: Route, hits: int) -> bool:
        """Whether an earlier map's route says nothing false, so that a refresh can leave its line alone."""
        values = {value for terms in (*old.via, *old.best) for value in terms}
        if (old.by, old.needs, bool(old.via)) != (new.by, new.needs, bool(new.via)) or values - self.having.keys():
            return False
        if abs((*_RATES, 0).index(coarse(old.rate / 100)) - (*_RATES, 0).index(new.rate)) > 1:
            return False
        if old.seeds != new.seeds and (old.seeds or new.seeds):
            witnessed = map(str, self.evidence.witnesses(hits, 8))
            if not old.seeds or not set(old.seeds) <= set(witnessed):
                return False
        if not all(self.inputs(terms, hits) for terms in (*old.via, *old.best)):
            return False
        left = fresh = hits & self.evidence.fresh
        for terms in old.via:
            left &= ~self.inputs(terms, fresh)
        return not old.via or left.bit_count() <= 0.03 * fresh.bit_count()
