"""The id of a finding: the same for one bug in every run, since users list it under `accept`."""

import hashlib
import re
from collections.abc import Sequence

from compas_ci.config import Subject
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding

_DIGITS = 10
_OPENING_WORDS = 3
"""Of a complaint. Further on come positions and bits of the input."""


def finding_id(subject: str, kind: str, key: Sequence[str]) -> str:
    return hashlib.sha256("\0".join([subject, kind, *key]).encode("utf-8", "replace")).hexdigest()[:_DIGITS]


def symptom_id(subject: Subject, symptom: Symptom) -> str:
    """From what is known before an input is reduced."""
    return finding_id(subject.name, f"{symptom.kind} on both sides" if symptom.is_old else symptom.kind, symptom.key)


def _opening_words(complaint: str) -> list[str]:
    last_line = re.sub(r"^Refused: exit status \d+:|\{file\}", "", complaint).rpartition("\n")[2]
    return re.findall(r"[A-Za-z]+", last_line)[:_OPENING_WORDS]


def described_id(subject: Subject, symptom: Symptom, finding: Finding) -> str:
    """Where a symptom has no place, one id would serve all bugs of its kind, and accepting one would hide the rest."""
    if symptom.kind == Kind.CHANGED:
        return finding_id(subject.name, symptom.kind, finding.features)
    if symptom.new and subject.command:
        complaint = finding.base if symptom.kind == Kind.ACCEPTED else finding.head
        return finding_id(subject.name, symptom.kind, [*symptom.key, *_opening_words(complaint), *finding.features])
    return symptom_id(subject, symptom)
