"""The closed vocabularies of a plan and a result. Each member is the word that `result.json` has."""

from enum import StrEnum
from typing import Self


class OpenEnum(StrEnum):
    """A later release may store words that this one does not know. Each is kept as it is, and equals no member."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, str):
            return None
        unknown = str.__new__(cls, value)
        unknown._name_ = "UNKNOWN"
        unknown._value_ = value
        return unknown

    def __hash__(self) -> int:
        return str.__hash__(self)

    def __repr__(self) -> str:
        return str.__repr__(self)


class Kind(OpenEnum):
    """Of a finding."""

    CRASH = "crash"
    HANG = "hang"
    REJECTED = "rejected"
    CHANGED = "changed"
    ACCEPTED = "accepted"
    SLOW = "slow"
    ROUND_TRIP = "round-trip"

    @property
    def is_failure(self) -> bool:
        """Whether it is wrong whatever the base does. The other kinds are differences."""
        return self in (Kind.CRASH, Kind.HANG)


class Gap(OpenEnum):
    """What is no finding, but fails a run if `fail-on` lists it."""

    UNREACHED = "unreached"
    FLAKY = "flaky"


class Origin(OpenEnum):
    """Of an input."""

    VALID = "valid"
    MUTATED = "mutated"

    @staticmethod
    def of(mutated: bool) -> "Origin":
        return Origin.MUTATED if mutated else Origin.VALID


class Mode(OpenEnum):
    """Of a plan, from the narrowest to the widest."""

    NONE = "none"
    SLICES = "slices"
    COVER = "cover"
    ALL = "all"

    @property
    def width(self) -> int:
        return list(Mode).index(self)


class Stop(OpenEnum):
    """Why a subject's run ended."""

    NOTHING_TO_RUN = "nothing to run"
    INPUTS = "inputs"
    BUDGET = "budget"
    REACHED = "exercised"
    GAVE_UP = "exhausted"
    FAILED = "failed"
    HANGS = "hangs"
    DOES_NOT_LOAD = "does not load"

    @property
    def reason(self) -> str:
        return _REASONS.get(self, self)


_REASONS = {
    Stop.INPUTS: "as many ran as were asked for",
    Stop.BUDGET: "the time budget is spent",
    Stop.REACHED: "the changed code has shown nothing new for long",
    Stop.FAILED: "a failing finding is confirmed",
    Stop.GAVE_UP: "a changed line stayed out of reach",
    Stop.HANGS: "too many inputs hung",
}


class Compared(OpenEnum):
    """How much of the two sides' outcomes could be compared."""

    RESULTS = "results"
    OUTCOMES = "outcomes"
    """Only their statuses, since each side ran its own harness."""
    NOTHING = "nothing"


class Verdict(OpenEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"
    """No subject is affected."""
