"""The cover: a few slices that together reach, within a few inputs each, all that the whole suite reaches.

Slices are proposed from the evidence, each with several values for statements that are still missing. Values can get
in each other's way, so a slice is credited only with what its own inputs then reach, and reach more than once.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from compas_ci.errors import EmptySlice
from compas_ci.featuremap.attribution import Attribution
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.observing import Observer, Trace
from compas_ci.mapping.seeds import COVER_SEED
from compas_ci.mapping.sharpening import general_helpers
from compas_ci.model.result import Terms
from compas_ci.model.slices import Recipe, Slice

_FEW = 3
"""The inputs that each slice is taken to get."""
_TRIES = 6
"""The inputs by which a slice is judged."""
_ROUNDS = 9
_REPACKING = (3, 6)
"""The rounds that pack the small slices of the cover's end anew."""
_ONE_INPUT_IN = 60
"""In each round, beside the inputs of the map."""
_LEAST_PROPOSALS = 3
_MOST_HELPERS = 2
_MOST_SLICES = 48
_MOST_VALUES, _MOST_VALUES_IF_DEAR = 12, 3
"""Placing more than three takes a drawer of its own, which is dear for a protocol or a parser's large grammar."""
_LEAST_GAIN, _LEAST_SHARE = 0.5, 0.0004
"""In statements, and of all statements. A slice or a value that adds less only takes inputs from the others."""
_USUAL = 0.9
"""A statement that this share of all inputs reach needs no slice."""
_ACCEPTED = 0.8
"""Values that get more than the rest refused would keep others from being read, so they get a slice of their own."""
_PLACING_STEPS = 300
_ATTEMPTS = 8
"""A slice that takes more to draw would slow down every run."""
_DRIFT = 0.003
"""Of all statements. The previous cover stays unless a new one reaches so many more."""
_log = logging.getLogger(__name__)

Chances = Mapping[int, float]
"""That one input reaches the statements of each group. A group is the inputs that reached just those."""


def _gain(missing: Mapping[int, float], chances: Chances) -> float:
    return sum(missing[group] * (1 - (1 - chance) ** _FEW) for group, chance in chances.items())


def _strike(missing: dict[int, float], chances: Chances) -> None:
    for group, chance in chances.items():
        missing[group] *= (1 - chance) ** _FEW


class Goal:
    """The statements that fresh inputs reach, and what the evidence suggests for them."""

    def __init__(self, attribution: Attribution) -> None:
        evidence = attribution.evidence
        self._attribution = attribution
        self._fresh = evidence.fresh
        statements = {point: hits & self._fresh for point, hits in sorted(evidence.hits.items()) if not point & 1}
        self.sizes = Counter(filter(None, statements.values()))
        self._points = {hits: point for point, hits in statements.items() if hits}
        self.least_gain = max(_LEAST_GAIN, _LEAST_SHARE * self.sizes.total())
        unsliced = attribution.drawn.get((), self._fresh)
        self._anyway = {group: (group & unsliced).bit_count() / unsliced.bit_count() for group in self.sizes}

    def left_by(self, slices: Iterable[Chances]) -> dict[int, float]:
        """How many statements of each group these are expected to miss."""
        missing = {group: float(size) for group, size in self.sizes.items()}
        for chances in slices:
            _strike(missing, chances)
        return missing

    def anyway(self) -> Chances:
        return self._anyway

    def helpers(self) -> list[str]:
        """Values that get many others read, as by leaving no place for them where the parser does not look."""
        return [term for term in general_helpers(self._attribution) if "!=" not in term][:_MOST_HELPERS]

    def is_refused(self, terms: Terms) -> bool:
        inputs = self._attribution.inputs(terms, self._fresh)
        return (inputs & self._attribution.evidence.accepted).bit_count() < _ACCEPTED * inputs.bit_count()

    def hopes(self) -> dict[Terms, Chances]:
        """The slices that the map advises, each with the groups that it seems to make likelier."""
        rare = [group for group in self.sizes if self._anyway[group] < _USUAL]
        routes = map(self._attribution.route, rare)
        hopes: dict[Terms, Chances] = {}
        advised = (terms for route in routes for terms in (*route.best[:1], *route.slices))
        for terms in sorted({Slice.of(terms).required for terms in advised} - {()}):
            inputs = self._attribution.inputs(terms, self._fresh)
            total = inputs.bit_count() + 1  # With one more miss, since few inputs promise too much.
            rates = ((group, (group & inputs).bit_count() / total) for group in rare)
            hopes[terms] = {group: rate for group, rate in rates if rate > 2 * self._anyway[group] + 0.1}
        return hopes

    def shown(self, traces: Sequence[Trace | None]) -> Chances:
        """By a slice's own inputs. The first hit may be luck, and counts for no more than an unsliced input does."""
        reached = [trace.points for trace in traces if trace]
        hits = {group: sum(point in points for points in reached) for group, point in self._points.items()}
        return {
            group: max((count - 1) / (_TRIES - 1), min(self._anyway[group], count / _TRIES))
            for group, count in hits.items()
            if count
        }


