"""The id of a finding: the same for one bug in every run and for no other bug, since users list it under `accept`."""

import hashlib
import re
from collections.abc import Sequence

from compas_ci.config import Subject
from compas_ci.execution.worker.command import AFTER_PRINTING
from compas_ci.findings.blame import Blame, ChangedCode, Mark
from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.result import Finding

_DIGITS = 10
_OPENING_WORDS = 3
"""Of a complaint. Further on come positions and bits of the input."""
_UNREAD = ("", "-")
"""The function and the statement that release 1 gave to all of a file that it could not parse."""


def finding_id(subject: str, kind: str, key: Sequence[str]) -> str:
    return hashlib.sha256("\0".join([subject, kind, *key]).encode("utf-8", "replace")).hexdigest()[:_DIGITS]


def _keyed_id(subject: Subject, symptom: Symptom, key: Sequence[str]) -> str:
    kind = key[0] if key and symptom.kind == Kind.REJECTED else symptom.kind
    return finding_id(subject.name, f"{kind} on both sides" if symptom.is_old else kind, key)


def symptom_id(subject: Subject, symptom: Symptom) -> str:
    """From what is known before an input is reduced."""
    return _keyed_id(subject, symptom, symptom.key)


def opening_words(complaint: str) -> Mark:
    complaint = complaint.partition(AFTER_PRINTING)[0]  # That may be mere output.
    last_line = re.sub(r"^Refused: exit status \d+:|\{file\}", "", complaint).rpartition("\n")[2]
    return tuple(re.findall(r"[A-Za-z]+", last_line)[:_OPENING_WORDS])


def is_located(symptom: Symptom, code: ChangedCode) -> bool:
    """Whether its key tells which bug it is: no change is to blame, or the change has the very statement."""
    statement = symptom.key[2:][-3:]  # The caller, if there is one.
    if symptom.kind == Kind.ACCEPTED:
        return (*statement, "deleted") in code.deleted
    return not symptom.new or code.has(statement)


def blame_id(subject: Subject, blame: Blame) -> str:
    return finding_id(subject.name, "blame", ["\t".join(mark) for mark in sorted(blame.marks)])


def _command_id(subject: Subject, symptom: Symptom, finding: Finding) -> str:
    complaint = finding.base if symptom.kind == Kind.ACCEPTED else finding.head
    words = () if symptom.kind == Kind.CHANGED else opening_words(complaint)
    return finding_id(subject.name, symptom.kind, [*symptom.key, *words, *finding.features])


def goes_by_values(subject: Subject, kind: Kind, blame: Blame) -> bool:
    """Whether only the needed values tell two bugs with one symptom apart.

    Many values lead into one endless loop. Without a spec, the words that a crash needs vary from edit to edit.
    """
    if kind == Kind.HANG or (kind == Kind.CRASH and not subject.spec):
        return False
    return kind == Kind.CHANGED or not blame.is_telling


def described_id(subject: Subject, symptom: Symptom, finding: Finding, blame: Blame | None) -> str:
    """`blame` is None where the symptom is located. Any other finding is named after the change as well."""
    if symptom.new and subject.command:
        return _command_id(subject, symptom, finding)
    if blame is None and symptom.kind == Kind.REJECTED:
        # A later change may send other inputs to this refusal, and its broad id must not be this one.
        return finding_id(subject.name, symptom.kind, [*symptom.key, "new"])
    if blame is None:
        return symptom_id(subject, symptom)
    values = finding.features if goes_by_values(subject, symptom.kind, blame) else ()
    return finding_id(subject.name, symptom.kind, [*symptom.key, blame_id(subject, blame), *values])


def exit_ids(subject: Subject, symptom: Symptom) -> frozenset[str]:
    key = symptom.exit_key
    keys = [key, (*key[:3], *_UNREAD)] if key[2:] else [key]
    if key[-1:] == ("",):  # A loop or a recursion has no statement.
        keys.append((*key[:3], "", ""))
    return frozenset(_keyed_id(subject, symptom, one) for one in keys)


def broad_ids(subject: Subject, symptom: Symptom, finding: Finding) -> frozenset[str]:
    """What release 1 would have called the finding, and other bugs with it."""
    if symptom.kind == Kind.CHANGED or (symptom.new and subject.command):
        return frozenset([_command_id(subject, symptom, finding)])
    return exit_ids(subject, symptom)
