"""Drawing a sequence: a walk through the protocol's states that collects the values of a slice.

The shortest such walk is searched for. Most sequences leave it for a few random steps, after each of which the rest
is searched for again. Others first go to any state that has a move with one of the values, so that a deep state gets as
many as the first, and take their random steps afterwards, where a state that was left wrong shows.
"""

import heapq
import math
from functools import cached_property, lru_cache, reduce
from itertools import count
from operator import or_
from typing import NamedTuple

from compas_ci.errors import EmptySlice
from compas_ci.features.model import FeatureModel
from compas_ci.features.order import Relation
from compas_ci.generation.drawing import Drawer, State
from compas_ci.generation.steering import STEP_LIMIT, Steering
from compas_ci.model.derivation import Node, bits_of
from compas_ci.model.grammar import Expr, Ref
from compas_ci.model.states import END, Move

_EXACT = 4
"""For more values than these, a walk takes the nearest first, and need not be the shortest."""
_DETOURS = (0, 0, 1, 2, 3, 4, 6, 10)
"""Random steps in one sequence."""
_FREE_DETOURS = (2, 3, 4, 6, 8, 12, 16)
"""Without a value to go for, the shortest walk is always the same."""
_FROM_ANY_STATE = 0.4
"""The share of sequences that first go to a random state."""
_STEPS_AFTER = (1, 2, 2, 3, 4)
"""Their random steps."""
_ONWARD = 3
"""A step to another state is so many times as likely as one that stays, or few walks would get far."""
_FUEL = 16
"""The most for one message."""


class Place(NamedTuple):
    state: int
    possible: int
    """The order values, of those that matter, that the messages so far have made possible."""
    need: int


class Step(NamedTuple):
    move: Move
    inside: int
    """The values that the message itself must have."""
    place: Place
    """After it."""


Walk = tuple[Step, ...]


class SequenceSteering(Steering):
    def __init__(self, model: FeatureModel, forbidden: int) -> None:
        super().__init__(model, forbidden)
        assert model.order
        self.order = model.order
        self.moves = [[move for move in moves if self._is_open(move)] for moves in self.order.states.moves]
        self._marked = {move: self._sides(move) for moves in self.moves for move in moves}
        self._ahead = self.order.states.gather(self._brings)
        """For each state, the values that its future can bring; those of order only if they are possible by then."""
        self._opened = self.order.states.gather(self._opens)
        self._at_once = [reduce(or_, map(self._brings, moves), 0) for moves in self.moves]
        self.states_with = lru_cache(maxsize=1 << 10)(self._states_with)
        """Those with a move that can bring one of some values; without any, all."""
        self.walk = lru_cache(maxsize=1 << 14)(self._walk)
        """The best walk from a place to the end, if there is one. Raises `EmptySlice` after so many steps."""

    def _sides(self, move: Move) -> int:
        return sum({self.side(*side) for side in move.sides})

    def _is_open(self, move: Move) -> bool:
        return not self._sides(move) & self.forbidden and (not move.message or self.sizes[move.message] < math.inf)

    def _brings(self, move: Move) -> int:
        inside = self.reach[move.message] | self.order.with_[move.message.name] if move.message else 0
        return self._sides(move) | inside

    def _opens(self, move: Move) -> int:
        return self.order.after[move.message.name] if move.message else 0

    @cached_property
    def ways_in(self) -> dict[int, tuple[Move, ...]]:
        """For each state, the fewest moves that lead there."""
        ways: dict[int, tuple[Move, ...]] = {0: ()}
        pending = [0]
        for state in pending:
            for move in self.moves[state]:
                if move.message and move.target not in ways:
                    ways[move.target] = (*ways[state], move)
                    pending.append(move.target)
        return ways

    def _states_with(self, need: int) -> list[int]:
        return [state for state in self.ways_in if not need or self._at_once[state] & need]

    def start(self, need: int) -> Place:
        for option in self.order.options:
            need &= ~self.reach[option]
        return Place(0, self.order.after[""] & (need | self.forbidden), need)

    def can_hold(self, expr: Expr, need: int, steps: int | None = None) -> bool:
        if expr is not self.shape.grammar.start:
            return super().can_hold(expr, need, steps)
        has_options = all(self.can_hold(option, need & self.reach[option]) for option in self.order.options)
        return has_options and self.walk(self.start(need), steps or STEP_LIMIT) is not None

    def _inside(self, message: Ref, need: int) -> int:
        """As many of the values as one message can have."""
        taken = 0
        for bit in bits_of(need & self.reach[message]):
            taken |= bit if super().can_hold(message, taken | bit) else 0
        return taken

    def step(self, place: Place, move: Move, fills: bool = True) -> Step | None:
        """None if the move spoils the slice. Unless it `fills` its message, it leaves values to later ones."""
        need = place.need & ~self._marked[move]
        if not move.message:
            return None if need else Step(move, 0, Place(END, 0, 0))
        order = self.order
        brought = place.possible & order.with_[move.message.name]
        inside = self._inside(move.message, need) if fills and need & self.reach[move.message] else 0
        need &= ~(brought | inside)
        possible = place.possible & ~order.of_relation[Relation.NEXT] | order.after[move.message.name]
        closed = order.mask & ~possible & ~self._opened[move.target]
        if brought & self.forbidden or need & (closed | ~self._ahead[move.target]):
            return None
        return Step(move, inside, Place(move.target, possible & (need | self.forbidden), need))

    def _walk(self, start: Place, steps: int) -> Walk | None:
        turn = count()
        queue: list[tuple[int, int, int, Place, Walk]] = [(0, 0, next(turn), start, ())]
        seen = {start}
        is_exact = start.need.bit_count() <= _EXACT
        while queue:
            *_, place, walk = heapq.heappop(queue)
            steps -= 1
            if steps < 0:
                raise EmptySlice("no sequence was found for so many values at once; ask for fewer")
            for move in self.moves[place.state]:
                step = self.step(place, move)
                if step and not move.message:
                    return (*walk, step)
                if step and step.place not in seen:
                    seen.add(step.place)
                    left = 0 if is_exact else step.place.need.bit_count()
                    heapq.heappush(queue, (left, len(walk), next(turn), step.place, (*walk, step)))
        return None