def _has_room(supply: Supply) -> Callable[[Terms], bool]:
    """Whether one input can have all of some values."""
    if not supply.has_spec:
        return lambda terms: len(terms) == 1
    model = supply.generator.model
    if supply.sequences or model.grammar.is_borrowed:
        return lambda terms: len(terms) <= _MOST_VALUES_IF_DEAR and supply.possible(Slice(terms))
    steering = supply.generator.steering(0)
    logic = supply.generator.logic

    def has_room(terms: Terms) -> bool:
        if len(terms) > _MOST_VALUES:
            return False
        try:
            fits = steering.can_hold(model.grammar.start, model.mask(terms), _PLACING_STEPS)
        except EmptySlice:
            return False
        return fits and (not logic.lifted or logic.allows(Slice(terms)))

    return has_room


def choose(goal: Goal, tried: Mapping[Terms, Chances]) -> tuple[tuple[Terms, ...], dict[int, float]]:
    """The slices, each of which adds most to those before it, and what they leave missing."""
    missing = goal.left_by(())
    cover: list[Terms] = []
    gains = {terms: _gain(missing, chances) for terms, chances in sorted(tried.items(), key=lambda one: len(one[0]))}
    while gains and len(cover) < _MOST_SLICES:
        best = max(gains, key=gains.__getitem__)
        gain = _gain(missing, tried[best])
        if gain < gains[best]:  # Gains only shrink, so only the best needs to be up to date.
            gains[best] = gain
            continue
        if gain < goal.least_gain:
            break
        del gains[best]
        cover.append(best)
        _strike(missing, tried[best])
    return tuple(cover), missing


class _Search:
    def __init__(self, observer: Observer, goal: Goal) -> None:
        self._observer = observer
        self._goal = goal
        self._has_room = _has_room(observer.supply)
        self._hopes = goal.hopes()
        self._helpers = goal.helpers() if observer.supply.has_spec else []
        self._failures: Counter[Terms] = Counter()
        """How often each was part of a slice, and its statements are still wanted."""
        self.tried: dict[Terms, Chances] = {}

    def _is_easy(self, terms: Terms) -> bool:
        supply = self._observer.supply
        if not supply.has_spec:
            return supply.possible(Slice(terms))
        recipes = (Recipe(COVER_SEED, Slice(terms), index) for index in range(2))
        return supply.possible(Slice(terms)) and all(
            supply.generator.probe(one, _ATTEMPTS) is not None for one in recipes
        )

    def try_out(self, slices: Iterable[Terms]) -> None:
        new = [terms for terms in dict.fromkeys(slices) if terms not in self.tried]
        self.tried |= {terms: {} for terms in new}
        easy = list(filter(self._is_easy, new))
        groups = [[Recipe(COVER_SEED, Slice(terms), index) for index in range(_TRIES)] for terms in easy]
        for terms, traces in zip(easy, self._observer.reach(groups), strict=True):
            if all(traces):  # The map must not point to a crash.
                self.tried[terms] = self._goal.shown(traces)

    def _helped(self, terms: Terms) -> Terms:
        for value in self._helpers:
            more = tuple(sorted({*terms, value}))
            terms = more if self._has_room(more) else terms
        return terms

    def _proposal(self, missing: dict[int, float]) -> Terms:
        """As many wanted values as go together. One that has failed among others gets less company."""
        worth = {terms: _gain(missing, hope) / (1 + self._failures[terms]) for terms, hope in self._hopes.items()}
        wanted = sorted((terms for terms in worth if worth[terms] >= _LEAST_GAIN / 2), key=lambda terms: -worth[terms])
        joined: Terms = ()
        room = _MOST_VALUES
        for terms in wanted:
            more = tuple(sorted({*joined, *terms}))
            is_refused = self._goal.is_refused(terms)
            is_wanted = _gain(missing, self._hopes[terms]) >= _LEAST_GAIN / 2
            if joined and (is_refused or not is_wanted or len(more) > room or not self._has_room(more)):
                continue
            if not joined:
                room = 0 if is_refused else _MOST_VALUES >> self._failures[terms]
                more = self._helped(more)
            joined = more
            self._failures[terms] += 1
            _strike(missing, self._hopes[terms])
        return joined

    def go_on(self, count: int, repack: bool) -> None:
        """With `repack`, it tries to do in fewer slices what the latter half of the cover does."""
        cover, missing = choose(self._goal, self.tried)
        if repack:
            missing = self._goal.left_by(self.tried[terms] for terms in cover[: len(cover) // 2])
            self._failures.clear()
        _strike(missing, self._goal.anyway())
        self.try_out([self._proposal(missing) for _ in range(count)])


def find_cover(
    observer: Observer, attribution: Attribution, inputs: int, previous: Sequence[Terms]
) -> tuple[Terms, ...]:
    """`inputs` are those that the map was planned for."""
    goal = Goal(attribution)
    search = _Search(observer, goal)
    for number in range(_ROUNDS):
        search.go_on(max(inputs // (_ONE_INPUT_IN * _TRIES), _LEAST_PROPOSALS), repack=number in _REPACKING)
    cover, missing = choose(goal, search.tried)
    lost = sum(missing.values())
    _log.info("cover: %d of %d slices tried, which miss %.0f statements", len(cover), len(search.tried), lost)
    search.try_out(previous)
    left = goal.left_by(search.tried[terms] for terms in previous)
    holds = all(search.tried[terms] for terms in previous) and sum(left.values()) <= lost + _DRIFT * goal.sizes.total()
    return tuple(previous) if previous and holds else cover or ((),)
