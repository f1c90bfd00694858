"""Adjusting the mix to what the traced rounds measured.

Steering depends only on those measurements, never on time or on who took them. So one core,
several, and a matrix of shards make the same inputs.
"""

import logging
from collections.abc import Mapping, Sequence
from itertools import islice

from compas_ci.featuremap.attribution import Attribution
from compas_ci.model.slices import Slice
from compas_ci.planning.selection import Aim
from compas_ci.search.mix import Mix
from compas_ci.search.tally import Tally
from compas_ci.search.watch import USES_AN_ENTRY

ENOUGH_HITS = 20
"""Steering ends once so many inputs have reached each changed statement: enough to tell what they share."""
_RARE = 0.25
"""A point that a larger share of the inputs reaches needs no help."""
_PARENTS = 6
"""For each rare point. The mix holds ten times as many."""
_CHANCE = 0.01
"""Far laxer than a map's bar: a wrong guess here only costs some inputs."""
_MOST_AIMS = 200
"""A larger change has a wide plan anyway, and each aim costs an attribution in each round."""
_FIRST_ROUND_WITH_PAIRS = 2
"""From 0. By then each value has had a turn by itself."""
_log = logging.getLogger(__name__)


def _retire_useless(mix: Mix, tally: Tally) -> None:
    for chosen in mix.retire(tally.empty):
        _log.info("steering: dropped `%s`, which has no input", chosen)
    # The slices are not named: they may lead to a hang that a released version has.
    if mix.is_wide and (hanging := mix.retire(tally.hanging - {Slice()})):
        _log.info("steering: dropped %d slices whose inputs hang", len(hanging))


def _help_if_rare(mix: Mix, attribution: Attribution, place: str, hits: int) -> None:
    evidence = attribution.evidence
    if not 0 < hits.bit_count() < _RARE * len(evidence.recipes):
        return
    if parents := mix.build_on(evidence.witnesses(hits & evidence.valid or hits, _PARENTS)):
        _log.info("steering: editing %d more inputs that came nearest to %s", parents, place)
    fresh = hits & evidence.fresh
    needs = attribution.shared(fresh, evidence.fresh, _CHANCE)[0] if fresh else ()
    if needs and mix.narrow(Slice(needs)):
        _log.info("steering: added `%s`, which the inputs nearest to %s share", Slice(needs), place)


def steer(
    mix: Mix, chains: Mapping[Aim, Sequence[int]], tally: Tally, attribution: Attribution, round_number: int
) -> bool:
    """Returns whether every needed aim has been reached often enough."""
    evidence = attribution.evidence
    _retire_useless(mix, tally)
    is_settled = True
    for aim, chain in islice(chains.items(), _MOST_AIMS):
        if aim.needed and evidence.hits.get(chain[0], 0).bit_count() < ENOUGH_HITS:
            is_settled = False
        nearest = next(filter(None, map(evidence.hits.get, chain)), 0)
        _help_if_rare(mix, attribution, f"{aim.key}:{aim.statement.line}", nearest)
    _help_if_rare(mix, attribution, "a changed entry", evidence.hits.get(USES_AN_ENTRY, 0))
    misses = any(aim.needed and not tally.reached[chain[0]] for aim, chain in chains.items())
    with_pairs = round_number >= _FIRST_ROUND_WITH_PAIRS
    if misses and mix.widen(pairs=with_pairs):
        _log.info("steering: a changed line is not reached, so added %s", "pairs" if with_pairs else "every value")
    return is_settled
