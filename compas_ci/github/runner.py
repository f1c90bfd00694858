"""Talking to the runner: workflow commands, outputs and the job summary."""

import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from compas_ci.report.marks import Mark
from compas_ci.report.text import for_log, one_line

SUMMARY_LIMIT = 1_000_000
"""In bytes. The runner drops a summary of over 1 MiB without a word."""
MESSAGE_LIMIT, MOST_ANNOTATIONS = 4096, 10


def _escape(text: str) -> str:
    return for_log(text)[:MESSAGE_LIMIT].replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def annotate(level: str, message: str, **properties: str | int) -> None:
    """`level` is `error`, `warning` or `notice`."""
    escaped = {name: _escape(str(value)).replace(":", "%3A").replace(",", "%2C") for name, value in properties.items()}
    listed = ",".join(f"{name}={value}" for name, value in ({"title": "Compás CI"} | escaped).items())
    print(f"::{level} {listed}::{_escape(message)}", flush=True)


def annotate_marks(marks: Iterable[Mark]) -> None:
    """A step shows ten annotations of a level. One of them is kept for our own messages."""
    counts = Counter[str]()
    for mark in marks:
        counts[mark.level] += 1
        if counts[mark.level] < MOST_ANNOTATIONS:
            place: dict[str, str | int] = {"file": mark.file, "line": mark.first, "endLine": mark.last}
            level = "notice" if mark.level == "note" else mark.level
            annotate(level, mark.text, title=one_line(mark.title, 250), **(place if mark.file else {}))


def log(text: str) -> None:
    print(for_log(text), flush=True)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Whatever is printed inside, by us or by a child, is only text to the runner."""
    word = secrets.token_hex(16)
    print(f"::stop-commands::{word}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{word}::", flush=True)


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)


def set_outputs(**outputs: str) -> None:
    for name, value in outputs.items():
        delimiter = secrets.token_hex(16)
        _append("GITHUB_OUTPUT", f"{name}<<{delimiter}\n{value}\n{delimiter}\n")


def cut(markdown: str, limit: int) -> str:
    """At most `limit` bytes. It ends between lines and outside code blocks, so all quoting stays whole."""
    if len(markdown.encode("utf-8", "backslashreplace")) <= limit:
        return markdown
    ending = "\n\nThe rest did not fit. The run's artifact has all of it.\n"
    lines, room, fence, whole = markdown.split("\n"), limit - len(ending), "", 0
    for number, line in enumerate(lines, 1):
        if (room := room - len(line.encode("utf-8", "backslashreplace")) - 1) < 0:
            break
        ticks = line[: len(line) - len(line.lstrip("`"))]
        if fence:
            fence = "" if line == fence else fence
        elif len(ticks) >= 3 and "`" not in line[len(ticks) :]:
            fence = ticks
        whole = whole if fence else number
    return "\n".join(lines[:whole]) + ending


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", cut(markdown, SUMMARY_LIMIT))
