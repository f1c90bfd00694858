"""Explaining which inputs reach a point by the values that they have.

A slice leaves all else varying, so nearly every slice reaches nearly every line. The question
that tells lines apart is which values *all* the inputs that reach one have in common.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from compas_ci.featuremap.evidence import WITNESS_CANDIDATES, Evidence
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, VALUES, Route
from compas_ci.model.result import Terms
from compas_ci.model.slices import PATCH, Slice

CHANCE = 2e-4
"""A shared value counts if chance would make it shared less often than this."""
_CHANCE_IN_A_RUN = 1e-3
"""A run asks that of a few points only, and a map of thousands."""
_SURE = 0.9
"""Where this share of the inputs with the needed values hit, those values are the whole explanation."""
NEARLY_ALL = 0.97
"""A share that counts as all: a few inputs always fail earlier, for reasons of their own."""
_STRAYS = 0.03
"""The share of hits that the ways to a statement may leave unexplained, for the same reason."""
_COMMON_SHARE = 0.9
"""A statement that this share reach is common, unless a value other than a part's presence explains it."""
_MAJORITY = 0.5
"""A statement that this share reach is common, if no value or short list of ways explains it."""
_FEW_WAYS = 3
"""More ways than these, to a statement that most inputs reach, only list the format's alternatives."""
_MOST_WAYS = 12
"""Each way becomes a slice of a plan, and more would each get too few inputs."""
_LEAST_SUPPORT = 6
"""With fewer inputs than these, a value may always hit by luck."""
_LEAST_FOR_A_MAIN_WAY = 30
"""Nine tenths of so many hits do not share a value of half of the inputs by chance."""
_LEAST_NEW_HITS = 3
"""A further way must explain so many hits that the others do not."""
_WEAK_NARROWING = 0.9
"""A further needed value that keeps more than this share of the inputs adds a word, and no focus."""
_LEAST_LIFT = 1.2
"""A value is worth advising if it surely makes a hit this many times likelier."""
_MOST_LIKELY = 3
_MOST_BEST = 4
"""Advised slices share a small part of a run's inputs, so only the first few are kept."""
_CAUTIOUS = 2
"""In standard deviations: about 95% sure."""
_BOLD = 1.5
"""In standard deviations. A narrower slice is only a guess until inputs are drawn from it, so it may rest on less."""
_MOST_ADDED = 3
"""Each value added to a slice leaves fewer inputs to judge the next by."""
_MOST_GUESSES = 12
"""For one point. Later ones are no better than chance."""
_LEAST_PROOF = 3
"""Hits. Among a dozen slices that are no better, one gets two by luck."""
_LEAST_GAIN = 0.01
"""A value that raises the rate of hits by less is not worth a longer slice."""
_RARE = 0.25
"""Below this rate a slice may miss the statement in a short run, so the map keeps witnesses."""
_WITNESSES = 2
"""One to use and one to spare. More would lengthen the map's lines."""
_RATES = (100, 90, 75, 50, 25, 10, 5, 1)
"""A map stores only these percentages, so that noise does not change its lines."""


def coarse(share: float) -> int:
    return next((rate for rate in _RATES if share * 100 >= rate * NEARLY_ALL), 0)


def _lower_bound(hits: int, total: int, z: float = _CAUTIOUS) -> float:
    """Wilson's bound on a rate: low where there is little to go by."""
    rate = hits / total
    doubt = z * z / total
    return (rate + doubt / 2 - math.sqrt(doubt * (rate * (1 - rate) + doubt / 4))) / (1 + doubt)


class Trial(NamedTuple):
    """What the inputs that were drawn for a slice did at one point."""

    terms: Terms
    hits: int
    total: int

    @property
    def rate(self) -> float:
        return self.hits / self.total

    @property
    def sure_rate(self) -> float:
        return _lower_bound(self.hits, self.total, _BOLD)


