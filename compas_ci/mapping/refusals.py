"""Learning from the harness which values of a generous grammar get inputs refused.

The model is that each value of an input has a chance of its own to spoil it. So a value is not blamed
for the company that it keeps, as it would be by its plain rate of refusals.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, REJECTED
from compas_ci.execution.runner import Runner
from compas_ci.execution.sides import Sides
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import bits_of
from compas_ci.model.slices import Recipe, Slice

_SEED = 8_000_000
"""Apart from those of the map's own inputs."""
_ROUNDS = 3
"""A value that spoils most inputs hides the others, until a round has avoided it."""
_UNSLICED, _OF_A_VALUE, _MOST_SLICED = 150, 3, 1200
"""Inputs in one round."""
_FIRST_GUESS = 0.1
_FITTING_STEPS = 30
_FORGIVEN = 1.0
"""Refusals that each value is let off, which drives the chance of a mere bystander to nothing."""
_STEP = 10
"""In percent. A map holds chances only so coarsely."""
_DRIFT = 30
"""In percent. A chance that moved less stays as the previous map has it, so that a refresh changes few lines."""
_BATCH = 100
_MOST_HANGS = 2
"""In a batch. Hangs teach nothing here, and each costs time."""
_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    mask: int
    accepted: bool


def refusal_chances(answers: Sequence[Answer]) -> dict[int, float]:
    """For some values' bits, the chance that the value alone gets an input refused. It is fitted by EM."""
    having = Counter(bit for answer in answers for bit in bits_of(answer.mask))
    refusals = [list(bits_of(answer.mask)) for answer in answers if not answer.accepted]
    chances = {bit: _FIRST_GUESS for bits in refusals for bit in bits}
    unexplained = _FIRST_GUESS
    for _ in range(_FITTING_STEPS):
        blame = dict.fromkeys(chances, 0.0)
        left_over = 0.0
        for bits in refusals:
            suspects = [bit for bit in bits if bit in chances]
            passing = 1 - unexplained
            for bit in suspects:
                passing *= 1 - chances[bit]
            for bit in suspects:
                blame[bit] += chances[bit] / (1 - passing)
            left_over += unexplained / (1 - passing)
        chances = {bit: (total - _FORGIVEN) / having[bit] for bit, total in blame.items() if total > _FORGIVEN}
        unexplained = (left_over + 1) / (len(answers) + 1)
    return chances


def _recipes(slices: Sequence[Slice], round_number: int) -> list[Recipe]:
    seed = _SEED + round_number
    sliced = [Recipe(seed, chosen, index) for chosen in slices for index in range(_OF_A_VALUE)]
    Random(seed).shuffle(sliced)
    return [*(Recipe(seed, Slice(), index) for index in range(_UNSLICED)), *sliced[:_MOST_SLICED]]


def _ask(runner: Runner, supply: Supply, recipes: Sequence[Recipe]) -> list[Answer]:
    """An input that fails counts for nothing: to avoid it would hide a bug, and the map would point to it."""
    answers = []
    for at in range(0, len(recipes), _BATCH):
        made = supply.make_plain(recipes[at : at + _BATCH])
        rows = runner.run(supply.cases(made), most_hangs=_MOST_HANGS)
        for one, (outcome,) in zip(made, rows, strict=False):
            if outcome.status in (OK, REJECTED):
                answers.append(Answer(one.mask, outcome.status == OK))
    return answers


def _in_percent(supply: Supply, chances: Mapping[int, float]) -> dict[str, int]:
    rounded = {supply.model.labels(bit)[0]: _STEP * round(100 * chance / _STEP) for bit, chance in chances.items()}
    return {value: percent for value, percent in rounded.items() if percent}


def _steadied(learnt: Mapping[str, int], previous: Mapping[str, int]) -> dict[str, int]:
    steady = dict(learnt)
    steady |= {value: old for value, old in previous.items() if abs(learnt.get(value, 0) - old) < _DRIFT}
    return {value: percent for value, percent in steady.items() if percent}


def learn_refusals(supply: Supply, layout: Layout, previous: Mapping[str, int]) -> None:
    """Has the supply avoid what the harness refuses. `previous` is what the last map says of each of its values."""
    generator = supply.generator

    def adopt(refused: Mapping[str, int]) -> None:
        generator.adopt(replace(generator.habits, refused=refused))

    adopt({})
    slices = supply.value_slices()
    answers: list[Answer] = []
    with Sides(layout).runner({}, supply.cases(supply.make([Recipe(_SEED, Slice(), 0)]))) as runner:
        for number in range(_ROUNDS):
            new = _ask(runner, supply, _recipes(slices, number))
            accepted = sum(answer.accepted for answer in new)
            _log.info("learn: the harness accepted %d of %d inputs", accepted, len(new))
            answers += new
            adopt(_in_percent(supply, refusal_chances(answers)))
            if accepted in (0, len(new)):
                break
    adopt(_steadied(generator.habits.refused, previous))
