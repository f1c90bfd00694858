"""Explaining which inputs reach a point, where labels are only words and origins.

A spec's value causes what it leads to. A word or a test only goes with it: an edit can lose the
construct and keep the label, or bring it into another test's input. So a point is put down to the
label that tells most about it, though a few of its inputs lack that label.
"""

import math
from collections.abc import Collection, Mapping

from compas_ci.featuremap.attribution import Attribution, coarse
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, VALUES, Route
from compas_ci.model.result import Terms

_COMMON_SHARE = 0.4
"""Of the accepted inputs. Many literals of a test are no documents at all, so no line of a real one gets near all."""
_LEAST_LIFT = 2
"""A label must make a hit this many times likelier."""
_LEAST_EXPLAINED = 0.4
"""Of the hits, by the named labels together."""
_LEAST_GAIN = 0.25
"""Of the hits, by a second label."""
_MOST_WAYS = 2
_ALL = 0.97
_LEAST_WITNESSES = 3
"""Fewer inputs share a rare word by chance."""
_OWN_WORD = 2
"""How much more a value counts if the point's function tests for it, or is named like it."""
_DOUBT = 2
"""Inputs that are added to each label's as misses, so that one of few inputs does not win by luck."""


class Association(Attribution):
    def __init__(self, evidence: Evidence, bits: Mapping[str, int]) -> None:
        super().__init__(evidence, bits)
        self._sizes = {value: inputs.bit_count() for value, inputs in self.having.items()}
        self._total = (evidence.fresh | evidence.mutants).bit_count()
        self._scores: dict[int, dict[str, float]] = {}

    def _lift(self, value: str, found: int, hits: int) -> float:
        return found / (self._sizes[value] + _DOUBT) / (hits / self._total)

    def _telling(self, hits: int) -> dict[str, float]:
        """How much each label tells about the hits: the share that it has, times the bits that it gains."""
        if hits not in self._scores:
            total = hits.bit_count()
            counts = ((value, (hits & inputs).bit_count()) for value, inputs in self.having.items())
            lifts = ((value, found, self._lift(value, found, total)) for value, found in counts if found)
            self._scores[hits] = {
                value: found / total * math.log2(lift) for value, found, lift in lifts if lift >= _LEAST_LIFT
            }
        return self._scores[hits]

    def _named(self, hits: int, own_words: Collection[str]) -> tuple[list[str], int]:
        """The labels to name, and the hits that have one of them."""
        ways: list[str] = []
        left = hits
        while left and len(ways) < _MOST_WAYS and (scores := self._telling(left)):
            complete = [value for value in scores if not left & ~self.having[value]]
            best = max(complete or scores, key=lambda value: scores[value] * (_OWN_WORD if value in own_words else 1))
            if ways and (left & self.having[best]).bit_count() < _LEAST_GAIN * hits.bit_count():
                break
            ways.append(best)
            left &= ~self.having[best]
        return ways, hits & ~left

    def route(self, hits: int, own_words: Collection[str] = ()) -> Route:
        """`own_words` are the values that the point's function tests for or is named like."""
        if not hits:
            return Route()
        valid = self.evidence.valid
        share = (hits & valid).bit_count() / max(valid.bit_count(), 1)
        if share >= _COMMON_SHARE:
            return Route(COMMON, rate=coarse(share))
        ways, explained = self._named(hits, own_words)
        slices = tuple((value,) for value in sorted(ways))
        if explained.bit_count() < _LEAST_EXPLAINED * hits.bit_count():
            return Route(SOME if share else MUTATED, rate=coarse(share), best=slices)
        within = 0
        for value in ways:
            within |= self.having[value]
        by = VALUES if share else MUTATED
        rate = coarse(explained.bit_count() / within.bit_count())
        if len(ways) == 1 and explained.bit_count() >= _ALL * hits.bit_count():
            return Route(by, needs=slices[0], rate=rate)
        return Route(by, via=slices, rate=rate)

    def telling(self, hits: int, own_words: Collection[str] = ()) -> tuple[Terms, ...]:
        route = self.route(hits, own_words)
        shown = (terms for terms in route.slices if (hits & self.having[terms[0]]).bit_count() >= _LEAST_WITNESSES)
        return tuple(shown) if route.needs or route.via else ()

    def still_holds(self, old: Route, new: Route, hits: int) -> bool:
        """Labels are often near ties, so the old ones stay while they still tell something."""
        named = [value for terms in old.slices for value in terms]
        if not hits or old.by != new.by or not self._telling(hits).keys() >= set(named):
            return False
        explained = 0
        for value in named:
            explained |= hits & self.having[value]
        least = _ALL - _LEAST_GAIN if old.needs else _LEAST_GAIN if old.via else 0
        return explained.bit_count() >= least * hits.bit_count()