class Attribution:
    def __init__(self, evidence: Evidence, bits: Mapping[str, int]) -> None:
        """`bits` has each value's mask, outer choices first."""
        self.evidence = evidence
        self.having = {value: evidence.having[bit] for value, bit in bits.items() if bit in evidence.having}
        self._routes: dict[int, Route] = {}

    def inputs(self, terms: Terms, among: int) -> int:
        for term in terms:
            among &= ~self.having.get(term.replace("!=", "="), 0) if "!=" in term else self.having.get(term, 0)
        return among

    @cached_property
    def drawn(self) -> dict[Terms, int]:
        """The fresh inputs that were made for each slice."""
        fresh = self.evidence.fresh
        return {terms: inputs & fresh for terms, inputs in self.evidence.by_slice().items() if inputs & fresh}

    @cached_property
    def _narrowed(self) -> int:
        return sum(inputs for terms, inputs in self.drawn.items() if len(terms) > 1)

    def unaided(self, hits: int, needs: Terms, among: int) -> int:
        """Without the inputs of narrower slices, which were chosen to hit, unless only those do."""
        others = among & ~self._narrowed | among & self.drawn.get(needs, 0)
        return others if hits & others else among

    def rate(self, hits: int, needs: Terms) -> float:
        """Of the fresh inputs that have the needed values."""
        among = self.unaided(hits, needs, self.inputs(needs, self.evidence.fresh))
        return (hits & among).bit_count() / among.bit_count()

    def shared(self, hits: int, among: int, chance: float = CHANCE) -> tuple[Terms, int]:
        """The fewest values that narrow `among` down towards the hits, and what they leave of it."""
        candidates = [value for value, inputs in self.having.items() if hits & inputs == hits]
        # Of two values that the same inputs have, `x=y` says more than `x=present`.
        candidates.sort(key=lambda value: value.endswith(("=present", "=absent")))
        chosen: list[str] = []
        count = hits.bit_count()
        while candidates and hits != among:
            value = min(candidates, key=lambda value: (among & self.having[value]).bit_count())
            narrowed = among & self.having[value]
            share = narrowed.bit_count() / among.bit_count()
            if share**count > chance or (chosen and share > _WEAK_NARROWING):
                break
            chosen.append(value)
            among = narrowed
        return tuple(sorted(chosen)), among

    def _ways(self, hits: int, among: int) -> tuple[list[str], int, list[str]]:
        """Values that each make a hit nearly sure; the hits that they leave; and the likeliest others."""
        rate = hits.bit_count() / among.bit_count()
        sure = []
        likely = []
        for value, inputs in self.having.items():
            if found := (hits & inputs).bit_count():
                total = (among & inputs).bit_count()
                bound = _lower_bound(found, total)
                if total >= _LEAST_SUPPORT and found >= NEARLY_ALL * total and rate**found < CHANCE:
                    sure.append(value)
                if bound > _LEAST_LIFT * rate and found > 1:
                    likely.append((-bound, value))
        ways: list[str] = []
        left = hits
        while sure and len(ways) < _MOST_WAYS:
            value = max(sure, key=lambda value: (left & self.having[value]).bit_count())
            if (left & self.having[value]).bit_count() < _LEAST_NEW_HITS:
                break
            ways.append(value)
            left &= ~self.having[value]
        return ways, left, [value for _, value in sorted(likely)[:_MOST_LIKELY]]

    def _without_refused(self, hits: int, among: int) -> int:
        """On the way to a result, an input that was refused earlier, as for its size, speaks against no value."""
        accepted = self.evidence.accepted
        leads_to_results = (hits & accepted).bit_count() >= _SURE * hits.bit_count()
        return among & (accepted | hits) if leads_to_results else among

    def _main_way(self, hits: int, among: int) -> str | None:
        """The rarest value that all but a few hits have, if most inputs lack it."""
        least = _SURE * hits.bit_count()
        usual = (value for value, inputs in self.having.items() if (hits & inputs).bit_count() >= least)
        size, value = min((((among & self.having[value]).bit_count(), value) for value in usual), default=(0, None))
        return value if hits.bit_count() >= _LEAST_FOR_A_MAIN_WAY and size <= _MAJORITY * among.bit_count() else None

    def _narrower(self, needs: Terms, value: str, among: int) -> Terms:
        """The slice for `value` within `needs`, without the values that it brings along anyway."""
        inputs = self.having[value] & among
        return tuple(sorted([value, *(need for need in needs if inputs & ~self.having[need])]))

    def _helpers(self, hits: int, among: int) -> list[str]:
        """The terms that make a hit surely likelier, the best first."""
        hits &= among
        found = hits.bit_count()
        total = among.bit_count()
        if not found or found == total:
            return []
        least = _lower_bound(found, total, _BOLD) + _LEAST_GAIN
        ranked = []
        for value, inputs in self.having.items():
            if size := (among & inputs).bit_count():
                count = (hits & inputs).bit_count()
                if count * total < found * size:  # Inputs do better without it.
                    value = value.replace("=", "!=")
                    count, size = found - count, total - size
                if count > max(1, least * size) and (bound := _lower_bound(count, size, _BOLD)) > least:
                    ranked.append((bound, "!=" not in value, value))
        return [value for *_, value in sorted(ranked, reverse=True)]

    def guesses(self, hits: int, needs: Terms) -> Iterator[Terms]:
        """`needs`, each time with a few further terms that seem to make a hit likelier."""
        fresh = self.evidence.fresh
        for first in self._helpers(hits, self.inputs(needs, fresh))[:_MOST_GUESSES]:
            terms: Terms = (*needs, first)
            for _ in range(_MOST_ADDED - 1):
                if not (more := self._helpers(hits, self.inputs(terms, fresh))):
                    break
                terms += (more[0],)
            yield tuple(Slice.of(terms).terms)

    def trials(self, hits: int, needs: Terms) -> list[Trial]:
        """Of the slices within `needs`."""
        among = self.inputs(needs, self.evidence.fresh)
        within = ((terms, inputs) for terms, inputs in self.drawn.items() if inputs & among == inputs)
        return [Trial(terms, (hits & inputs).bit_count(), inputs.bit_count()) for terms, inputs in within]

    def proven(self, hits: int, needs: Terms) -> Terms:
        """The slice within `needs` whose own inputs hit most surely, if they do better than all with `needs`."""
        rate = self.rate(hits, needs)
        better = [
            (trial.sure_rate, -len(trial.terms), trial.terms)
            for trial in self.trials(hits, needs)
            if trial.hits >= _LEAST_PROOF and (trial.sure_rate > rate or trial.rate >= max(rate, _SURE))
        ]
        return max(better)[2] if better else ()

    def _sharpest(self, hits: int, needs: Terms) -> Terms:
        """The slice to advise: a proven one, else a guess, unless guesses have been tried and failed."""
        if proven := self.proven(hits, needs):
            return proven
        guess = next(self.guesses(hits, needs), needs)
        failures = sum(len(trial.terms) > len(needs) for trial in self.trials(hits, needs))
        return needs if guess in self.drawn or failures >= _MOST_GUESSES else guess

    def is_enough(self, hits: int, needs: Terms) -> bool:
        """Whether the needed values nearly always hit, also where they were forced."""
        forced = self.drawn.get(needs, 0)
        return self.rate(hits, needs) >= NEARLY_ALL and (hits & forced).bit_count() >= _SURE * forced.bit_count()

    def route(self, hits: int, own_words: Collection[str] = ()) -> Route:
        """`own_words` matter only where there is no spec."""
        if hits not in self._routes:
            self._routes[hits] = self._route(hits) if hits else Route()
        return self._routes[hits]

    def telling(self, hits: int, own_words: Collection[str] = ()) -> tuple[Terms, ...]:
        """The few slices that account for a run's hits. A mutant still has nearly all of its values."""
        among = self.evidence.fresh | self.evidence.mutants
        hits &= among
        if not hits or hits.bit_count() >= _COMMON_SHARE * among.bit_count():
            return ()
        needs, _ = self.shared(hits, among, _CHANCE_IN_A_RUN)
        if needs:
            return (needs,)
        ways, left, _ = self._ways(hits, among)
        is_explained = len(ways) <= _FEW_WAYS and left.bit_count() <= _MAJORITY * hits.bit_count()
        return tuple((value,) for value in ways) if is_explained else ()

    def _route(self, every_hit: int) -> Route:
        evidence = self.evidence
        is_valid = bool(every_hit & evidence.valid)
        population = evidence.fresh if is_valid else evidence.mutants
        hits = every_hit & population
        recipes = evidence.witnesses(every_hit & evidence.valid or every_hit, _WITNESSES)
        witnesses = tuple(str(recipe) for recipe in recipes if PATCH not in recipe.steps)  # The corpus has those.
        own = tuple(dict.fromkeys(recipe.slice.required for recipe in recipes if recipe.slice.required))
        if not hits:
            return Route(SOME if is_valid else MUTATED, best=own, witnesses=witnesses)
        needs, among = self.shared(hits, population)
        tried = hits
        population = self.unaided(hits, needs, population)
        hits &= population
        among &= population
        share = hits.bit_count() / population.bit_count()
        needs_only_presence = all(value.endswith("=present") for value in needs)
        if is_valid and share >= (_COMMON_SHARE if needs_only_presence else NEARLY_ALL):
            return Route(COMMON, rate=coarse(share))
        rate = hits.bit_count() / among.bit_count()
        sharp = self._sharpest(tried, needs) if is_valid and needs and not self.is_enough(tried, needs) else needs
        sharper = (sharp,) if sharp != needs else ()
        if rate >= _SURE:
            if is_valid:
                return Route(VALUES, needs, rate=coarse(rate), best=sharper)
            return Route(MUTATED, needs, rate=coarse(rate), best=sharper, witnesses=witnesses)
        ways, left, likely = self._ways(hits, self._without_refused(hits, among))
        via = tuple(sorted(self._narrower(needs, value, population) for value in ways))
        is_explained = via and left.bit_count() <= _STRAYS * hits.bit_count()
        if is_valid and is_explained and (share < _MAJORITY or len(via) <= _FEW_WAYS):
            return Route(VALUES, needs, via, rate=100)
        if is_valid and share >= _MAJORITY and not needs:
            return Route(COMMON, rate=coarse(share))
        best = via[:_MOST_BEST] or tuple(sorted(self._narrower(needs, value, population) for value in likely))
        best = tuple(dict.fromkeys((*sharper, *best)))[:_MOST_BEST]
        if not best and not needs:
            best = own
        kept = witnesses if rate < _RARE else ()
        if is_valid and not needs and (main := self._main_way(hits, among)):
            rate = (hits & self.having[main]).bit_count() / (among & self.having[main]).bit_count()
            return Route(VALUES, via=((main,),), rate=coarse(rate), best=best, witnesses=kept)
        by = VALUES if needs else SOME
        return Route(by if is_valid else MUTATED, needs, rate=coarse(rate), best=best, witnesses=kept)

    def still_holds(self, old: Route, new: Route, hits: int) -> bool:
        """Whether an earlier map's route says nothing false, so that a refresh can leave its line alone."""
        values = {term.replace("!=", "=") for terms in (*old.via, *old.best) for term in terms}
        if (old.by, old.needs, bool(old.via)) != (new.by, new.needs, bool(new.via)) or values - self.having.keys():
            return False
        if abs((*_RATES, 0).index(coarse(old.rate / 100)) - (*_RATES, 0).index(new.rate)) > 1:
            return False
        if old.witnesses != new.witnesses:
            witnessed = map(str, self.evidence.witnesses(hits, WITNESS_CANDIDATES))
            if not old.witnesses or not set(old.witnesses) <= set(witnessed):
                return False
        if not all(self.inputs(terms, hits) for terms in (*old.via, *old.best)):
            return False
        left = fresh = hits & self.evidence.fresh
        for terms in old.via:
            left &= ~self.inputs(terms, fresh)
        return not old.via or left.bit_count() <= _STRAYS * fresh.bit_count()
