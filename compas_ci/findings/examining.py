"""From the inputs that showed one symptom to its finding: confirmed, reduced, named and described."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from compas_ci.execution.outcome import failure_of
from compas_ci.execution.sides import Pair
from compas_ci.execution.worker.feeding import Cuts
from compas_ci.findings.blame import Blame, Marks
from compas_ci.findings.confirming import REPEATS, Confirmer
from compas_ci.findings.cut_parts import CutPart, cut_parts
from compas_ci.findings.describing import whole_results, with_outcomes
from compas_ci.findings.identity import blame_id, broad_ids, described_id, exit_ids, is_located, symptom_id
from compas_ci.findings.minimizer import Effort, Minimal, Minimizer
from compas_ci.findings.naming import still_present
from compas_ci.findings.oracles import symptom_of
from compas_ci.findings.pieces import IN_PIECES, fewest_cuts, telling_misfit, with_pieces
from compas_ci.findings.pinpointing import Spot, pinpoint
from compas_ci.findings.previews import preview
from compas_ci.findings.reduction import Test
from compas_ci.findings.round_trips import OTHER_BYTES
from compas_ci.findings.symptoms import Candidate, Symptom
from compas_ci.findings.transcripts import with_transcript
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import WRITTEN, Finding
from compas_ci.samples.stock import Trust

_EFFORT = Effort(reducing=700, naming=300)
"""The median finding takes under a hundred calls; a mutated binary input can take all of them."""
_EFFORT_FOR_HANGS = Effort(reducing=90, naming=90)
"""Each call that still hangs takes the brief limit."""
_TRIES = 3
"""So many inputs of a group may fail to repeat before the group counts as flaky. A hang gets one: it takes long."""
_RESERVE = 1.3
"""Confirmations' worth of time that is kept for each finding still to come: one, and its description."""


@dataclass(frozen=True)
class Found:
    finding: Finding
    data: bytes
    expected: bytes = b""
    """The digest of the base's result, where that is the right one."""
    stack: tuple[tuple[str, int], ...] = ()
    is_withheld: bool = False
    mask: int = 0
    blame: Blame | None = None
    """None unless it is new and shown."""
    is_located: bool = True
    """Its place tells which bug it is."""
    symptom_id: str = ""
    other_ids: tuple[str, ...] = ()
    """Of the findings that proved to be the same bug. Another seed may put any of them first."""
    broad_ids: frozenset[str] = frozenset()
    results: dict[str, str] = field(default_factory=dict, compare=False)
    """What each side returned, in full."""
    at_cuts: tuple[str, ...] = ()
    """For a finding of `feed`: the innermost value around each cut."""

    @property
    def ids(self) -> tuple[str, ...]:
        return self.finding.id, *self.other_ids

    def named(self) -> "Found":
        """Where several values lead to the token that is cut, none is needed. Then its own one stands for them."""
        return replace(self, finding=replace(self.finding, features=self.finding.features or self.at_cuts))

    def with_count(self, count: int) -> "Found":
        return replace(self, finding=replace(self.finding, count=count))


@dataclass(frozen=True)
class Flaky:
    """A symptom that did not show again."""

    finding: Finding


