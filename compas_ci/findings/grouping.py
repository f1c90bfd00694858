"""From a run's symptoms to as many findings as there are bugs, the gravest first."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

from compas_ci.findings.examining import Examiner, Flaky, Found
from compas_ci.findings.symptoms import Candidate, Symptom
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding, Place
from compas_ci.progress import Progress, silent

_MOST_OF_A_KIND = 3
"""Of changed results, and of differences on mutated inputs. More are seldom other bugs, and nobody reads them."""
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


def _gravity(symptom: Symptom, candidates: Sequence[Candidate]) -> _Gravity:
    if not symptom.new:
        return _Gravity.NOT_NEW
    if symptom.kind.is_failure:
        return _Gravity.FAILURE
    return _Gravity.SLIGHT if all(one.mutated for one in candidates) else _Gravity.DIFFERENCE


def _placed(flaky: Finding, symptom: Symptom) -> Finding:
    _, exception, file, function, _ = (*symptom.key, "", "", "")[:5]
    return replace(flaky, head=exception or "a hang", place=Place(file, 0, function) if file else None)


def _is_one_bug(old: Finding, new: Finding) -> bool:
    """A parser that loses its way gives up at many places; one cause shows in the values needed."""
    are_refusals = old.kind == new.kind == Kind.REJECTED and old.origin == new.origin
    return old.id == new.id or (are_refusals and bool(old.features) and set(old.features) <= set(new.features))


class _Grouper:
    def __init__(self, examiner: Examiner, names_flaky: bool) -> None:
        self._examiner = examiner
        self._model = examiner.confirmer.supply.model
        self._names_flaky = names_flaky
        self.grouped = Grouped()

    def take(self, symptom: Symptom, candidates: Sequence[Candidate], count: int, waiting: int) -> None:
        if _gravity(symptom, candidates) == _Gravity.SLIGHT and self._has_enough(symptom.kind):
            self.grouped.folded += count
        elif symptom.kind == Kind.CHANGED:
            self._take_changed(candidates, count, waiting)
        elif symptom.kind == Kind.REJECTED and (earlier := self._explanation(candidates)):
            self._add(earlier.with_count(count))
        else:
            examined = self._examiner.examine(candidates, count, waiting)
            if isinstance(examined, Found):
                self._add(examined)
            else:
                self.grouped.flaky.append(_placed(examined.finding, symptom) if self._names_flaky else examined.finding)

    def _has_enough(self, kind: Kind) -> bool:
        findings = [one.finding for one in self.grouped.found]
        has_graver = any(not finding.is_slight for finding in findings)
        return has_graver or sum(finding.kind == kind for finding in findings) >= _MOST_OF_A_KIND

    def _add(self, new: Found) -> None:
        """Inputs that also break the base come last, and so count towards a finding whose input does not."""
        found = self.grouped.found
        for at, old in enumerate(found):
            if _is_one_bug(old.finding, new.finding):
                found[at] = old.with_count(old.finding.count + new.finding.count)
                return
        found.append(new)

    def _take_changed(self, candidates: Sequence[Candidate], count: int, waiting: int) -> None:
        """A changed result has no place to go by, so inputs are grouped by the values that it needs.

        Only some of the `count` inputs were kept as candidates, so each group gets its share of that count.
        """
        kept = len(candidates)
        ids: set[str] = set()
        for _ in range(_MOST_OF_A_KIND):
            examined = self._examiner.examine(candidates, count, waiting)
            finding = examined.finding
            if isinstance(examined, Flaky):
                self.grouped.flaky.append(replace(finding, count=count * len(candidates) // kept))
                return
            needs = self._model.mask(finding.features)
            rest = [one for one in candidates if one.mask & needs != needs and one.order != finding.order]
            if finding.id not in ids:
                ids.add(finding.id)
                explained = max(len(candidates) - len(rest), 1)
                self.grouped.found.append(examined.with_count(-(-count * explained // kept)))
            if not rest or rest[0].mutated:
                return
            candidates = rest

    def _explanation(self, candidates: Sequence[Candidate]) -> Found | None:
        """An earlier refusal whose values these refused inputs all have, while they run no other changed code."""
        mutated = candidates[0].mutated
        alike = [one for one in candidates if one.mutated == mutated]
        changes_reached = self._examiner.confirmer.changes_reached
        for earlier in self.grouped.found:
            finding = earlier.finding
            if finding.kind != Kind.REJECTED or finding.origin != Origin.of(mutated) or not finding.features:
                continue
            needs = self._model.mask(finding.features)
            if all(one.mask & needs == needs for one in alike):
                own = changes_reached(earlier.data, earlier.mask)
                if all(changes_reached(one.data, one.mask) <= own for one in alike):
                    return earlier
        return None


def group(
    examiner: Examiner,
    candidates: Mapping[Symptom, Sequence[Candidate]],
    counts: Mapping[Symptom, int],
    base_failed: bool,
    show: Progress = silent,
    fails: Callable[[Found], bool] = lambda _: False,
) -> Grouped:
    """`counts` has how many inputs showed each symptom. `base_failed` is whether any input broke only the base."""

    def turn(symptom: Symptom) -> tuple[_Gravity, bool, int]:
        return _gravity(symptom, candidates[symptom]), symptom.over_old, candidates[symptom][0].order

    # Where the base never failed at all, a flaky failure is no old secret, and may be named.
    grouper = _Grouper(examiner, names_flaky=not base_failed and not any(one.is_secret for one in candidates))
    task = f"Reducing {examiner.confirmer.sides.head.subject.name}"
    for done, symptom in enumerate(sorted(candidates, key=turn)):
        show(task, done, len(candidates))
        count = counts.get(symptom, 0)
        if examiner.is_late and any(map(fails, grouper.grouped.found)):
            grouper.grouped.unexamined += count
            continue
        _log.info("confirming symptom %d of %d: %s, in %d inputs", done + 1, len(candidates), symptom.kind, count)
        valid_first = sorted(candidates[symptom], key=lambda one: (one.mutated, one.order))
        grouper.take(symptom, valid_first, count, waiting=len(candidates) - done - 1)
    show(task, len(candidates), len(candidates))
    grouped = grouper.grouped
    _log.info("findings: %d; flaky: %d; inputs folded: %d", len(grouped.found), len(grouped.flaky), grouped.folded)
    return grouped
