"""From the inputs that showed a symptom to findings: confirmed, grouped, reduced and named."""

import hashlib
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from compas_ci.config import Scalar
from compas_ci.execution.client import Worker
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, Failure, Outcome, failure_of
from compas_ci.findings.difference import first_difference, show
from compas_ci.findings.judging import ACCEPTED, CHANGED, Candidate, Judge, Symptom
from compas_ci.findings.needs import needed_values
from compas_ci.findings.reduction import Budgeted, Reducer, reduce_bytes
from compas_ci.generation.generator import Generator
from compas_ci.model.derivation import whole_bytes
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding, Place

REPEATS = 8
"""A finding shows its symptom so many times in a row, each in a process of its own."""
MOST_CHANGED = 3
_CALLS, _CALLS_FOR_HANGS, _CALLS_FOR_NEEDS = 700, 90, 300
_PREVIEW = 400


@dataclass(frozen=True)
class Found:
    finding: Finding
    data: bytes
    expected: bytes = b""
    """The digest of the base's result, where that is the right one."""
    stack: tuple[tuple[str, int], ...] = ()
    is_withheld: bool = False
    mask: int = 0


@dataclass
class Verdicts:
    found: list[Found] = field(default_factory=list)
    flaky: list[Finding] = field(default_factory=list)
    folded: int = 0
    """Mutated inputs that differ too, and are not shown because a graver finding is."""


def finding_id(subject: str, kind: str, key: Sequence[str]) -> str:
    return hashlib.sha256("\0".join([subject, kind, *key]).encode("utf-8", "replace")).hexdigest()[:10]


def preview(data: bytes) -> str:
    """The input itself if it is short, plain text; else its start in hexadecimal."""
    try:
        text = data.decode()
        if len(text) <= _PREVIEW and text.replace("\n", "").replace("\t", "").isprintable():
            return text
        if len(text) <= _PREVIEW and text.isascii() and "\0" not in text:
            return repr(data)
    except UnicodeDecodeError:
        pass
    return data[:48].hex(" ") + (" …" if len(data) > 48 else "")


def summary(failure: Failure) -> str:
    if failure.status == HANG:
        return "does not return"
    return f"{failure.exception}: {failure.message}".rstrip(": ") if failure.exception else failure.message


def with_failure(finding: Finding, failure: Failure) -> Finding:
    place = Place(failure.place.file, failure.place.line, failure.place.function) if failure.place else None
    frames = [f for f in failure.frames if f.fingerprint][-5:]
    trace = tuple(f"{f.file}:{f.line} in {f.function or '<module>'}: {f.text:.160}" for f in frames)
    return replace(finding, head=summary(failure), place=place, trace=trace)


