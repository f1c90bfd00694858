"""Who owns a file, by GitHub's rules for CODEOWNERS: the last pattern that matches decides."""

import os
import re
from dataclasses import replace

from compas_ci.changes.change import Change
from compas_ci.files import decode
from compas_ci.model.result import Finding, SubjectResult

_MOST_OWNERS = 5
"""Naming more would tell nobody that it is theirs."""
_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[\w.+-]+@[\w.-]+")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _matches(pattern: str, path: str) -> bool:
    if pattern.count("*") > 12:  # No real pattern has so many, and matching them can take for ever.
        return False
    body = "".join(_WILDCARDS.get(part) or re.escape(part) for part in re.findall(r"\*\*/|\*\*|.", pattern.strip("/")))
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/.*" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.*)?"
    return bool(re.fullmatch(start + body + end, path))


def owners_of(codeowners: str, path: str) -> tuple[str, ...]:
    for line in reversed(codeowners.split("\n")):
        words = re.findall(r"(?:\\.|[^\s\\])+", re.sub(r"(^|\s)#.*", "", line))
        if not words or not all(map(_OWNER.fullmatch, words[1:])):
            continue  # GitHub skips the whole of a line that is malformed.
        if _matches(re.sub(r"\\(.)", r"\1", words[0]), path):
            return tuple(words[1:])
    return ()


def with_owners(subject: SubjectResult, change: Change) -> SubjectResult:
    """Each finding gets the owners of its place, or else of the changed files. The base decides, as on GitHub."""
    if not change.repository or not change.base or not any(finding.input for finding in subject.findings):
        return subject
    copies = (change.repository.read(change.base, place) for place in _PLACES)
    codeowners = decode(next(filter(None, copies), b""))
    changed = [reason.file for reason in subject.plan.reasons if reason.file]

    def owned(finding: Finding) -> Finding:
        files = [finding.place.file] if finding.place else changed
        paths = (os.path.normpath(os.path.join(change.prefix, file)) for file in dict.fromkeys(files))
        owners = dict.fromkeys(owner for path in paths for owner in owners_of(codeowners, path))
        return replace(finding, owners=tuple(owners)[:_MOST_OWNERS])

    return replace(
        subject, findings=tuple(owned(finding) if finding.input else finding for finding in subject.findings)
    )
