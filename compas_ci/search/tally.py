"""What some inputs came to, in a size that does not grow with their number."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from compas_ci.execution.outcome import HANG, OK, REJECTED, failure_of
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings.oracles import is_fixed, symptom_of, symptom_of_base
from compas_ci.findings.symptoms import Candidate, Symptom
from compas_ci.generation.generator import Input
from compas_ci.model.derivation import bits_of
from compas_ci.model.enums import Kind
from compas_ci.model.slices import Slice
from compas_ci.search.decisions import Path
from compas_ci.search.starts import Starts

_KEPT = 4
"""Candidates of a symptom, valid and mutated each: some may not repeat."""
_KEPT_NEW = 32
"""Several bugs of a change can share a symptom, as when they end in one refusal."""
_KEPT_CHANGED = 300
"""All changed results share one symptom, so it takes many to see the different bugs among them."""


def by_telling(compared: str) -> tuple[bool, bool, str]:
    """The key by which one of several accounts of a comparison is kept. That an input had nothing there says least."""
    return not compared, compared.startswith(("0 ", "b'' ", "'' ")), compared


@dataclass
class Tally:
    ran: Counter[tuple[Slice, bool]] = field(default_factory=Counter)
    """Inputs by slice, and by whether they were mutated."""
    symptoms: Counter[tuple[Symptom, bool]] = field(default_factory=Counter)
    """Inputs by symptom, and by whether they were mutated."""
    candidates: dict[Symptom, list[Candidate]] = field(default_factory=dict)
    reached: Counter[int] = field(default_factory=Counter)
    """Of the traced inputs, how many reached each watched point."""
    marks: set[int] = field(default_factory=set)
    """The points and arms of the changed functions that some input took, on either side."""
    paths: set[Path] = field(default_factory=set)
    """Through them, on the head."""
    has_unlogged: bool = False
    """An input ran one of them that logged nothing, as compiled code does."""
    compared: dict[int, str] = field(default_factory=dict)
    """For some of their lines, what was compared there."""
    accepted: int = 0
    """Valid inputs that a side accepted."""
    refused: int = 0
    """Valid inputs that no side accepted, and the head refused."""
    fixed: int = 0
    """Inputs that broke only the base."""
    of_base: set[Symptom] = field(default_factory=set)
    """How those broke it."""
    hangs: int = 0
    values: int = 0
    """The mask of all inputs' values."""
    accepted_values: int = 0
    """The same for the valid inputs that a side accepted."""
    refusals: Counter[int] = field(default_factory=Counter)
    """For each value, how many valid inputs no side accepted."""
    misuses: set[str] = field(default_factory=set)
    """Where the harness itself fails on valid inputs, on both sides."""
    largest: int = 0
    depth: int = 0
    empty: dict[Slice, str] = field(default_factory=dict)
    hanging: set[Slice] = field(default_factory=set)
    """The slices with a valid input that hung."""
    starts: Starts = field(default_factory=Starts)

    @property
    def inputs(self) -> int:
        return self.ran.total()

    def shown_by(self, symptom: Symptom) -> int:
        return self.symptoms[symptom, False] + self.symptoms[symptom, True]

    def note_compared(self, compared: Iterable[tuple[int, str]]) -> None:
        """Which one is kept does not depend on their order."""
        for line, text in compared:
            self.compared[line] = min(self.compared.get(line, text), text, key=by_telling)

    def keep(self, candidate: Candidate) -> None:
        kept = self.candidates.setdefault(candidate.symptom, [])
        limit = _KEPT_NEW if candidate.symptom.new else _KEPT
        limit = _KEPT_CHANGED if candidate.symptom.kind == Kind.CHANGED else limit
        sort = candidate.mutated, candidate.worked_before
        if sum((other.mutated, other.worked_before) == sort for other in kept) < limit:
            kept.append(candidate)

    def count(self, order: int, made: Input, mutated: bool, pair: Pair, sides: Sides) -> None:
        """Takes in one input. `order` is its number within the run."""
        head, base = pair
        self.ran[made.recipe.slice, mutated] += 1
        self.values |= made.mask
        self.largest = max(self.largest, len(made.data))
        if not mutated:
            self._count_valid(made, pair, sides)
        is_alike = not base or (base.status == OK and head.digest == base.digest and head.written == base.written)
        if head.status == OK and is_alike and (not base or head.fed == base.fed):
            return  # Nearly all inputs end here, without the cost of asking the oracles.
        if head.status == HANG or (base and base.status == HANG):
            self.hangs += 1
            if not mutated:
                self.hanging.add(made.recipe.slice)
        if symptom := symptom_of(pair, sides):
            self.symptoms[symptom, mutated] += 1
            accepted = not base or base.status == OK
            self.keep(Candidate(order, symptom, made.recipe, made.data, made.mask, mutated, head.digest, accepted))
        elif is_fixed(pair, sides):
            self.fixed += 1
            self.of_base.update(filter(None, [symptom_of_base(pair, sides)]))
        elif head.status == REJECTED and not mutated:
            self.refused += 1

    def _count_valid(self, made: Input, pair: Pair, sides: Sides) -> None:
        head, base = pair
        if head.status == OK or (base and base.status == OK):
            self.accepted += 1
            self.accepted_values |= made.mask
        elif head.status == REJECTED:
            self.refusals.update(bits_of(made.mask))
        elif (failure := failure_of(head, sides.head)).is_misuse:
            frame = failure.frames[-1]
            self.misuses.add(f"The harness itself fails at `{frame.file}:{frame.line}`: `{failure.exception}`.")

    def add(self, other: "Tally", home: Callable[[Slice], Slice]) -> None:
        """`home` gives the slice under which another's inputs are counted."""
        for (chosen, mutated), inputs in other.ran.items():
            self.ran[home(chosen), mutated] += inputs
        for candidates in other.candidates.values():
            for candidate in candidates:
                self.keep(candidate)
        self.symptoms.update(other.symptoms)
        self.reached.update(other.reached)
        self.marks |= other.marks
        self.paths |= other.paths
        self.has_unlogged |= other.has_unlogged
        self.note_compared(other.compared.items())
        self.refusals.update(other.refusals)
        self.accepted += other.accepted
        self.refused += other.refused
        self.fixed += other.fixed
        self.of_base |= other.of_base
        self.hangs += other.hangs
        self.values |= other.values
        self.accepted_values |= other.accepted_values
        self.misuses |= other.misuses
        self.empty |= other.empty
        self.hanging |= other.hanging
        self.starts.add(other.starts)
        self.largest = max(self.largest, other.largest)
        self.depth = max(self.depth, other.depth)
