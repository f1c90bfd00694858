"""What the page shows of a finding beyond the result: the files of its folder, and the frames of its trace."""

import re
from dataclasses import dataclass
from pathlib import Path

from compas_ci.findings.previews import unabridged
from compas_ci.findings.storage import SIDES, result_path
from compas_ci.model.result import Finding, Result
from compas_ci.report import words
from compas_ci.report.text import with_blanks_shown

_LARGEST = 1 << 16
"""Bytes of one file. Nobody reads more in a browser."""
_FRAME = re.compile(r"(.*?):(\d{1,9}) in (.*?): (.*)", re.DOTALL)


@dataclass(frozen=True)
class Frame:
    file: str
    line: int
    function: str
    text: str


def frames(finding: Finding) -> list[Frame]:
    """One that names no line has only its text."""
    parsed = ((_FRAME.fullmatch(text), text) for text in finding.trace)
    return [Frame(at[1], int(at[2]), at[3], at[4]) if at else Frame("", 0, "", text) for at, text in parsed]


def _start_of(path: Path, folder: Path) -> tuple[bytes, str] | None:
    """With a last line if there is more. A result may be a stranger's, so no path may lead out of its findings."""
    try:
        if not path.resolve().is_relative_to(folder.resolve() / "findings") or not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(_LARGEST), f"\n«the rest is in {path.name}»" if file.read(1) else ""
    except (OSError, ValueError, RuntimeError):
        return None


def _whole(finding: Finding, folder: Path) -> dict[str, str]:
    path = folder / (finding.input or "")
    found = _start_of(path, folder)
    if not found:
        return {}
    texts = {}
    if (text := unabridged(found[0])) != finding.preview:
        texts["input"] = with_blanks_shown(text) + found[1]
    for side in SIDES:
        if found := _start_of(result_path(path, side), folder):
            texts[side] = found[0].decode("utf-8", "replace") + found[1]
    return texts


def wholes(result: Result, folder: Path) -> dict[str | None, dict[str, str]]:
    """By a finding's `input`: those of `input`, `base` and `head` that its folder has in full."""
    return {one.input: _whole(one, folder) for subject in result.subjects for one in words.shown(subject)}
