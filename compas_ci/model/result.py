"""A plan and a result, as `select --json` and `result.json` have them (see docs/formats.md).

Enumerations are plain strings: a later release may add to them.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from compas_ci.files import parse_json, read_text
from compas_ci.model import codec

FORMAT = 1
RESULT_LIMIT_MB = 32
MODES = ("none", "slices", "cover", "all")
"""From the narrowest to the widest."""

Terms = tuple[str, ...]
"""A slice, as its values."""


@dataclass(frozen=True)
class Reason:
    """Why a plan has what it has."""

    text: str
    mode: str
    file: str = ""
    lines: tuple[int, ...] = ()
    slices: tuple[Terms, ...] = ()


@dataclass(frozen=True)
class Plan:
    mode: str = "none"
    slices: tuple[Terms, ...] = ()
    features: tuple[str, ...] = ()
    """The values that the changed lines belong to."""
    also: tuple[Terms, ...] = ()
    """Slices that get a smaller share: they lead to code next to the change."""
    reasons: tuple[Reason, ...] = ()
    fit: int | None = None
    """How many percent of the changed files' statements the map knows."""


@dataclass(frozen=True)
class ChangedLine:
    file: str
    line: int
    reached: bool
    nearest: tuple[str, ...] = ()
    """For a line that was not reached: the values that lead closest to it."""
    hits: int = 0
    """How many of the traced inputs reached it."""
    finding: str | None = None
    """The id of a finding that has this line on its stack."""


@dataclass(frozen=True)
class SliceRun:
    slice: Terms
    inputs: int
    mutated: int


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    function: str = ""


@dataclass(frozen=True)
class Finding:
    id: str
    kind: str
    new: bool | None
    """Whether the base lacks it; None if there was no base to ask."""
    origin: str
    features: tuple[str, ...] = ()
    """The values without which it did not fail."""
    input: str | None = None
    """A path below the result's folder. None where the details are withheld."""
    fails: bool = False
    accepted: bool = False
    count: int = 1
    order: int = 0
    """The number of the first input that showed it."""
    base: str = ""
    head: str = ""
    difference: str = ""
    place: Place | None = None
    trace: tuple[str, ...] = ()
    preview: str = ""
    size: int = 0
    options: dict[str, str | int | float | bool | None] = field(default_factory=dict)
    owners: tuple[str, ...] = ()

    @property
    def is_slight(self) -> bool:
        """Only malformed input is handled otherwise, and without a crash."""
        return self.origin != "valid" and self.kind not in ("crash", "hang")

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """Orders findings, the gravest first."""
        return not self.new, self.is_slight, self.kind not in ("crash", "hang"), self.order


@dataclass(frozen=True)
class SubjectResult:
    name: str
    plan: Plan
    inputs: int = 0
    findings: tuple[Finding, ...] = ()
    flaky: tuple[Finding, ...] = ()
    """Failures that did not repeat. They fail nothing."""
    changed: tuple[ChangedLine, ...] = ()
    ran: tuple[SliceRun, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)
    """Inputs by what came of them: `refused` though valid on both sides, `fixed`, `folded`."""
    depth: int = 0
    """The deepest nesting of symbols among the inputs that steered the run."""
    largest: int = 0
    """The size of the largest input, in bytes."""
    left_out: tuple[str, ...] = ()
    """The values that no input had."""
    compared: str = "nothing"
    """`results`, or only kinds of `outcomes`, or without a base `nothing`."""
    stopped: str = "nothing to run"
    """`inputs`, `budget`, `exercised`, `exhausted`, `hangs`, `does not load` or `nothing to run`."""
    notes: tuple[str, ...] = ()

    @property
    def unreached(self) -> list[ChangedLine]:
        return [line for line in self.changed if not line.reached]


@dataclass(frozen=True)
class Result:
    subjects: tuple[SubjectResult, ...]
    seed: int = 0
    base: str | None = None
    head: str | None = None
    fail_on: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    shard: tuple[int, ...] = ()
    """For one part of a run: its number from 1, and how many there are."""
    mention_owners: bool = False
    job: str = ""
    """For one part of a run: a digest of what else all parts must agree on."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for subject in self.subjects for finding in subject.findings]

    @property
    def verdict(self) -> str:
        """`fail`, `pass`, or `skip` if nothing is affected."""
        if any(finding.fails for finding in self.findings):
            return "fail"
        return "pass" if any(subject.plan.mode != "none" for subject in self.subjects) else "skip"

    def to_json(self) -> str:
        stored = {"format": FORMAT, "verdict": self.verdict} | codec.dump(self)
        return json.dumps(stored, indent=1) + "\n"


def read_result(path: Path) -> Result:
    """`path` is a `result.json` or its folder. Nothing in it is trusted to have the right type."""
    path = path / "result.json" if path.is_dir() else path
    stored = parse_json(read_text(path, "result", RESULT_LIMIT_MB), str(path))
    codec.check_format(stored, FORMAT, str(path))
    return codec.load(Result, stored, str(path))
