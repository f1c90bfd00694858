"""A plan and a result, as `select --json` and `result.json` have them (see docs/formats.md)."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from compas_ci.files import parse_json, read_bytes
from compas_ci.model import codec
from compas_ci.model.enums import Compared, Gap, Kind, Mode, Origin, Stop, Verdict

FORMAT = 1
RESULT_LIMIT_MB = 32
CAUSED_BY = ", caused by "
"""In what a side did, it stands between an exception and the first one, which that wraps."""
LOADS = "loads"
"""What a finding says of the base if it is about a head that does not load. Stored findings are known by it."""
WRITTEN = "the written bytes"
"""The `difference` of a changed result where only the writer's output differs."""

FOR_MOST, FOR_MANY, FOR_NONE = (
    ", which most inputs pass",
    ", which no single feature leads to",
    ", which no known input reaches",
)
NOT_COMPILED = ", in code that was not compiled for the map"
"""These end the text of a reason for lines that belong to no feature."""
ABOUT_THE_SETUP = ("This change ", "The base has no subject ", "The base has no `")
"""How a note begins that tells what a change does to its own run."""

_NEVER_SLIGHT = (Kind.CRASH, Kind.HANG, Kind.SLOW, Kind.ROUND_TRIP)

Terms = tuple[str, ...]
"""A slice, as its values."""


@dataclass(frozen=True)
class Reason:
    """Why a plan has what it has."""

    text: str
    mode: Mode
    file: str = ""
    lines: tuple[int, ...] = ()
    slices: tuple[Terms, ...] = ()


@dataclass(frozen=True)
class Plan:
    mode: Mode = Mode.NONE
    slices: tuple[Terms, ...] = ()
    features: tuple[str, ...] = ()
    """The values that the changed lines belong to."""
    also: tuple[Terms, ...] = ()
    """Slices that get a smaller share: they lead to code next to the change."""
    reasons: tuple[Reason, ...] = ()
    fit: int | None = None
    """How many percent of the changed files' statements the map knows."""


@dataclass(frozen=True)
class Condition:
    line: int
    text: str
    never: bool = True
    """The way that it never went."""
    compared: str = ""
    """What one input had it compare."""


@dataclass(frozen=True)
class Obstacle:
    """What kept every input from a line: a function that is never called, or a condition."""

    uncalled: str = ""
    caller: str = ""
    """The nearest public function that leads to the uncalled one."""
    condition: Condition | None = None
    option: str = ""
    """The parser's setting that the condition tests."""


@dataclass(frozen=True)
class FunctionRun:
    file: str
    function: str
    paths: int
    one_sided: tuple[Condition, ...] = ()
    digests: tuple[int, ...] = ()
    """For one part of a run: of its paths."""
    settled: tuple[Condition, ...] = ()
    """Likewise: the conditions that went both ways."""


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
    obstacle: Obstacle | None = None
    left_out: bool = False
    """The build made no code of it."""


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
class Cost:
    size: int
    """Of the input, in bytes."""
    base: float
    head: float


def amount(cost: float, of_memory: bool) -> str:
    return f"{cost / 2**20:,.1f} MB" if of_memory else f"{cost * 1000:,.1f} ms"


@dataclass(frozen=True)
class Growth:
    """What ever larger inputs cost each side."""

    costs: tuple[Cost, ...]
    of_memory: bool = False
    """The costs are bytes, not CPU seconds."""
    yardstick: float = 0
    """The CPU seconds of a fixed task on that machine."""


