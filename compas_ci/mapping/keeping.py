"""The corpus of a subject with samples: a search with feedback, and the few of its inputs that are worth keeping.

The search never starts from the old corpus, so the same code gives the same finds. Old entries then
come first in the choice, so that a refresh changes few lines.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence, Set

from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.generator import Input
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.observing import Observer, Search
from compas_ci.model.derivation import NO_TREE
from compas_ci.model.slices import PATCH, Recipe, Slice
from compas_ci.model.words import WORD
from compas_ci.samples.corpus import ROOM, Kept

_SEARCHES = 4
"""Independent ones, so that up to so many lanes have work."""
_EDITS_FOR_AN_INPUT = 2
"""For each input that the map was planned for. They share their forks, and so cost far less than those."""
_LONGEST_KEPT = 4096
"""In bytes. Nobody reviews a longer one."""
_log = logging.getLogger(__name__)


def _kept(supply: Supply, made: Input) -> Kept:
    """Words are told anew from the bytes. With a spec, only the options are sure to be true of an edit."""
    mask = made.mask & supply.options_mask if supply.has_spec else made.mask
    return Kept(tuple(value for value in supply.model.labels(mask) if not value.startswith(f"{WORD}=")), made.data)


def _input(supply: Supply, kept: Kept) -> Input:
    mask = supply.model.mask(value for value in kept.labels if value in supply.model.bit)
    return Input(Recipe(0, Slice(), 0, (PATCH,)), NO_TREE, kept.data, supply.stock.relabelled(kept.data, mask))


def choose(gains: Mapping[Kept, Set[int]], old: Set[Kept]) -> list[Kept]:
    """Few inputs that reach all the points that any of them gains, as far as there is room.

    An old one stays while it gains anything; a new one only if no other has all its gains.
    """
    chosen = []
    covered: Counter[int] = Counter()
    room = ROOM
    for kept in sorted(gains, key=lambda kept: (kept not in old, len(kept.data), kept)):
        is_wanted = bool(gains[kept]) if kept in old else not covered.keys() >= gains[kept]
        if is_wanted and kept.stored_size <= room:
            chosen.append(kept)
            covered.update(gains[kept])
            room -= kept.stored_size
    for kept in chosen[::-1]:
        if kept not in old and all(covered[point] > 1 for point in gains[kept]):
            chosen.remove(kept)
            covered.subtract(gains[kept])
    return sorted(chosen)


def _reproducible(supply: Supply, evidence: Evidence) -> set[int]:
    """The points that a run gets to without a corpus: by a sample as it is, or by one of the map's recipes."""
    if supply.has_spec:
        return {*evidence.hits, *evidence.beside}
    samples = evidence.samples
    return {point for point, hits in (*evidence.hits.items(), *evidence.beside.items()) if hits & samples}


def keep(observer: Observer, evidence: Evidence, inputs: int, old: Sequence[Kept]) -> tuple[list[Kept], Evidence]:
    """The new corpus, and what its inputs show. One that crashes or hangs is never in it."""
    supply = observer.supply
    starts = list(dict.fromkeys(evidence.witnesses(hits, 1)[0] for _, hits in sorted(evidence.hits.items())))
    edits = _EDITS_FOR_AN_INPUT * inputs // _SEARCHES
    known = _reproducible(supply, evidence)
    finds = observer.search([Search(number, starts, edits) for number in range(_SEARCHES)])
    new = {_kept(supply, made) for point, made in finds.items() if point not in known}
    candidates = sorted(kept for kept in new.union(old) if len(kept.data) <= _LONGEST_KEPT)
    # Each in a process of its own, so that what it reaches owes nothing to the inputs before it.
    traces = dict(zip(candidates, observer.trace([_input(supply, kept) for kept in candidates]), strict=True))
    corpus = choose({kept: trace.points - known for kept, trace in traces.items() if trace}, set(old))
    shown = Evidence()
    for kept in corpus:
        if trace := traces[kept]:
            beside = {point for point in trace.points if point in evidence.beside and point not in evidence.hits}
            supply.record(shown, _input(supply, kept), trace.points - beside, trace.accepted)
            shown.note_care((), beside)
    _log.info("corpus: %d inputs reach %d more points", len(corpus), len(shown.hits.keys() - known))
    return corpus, shown
