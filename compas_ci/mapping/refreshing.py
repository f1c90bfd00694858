"""Bringing remembered traces up to date: only the inputs that came to a change are traced again."""

import logging
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, reduce
from operator import or_

from compas_ci.featuremap.evidence import Evidence
from compas_ci.languages.lookup import HARNESS_LANGUAGE
from compas_ci.mapping.difference import Difference, Unbounded
from compas_ci.mapping.observing import Observer
from compas_ci.mapping.remembering import Memory, sources_of
from compas_ci.mapping.spot_checks import Inference, spot_checks
from compas_ci.mapping.stages import follow_up, survey
from compas_ci.model.derivation import bits_of
from compas_ci.model.slices import Recipe

_CHECKS = 12
"""Inputs that came to no change and are traced all the same, in case something else is not as it was."""
_ONE_FOLLOWING_IN = 8
"""The later stages of a build get this part of their inputs, for the points that are reached otherwise now."""
_MOST_ALTERED = 0.2
"""Of the points. A change that reroutes more is worth a whole build."""
_MOST_REFRESHES = 12
"""Each adds inputs, and only near its own change. A whole build then starts afresh."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Traced:
    evidence: Evidence
    inputs: int
    """As many as the search for the corpus is planned for. After a refresh they are few or none."""
    refreshes: int = 0
    keeps_cover: bool = False
    keeps_imports: bool = False


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _reaching(evidence: Evidence, points: Iterable[int]) -> int:
    return _union(evidence.hits.get(point, 0) | evidence.beside.get(point, 0) for point in points)


def _renumbered(evidence: Evidence, difference: Difference) -> Evidence:
    def moved(hits: Mapping[int, int]) -> dict[int, int]:
        return {new: inputs for point, inputs in hits.items() if (new := difference.today(point)) is not None}

    doubtful = set(moved(dict.fromkeys(evidence.doubtful, 0)))
    return replace(evidence, hits=moved(evidence.hits), beside=moved(evidence.beside), doubtful=doubtful)


def _retraced(observer: Observer, evidence: Evidence, inputs: int) -> Evidence:
    """With new traces of these inputs, each in its old place. One that fails now leaves its place empty."""
    places = [(bit, evidence.recipes[bit.bit_length() - 1]) for bit in bits_of(inputs)]
    new = observer.observe([recipe for _, recipe in places])
    waiting = iter(places)
    bits = [next(bit for bit, asked in waiting if asked == recipe) for recipe in new.recipes]

    @cache
    def placed(some: int) -> int:
        return _union(bits[bit.bit_length() - 1] for bit in bits_of(some))

    def joined(ours: int, theirs: int) -> int:
        return ours & ~inputs | placed(theirs)

    def each(ours: Mapping[int, int], theirs: Mapping[int, int]) -> dict[int, int]:
        sets = {key: joined(ours.get(key, 0), theirs.get(key, 0)) for key in {**ours, **theirs}}
        return {key: some for key, some in sets.items() if some}

    return Evidence(
        recipes=list(evidence.recipes),
        sizes=list(evidence.sizes),
        having=each(evidence.having, new.having),
        hits=each(evidence.hits, new.hits),
        fresh=joined(evidence.fresh, new.fresh),
        mutants=joined(evidence.mutants, new.mutants),
        valid=joined(evidence.valid, new.valid),
        accepted=joined(evidence.accepted, new.accepted),
        careful=joined(evidence.careful, new.careful),
        doubtful=evidence.doubtful | new.doubtful,
        beside=each(evidence.beside, new.beside),
    )


def _updated(observer: Observer, earlier: Evidence, kept: Evidence, gates: Set[int], stale: int) -> Evidence:
    """`kept` is `earlier` with today's points. The `stale` inputs came to one of the gates."""
    some = spot_checks(earlier, stale)
    now = _retraced(observer, kept, some)
    whole = Inference(earlier, gates, stale, some).whole(kept, now) if some != stale else None
    if whole:
        _log.info("refresh: %d of those were traced, and run as they did", some.bit_count())
    return whole or _retraced(observer, now, stale & ~some)


