"""A comparison, as `compare --json` has it (see docs/compare.md)."""

from dataclasses import dataclass
from enum import StrEnum

from compas_ci.config import Scalar


class Standing(StrEnum):
    """Of a value, from the gravest."""

    DIFFERS = "differs"
    UNCLEAR = "unclear"
    REFUSED = "refused"
    UNTESTED = "untested"
    EQUAL = "equal"


@dataclass(frozen=True)
class Answer:
    implementation: str
    outcome: str
    """`ok`, `rejected`, `crash` or `hang`."""
    text: str
    """What it returned, at the place of the difference if there is one; or its complaint."""


@dataclass(frozen=True)
class Disagreement:
    id: str
    features: tuple[str, ...]
    """The values without which the implementations did not disagree in this way."""
    count: int
    answers: tuple[Answer, ...]
    difference: str
    input: str
    """A path below the output folder."""
    size: int
    preview: str
    options: dict[str, Scalar]


@dataclass(frozen=True)
class Agreement:
    name: str
    verdict: Standing
    inputs: int
    equal: int
    """Inputs for which all returned the same."""
    refused: int
    """Inputs that all refused."""


@dataclass(frozen=True)
class FeatureAgreement:
    name: str
    values: tuple[Agreement, ...]


@dataclass(frozen=True)
class Comparison:
    spec: str
    implementations: tuple[str, ...]
    seed: int
    inputs: int
    equal: int
    refused: int
    features: tuple[FeatureAgreement, ...]
    disagreements: tuple[Disagreement, ...]
    notes: tuple[str, ...]
