"""How many inputs a run gets, in which batches, and until when. Nothing here runs any."""

import math
import mmap
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind, Stop
from compas_ci.model.shards import WHOLE, Shard

DEFAULT_BUDGET = 60
"""Seconds for each subject: a bound for slow parsers, which the others never come near."""
USUAL_INPUTS = 2000
"""For a change that is reached: four times the 500 with which a plan finds 99% of planted faults."""
INPUTS_WITHOUT_A_SPEC = 12_000
"""Beside the samples. Edits are made far more quickly than derivations, and far fewer of them get deep."""
INPUTS_FOR_A_VALUE = 30
"""In a wide plan, so that a large format does not get less for each value than a small one."""
INPUTS_BEFORE_GIVING_UP = 12_000
"""For a line that none reaches: twice the inputs of the largest map."""
MOST_HANGS = 150
"""Each costs a tenth of a second or more."""
ROUNDS = (64, 128, 192, 256, 384, 512, 768, 1024)
"""The inputs of each steering round. A line that the early ones miss is rare, and takes more to show."""
ROUNDS_WITHOUT_A_SPEC = ROUNDS[:2]
"""Feedback gets to a rare line sooner than slices of samples do."""
_SEARCHES = (250, 250, 500, 500, 1000, 1000, 2000, 2000)
_LONGEST_SEARCH = 4000
"""Small searches keep all lanes busy in a short run, and large ones get deeper in a long one."""
EDITED, EDITED_WITHOUT_A_SPEC = 0.4, 0.85
"""The share of a search's inputs that feedback makes. The others come from the mix."""
STEERING_BATCH = 64
"""Small, so that all lanes have a part in the early rounds."""
BULK_BATCH = 250
"""Large, so that the fork that each batch takes costs little for each input."""
_FIRST_BATCH = 16
_UNBOUNDED = 10**12

# The shares of the budget that are kept from the search.
_KEPT_TO_REPORT = 0.02
_KEPT_FOR_OLD = 0.1
"""Old failures are confirmed, but not reduced."""
_KEPT_FOR_NEW, _KEPT_FOR_EACH = 0.28, 0.02
"""Starting fresh workers and reducing the gravest finding, then confirming each."""
_MOST_KEPT = 0.5


@dataclass(frozen=True)
class Goal:
    inputs: int
    stop: Stop
    """What to say once so many have run."""
    why: str


@dataclass(frozen=True, kw_only=True)
class Schedule:
    inputs: int | None = None
    began: float = 0
    deadline: float = math.inf
    """Like `began`, on the monotonic clock."""
    timeout: float = 0
    """Of one input."""
    fills_budget: bool = False
    """The user gave a budget, so a wide plan goes on until it is spent."""
    shard: Shard = WHOLE
    has_spec: bool = True
    waives: bool = False
    """Some failures are accepted or known, so one that shows is no reason to look less."""

    def end_of_search(self, symptoms: Collection[Symptom]) -> float:
        """Once there is something to confirm and reduce, a part of the time is kept for that."""
        if self.deadline == math.inf:
            return math.inf
        to_confirm = [symptom for symptom in symptoms if not symptom.is_old]
        if to_confirm:
            kept = min(_KEPT_FOR_NEW + _KEPT_FOR_EACH * len(to_confirm), _MOST_KEPT)
        else:
            kept = _KEPT_FOR_OLD if symptoms else _KEPT_TO_REPORT
        for_hangs = self.timeout if any(symptom.kind == Kind.HANG for symptom in to_confirm) else 0
        return self.deadline - kept * (self.deadline - self.began) - for_hangs

    def goal(self, symptoms: Collection[Symptom], *, misses: bool, wide_values: int | None, least: int) -> Goal:
        """After steering. `wide_values` counts the values if each has its turn; `least` inputs are owed anyway."""
        if self.inputs:
            return Goal(self.inputs, Stop.INPUTS, "so many were asked for")
        is_broken = not self.waives and any(symptom.new and symptom.kind.is_failure for symptom in symptoms)
        if self.fills_budget and not is_broken and (misses or wide_values is not None or not self.has_spec):
            return Goal(_UNBOUNDED, Stop.BUDGET, "a wide plan, an unreached line or samples use the whole budget")
        if not self.has_spec:
            return Goal(least + INPUTS_WITHOUT_A_SPEC, Stop.GAVE_UP if misses else Stop.REACHED, "there is no spec")
        if misses:
            return Goal(INPUTS_BEFORE_GIVING_UP, Stop.GAVE_UP, "a changed line is not reached yet")
        inputs = max(USUAL_INPUTS, INPUTS_FOR_A_VALUE * (wide_values or 0), least)
        return Goal(inputs, Stop.REACHED, "no changed line is out of reach")

    def is_ours(self, batch: int) -> bool:
        """Whether this shard runs the batch with this number, from 0."""
        return batch % self.shard.parts == self.shard.part - 1


class Cutoff:
    """The end of the search. It lies in shared memory, so that what one lane finds brings it forward for all."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._shared = memoryview(mmap.mmap(-1, 8)).cast("d")
        self._shared[0] = schedule.end_of_search(())

    @property
    def at(self) -> float:
        return self._shared[0]

    @property
    def is_past(self) -> bool:
        return time.monotonic() >= self.at

    def note(self, symptoms: Collection[Symptom]) -> None:
        self._shared[0] = min(self.at, self._schedule.end_of_search(symptoms))


def search_sizes(total: int) -> Iterator[int]:
    """They depend on nothing but the total. The last ones shrink, so that the lanes end together."""
    for size in chain(_SEARCHES, repeat(_LONGEST_SEARCH)):
        if total <= 0:
            return
        size = min(size, max(total // 4, _SEARCHES[0]), total)
        yield size
        total -= size


def pieces(size: int, issued: int, end: int) -> list[tuple[int, int]]:
    """The ranges to cut a batch into, when `issued` of `end` inputs have gone before it.

    A short first piece shows a plain fault early, and short last ones let the lanes end together.
    """
    cuts = [0, size]
    if not issued and size > _FIRST_BATCH:
        cuts.insert(1, _FIRST_BATCH)
    elif size > BULK_BATCH // 2 and end - issued <= 2 * BULK_BATCH:
        cuts.insert(1, size // 2)
    return list(pairwise(cuts))
