"""How many inputs a run gets, in which batches, and until when. Nothing here runs any."""

import math
import mmap
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise, repeat

from compas_ci.findings.symptoms import Candidates, Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.shards import WHOLE, Shard
from compas_ci.search.tally import Tally

DEFAULT_BUDGET = 60
"""Seconds for each subject: a bound for slow parsers, which the others never come near."""
_USUAL_SECONDS, _ENOUGH_FOR_A_SLOW_PARSER = 8, 500
"""Without a budget, a search ends after so long, once so many inputs have run."""
USUAL_INPUTS = 2000
"""For a change that is reached: four times the 500 with which a plan finds 99% of planted faults."""
_INPUTS_WITHOUT_A_SPEC = 5000
"""Beside the samples. Edits are made far more quickly than derivations, and far fewer of them get deep."""
INPUTS_FOR_A_VALUE = 30
"""In a wide plan, so that a large format does not get less for each value than a small one."""
INPUTS_BEFORE_GIVING_UP = 12_000
"""For a line that none reaches, or news without end: twice the inputs of the largest map."""
_QUIET = 0.75
"""A search goes on until this share of its least inputs in a row have shown nothing new."""
_WITH_A_BUDGET = 5
"""Who gives a budget has the time for so many times as many."""
INPUTS_OF_A_BROKEN_CHANGE = 500
"""With a failing finding in hand, more would seldom show a second one."""
_QUIET_OF_A_BROKEN_CHANGE = 128
"""It needs fewer if a whole round has shown nothing new."""
_TIMEOUTS_TO_SPARE = 6
"""With less time left than so many, waiting for both sides could take a third of it."""
MOST_HANGS = 150
"""Each costs a tenth of a second or more."""
ROUNDS = (64, 128, 192, 256)
"""The inputs of each steering round. Feedback gets to a line that they miss sooner than further rounds do."""
ROUNDS_WITHOUT_A_SPEC = ROUNDS[:2]
MOST_TRIMMED = 300
"""In inputs. A few rounds take any input down to a handy size."""
FOR_REPLAY, FOR_ROUNDS = 0.25, 0.3
"""The shares of its time after which a search goes on from each, so that a slow parser too gets some feedback."""
FOR_ROUNDS_WHEN_NEAR = 0.15
"""The same, once a spec's inputs have entered every changed function. Edits then get further than new inputs."""
FOR_TRIMMING = 0.15
"""A share of its own, since the slowest parsers gain the most."""
_SEARCHES = (250, 250, 500, 500, 1000, 1000, 2000, 2000)
_LONGEST_SEARCH = 4000
"""Small searches keep all lanes busy in a short run, and large ones get deeper in a long one."""
_WAVES, _LATER_WAVES = (120, 200, 300, 500, 500), 1000
"""The size of each search of a wave. They start from what the waves before them kept, so none has to be long."""
EDITED, EDITED_WITHOUT_A_SPEC = 0.65, 0.85
"""The share of a search's inputs that feedback makes. The others come from the mix."""
EDITED_WHEN_TRIMMED = 0.85
"""Where time counts, and an input of the mix takes several times as long as one that is edited."""
TRACED_SEARCHES = 4
"""One in so many is traced throughout, for what inputs do around the changed functions."""
REWRITTEN_SEARCHES = 5
"""Where reading alone reaches the whole change, one in so many rewrites its inputs. That costs several readings."""
_QUICK = 24
"""On a fuzzer, the quick edits for each ordinary input of a search. Fourteen take about as long as one of those."""
_USUAL_WAVE = 500
"""A smaller wave has fewer for each, and a larger one more: ordinary inputs find most of what they will early."""
_BEFORE_QUICK = 3000
"""Of a set number of inputs, so many are ordinary ones, each of which finds more."""
_STEERING_BATCH, _LEAST_STEERING_BATCH = 64, 8
"""Small, so that all lanes have a part in the early rounds."""
_LONGEST_STEERING = 0.25
"""In seconds on one side, untraced. A whole batch then takes about a second."""
BULK_BATCH = 250
"""Large, so that the fork that each batch takes costs little for each input."""
_FIRST_BATCH = 16
UNBOUNDED = 10**12

# The shares of the budget that are kept from the search.
_KEPT_TO_REPORT = 0.02
_KEPT_FOR_NEW, _KEPT_FOR_EACH = 0.28, 0.02
"""Starting fresh workers and reducing the gravest finding, then confirming each."""
_MOST_KEPT = 0.5


def may_fail(candidates: Candidates, fail_on: Collection[str]) -> bool:
    """Whether one of them would fail the check, if it were confirmed and not accepted."""
    return any(
        symptom.kind.is_failure or not all(one.mutated for one in some)
        for symptom, some in candidates.items()
        if symptom.new and symptom.kind in fail_on
    )


@dataclass(frozen=True, kw_only=True)
class Standing:
    """How far a run has come."""

    inputs: int = 0
    quiet: int = 0
    """The last so many inputs took no new arm and reached no new point of the changed functions."""
    misses: bool = False
    wide_values: int | None = None
    """The number of values, if each has its turn."""
    owed: int = 0
    """Inputs that run in any case."""
    differs: bool = False
    """Some have told the head from the base."""


