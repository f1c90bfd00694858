"""How the implementations stand on one input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from compas_ci.execution.outcome import HANG, Outcome
from compas_ci.model.slices import Recipe


@dataclass(frozen=True)
class Split:
    """Equal splits are taken to have related causes."""

    stances: tuple[tuple[str, int], ...]
    """For each: its status, and the first implementation that did the same."""
    causes: tuple[str, ...]
    """For each that did not return: its exception or complaint, and where that came from."""

    @property
    def is_unanimous(self) -> bool:
        return len(set(self.stances)) == 1

    @property
    def statuses(self) -> set[str]:
        return {status for status, _ in self.stances}


@dataclass(frozen=True)
class Judged:
    """An input, with how the implementations stood on it."""

    recipe: Recipe
    mask: int
    size: int
    split: Split


def _cause(outcome: Outcome) -> str:
    if not outcome.error or outcome.status == HANG:
        return ""
    name, message, frames = outcome.error[:3]
    has_place = frames and name != "RecursionError"  # The stack runs out anywhere.
    return f"{name} {frames[-1] if has_place else re.sub(r'[0-9]+', '', message)}"


def split_of(outcomes: Sequence[Outcome]) -> Split:
    answers = [(outcome.status, outcome.digest) for outcome in outcomes]
    return Split(tuple((answer[0], answers.index(answer)) for answer in answers), tuple(map(_cause, outcomes)))
