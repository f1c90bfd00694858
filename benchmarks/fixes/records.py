"""What was measured: a line of JSON for each case and tool, and the tables that sum those up."""

import json
import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from benchmarks.fixes.cases import Case
from benchmarks.fixes.without import MECHANISMS
from benchmarks.speed.measure import Failed, table

COMPAS, ATHERIS, REPLAY, SELECT = "compas", "atheris", "replay", "select"
OTHER = "other"
"""Another checkout of Compás CI."""
ABLATIONS = tuple(f"no-{mechanism}" for mechanism in MECHANISMS)
_TITLES = {COMPAS: "Compás CI", ATHERIS: "Atheris", REPLAY: "replay", OTHER: OTHER} | {one: one for one in ABLATIONS}
_FEW_FEATURES = 3


@dataclass(frozen=True)
class Record:
    case: str
    tool: str
    found: bool = False
    seconds: float = 0.0
    """For a peer, until its first difference. For us, the whole process."""
    inputs: int = 0
    kinds: list[str] = field(default_factory=list)
    """Of our new findings."""
    fails: bool = False
    """Whether our check failed."""
    only_noted: bool = False
    """We have no finding, but note that the head lets more inputs get to a crash that the base has too."""
    features: list[str] = field(default_factory=list)
    named: bool = False
    rows: int = 0
    """How many features, or combinations of them, the comment names."""
    changed: int = 0
    reached: int = 0
    first: int = 0
    """The number of the first input that showed a new finding."""
    error: str = ""

    @property
    def names_few(self) -> bool:
        return 1 <= self.rows <= _FEW_FEATURES


class Ledger:
    """The records of one setting. A case that ended in an error is measured again when a run resumes."""

    def __init__(self, path: Path | None, setting: dict[str, object]) -> None:
        self._path = path
        self._setting = setting
        self._lock = threading.Lock()
        self._records: dict[tuple[str, str], Record] = {}
        lines = path.read_text(encoding="utf-8").splitlines() if path and path.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                stored = json.loads(line)
                stored_setting = stored.pop("setting")
                record = Record(**stored)
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise Failed(f"{path}:{number} is no record of this benchmark") from error
            if stored_setting != setting:
                raise Failed(f"{path}:{number} was measured with {stored_setting}; choose another --out")
            self._records[record.case, record.tool] = record

    def get(self, case: Case, tool: str) -> Record | None:
        return self._records.get((case.name, tool))

    def lacks(self, case: Case, tool: str) -> bool:
        record = self.get(case, tool)
        return record is None or bool(record.error)

    def add(self, record: Record) -> None:
        with self._lock:
            self._records[record.case, record.tool] = record
            if self._path:
                with self._path.open("a", encoding="utf-8") as file:
                    file.write(json.dumps(asdict(record) | {"setting": self._setting}) + "\n")


def _share(records: Sequence[Record | None], what: str) -> str:
    """An error counts as a miss, and is shown."""
    measured = [record for record in records if record]
    if not measured:
        return "-"
    errors = sum(bool(record.error) for record in measured)
    share = f"{sum(getattr(record, what) for record in measured)} of {len(measured)}"
    return f"{share} (errors: {errors})" if errors else share


def _plan(ledger: Ledger, case: Case) -> Record | None:
    return ledger.get(case, COMPAS) or ledger.get(case, SELECT)


def _tools(ledger: Ledger, cases: Sequence[Case]) -> dict[str, str]:
    return {tool: title for tool, title in _TITLES.items() if any(ledger.get(case, tool) for case in cases)}


def _summary_row(ledger: Ledger, title: str, cases: Sequence[Case], tools: Iterable[str]) -> list[object]:
    found = [_share([ledger.get(case, tool) for case in cases], "found") for tool in tools]
    ours = [record for case in cases if (record := ledger.get(case, COMPAS))]
    reached = f"{sum(record.reached for record in ours)} of {sum(record.changed for record in ours)}"
    failed = _share([ledger.get(case, COMPAS) for case in cases], "fails")
    named = _share([_plan(ledger, case) for case in cases if case.construct], "named")
    return [title, *found, failed, named, _share(ours, "names_few"), reached]


def summary(ledger: Ledger, cases: Sequence[Case]) -> str:
    libraries = dict.fromkeys(case.library for case in cases)
    groups = {name: [case for case in cases if case.library == name] for name in libraries} | {"all": list(cases)}
    tools = _tools(ledger, cases)
    rows = [_summary_row(ledger, title, group, tools) for title, group in groups.items()]
    heads = ["check failed", "construct named", "one to three features", "statements reached"]
    return table(["library", *tools.values(), *heads], rows)


def pace(ledger: Ledger, cases: Sequence[Case], loading: float) -> str:
    """Our whole commands, beside the seconds in which Fandango loads a small spec."""
    times = [record.seconds for case in cases if (record := ledger.get(case, COMPAS)) and not record.error] or [0]
    rows = [
        [title, seconds, seconds / loading] for title, seconds in (("median", median(times)), ("longest", max(times)))
    ]
    return table(["run", "seconds", f"times Fandango's {loading:.1f} s"], rows)


def outcome(record: Record | None) -> str:
    if record is None:
        return "-"
    if record.error:
        return "error"
    if record.tool == SELECT:
        return f"{len(record.features)} features"
    verdict = " ".join(record.kinds) or ("found" if record.found else "a note" if record.only_noted else "nothing")
    return f"{verdict}, {record.seconds:.1f} s, {record.inputs:,} inputs"


def details(ledger: Ledger, cases: Sequence[Case]) -> str:
    rows: list[list[object]] = []
    tools = _tools(ledger, cases)
    for case in cases:
        plan = _plan(ledger, case)
        named = "-"
        if plan and case.construct:
            named = f"{case.construct}: {'yes' if plan.named else 'no'}"
        rows.append([case.name, case.title, *(outcome(ledger.get(case, tool)) for tool in tools), named])
    return table(["case", "change", *tools.values(), "named"], rows)