class Examiner:
    def __init__(self, confirmer: Confirmer, disclose: bool = False, deadline: float = math.inf) -> None:
        self.confirmer = confirmer
        self._supply = confirmer.supply
        self._subject = confirmer.sides.head.subject
        self._disclose = disclose
        self._deadline = deadline
        self._confirming_took = 0.0
        self._examined: dict[Candidate, Found | Flaky] = {}
        """By the first candidate."""

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def until(self, deadline: float) -> "Examiner":
        """One that knows what this one has examined."""
        examiner = Examiner(self.confirmer, self._disclose, deadline)
        examiner._examined = self._examined
        return examiner

    def within(self, marks: Marks) -> "Examiner":
        """One whose reductions cannot slip to a bug that is blamed on anything else."""
        return Examiner(self.confirmer.within(marks), self._disclose, self._deadline)

    def examine(self, candidates: Sequence[Candidate], count: int, waiting: int = 0) -> Found | Flaky:
        """`count` inputs showed the candidates' symptom, and `waiting` other symptoms need some of the time."""
        examined = self._examined.get(candidates[0])
        if not isinstance(examined, Found):  # More candidates may have come since.
            examined = self._examined[candidates[0]] = self._examine(candidates, waiting)
        return replace(examined, finding=replace(examined.finding, count=count))

    def _examine(self, candidates: Sequence[Candidate], waiting: int) -> Found | Flaky:
        symptom = candidates[0].symptom
        steady = self._first_steady(candidates)
        first = steady or candidates[0]
        name = symptom_id(self._subject, symptom)
        finding = Finding(name, symptom.kind, symptom.new, Origin.of(first.mutated), order=first.order)
        finding = replace(finding, sensitive=symptom.is_secret)
        if not steady:
            return Flaky(finding)
        if symptom.is_secret and not self._disclose:
            broad = frozenset[str]().union(*(exit_ids(self._subject, one.symptom) for one in candidates))
            return Found(finding, b"", is_withheld=True, symptom_id=name, broad_ids=broad)
        return self._described(finding, steady.symptom, self.reduce(steady, waiting))

    def _confirms(self, symptom: Symptom, data: bytes, mask: int, digest: bytes = b"") -> bool:
        began = time.monotonic()
        is_confirmed = self.confirmer.confirms(symptom, data, mask, digest)
        if is_confirmed and symptom.kind != Kind.HANG and not symptom.over_old:  # Those may include a hang's time.
            self._confirming_took = time.monotonic() - began
        return is_confirmed

    def _first_steady(self, candidates: Sequence[Candidate]) -> Candidate | None:
        symptom = candidates[0].symptom
        hangs = symptom.kind == Kind.HANG
        # An old failure blames nobody and is only counted, and both sides have shown it.
        if symptom.is_old and not self._disclose:
            return candidates[0]
        tries = candidates[: 1 if hangs else _TRIES]
        return next((one for one in tries if self._confirms(symptom, one.data, one.mask, one.digest)), None)

    def _effort(self, symptom: Symptom, waiting: int) -> Effort:
        """Whatever time it is, each finding must still be confirmed and described."""
        end = self._deadline - _RESERVE * self._confirming_took * (waiting + 1)
        if symptom.kind == Kind.HANG:
            return replace(_EFFORT_FOR_HANGS, deadline=end - self._subject.timeout - REPEATS * self.confirmer.brief)
        return replace(_EFFORT, deadline=end)

    def _holds(self, candidate: Candidate, minimal: Minimal) -> bool:
        return minimal.data == candidate.data or self._confirms(candidate.symptom, minimal.data, minimal.mask)

    def _reduced_in_one_process(self, candidate: Candidate, waiting: int) -> Minimal | None:
        """None if the parser seems to remember earlier inputs, and for a hang, which ends its process."""
        shows = partial(self.confirmer.shows, candidate.symptom, candidate.data, candidate.mask)
        with self.confirmer.runner.series():
            if candidate.symptom.kind == Kind.HANG or not (shows() and shows()):
                return None
            return self._reduced(candidate, waiting)

    def reduce(self, candidate: Candidate, waiting: int = 0) -> Minimal:
        """The smallest input is confirmed, or else it is the candidate's own."""
        minimal = self._reduced_in_one_process(candidate, waiting)
        if minimal and self._holds(candidate, minimal):
            return minimal
        minimal = self._reduced(candidate, waiting)
        if self._holds(candidate, minimal):
            return minimal
        return replace(minimal, data=candidate.data, mask=candidate.mask)

    def _reduced(self, candidate: Candidate, waiting: int) -> Minimal:
        symptom = candidate.symptom
        test = partial(self.confirmer.shows, symptom)
        minimizer = Minimizer(self._supply, test, self._supply.options_mask, self._effort(symptom, waiting))
        same_bug = self._no_other_change if symptom.kind == Kind.CHANGED else None
        if tree := self._supply.derivation(candidate.recipe, candidate.data):
            return minimizer.minimize(tree, not candidate.mutated, same_bug=same_bug)
        # Bytes can be cut only where it is the base that says what is valid, or nothing rests on that.
        is_trusted = self._supply.trust(candidate.recipe) == Trust.VALID if candidate.recipe else self._supply.has_spec
        if is_trusted and not candidate.mutated and symptom.kind == Kind.REJECTED:
            return Minimal(candidate.data, candidate.mask)
        return minimizer.pare(candidate.data, candidate.mask, same_bug)

    def _no_other_change(self, data: bytes, mask: int) -> Test:
        """All changed results look alike, so one that takes other changed code is another bug's."""
        own = self.confirmer.changes_reached(data, mask)
        return lambda rival, rival_mask: self.confirmer.changes_reached(rival, rival_mask) <= own

    def _with_fewest_cuts(self, symptom: Symptom, minimal: Minimal, pair: Pair) -> Pair:
        misfit = telling_misfit(pair)
        if not misfit or len(misfit.cuts) == 1:
            return pair
        details = partial(self.confirmer.details, minimal.data, minimal.mask, symptom.kind)

        def shows(cuts: Cuts) -> bool:
            return not self.is_late and symptom_of(details(cuts), self.confirmer.sides) == symptom

        return details(fewest_cuts(misfit.cuts, shows))

    def _described(self, finding: Finding, symptom: Symptom, minimal: Minimal) -> Found:
        sides = self.confirmer.sides
        pair = self.confirmer.details(minimal.data, minimal.mask, finding.kind)
        expected = pair.base.digest if pair.base and sides.shares_harness else b""
        if symptom == OTHER_BYTES and pair.base and pair.base.written:
            finding = replace(finding, difference=WRITTEN)
            expected = pair.base.written.digest
        finding = replace(
            with_outcomes(finding, pair, sides),
            features=minimal.needed,
            size=len(minimal.data),
            options=self._supply.options(minimal.mask),
        )
        if self._subject.party:
            finding = with_transcript(finding, pair, sides)
        else:
            finding = replace(finding, preview=preview(minimal.data, partial(self._spot, finding, minimal)))
        parts: dict[int, CutPart] = {}
        if symptom == IN_PIECES or symptom.kind == Kind.CRASH:
            pair = self._with_fewest_cuts(symptom, minimal, pair)
            if minimal.tree and (misfit := telling_misfit(pair)):
                parts = cut_parts(self._supply.generator.model, minimal.tree, minimal.data, misfit.cuts)
            finding = with_pieces(finding, minimal.data, pair, sides, parts)
        blame = self.confirmer.blame(symptom, minimal.data, minimal.mask) if symptom.new else None
        located = is_located(symptom, self.confirmer.code)
        return Found(
            replace(
                finding,
                id=described_id(self._subject, symptom, finding, None if located else blame),
                features=self._values_had(finding, minimal),
                cause=blame_id(self._subject, blame) if blame else "",
            ),
            minimal.data,
            expected=expected,
            stack=tuple((frame.file, frame.line) for frame in failure_of(pair.head, sides.head).root.frames),
            mask=minimal.mask,
            blame=blame,
            is_located=located,
            symptom_id=finding.id,
            broad_ids=broad_ids(self._subject, symptom, finding),
            results=whole_results(pair),
            at_cuts=tuple(dict.fromkeys(part.value for part in parts.values() if part.value)),
        )

    def _spot(self, finding: Finding, minimal: Minimal) -> Spot | None:
        said = " ".join([finding.head, finding.base if finding.kind == Kind.ACCEPTED else "", finding.difference])
        said += " ".join(frame.partition(" in ")[2] for frame in finding.trace[-2:])
        may_try = finding.kind != Kind.HANG and not self.is_late
        return pinpoint(minimal.data, said, partial(self.confirmer.cures, minimal.mask) if may_try else None)

    def _values_had(self, finding: Finding, minimal: Minimal) -> tuple[str, ...]:
        model = self._supply.model
        values = tuple(value for value in finding.features if model.bit[value] & minimal.mask)
        if finding.origin == Origin.VALID or not self._supply.has_spec:
            return values
        return still_present(self._supply.generator.model, values, minimal.data, self._supply.options_mask)
