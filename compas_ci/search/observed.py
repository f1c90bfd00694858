"""The affected features as the run itself shows them, for lines of which the map can say nothing particular.

Only the steering rounds count. Their inputs are drawn on their own, so what they share is no mere inheritance,
and every shard has them all.
"""

from collections.abc import Collection, Iterator, Sequence

from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.namesakes import Namesakes
from compas_ci.model.enums import Mode
from compas_ci.model.result import Reason, Terms
from compas_ci.search.watch import DIFFERING, USES_AN_ENTRY, Watch

_MOST_NAMED = 3
_MOST_AIMS = 60
"""Each costs an attribution, and a larger change has no three features to its name."""
_DIFFER, _USE, _REACH = (
    "the inputs that base and head handle differently",
    "the inputs that use the changed entry",
    "the inputs that got there",
)


def _named(attribution: Attribution, points: Sequence[int], own_words: Collection[str]) -> tuple[Terms, ...]:
    """By the first of the points that tells anything."""
    hits = (attribution.evidence.hits.get(point, 0) for point in points)
    return next(filter(None, (attribution.telling(some, own_words) for some in hits if some)), ())


def _sightings(watch: Watch, attribution: Attribution, own_words: Collection[str]) -> Iterator[Reason]:
    namesakes = Namesakes(attribution.having)
    aims = sorted(watch.chains, key=lambda aim: not aim.needed)[:_MOST_AIMS]
    own_words = set(own_words).union(*(namesakes.of(aim.key, aim.statement.scope) for aim in aims))
    yield Reason(_USE, Mode.SLICES, slices=_named(attribution, [USES_AN_ENTRY], own_words))
    yield Reason(_DIFFER, Mode.SLICES, slices=_named(attribution, [DIFFERING], own_words))
    for aim in aims:
        named = _named(attribution, watch.chains[aim], own_words)
        yield Reason(_REACH, Mode.SLICES, aim.key, (aim.statement.line,), named)


def observed(watch: Watch, attribution: Attribution, own_words: Collection[str]) -> tuple[Reason, ...]:
    """One for each feature. `own_words` are the values of the words near the change."""
    found: dict[Terms, list[Reason]] = {}
    for reason in _sightings(watch, attribution, own_words):
        for terms in reason.slices:
            found.setdefault(terms, []).append(reason)
    # What tells the sides apart comes first, then what the most lines share.
    ranked = sorted(found, key=lambda terms: (bool(found[terms][0].file), -len(found[terms])))
    chosen: list[Terms] = []
    for terms in ranked:
        if len(chosen) < _MOST_NAMED and all(set(terms).isdisjoint(other) for other in chosen):
            chosen.append(terms)
    return tuple(_summed(terms, found[terms]) for terms in chosen)


def _summed(terms: Terms, reasons: Sequence[Reason]) -> Reason:
    file = next((reason.file for reason in reasons if reason.file), "")
    lines = sorted({line for reason in reasons if reason.file == file for line in reason.lines})
    return Reason(reasons[0].text, Mode.SLICES, file, tuple(lines), (terms,))
