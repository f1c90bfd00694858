"""Few slices that together force every feasible pair, or triple, of values.

Each slice starts from a combination that no earlier one has, and greedily takes the values that
add most. It counts only once an input has really been made from it.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from compas_ci.errors import EmptySlice
from compas_ci.generation.generator import Generator
from compas_ci.model.derivation import bits_of
from compas_ci.model.slices import Recipe, Slice

MOST_VALUES = {1: 40, 2: 40, 3: 64}
"""That one slice takes on, by strength. More would make fewer inputs, but large ones."""
_REFUSALS = 16
_ATTEMPTS = 8
"""For a slice of many values. If it takes more, other seeds might not find an input at all."""
_STEPS = {1: 200, 2: 1000, 3: 200}
"""For placing one more value. More steps make fewer slices, but there are many triples to get through."""

Progress = Callable[[int, int], None]


def covering_slices(
    generator: Generator, strength: int, within: Slice, seed: int = 0, progress: Progress = lambda _done, _total: None
) -> tuple[list[Slice], list[Slice]]:
    """Slices inside `within` that force each feasible combination of up to `strength` values.

    Also returns the combinations for which the grammar has room, but which clauses rule out or
    for which no input was found. `Recipe(seed, slice, 0)` is known to give an input for each slice.
    """
    return _Cover(generator, within, seed, progress).run(strength)


def count_combinations(masks: Iterable[int], strength: int) -> int:
    """How many different sets of `strength` values lie within one of the masks."""
    with_them: dict[int, int] = {}
    for mask in set(masks):
        for some in _subsets(mask, strength - 1):
            with_them[some] = with_them.get(some, 0) | mask
    return sum((mask & ~some).bit_count() for some, mask in with_them.items()) // strength


def _subsets(mask: int, size: int) -> Iterator[int]:
    return map(sum, combinations(bits_of(mask), size))


class _Tally:
    """A counter for each bit, kept as one mask for each binary digit."""

    def __init__(self) -> None:
        self._digits: list[int] = []

    def add(self, mask: int) -> None:
        for at, digit in enumerate(self._digits):
            if not mask:
                return
            self._digits[at], mask = digit ^ mask, digit & mask
        self._digits += [mask] if mask else []

    def best(self, among: int) -> int:
        """The lowest bit with the highest count, unless that count is zero."""
        counted = False
        for digit in reversed(self._digits):
            if among & digit:
                among, counted = among & digit, True
        return among & -among if counted else 0


class _Cover:
    def __init__(self, generator: Generator, within: Slice, seed: int, progress: Progress) -> None:
        self._generator, self._within, self._seed, self._progress = generator, within, seed, progress
        self._model = model = generator.model
        self._given = model.mask(within.required)
        generator.logic.check(within)
        generator.make(Recipe(seed, within, 0))
        self._steering = generator.steering(model.mask(within.forbidden))
        self._found: list[int] = []
        self._empty: list[int] = []
        self._possible: set[int] = set()
        self._open: dict[int, int] = {}
        """For each set of one value too few, the values that complete it to an uncovered combination."""
        self._partners: dict[int, int] = {}
        """For each value, those that are not known to exclude it."""

    def _slice(self, mask: int) -> Slice:
        return Slice(tuple(self._model.labels(mask | self._given)), self._within.forbidden)

    def _has_room(self, mask: int, steps: int | None = None) -> bool:
        try:
            return self._steering.can_hold(self._model.grammar.start, mask | self._given, steps)
        except EmptySlice:
            return False

    def _is_allowed(self, mask: int) -> bool:
        logic = self._generator.logic
        return not logic.lifted or logic.allows(self._slice(mask))

    def _is_possible(self, mask: int) -> bool:
        if not self._has_room(mask):
            return False
        allowed = self._is_allowed(mask)
        self._empty += [] if allowed else [mask]
        return allowed

    def _labels(self, mask: int, attempts: int | None = None) -> int | None:
        """The values of an input that has these, if one is found."""
        return self._generator.probe(Recipe(self._seed, self._slice(mask), 0), attempts)

    def run(self, strength: int) -> tuple[list[Slice], list[Slice]]:
        fixed = self._model.mask(self._generator.logic.propagate(self._within).required)
        witnesses = []
        for bit in self._model.bit.values():
            if not bit & fixed and self._is_possible(bit):
                if (labels := self._labels(bit)) is None:
                    self._empty.append(bit)
                else:
                    self._partners[bit] = 0
                    witnesses.append(labels)
        self._find_partners(witnesses)
        # A value that goes with no other is in no pair, and must still be had.
        for size in range(strength, 0, -1):
            self._cover(size)
        empty = [Slice(tuple(self._model.labels(mask))) for mask in self._empty]
        return [self._slice(mask) for mask in self._found or [0]], sorted(empty)

    def _find_partners(self, witnesses: list[int]) -> None:
        partners, every = self._partners, sum(self._partners)
        for labels in witnesses:
            for bit in bits_of(labels & every):
                partners[bit] |= labels & every & ~bit
        for done, bit in enumerate(partners):
            self._progress(done, len(partners))
            self._steering.forget()
            for other in bits_of(every & ~partners[bit] & -(bit << 1)):
                if self._is_possible(bit | other):
                    partners[bit] |= other
                    partners[other] |= bit

    def _common_partners(self, mask: int) -> int:
        common = sum(self._partners) if not mask else -1
        for bit in bits_of(mask):
            common &= self._partners[bit]
        return common

    def _strike(self, mask: int, size: int) -> None:
        for some in _subsets(mask, size - 1):
            if some in self._open:
                self._open[some] &= ~mask

    def _cover(self, size: int) -> None:
        stems = _subsets(sum(self._partners), size - 1)
        self._open = {
            stem: self._common_partners(stem)
            for stem in stems
            if stem.bit_count() < 2 or self._partners[stem & -stem] & stem
        }
        for mask in (*self._found, *(mask for mask in self._empty if mask.bit_count() == size)):
            self._strike(mask, size)
        for done, stem in enumerate(self._open):
            while rest := self._open[stem]:
                self._progress(done, len(self._open))
                core = stem | (rest & -rest)
                self._strike(core if self._is_hopeless(core) else self._settle(self._grow(core, size), core), size)

    def _is_hopeless(self, core: int) -> bool:
        return any(not mask & ~core for mask in self._empty) or not self._is_possible(core)

    def _grow(self, core: int, size: int) -> list[int]:
        """Ever larger sets of values, starting with the core."""
        self._steering.forget()
        steps = _STEPS[size]
        tally, candidates, stages, refusals = _Tally(), self._common_partners(core), [core], 0
        for some in _subsets(core, size - 1):
            tally.add(self._open[some])
        while len(stages) + size <= MOST_VALUES[size] and refusals < _REFUSALS and (bit := tally.best(candidates)):
            mask = stages[-1] | bit
            candidates &= ~bit
            if any(not m & ~mask for m in self._empty) or not (self._has_room(mask, steps) and self._is_allowed(mask)):
                refusals += 1
                self._clear_up(stages[-1], bit, size)
                continue
            for some in _subsets(stages[-1], size - 2) if size > 1 else ():
                tally.add(self._open[some | bit])
            candidates &= self._partners[bit]
            stages.append(mask)
        return stages

    def _clear_up(self, mask: int, bit: int, size: int) -> None:
        """Strikes impossible triples that made a value look worth taking, or they would do so again."""
        for some in _subsets(mask, 2) if size == 3 else ():
            if self._open[some] & bit and (triple := some | bit) not in self._possible:
                if self._is_hopeless(triple):
                    self._strike(triple, size)
                else:
                    self._possible.add(triple)

    def _settle(self, stages: list[int], core: int) -> int:
        """Takes the largest of a few stages that gives an input. Returns what is dealt with."""
        at = len(stages) - 1
        while self._labels(stages[at], _ATTEMPTS if at else None) is None:
            if not at:
                self._empty.append(core)
                return core
            at = at * 2 // 3
        self._found.append(stages[at])
        return stages[at]