@dataclass(frozen=True, kw_only=True)
class Schedule:
    inputs: int | None = None
    began: float = 0
    deadline: float = math.inf
    """Like `began`, on the monotonic clock."""
    timeout: float = 0
    """Of one input."""
    usual_seconds: float = 0
    """What one takes as a rule, on one side."""
    fills_budget: bool = False
    """The user gave a budget, so a wide plan goes on until it is spent."""
    shard: Shard = WHOLE
    has_spec: bool = True
    fail_on: Collection[str] = ()
    has_quick_edits: bool = False

    def end_of_search(self, symptoms: Collection[Symptom]) -> float:
        """Once there is something to confirm and reduce, a part of the time is kept for that."""
        if self.deadline == math.inf:
            return math.inf
        to_confirm = [symptom for symptom in symptoms if not symptom.is_old]
        for_findings = min(_KEPT_FOR_NEW + _KEPT_FOR_EACH * len(to_confirm), _MOST_KEPT)
        kept = for_findings if to_confirm else _KEPT_TO_REPORT
        for_hangs = self.timeout if any(symptom.kind == Kind.HANG for symptom in to_confirm) else 0
        return self.deadline - kept * (self.deadline - self.began) - for_hangs

    def may_fail(self, candidates: Candidates) -> bool:
        return may_fail(candidates, self.fail_on)

    def least(self, standing: Standing) -> int:
        """The inputs that a change gets even if none shows anything new."""
        if self.inputs:
            return self.inputs
        if self.fills_budget and (standing.misses or standing.wide_values is not None or not self.has_spec):
            return UNBOUNDED
        if standing.misses:
            return standing.owed + INPUTS_BEFORE_GIVING_UP
        if not self.has_spec:
            return standing.owed + (USUAL_INPUTS if standing.differs else _INPUTS_WITHOUT_A_SPEC)
        values = 0 if standing.differs else standing.wide_values or 0
        return max(USUAL_INPUTS, INPUTS_FOR_A_VALUE * values, standing.owed)

    def has_enough(self, standing: Standing) -> bool:
        least = self.least(standing)
        patience = _WITH_A_BUDGET if self.fills_budget else 1
        if standing.inputs < least:
            return False
        is_long = not self.fills_budget and standing.inputs >= standing.owed + INPUTS_BEFORE_GIVING_UP
        return is_long or standing.quiet >= _QUIET * patience * (least - standing.owed)

    def has_enough_to_fail(self, standing: Standing) -> bool:
        """Whether a failing finding ends the search."""
        if self.inputs:
            return False
        if standing.misses:
            return standing.inputs >= USUAL_INPUTS
        return standing.inputs >= INPUTS_OF_A_BROKEN_CHANGE or standing.quiet >= _QUIET_OF_A_BROKEN_CHANGE

    def ends_search(self, so_far: Tally, before: int, width: int, ends_at_failure: bool) -> bool:
        """For one of the `width` searches of a wave, `before` which so many inputs have run."""
        return self.took_long(before + width * so_far.inputs) or (ends_at_failure and self.may_fail(so_far.candidates))

    def split(self, size: int, issued: int) -> tuple[int, int]:
        """A search's ordinary inputs and its quick edits. Those come on top, unless the number of inputs is set."""
        if not self.has_quick_edits or (self.inputs and issued < _BEFORE_QUICK):
            return size, 0
        if not self.inputs:
            return size, _QUICK * size * size // _USUAL_WAVE
        ordinary = math.ceil(size / (_QUICK + 1))
        return ordinary, size - ordinary

    @property
    def goes_by_time(self) -> bool:
        """Shards, and runs of a set number of inputs, must not."""
        return not self.inputs and self.shard == WHOLE

    def spent(self) -> float:
        """Of the search's usual time."""
        if not self.goes_by_time:
            return 0
        seconds = self.deadline - self.began if self.fills_budget else min(self.deadline - self.began, _USUAL_SECONDS)
        return (time.monotonic() - self.began) / seconds if seconds > 0 else 1

    def steering_batch(self) -> int:
        """A slow parser's are smaller, so that steering can end when its time is spent."""
        if not self.goes_by_time or not self.usual_seconds:
            return _STEERING_BATCH
        return min(max(int(_LONGEST_STEERING / self.usual_seconds), _LEAST_STEERING_BATCH), _STEERING_BATCH)

    def has_spent(self, share: float) -> bool:
        return self.spent() > share

    def end_of_patience(self, end: float) -> float:
        """From when an edit that is slow on both sides is passed over, in a search that must `end` then."""
        if self.goes_by_time and not self.fills_budget:
            end = min(end, self.began + _USUAL_SECONDS)
        return end - _TIMEOUTS_TO_SPARE * self.timeout

    def took_long(self, inputs: int) -> bool:
        is_late = time.monotonic() - self.began > _USUAL_SECONDS
        return is_late and not self.fills_budget and inputs >= _ENOUGH_FOR_A_SLOW_PARSER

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

    @property
    def end_of_patience(self) -> float:
        return self._schedule.end_of_patience(self.at)

    def note(self, symptoms: Collection[Symptom]) -> None:
        self._shared[0] = min(self.at, self._schedule.end_of_search(symptoms))


def ordinary_inputs(inputs: int) -> int:
    """About how many of a set number are no quick edits, in a run that has those."""
    return min(inputs, _BEFORE_QUICK + (inputs - _BEFORE_QUICK) // (_QUICK + 1))


def search_sizes(total: int) -> Iterator[int]:
    """They depend on nothing but the total. The last ones shrink, so that the lanes end together."""
    for size in chain(_SEARCHES, repeat(_LONGEST_SEARCH)):
        if total <= 0:
            return
        size = min(size, max(total // 4, _SEARCHES[0]), total)
        yield size
        total -= size


def wave_sizes() -> Iterator[int]:
    return chain(_WAVES, repeat(_LATER_WAVES))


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
