"""From a run's symptoms to as many findings as there are bugs, the gravest first."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache, partial
from itertools import takewhile

from compas_ci.findings.blame import Marks
from compas_ci.findings.examining import Examiner, Flaky, Found
from compas_ci.findings.identity import exit_ids, goes_by_values, is_located
from compas_ci.findings.kinship import have_one_cause, is_one_bug
from compas_ci.findings.naming import in_every_input, shared_with
from compas_ci.findings.old_crashes import OldCrashes, reached_note
from compas_ci.findings.pieces import IN_PIECES
from compas_ci.findings.policy import Policy
from compas_ci.findings.round_trips import OTHER_BYTES
from compas_ci.findings.symptoms import Candidate, Candidates, Symptom, Symptoms
from compas_ci.findings.transcripts import FORBIDDEN_REPLY
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import WRITTEN, Finding, Place
from compas_ci.model.slices import PATCH
from compas_ci.progress import Progress, silent
from compas_ci.samples.labels import Labels

_MOST_OF_A_KIND = 3
"""Of changed results, and of differences on mutated inputs. More are seldom other bugs, and nobody reads them."""
_MOST_OF_A_SYMPTOM = 6
"""So many inputs with one symptom are reduced in search of different bugs, besides those that prove accepted."""
_MOST_TRACED_HANGS = 6
"""Of one symptom. Each takes the brief limit."""
_UNTOLD = (
    "Some inputs that were counted towards `{}` run other changed code too. A second bug there could not be told apart."
)
_VARIES = "What `rewrite` writes varies for one input, so only what is read back was compared."
_log = logging.getLogger(__name__)


class _Gravity(IntEnum):
    FAILURE = 0
    DIFFERENCE = 1
    SLIGHT = 2
    """A difference on mutated inputs only."""
    NOT_NEW = 3


@dataclass
class Grouped:
    found: list[Found] = field(default_factory=list)
    flaky: list[Finding] = field(default_factory=list)
    folded: int = 0
    """Mutated inputs that differ too, and are not shown because a graver finding is."""
    unexamined: int = 0
    """Inputs whose symptoms were not confirmed, since the time was up and the run had already failed."""
    notes: list[str] = field(default_factory=list)

    @property
    def fails(self) -> bool:
        return any(one.finding.fails for one in self.found)


def _gravity(symptom: Symptom, candidates: Sequence[Candidate]) -> _Gravity:
    if not symptom.new:
        return _Gravity.NOT_NEW
    if symptom.kind.is_failure or symptom.kind == Kind.ROUND_TRIP:
        return _Gravity.FAILURE
    return _Gravity.SLIGHT if all(one.mutated for one in candidates) else _Gravity.DIFFERENCE


def _placed(flaky: Finding, symptom: Symptom) -> Finding:
    _, exception, file, function, _ = (*symptom.key, "", "", "")[:5]
    return replace(flaky, head=exception or "a hang", place=Place(file, 0, function) if file else None)


def _outweighs(first: Finding, second: Finding) -> bool:
    """Whether the first may stand for the second, if they have one cause."""
    if first.kind == Kind.ROUND_TRIP and second.difference == WRITTEN and not first.waived:
        return first.fails or not second.fails
    return first.fails and first.kind != second.kind


class _Grouper:
    """Nothing is left out for the sake of a finding that may be accepted, unless it is the same bug."""

    def __init__(self, examiner: Examiner, policy: Policy, names_flaky: bool) -> None:
        self._examiner = examiner
        self._policy = policy
        self._confirmer = examiner.confirmer
        self._supply = examiner.confirmer.supply
        self._model = examiner.confirmer.supply.model
        self._subject = examiner.confirmer.sides.head.subject
        self._names_flaky = names_flaky
        self._marks = cache(self._trace)
        self._some_marks = cache(self._trace)
        """From a process that has had other inputs. That is far quicker, but a cache in the parser may hide some."""
        self.grouped = Grouped()

    def _trace(self, candidate: Candidate) -> Marks:
        return self._confirmer.blame(candidate.symptom, candidate.data, candidate.mask).marks

    def take(self, symptom: Symptom, candidates: Sequence[Candidate], count: int, waiting: int) -> None:
        located = is_located(symptom, self._confirmer.code)
        if _gravity(symptom, candidates) == _Gravity.SLIGHT and self._has_enough(symptom.kind):
            self.grouped.folded += count
        elif symptom.kind == Kind.REJECTED and not located and (earlier := self._explanation(candidates)):
            broad = exit_ids(self._subject, symptom)
            self._add(replace(earlier.with_count(count), broad_ids=broad), candidates)
        else:
            self._take_apart(candidates[: _MOST_TRACED_HANGS if symptom.kind == Kind.HANG else None], count, waiting)

    def _has_enough(self, kind: Kind) -> bool:
        findings = [one.finding for one in self.grouped.found if not self._policy.may_waive(one)]
        if kind in self._policy.fail_on and kind != Kind.REJECTED:
            findings = [finding for finding in findings if self._policy.counts(finding)]
        has_graver = any(not finding.is_slight for finding in findings)
        return has_graver or sum(finding.kind == kind for finding in findings) >= _MOST_OF_A_KIND

    def _add(self, new: Found, inputs: Sequence[Candidate]) -> Found:
        """`inputs` show its bug. Returns the finding that now stands for it."""
        found = self.grouped.found
        at = next((at for at, old in enumerate(found) if is_one_bug(self._model, old, new)), len(found))
        if at == len(found):
            found.append(new)
        else:
            old = found[at].with_count(found[at].finding.count + new.finding.count)
            found[at] = replace(old, other_ids=old.other_ids + new.ids, broad_ids=old.broad_ids | new.broad_ids)
        found[at] = self._narrowed(found[at], inputs)
        return found[at]

    def _narrowed(self, found: Found, inputs: Sequence[Candidate]) -> Found:
        """Only words, and the labels of derived inputs, are complete enough to show that a value is not needed."""
        finding = found.finding
        if isinstance(self._supply.model, Labels):
            values = in_every_input(self._supply.model, finding.features, [one.data for one in inputs])
            return replace(found, finding=replace(finding, features=values))
        if not self._supply.has_spec:
            return found
        derived = (one for one in inputs if one.recipe and not one.recipe.sample and PATCH not in one.recipe.steps)
        masks = [one.mask for one in derived if not one.mutated or finding.origin != Origin.VALID]
        values = shared_with(self._supply.generator, finding.features, found.mask, masks)
        return replace(found, finding=replace(finding, features=values))

    def _explained(self, found: Found, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The first that is left over is sure to run other changed code, or to lack a value."""
        with self._confirmer.runner.series():
            explained = [one for one in candidates if self._explains(found, one, self._some_marks)]
        others = (one for one in candidates if one not in explained)
        return explained + list(takewhile(partial(self._explains, found, marks=self._marks), others))

    def _explains(self, found: Found, candidate: Candidate, marks: Callable[[Candidate], Marks]) -> bool:
        if found.is_located or not found.blame:
            return True
        by_values = goes_by_values(self._subject, found.finding.kind, found.blame)
        needs = self._model.mask(found.finding.features) if by_values else 0
        return candidate.mask & needs == needs and found.blame.marks <= marks(candidate)

    def _take_apart(self, candidates: Sequence[Candidate], count: int, waiting: int) -> None:
        """Several bugs can have one symptom. Their inputs run other changed code, or need other values.

        Only some of the `count` inputs were kept as candidates, so each finding gets its share of that count.
        """
        least = min(count, 1)  # A later shard does not count what it saw in the common rounds.
        symptom = candidates[0].symptom
        left = _MOST_OF_A_KIND if symptom.kind == Kind.CHANGED else _MOST_OF_A_SYMPTOM
        examiner = self._examiner
        rest = list(candidates)
        for _ in range(left + len(self._policy.accept)):
            examined = examiner.examine(rest, count, waiting)
            if isinstance(examined, Flaky) and symptom == OTHER_BYTES:
                self.grouped.notes.append(_VARIES)
                return
            if isinstance(examined, Flaky):
                flaky = replace(examined.finding, count=count * len(rest) // len(candidates))
                is_named = self._names_flaky and symptom.kind != Kind.CHANGED
                self.grouped.flaky.append(_placed(flaky, symptom) if is_named else flaky)
                return
            before = count * len(rest) // len(candidates)
            if examiner.is_late and not self._policy.may_waive(examined):
                # Its siblings would have the same standing, so only the time to tell them apart is lost.
                self._add(examined.with_count(max(before, least)), [])
                return
            explained = self._explained(examined, rest)
            rest = [one for one in rest if one not in explained and not self._was_reduced(one, examined, examiner)]
            found = self._add(examined.with_count(max(before - count * len(rest) // len(candidates), least)), explained)
            if self._policy.may_waive(found):
                self._look_behind(examined, explained, waiting)
            else:
                left -= 1
            if not rest or not left or (examiner.is_late and self.has_failed(())):
                break
            if rest[0].mutated and self._is_slight_after(symptom):
                break
            examiner = self._examiner.within(self._marks(rest[0]))
        if rest:
            self.grouped.folded += count * len(rest) // len(candidates)

    def _is_slight_after(self, symptom: Symptom) -> bool:
        return _gravity(symptom, ()) == _Gravity.SLIGHT and self._has_enough(symptom.kind)

    def _was_reduced(self, candidate: Candidate, found: Found, by: Examiner) -> bool:
        """The first reduction is free to slip to another bug, and its input then gets a second one."""
        if candidate.order != found.finding.order or not found.blame:
            return False
        return by is not self._examiner or found.blame.marks <= self._marks(candidate)

    def _look_behind(self, accepted: Found, inputs: Sequence[Candidate], waiting: int) -> None:
        """An input that runs more changed code than an accepted finding needs may show a bug in that code."""
        if accepted.is_located or not accepted.blame:
            return
        cleared = accepted.blame.marks
        for one in [one for one in inputs if not self._marks(one) <= cleared][:_MOST_OF_A_SYMPTOM]:
            if self._examiner.is_late and self.has_failed(()):
                return
            if self._marks(one) <= cleared:
                continue
            cleared |= self._marks(one)
            examined = self._examiner.within(self._marks(one)).examine([one], 1, waiting)
            if isinstance(examined, Found) and examined.blame != accepted.blame:
                self._add(examined, [])
        if accepted.finding.kind == Kind.CHANGED and any(self._marks(one) - accepted.blame.marks for one in inputs):
            self.grouped.notes.append(_UNTOLD.format(accepted.finding.id))

    def _explanation(self, candidates: Sequence[Candidate]) -> Found | None:
        """An earlier refusal whose values these refused inputs all have, while they run no other changed code."""
        mutated = candidates[0].mutated
        alike = [one for one in candidates if one.mutated == mutated]
        for earlier in self.grouped.found:
            finding = earlier.finding
            if finding.kind != Kind.REJECTED or finding.origin != Origin.of(mutated) or not finding.features:
                continue
            if not earlier.blame or (self._policy.accept and not self._policy.may_waive(earlier)):
                continue  # These inputs may have the id under which the bug is accepted.
            needs = self._model.mask(finding.features)
            if all(one.mask & needs == needs and self._marks(one) <= earlier.blame.marks for one in alike):
                return earlier
        return None

    def has_failed(self, on_base: Collection[str]) -> bool:
        return any(one.finding.fails for one in self._policy.judge(self.grouped.found, on_base)[0])

    def judged(self, on_base: Collection[str]) -> Grouped:
        """A fault often shows in several kinds. While one of them fails the run, the others add nothing."""
        found, notes = self._policy.judge(self.grouped.found, on_base)
        kept: list[Found] = []
        for one in sorted(found, key=lambda one: not one.finding.fails):
            others = (old for old in kept if _outweighs(old.finding, one.finding))
            first = next((old for old in others if have_one_cause(self._model, old, one)), None)
            if first and not one.finding.waived and not (one.is_located and one.finding.fails):
                kept[kept.index(first)] = first.with_count(first.finding.count + one.finding.count)
            else:
                kept.append(one)
        return replace(self.grouped, found=kept, notes=[*notes, *dict.fromkeys(self.grouped.notes)])


def _in_turn(candidates: Candidates) -> list[Symptom]:
    def turn(symptom: Symptom) -> tuple[_Gravity, bool, bool, int]:
        is_milder = symptom not in (FORBIDDEN_REPLY, IN_PIECES)  # Those stand for the other changes of their fault.
        return _gravity(symptom, candidates[symptom]), symptom.over_old, is_milder, candidates[symptom][0].order

    return sorted(candidates, key=turn)


def _valid_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda one: (one.mutated, one.order))


def gravest_new(candidates: Candidates) -> list[Candidate]:
    """Those that `group` would examine first, if they show something new. A hang is left for then: it takes long."""
    first = next(iter(_in_turn(candidates)), None)
    return _valid_first(candidates[first]) if first and first.new and first.kind != Kind.HANG else []


def group(examiner: Examiner, policy: Policy, searched: Symptoms, show: Progress = silent) -> Grouped:
    candidates = searched.candidates
    subject = examiner.confirmer.sides.head.subject
    old = OldCrashes(subject, policy.known, searched)
    # Where the base never failed at all, a flaky failure is no old secret, and may be named.
    has_secrets = bool(old.ids) or any(one.is_secret for one in candidates)
    grouper = _Grouper(examiner, policy, names_flaky=not has_secrets)
    excused = [symptom for symptom in candidates if old.excuses(symptom)]
    task = f"Reducing {subject.name}"
    turns = [symptom for symptom in _in_turn(candidates) if symptom not in excused]
    for done, symptom in enumerate(turns):
        show(task, done, len(turns))
        count = searched.counts.get(symptom, 0)
        if examiner.is_late and not policy.remembers and grouper.has_failed(old.ids):
            grouper.grouped.unexamined += count
            continue
        _log.info("confirming symptom %d of %d: %s, in %d inputs", done + 1, len(turns), symptom.kind, count)
        grouper.take(symptom, _valid_first(candidates[symptom]), count, waiting=len(turns) - done - 1)
    show(task, len(turns), len(turns))
    grouped = grouper.judged(old.ids)
    grouped.found = old.with_excused([one.named() for one in grouped.found], excused)
    grouped.notes += [reached_note(sum(searched.counts.get(one, 0) for one in excused))] if excused else []
    _log.info("findings: %d; flaky: %d; inputs folded: %d", len(grouped.found), len(grouped.flaky), grouped.folded)
    return grouped