class SequenceDrawer(Drawer):
    steering: SequenceSteering

    def __init__(self, model: FeatureModel, forbidden: int, state: State) -> None:
        super().__init__(SequenceSteering(model, forbidden), state)

    def draw(self, expr: Expr, need: int = 0) -> Node:
        if expr is not self.shape.grammar.start:
            return super().draw(expr, need)
        order = self.steering.order
        fuel = min(self.state.fuel, _FUEL)
        walk = self._walk(need)
        messages = []
        for step in walk:
            if step.move.message:
                self.state.fuel = fuel
                messages.append(super().draw(step.move.message, step.inside))
        root = order.states.derivation(self.marks, [step.move for step in walk], messages)
        options = [self.draw(option, need & self.steering.reach[option]) for option in order.options]
        return order.finished(order.with_options(root, options))

    def _detour(self, place: Place, may_end: bool) -> Walk | None:
        """A random step, and the best walk from there."""
        steering = self.steering
        rng = self.state.rng
        moves = [move for move in steering.moves[place.state] if move.message and (may_end or self._goes_on(move))]
        if not moves:
            return None
        (move,) = rng.choices(moves, [1 if move.target == place.state else _ONWARD for move in moves])
        step = steering.step(place, move, fills=rng.random() < 0.5)
        rest = step and steering.walk(step.place, STEP_LIMIT)
        return (step, *rest) if step and rest else None

    def _goes_on(self, move: Move) -> bool:
        return any(later.message for later in self.steering.moves[move.target])

    def _by_any_state(self, place: Place) -> Walk | None:
        """To a random state that may bring a value, and the best walk from there. None if that spoils the slice."""
        steering = self.steering
        states = steering.states_with(place.need)
        walk = []
        for move in steering.ways_in[self.state.rng.choice(states)] if states else ():
            step = steering.step(place, move, fills=False)
            if not step:
                return None
            walk.append(step)
            place = step.place
        rest = steering.walk(place, STEP_LIMIT)
        return (*walk, *rest) if rest else None

    def _walk(self, need: int) -> list[Step]:
        rng = self.state.rng
        start = self.steering.start(need)
        is_deep = start.need.bit_count() <= _EXACT and rng.random() < _FROM_ANY_STATE
        deep = self._by_any_state(start) if is_deep else None
        if deep:
            # Up to the last value; without any, up to the last message.
            kept = next(at + 1 for at, step in enumerate(deep) if not step.place.need) if start.need else len(deep) - 2
            return self._wandering(start, deep, rng.choice(_STEPS_AFTER), kept)
        shortest = self.steering.walk(start, STEP_LIMIT)
        assert shortest
        return self._wandering(start, shortest, rng.choice(_DETOURS if need else _FREE_DETOURS), 0)

    def _wandering(self, place: Place, rest: Walk, detours: int, kept: int) -> list[Step]:
        """A walk that leaves the given one, after its first `kept` steps, for so many random ones."""
        rng = self.state.rng
        walk: list[Step] = []
        while rest:
            may_leave = len(walk) >= kept and place.need.bit_count() <= _EXACT
            # The detours are spread over the walk, and those that are left come before its last message.
            while detours and may_leave and rng.random() * (detours + len(rest) - 2) < detours:
                detours -= 1
                other = self._detour(place, may_end=not detours)
                if other:
                    rest = other
                    break
            walk.append(self._any_alike(place, rest[0]))
            place = rest[0].place
            rest = rest[1:]
        return walk

    def _any_alike(self, place: Place, step: Step) -> Step:
        """Of the steps that lead to the same place, the search always takes the first."""
        moves = [move for move in self.steering.moves[place.state] if move.target == step.move.target]
        steps = (self.steering.step(place, move) for move in moves)
        return self.state.rng.choice([one for one in steps if one and one.place == step.place] or [step])
