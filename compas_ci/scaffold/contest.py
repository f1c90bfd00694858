"""Choosing the entry point: rounds with more and more samples, for fewer and fewer candidates."""

import logging
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from compas_ci.execution.outcome import OK
from compas_ci.progress import Progress
from compas_ci.scaffold.candidates import Candidate
from compas_ci.scaffold.drafts import Draft, Form
from compas_ci.scaffold.suite import Suite, first_few
from compas_ci.scaffold.trial import Score, Trial

_FIRST_SAMPLES = 8
_ROUNDS = ((14, 32), (4, 120))
"""After the first: how many candidates go on, and how many samples they get."""
_OWN_SHARE = 4
"""A candidate also gets the inputs that the tests give it, up to one for so many of the round's samples."""
_MAIN_LEAD = 3
"""A call that the tests give so many times the literals of the best one is the main one."""
_MAIN_REACH = 0.6
"""It is taken if it reaches this share of the best one's statements."""
_SECONDS = 30
"""After so long, no further candidate is tried once one has accepted enough, and no further round starts."""
_AS_GOOD = 0.95
"""A plainer call that reaches this share of the best one's statements is taken instead."""
_ACCEPTS_AS_MANY = 0.8
_FOR_REFUSING = 0.25
"""The deduction for refusing every sample. It is small, since many literals are no inputs."""
_WITHOUT_RESULT = 0.5
"""What its reach counts for if a call returns nothing to compare."""
_CUT_SHORT = 60
"""Accepted samples, whose first halves show how a call refuses an input."""
_HARDLY_ANY, _MANY = 0.05, 0.25
"""Shares of those halves that are refused. Half of a sample is often a whole input still."""
_WORTH_A_SUBJECT = 0.25
"""Another entry point is named if it adds this share to what is reached."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Entrant:
    candidate: Candidate
    inputs: Sequence[bytes]
    score: Score

    @property
    def draft(self) -> Draft:
        return self.candidate.draft

    @property
    def accepted(self) -> list[bytes]:
        pairs = zip(self.inputs, self.score.outcomes, strict=False)
        return [data for data, outcome in pairs if outcome.status == OK]

    @property
    def halves(self) -> list[bytes]:
        return [data[: len(data) // 2] for data in self.accepted[:_CUT_SHORT]]

    @cached_property
    def merit(self) -> float:
        """The statements that it reaches, with deductions."""
        score = self.score
        if score.overreaches:
            return 0
        is_useful = any(not shape["is_empty"] for shape in score.shapes)
        fit = (1 - score.faulty_share) * (1 - _FOR_REFUSING * (1 - score.accepted_share))
        return len(score.reached) * fit * (1 if is_useful else _WITHOUT_RESULT)


def _tried(trial: Trial, candidate: Candidate, samples: Sequence[bytes]) -> Entrant:
    own = first_few(sorted(candidate.inputs, key=zlib.crc32), 1 + len(samples) // _OWN_SHARE)
    inputs = list(dict.fromkeys([*own, *samples]))
    entrant = Entrant(candidate, inputs, trial.score(candidate.draft, inputs))
    score = entrant.score
    _log.info("%s: %d of %d, %d statements", candidate.draft.call, score.accepted, len(inputs), len(score.reached))
    return entrant


def _best(entrants: Sequence[Entrant]) -> Entrant:
    """The first of those that are about as good as any."""
    top = max(entrants, key=lambda one: one.merit)
    close = (one for one in entrants if one.merit >= _AS_GOOD * top.merit)
    return next(one for one in close if one.score.accepted_share >= _ACCEPTS_AS_MANY * top.score.accepted_share)


def _leading(entrants: Sequence[Entrant], most: int) -> list[Entrant]:
    """In their order."""
    behind = [one for one in entrants if one.merit]
    for _ in range(min(most, len(behind))):
        behind.remove(_best(behind))
    return [one for one in entrants if one.merit and one not in behind]


def _winner(entrants: Sequence[Entrant]) -> Entrant:
    """A formatter reaches more than the parser below it, but its result hides what was parsed."""
    best = _best(entrants)
    close = (one for one in entrants if one.merit >= _MAIN_REACH * best.merit)
    main = max(close, key=lambda one: len(one.candidate.inputs))
    is_main = len(main.candidate.inputs) >= _MAIN_LEAD * max(len(best.candidate.inputs), _FIRST_SAMPLES)
    return main if is_main else best


def _raising(trial: Trial, winner: Entrant, entrants: Sequence[Entrant]) -> Entrant:
    """A call that returns its errors makes a refusal look like a result. Its twin that raises them is taken."""
    for other in entrants:
        if other is not winner and len(other.score.reached) >= _AS_GOOD * len(winner.score.reached):
            ours, theirs = (trial.score(one.draft, other.halves) for one in (winner, other))
            if 1 - ours.accepted_share < _HARDLY_ANY and 1 - theirs.accepted_share - theirs.faulty_share >= _MANY:
                return other
    return winner


def _in_best_form(trial: Trial, candidate: Candidate, samples: Sequence[bytes]) -> Entrant:
    forms = (replace(candidate, draft=replace(candidate.draft, form=form)) for form in Form)
    return _best([_tried(trial, one, samples) for one in forms])


def _fit(entrants: Sequence[Entrant], suite: Suite) -> list[Entrant]:
    return [one for one in entrants if one.merit and one.score.accepted >= suite.enough]


def contest(trial: Trial, candidates: Sequence[Candidate], suite: Suite, progress: Progress) -> list[Entrant]:
    """The winner, and after it those that reach much other code. Empty if none accepts a few samples."""
    samples = suite.samples
    first = first_few(samples, _FIRST_SAMPLES)
    total = len(candidates) + sum(most for most, _ in _ROUNDS)
    deadline = time.monotonic() + _SECONDS
    entrants: list[Entrant] = []
    for candidate in candidates:
        if time.monotonic() > deadline and _fit(entrants, suite):
            break
        entrants.append(_in_best_form(trial, candidate, first))
        progress("trying entry points", len(entrants), total)
    done = len(entrants)
    for most, count in _ROUNDS:
        if time.monotonic() > deadline and _fit(entrants, suite):
            break
        entrants = [_tried(trial, one.candidate, first_few(samples, count)) for one in _leading(entrants, most)]
        done += most
        progress("trying entry points", done, total)
    entrants = _fit(entrants, suite)
    chosen = [_raising(trial, _winner(entrants), entrants)] if entrants else []
    for other in sorted(entrants, key=lambda one: -one.merit):
        known = frozenset().union(*(one.score.reached for one in chosen))
        if len(other.score.reached - known) >= _WORTH_A_SUBJECT * len(known):
            chosen.append(other)
    return chosen
