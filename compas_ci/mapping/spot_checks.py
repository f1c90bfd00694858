"""A change that most inputs pass, and that leads none of them elsewhere, need not be traced for all.

Some are traced again. If they all run as they did, the others are taken to do so too, and a new statement
gets the inputs of its *twin*: the nearest earlier one that the same of those few reached.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from compas_ci.featuremap.evidence import Evidence
from compas_ci.model.derivation import bits_of

_ONE_IN = 17
"""A prime, so that it does not fall in step with the inputs of a slice."""
_LEAST = 200
"""With so many, a turn that one input in fifty takes hardly goes unseen."""
_LEAST_FOR_A_TWIN = 8
"""Inputs. Fewer are the same by chance, unless the twin is what was edited."""


def spot_checks(evidence: Evidence, stale: int) -> int:
    """Some of these inputs, evenly spread, and then one for each value and each point that those lack."""
    every = list(bits_of(stale))
    chosen = sum(every[:: max(min(_ONE_IN, len(every) // _LEAST), 1)])
    values = (inputs & evidence.fresh for inputs in evidence.having.values())
    for inputs in sorted({*values, *evidence.hits.values(), *evidence.beside.values()}, key=int.bit_count):
        if not inputs & chosen:
            cheap = inputs & stale & ~evidence.careful or inputs & stale
            chosen |= cheap & -cheap
    return chosen


@dataclass(frozen=True)
class Inference:
    earlier: Evidence
    gates: Set[int]
    """As points of the earlier code."""
    stale: int
    """The inputs that came to one of them."""
    traced: int

    def _twin(self, point: int, hits: int, earlier: Mapping[int, int]) -> int | None:
        is_telling = hits.bit_count() >= _LEAST_FOR_A_TWIN
        twins = [
            (abs(other - point), inputs & self.stale)
            for other, inputs in earlier.items()
            if inputs & self.traced == hits and (is_telling or other & ~1 in self.gates)
        ]
        return min(twins)[1] if twins else None

    def _extended(
        self, earlier: Mapping[int, int], kept: Mapping[int, int], now: Mapping[int, int], doubtful: Set[int]
    ) -> dict[int, int] | None:
        if any(kept[point] != now.get(point, 0) for point in kept.keys() - doubtful):
            return None
        extended = dict(now)
        for point in now.keys() - kept.keys():
            if not (twin := self._twin(point, now[point], earlier)):
                return None
            extended[point] = twin
        return extended

    def whole(self, kept: Evidence, now: Evidence) -> Evidence | None:
        """None if the change does lead elsewhere. `kept` has today's points, and `now` the new traces as well."""
        hits = self._extended(self.earlier.hits, kept.hits, now.hits, now.doubtful)
        beside = self._extended(self.earlier.beside, kept.beside, now.beside, now.doubtful)
        if hits is None or beside is None or now.accepted != kept.accepted:
            return None
        return replace(now, hits=hits, beside=beside)