@dataclass(frozen=True)
class Finding:
    id: str
    kind: Kind
    new: bool | None
    """Whether the base lacks it; None if there was no base to ask."""
    origin: Origin
    features: tuple[str, ...] = ()
    """The values without which it did not fail."""
    input: str | None = None
    """A path below the result's folder. None where the details are withheld."""
    fails: bool = False
    waived: bool = field(default=False, metadata=codec.stored_as("accepted"))
    """Whether the config lists it under `accept`."""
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
    sensitive: bool | None = None
    """Whether its input may break the base too, and so is shown only on request. None if that was not recorded."""
    cause: str = ""
    """Equal for findings that go back to the same changed code."""
    id_if_old: str = ""
    """For a new crash on mutated inputs only: its id in a shard that sees the base crash there too."""
    part: str = ""
    """What grows in a slow input; or, as JSON, the part of the result that a round trip loses beside older ones."""
    growth: Growth | None = None
    state: str = ""
    """For a reply that a protocol spec does not allow: the last rules that the conversation had entered."""
    cuts: tuple[int, ...] = ()
    """For a finding of `feed`: the offsets at which the input was cut."""

    @property
    def is_breach(self) -> bool:
        """A changed result that is wrong by the subject's own rules, which the base keeps."""
        return self.kind == Kind.CHANGED and bool(self.state or self.cuts)

    @property
    def is_slight(self) -> bool:
        """Only malformed input is handled otherwise, and without a crash."""
        return self.origin != Origin.VALID and self.kind not in _NEVER_SLIGHT

    @property
    def is_load_failure(self) -> bool:
        return self.base == LOADS

    @property
    def rank(self) -> tuple[bool, bool, bool, int]:
        """Orders findings, the gravest first."""
        return not self.new, self.is_slight, not self.kind.is_failure, self.order


@dataclass(frozen=True)
class Shortfall:
    """A sample of inputs reached much less than it did where the map was built."""

    expected: int
    """The statements that the map is sure of."""
    missed: int
    missing: tuple[str, ...] = ()
    """Packages that the subject imports, and that the run's interpreter lacks."""
    changed: tuple[str, ...] = ()
    """Which of `harness`, `options` and `rejects` are not the map's."""


@dataclass(frozen=True)
class SubjectResult:
    name: str
    plan: Plan
    inputs: int = 0
    findings: tuple[Finding, ...] = ()
    flaky: tuple[Finding, ...] = ()
    """Failures that did not repeat."""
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
    compared: Compared = Compared.NOTHING
    stopped: Stop = Stop.NOTHING_TO_RUN
    notes: tuple[str, ...] = ()
    deleted: tuple[ChangedLine, ...] = ()
    """Where statements were deleted and none came in their place, by the head's line next to them."""
    shortfall: Shortfall | None = None
    returns_nothing: bool = False
    """The harness gives `None` for every input, so no wrong result can show."""
    observed: tuple[Reason, ...] = ()
    """The features that the run's own inputs show to be affected."""
    functions: tuple[FunctionRun, ...] = ()
    """The edited ones that were called."""

    @property
    def is_affected(self) -> bool:
        return self.plan.mode != Mode.NONE

    @property
    def unreached(self) -> list[ChangedLine]:
        return [line for line in self.changed if not line.reached]

    @property
    def unreached_deletions(self) -> list[ChangedLine]:
        return [line for line in self.deleted if not line.reached]

    @property
    def new_flaky(self) -> list[Finding]:
        """Without those that the base showed too."""
        return [finding for finding in self.flaky if finding.new is not False]

    def has(self, gap: Gap) -> bool:
        if gap == Gap.FLAKY:
            return bool(self.new_flaky)
        return self.inputs > 0 and bool(self.unreached or self.unreached_deletions)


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
    lacks_base: bool = False
    """A change was to be tested, but the action found no commit before it."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for subject in self.subjects for finding in subject.findings]

    def failing_gaps(self, subject: SubjectResult) -> list[Gap]:
        """A shard has none: another may reach the line, or confirm the failure."""
        return [gap for gap in Gap if gap in self.fail_on and not self.shard and subject.has(gap)]

    @property
    def verdict(self) -> Verdict:
        if any(finding.fails for finding in self.findings) or any(map(self.failing_gaps, self.subjects)):
            return Verdict.FAIL
        return Verdict.PASS if any(subject.is_affected for subject in self.subjects) else Verdict.SKIP

    def to_json(self) -> str:
        stored = {"format": FORMAT, "verdict": self.verdict} | codec.dump(self)
        return json.dumps(stored, indent=1) + "\n"


def read_result(path: Path) -> Result:
    """`path` is a `result.json` or its folder. Nothing in it is trusted to have the right type."""
    path = path / "result.json" if path.is_dir() else path
    stored = parse_json(read_bytes(path, "result", RESULT_LIMIT_MB), str(path))
    codec.check_format(stored, FORMAT, str(path))
    return codec.load(Result, stored, str(path))