@dataclass
class Triage:
    generator: Generator
    judge: Judge
    head: Worker
    base: Worker | None
    options: Callable[[int], Mapping[str, Scalar]]
    brief: float
    """A time that no input needs unless it hangs."""
    disclose: bool = False
    deadline: float = math.inf
    changes: Callable[[Outcome], set[int]] = field(default=lambda _outcome: set())
    """The changed statements that a traced input reached."""
    _waiting: int = 0
    """The groups of failures that are still to be examined."""
    _confirming: float = 0
    """The seconds that the last quick confirmation took."""

    def outcomes(self, data: bytes, mask: int, times: int = 1, **how: object) -> list[tuple[Outcome, Outcome | None]]:
        cases = [(data, self.options(mask), False)] * times
        for worker in filter(None, (self.head, self.base)):
            worker.submit(cases, isolate=True, **how)  # type: ignore[arg-type]
        heads = self.head.collect()
        return list(zip(heads, self.base.collect() if self.base else [None] * times, strict=True))

    def shows(self, symptom: Symptom, data: bytes, mask: int) -> bool:
        """One quick try. The base is only asked if the head's outcome fits."""
        case = [(data, self.options(mask), False)]
        head = self.head.run(case, timeout=self.brief)[0]
        if head.status != (symptom.kind if symptom.kind in (CRASH, HANG, REJECTED) else OK):
            return False
        if head.status != OK and failure_of(head, self.judge.head).key != symptom.key:
            return False
        return self.judge.symptom(head, self.base.run(case, timeout=self.brief)[0] if self.base else None) == symptom

    def confirms(self, symptom: Symptom, data: bytes, mask: int, digest: bytes = b"") -> bool:
        """The same outcomes every time, on both sides. A hang gets the whole timeout once."""
        began, pairs = time.monotonic(), self.outcomes(data, mask, 1)
        if self.judge.symptom(*pairs[0]) != symptom or (
            symptom.kind == CHANGED and digest not in (b"", pairs[0][0].digest)
        ):
            return False
        slow = any(outcome and outcome.status == HANG for outcome in pairs[0])
        pairs += self.outcomes(
            data, mask, REPEATS - 1 if symptom.new is not False else 2, timeout=self.brief if slow else None
        )
        self._confirming = self._confirming if slow else time.monotonic() - began
        results = {(head.digest, base and base.digest) for head, base in pairs}
        is_steady = len(results) == 1 or symptom.kind != CHANGED
        return is_steady and all(self.judge.symptom(*pair) == symptom for pair in pairs)

    def _end_of_reducing(self, symptom: Symptom) -> float:
        """Whatever time it is, each finding must still be confirmed and described."""
        timeout = self.head.layout.subject.timeout + REPEATS * self.brief
        return self.deadline - 1.3 * self._confirming * (self._waiting + 1) - timeout * (symptom.kind == HANG)

    def reduce(self, candidate: Candidate) -> tuple[bytes, int, tuple[str, ...]]:
        """The smallest input found, its values, and those that it needs."""
        generator, symptom, valid = self.generator, candidate.symptom, not candidate.mutated
        model = generator.model
        options = model.mask(
            f"{name}={side}" for name, sides in self.head.layout.subject.options.items() for side in sides
        )
        calls = _CALLS_FOR_HANGS if symptom.kind == HANG else _CALLS
        # Naming the values matters more than the last bytes, and other findings may be waiting.
        now, end = time.monotonic(), self._end_of_reducing(symptom)
        fails = Budgeted(lambda data, mask: self.shows(symptom, data, mask), options, calls, now + (end - now) / 2)
        tree = generator.make(candidate.recipe).tree if candidate.recipe else generator.parse(candidate.data)
        if tree is None or not tree.kids or whole_bytes(tree.data) != candidate.data:
            # No derivation: bytes can be cut only where nothing rests on the input being valid.
            keeps = valid and symptom.kind == REJECTED
            data = candidate.data if keeps else reduce_bytes(candidate.data, lambda d: fails(d, candidate.mask))
            return data, candidate.mask, candidate.recipe.slice.required if candidate.recipe else ()
        reducer = Reducer(generator, fails, valid)
        tree = reducer.reduce(tree)
        data = whole_bytes(tree.data)
        if not valid:
            data = reduce_bytes(data, lambda shorter: fails(shorter, tree.mask))
        fails.limit, fails.deadline = fails.calls + min(calls, _CALLS_FOR_NEEDS), end
        own = self._changes_reached(data, tree.mask) if symptom.kind == CHANGED else None

        def fails_alike(rival: bytes, mask: int) -> bool:
            # All changed results look alike, so one that takes other changed code is another bug's.
            return fails(rival, mask) and (own is None or self._changes_reached(rival, mask) <= own)

        return data, tree.mask, needed_values(generator, reducer, tree, fails_alike, valid)

    def _changes_reached(self, data: bytes, mask: int) -> set[int]:
        return self.changes(self.head.run([(data, self.options(mask), True)], timeout=self.brief)[0])

    def _describe(self, finding: Finding, data: bytes, mask: int) -> Found:
        hangs = finding.kind == HANG
        head, base = self.outcomes(data, mask, detail=True, timeout=self.brief if hangs else None)[0]
        finding = replace(finding, preview=preview(data), size=len(data), options=dict(self.options(mask)))
        finding = replace(finding, head=f"returns {show(head.tree)}")
        failure = failure_of(head, self.judge.head)
        if head.status != OK:
            finding = with_failure(finding, failure)
        if base and self.judge.base:
            old = f"returns {show(base.tree)}" if base.status == OK else summary(failure_of(base, self.judge.base))
            finding = replace(finding, base=old)
        if base and finding.kind == CHANGED:
            where, old, new = first_difference(base.tree, head.tree)
            finding = replace(finding, difference=where, base=old, head=new)
        expected = base.digest if base and self.judge.compares_results else b""
        return Found(finding, data, expected, tuple((frame.file, frame.line) for frame in failure.frames), mask=mask)

    def examine(self, candidates: Sequence[Candidate], count: int) -> Found | Finding:
        """The finding for one group, or a bare `Finding` if none of its first inputs fails again."""
        subject, symptom = self.head.layout.subject.name, candidates[0].symptom
        tries = candidates[: 1 if symptom.kind == HANG else 3]
        # An old failure blames nobody and is only counted, so it is not worth the last of the time.
        is_taken = (
            symptom.new is False and not self.disclose and (symptom.kind == HANG or time.monotonic() > self.deadline)
        )
        steady = next(
            (one for one in tries if is_taken or self.confirms(symptom, one.data, one.mask, one.digest)), None
        )
        first = steady or candidates[0]
        origin = "mutated" if first.mutated else "valid"
        name = finding_id(subject, symptom.kind + (" on both sides" if symptom.new is False else ""), symptom.key)
        finding = Finding(name, Kind(symptom.kind), symptom.new, Origin(origin), count=count, order=first.order)
        if not steady:
            return finding
        if symptom.is_secret and not self.disclose:
            return Found(finding, b"", is_withheld=True)
        data, mask, features = self.reduce(steady)
        if data != steady.data and not self.confirms(symptom, data, mask):
            data, mask = steady.data, steady.mask
        found = self._describe(replace(finding, features=features), data, mask)
        if symptom.kind == CHANGED:
            name = finding_id(subject, CHANGED, features)
        elif symptom.new and self.head.layout.subject.command:
            # A program's failures have no place. With one id for all, accepting one would hide the later ones.
            said = found.finding.base if symptom.kind == ACCEPTED else found.finding.head
            name = finding_id(subject, symptom.kind, [*symptom.key, *_opening_words(said), *features])
        return replace(found, finding=replace(found.finding, id=name))

    def _changed(self, candidates: list[Candidate], count: int, verdicts: Verdicts) -> None:
        """A changed result has no place to go by, so inputs are grouped by the values that it needs."""
        total, ids = len(candidates), set[str]()
        for _ in range(MOST_CHANGED):
            result = self.examine(candidates, count)
            if isinstance(result, Finding):
                verdicts.flaky.append(replace(result, count=count * len(candidates) // total))
                return
            needs = self.generator.model.mask(result.finding.features)
            rest = [one for one in candidates if one.mask & needs != needs and one.order != result.finding.order]
            share = -(-count * max(len(candidates) - len(rest), 1) // total)
            if result.finding.id not in ids:
                ids.add(result.finding.id)
                verdicts.found.append(replace(result, finding=replace(result.finding, count=share)))
            if not (candidates := rest) or candidates[0].mutated:
                return

    def _explanation(self, candidates: Sequence[Candidate], found: Sequence[Found]) -> Found | None:
        """An earlier refusal whose values these refused inputs all have, while they run no other changed code."""
        model, origin = self.generator.model, "mutated" if candidates[0].mutated else "valid"
        alike = [one for one in candidates if one.mutated == candidates[0].mutated]
        for earlier in found:
            finding = earlier.finding
            if (finding.kind, finding.origin) != (REJECTED, origin) or not finding.features:
                continue
            needs = model.mask(finding.features)
            if all(one.mask & needs == needs for one in alike):
                own = self._changes_reached(earlier.data, earlier.mask)
                if all(self._changes_reached(one.data, one.mask) <= own for one in alike):
                    return earlier
        return None

    def run(
        self, groups: Mapping[Symptom, list[Candidate]], counts: Counter[tuple[Symptom, bool]], base_failed: bool
    ) -> Verdicts:
        """`counts` is by symptom and by whether the input was mutated."""
        verdicts = Verdicts()
        is_all_new = not base_failed and not any(symptom.is_secret for symptom in groups)

        def gravity(symptom: Symptom) -> tuple[int, bool, int]:
            is_soft = symptom.kind not in (CRASH, HANG)
            rank = (
                3 if not symptom.new else 2 if is_soft and all(one.mutated for one in groups[symptom]) else int(is_soft)
            )
            return rank, symptom.over_old, groups[symptom][0].order

        for done, symptom in enumerate(sorted(groups, key=gravity), 1):
            self._waiting = len(groups) - done
            candidates = sorted(groups[symptom], key=lambda one: (one.mutated, one.order))
            count = counts[symptom, False] + counts[symptom, True]
            graver = [f for f in verdicts.found if not f.finding.is_slight]
            soft = [f for f in verdicts.found if f.finding.kind == symptom.kind]
            if gravity(symptom)[0] == 2 and (graver or len(soft) >= MOST_CHANGED):
                verdicts.folded += count
            elif symptom.kind == CHANGED:
                self._changed(candidates, count, verdicts)
            elif symptom.kind == REJECTED and (earlier := self._explanation(candidates, verdicts.found)):
                _add(verdicts.found, replace(earlier, finding=replace(earlier.finding, count=count)))
            elif isinstance(result := self.examine(candidates, count), Finding):
                verdicts.flaky.append(_placed(result, symptom) if is_all_new else result)
            else:
                _add(verdicts.found, result)
        return verdicts


def _opening_words(complaint: str) -> list[str]:
    """Of the last line: further on come positions and bits of the input."""
    line = re.sub(r"^Refused: exit status \d+:|\{file\}", "", complaint).rpartition("\n")[2]
    return re.findall(r"[A-Za-z]+", line)[:3]


def _placed(flaky: Finding, symptom: Symptom) -> Finding:
    """Where the base never failed at all, a flaky failure is no old secret, and may be named."""
    _, exception, file, function, _ = (*symptom.key, "", "", "")[:5]
    return replace(flaky, head=exception or "a hang", place=Place(file, 0, function) if file else None)


def _add(found: list[Found], new: Found) -> None:
    """A parser that loses its way gives up at many places; one cause shows in the values needed.

    Inputs that also break the base come last, and so count towards a finding whose input does not.
    """
    for at, old in enumerate(found):
        alike = (old.finding.kind, old.finding.origin) == (new.finding.kind, new.finding.origin)
        needs, other = set(old.finding.features), set(new.finding.features)
        if old.finding.id == new.finding.id or (alike and new.finding.kind == REJECTED and needs and needs <= other):
            found[at] = replace(old, finding=replace(old.finding, count=old.finding.count + new.finding.count))
            return
    found.append(new)
