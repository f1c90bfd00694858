"""A change may let more input get to an old crash. That is no new bug, unless the input is valid and worked before."""

from collections.abc import Sequence
from dataclasses import replace

from compas_ci.config import Subject
from compas_ci.findings.examining import Found
from compas_ci.findings.identity import exit_ids, symptom_id
from compas_ci.findings.known import Known
from compas_ci.findings.symptoms import Candidate, Symptom, Symptoms
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding

NOW_REACHED = "to a crash that the base already has"


def reached_note(inputs: int) -> str:
    count = "1 more input gets" if inputs == 1 else f"{inputs:,} more inputs get"
    return f"{count} {NOW_REACHED}. That is not counted against this change."


class OldCrashes:
    def __init__(self, subject: Subject, known: Known | None, searched: Symptoms) -> None:
        self._subject = subject
        self._searched = searched
        seen = [*searched.of_base, *(replace(one, new=None) for one in searched.candidates if one.is_old)]
        self._own_ids = {*(known.failures if known else ()), *(symptom_id(subject, one) for one in seen)}
        self.ids = self._own_ids.union(*(exit_ids(subject, one) for one in seen))
        """Of the failures that the base is known to have, broad ones too."""

    def _may_be_old(self, symptom: Symptom) -> bool:
        """A crash without a place is like any other of its name."""
        is_placed_crash = symptom.kind == Kind.CRASH and bool(symptom.key[2:])
        return bool(symptom.new) and is_placed_crash and not any(one.worked_before for one in self._alike(symptom))

    def _alike(self, symptom: Symptom) -> list[Candidate]:
        """Whatever the base did with them."""
        candidates = self._searched.candidates
        return [one for other in candidates if other.new and other.key == symptom.key for one in candidates[other]]

    def _id_if_old(self, symptom: Symptom) -> str:
        return symptom_id(self._subject, replace(symptom, new=False))

    def excuses(self, symptom: Symptom) -> bool:
        return self._may_be_old(symptom) and symptom_id(self._subject, symptom) in self._own_ids

    def with_excused(self, found: Sequence[Found], excused: Sequence[Symptom]) -> list[Found]:
        """They count as the old failure, and are withheld like it."""
        doubtful = (symptom for symptom in self._searched.candidates if self._may_be_old(symptom))
        if_old = {symptom_id(self._subject, symptom): self._id_if_old(symptom) for symptom in doubtful}
        by_id = {
            one.finding.id: replace(one, finding=replace(one.finding, id_if_old=if_old.get(one.symptom_id, "")))
            for one in found
        }
        for symptom in excused:
            name = self._id_if_old(symptom)
            order = self._searched.candidates[symptom][0].order
            unseen = Finding(name, Kind.CRASH, False, Origin.MUTATED, count=0, order=order, sensitive=True)
            old = by_id.get(name) or Found(unseen, b"", is_withheld=True)
            by_id[name] = old.with_count(old.finding.count + self._searched.counts.get(symptom, 0))
        return list(by_id.values())
