"""The findings as SARIF 2.1.0, within the limits of GitHub's code scanning."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from compas_ci.config import FILE_NAME
from compas_ci.errors import CompasError
from compas_ci.files import read_bytes
from compas_ci.languages.source import SOURCE_LIMIT_MB
from compas_ci.model.enums import Gap, Kind
from compas_ci.model.result import Result
from compas_ci.report.marks import Mark, verdict_marks
from compas_ci.report.words import OUT
from compas_ci.version import __version__

TOOL = "Compás CI"
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
MOST_RESULTS = 5000
"""Code scanning takes 25,000 and 10 MB zipped, and shows 5,000."""
_LEVELS = ("error", "warning", "note")
_RULES: dict[str, str] = {
    Kind.CRASH: "An input raises an exception that is not declared in `rejects`, or ends the process.",
    Kind.HANG: "An input takes longer than the subject's time limit.",
    Kind.REJECTED: "The head refuses an input that the base accepts.",
    Kind.CHANGED: "The head returns another result for an input than the base does.",
    Kind.ACCEPTED: "The head accepts an input that the base refuses.",
    Kind.SLOW: "As one part of an input grows, the head's CPU time or memory grows far more than the base's.",
    Kind.ROUND_TRIP: "What the head writes is not read back as the same result, though it is on the base.",
    Gap.UNREACHED: "No input reached a changed line, and `fail-on` lists `unreached`.",
    Gap.FLAKY: "A failure did not repeat, and `fail-on` lists `flaky`.",
}


def _message(text: str) -> str:
    """In a SARIF message `[text](target)` is a link and `{0}` a placeholder."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")


def _rule(kind: str) -> dict[str, Any]:
    text = {"text": _RULES.get(kind, "A finding of a kind that this release does not know.")}
    return {"id": kind, "shortDescription": text, "fullDescription": text, "help": text}


def _line_length(path: Path, line: int) -> int | None:
    try:
        lines = read_bytes(path, "source", SOURCE_LIMIT_MB).splitlines() if path.is_file() else []
    except (CompasError, OSError):
        return None
    return len(lines[line - 1].decode("utf-8-sig", "replace")) if 0 < line <= len(lines) else None


def _region(mark: Mark, file: str, top: Path | None) -> dict[str, int]:
    """Whole lines. Without an `endColumn`, a region runs to the end of its last line."""
    first = mark.first if mark.file else 1
    last = mark.last if mark.file else 1
    region = {"startLine": first, "startColumn": 1, "endLine": last}
    length = _line_length(top / file, last) if top else None
    return region if length is None else region | {"endColumn": length + 1}


def _result(mark: Mark, fallback: str, top: Path | None) -> dict[str, Any]:
    file = mark.file or fallback
    place = {"artifactLocation": {"uri": quote(file, errors="backslashreplace")}, "region": _region(mark, file, top)}
    digest = hashlib.sha256(mark.identity.encode("utf-8", "backslashreplace")).hexdigest()[:16]
    return {
        "ruleId": mark.rule,
        "level": mark.level,
        "message": {"text": _message(f"{mark.title}\n{mark.text}")},
        "locations": [{"physicalLocation": place}],
        # GitHub's upload computes `primaryLocationLineHash` itself, and warns of any other value under that key.
        "partialFingerprints": {"compasFinding/v1": digest},
    }


def sarif(result: Result, prefix: str = ".", top: Path | None = None, out: str = OUT) -> str:
    """Withheld findings are left out. `prefix` is the config's folder, from the repository's `top`."""
    marks = sorted(verdict_marks(result, prefix, out), key=lambda mark: _LEVELS.index(mark.level))[:MOST_RESULTS]
    rules = [_rule(kind) for kind in dict.fromkeys([*_RULES, *(mark.rule for mark in marks)])]
    fallback = f"{prefix}/{FILE_NAME}".removeprefix("./")
    run = {
        "tool": {"driver": {"name": TOOL, "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(mark, fallback, top) for mark in marks],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=1) + "\n"