def _checks(evidence: Evidence, stale: int) -> int:
    """Only an input that had a process of its own is sure to give the same trace again."""
    alone = [bit for bit in bits_of(evidence.careful & ~stale) if not evidence.recipes[bit.bit_length() - 1].sample]
    return _union(alone[:: max(len(alone) // _CHECKS, 1)][:_CHECKS])


def _absent(evidence: Evidence, recipes: Sequence[Recipe], has_spec: bool) -> list[Recipe]:
    """Those that failed or had no input. Without a spec, a recipe gains a sample and a step as it is made."""

    def asked(recipe: Recipe) -> Recipe:
        return recipe if has_spec or not recipe.steps else replace(recipe, sample="", steps=())

    known = set(map(asked, evidence.recipes))
    return [recipe for recipe in recipes if recipe not in known]


def _difference(observer: Observer, memory: Memory) -> Difference:
    layout = observer.points.layout
    language = HARNESS_LANGUAGE.run_by(layout.python)
    changed = [key for key, data in sources_of(layout).items() if data != memory.sources[key]]
    try:
        difference = Difference(observer.points, {key: language.parse(memory.sources[key]) for key in changed})
    except SyntaxError:
        raise Unbounded("a file did not parse before") from None
    if difference.gates & memory.at_import:
        raise Unbounded("the changed code runs at import")
    if difference.gates & memory.evidence.doubtful:
        raise Unbounded("a cache may pass the change on to inputs that do not run it")
    return difference


def _refreshed(observer: Observer, memory: Memory, inputs: int) -> Traced:
    if memory.refreshes >= _MOST_REFRESHES:
        raise Unbounded("the traces have been added to often enough")
    supply = observer.supply
    difference = _difference(observer, memory)
    old = _renumbered(memory.evidence, difference)
    empty = (1 << len(old.recipes)) - 1 & ~_union(old.having.values()) & ~_union(memory.evidence.hits.values())
    stale = _reaching(memory.evidence, difference.gates)
    checks = _checks(old, stale)
    _log.info("refresh: %d of %d inputs came to a change", stale.bit_count(), len(old.recipes))
    evidence = _retraced(observer, _updated(observer, memory.evidence, old, difference.gates, stale), empty | checks)
    evidence.extend(observer.observe(_absent(evidence, survey(supply, inputs), supply.has_spec)))
    changes = {point: old.hits.get(point, 0) ^ evidence.hits.get(point, 0) for point in {*old.hits, *evidence.hits}}
    altered = {point for point, some in changes.items() if some and point not in evidence.doubtful}
    if any(changes[point] & checks for point in altered):
        raise Unbounded("inputs that came to no change run otherwise")
    if len(altered & old.hits.keys()) > _MOST_ALTERED * len(old.hits):
        raise Unbounded("much of the code is reached otherwise")
    groups = {hits & evidence.fresh for hits in memory.evidence.hits.values()} | {0}
    keeps_cover = all(evidence.hits.get(point, 0) & evidence.fresh in groups for point in altered)
    near = {point for point in map(difference.today, difference.gates) if point is not None}
    focus = altered | (evidence.beside.keys() - old.beside.keys()) | near
    following = inputs // _ONE_FOLLOWING_IN if focus and stale else 0
    if following:
        follow_up(observer, evidence, following, focus=focus, turn=memory.refreshes + 1)
    return Traced(evidence, following, memory.refreshes + bool(following), keeps_cover, not difference.changes_imports)


def refreshed(observer: Observer, memory: Memory, inputs: int) -> Traced | None:
    """None if it takes a whole build."""
    try:
        return _refreshed(observer, memory, inputs)
    except Unbounded as reason:
        _log.info("refresh: tracing all again, since %s", reason)
        observer.failed.clear()
        return None
