"""Placing a patch: on the file at hand if it applies either way, else by what its lines show."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from compas_ci.changes.change import FileChange, Hunk
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, FINGERPRINT_LENGTH, MUTATED, SOME, VALUES, Entry, Route
from compas_ci.files import read_bytes
from compas_ci.languages.alignment import matches
from compas_ci.languages.source import SOURCE_LIMIT_MB, Language

_MOST_FUZZ = 2
"""Lines of context that may be dropped at each end of a hunk. Of git's three, that leaves one."""
_LEAST_VOTES = 2
"""One shared statement, or a heading alone, may be chance."""
_VOTES_FOR_A_MOVE = 2
"""A function may have moved to another file, but it takes this many more lines to believe that."""
_MOST_GUESSED_LINES = 1000
"""Each changed line is weighed against all others of its hunk. A longer hunk is a rewrite anyway."""


def _fits(lines: list[str], wanted: list[str], expected: int) -> Iterator[int]:
    """The places that have these lines, the nearest to the expected one first."""
    last = len(lines) - len(wanted)
    expected = max(min(expected, last), 0)
    for distance in range(last + 1):
        for at in dict.fromkeys((expected - distance, expected + distance)):
            if 0 <= at <= last and all(lines[at + n].rstrip() == text for n, text in enumerate(wanted)):
                yield at


def _apply(lines: list[str], hunks: Sequence[Hunk], gone: str, come: str, fuzz: int) -> list[str] | None:
    """Applies the hunks wherever they fit best, dropping up to `fuzz` lines of context at each end."""
    lines = list(lines)
    offset = 0
    for hunk in hunks:
        marks = "".join(mark for mark, _ in hunk.lines)
        lead = len(marks) - len(marks.lstrip())
        tail = len(marks) - len(marks.rstrip())
        kept = hunk.lines[min(fuzz, max(lead - 1, 0)) : len(marks) - min(fuzz, max(tail - 1, 0))]
        before = [text.rstrip() for mark, text in kept if mark != come]
        expected = (hunk.old_start if gone == "-" else hunk.new_start) - bool(before) + offset
        fits = list(islice(_fits(lines, before, expected), 2 if fuzz else 1)) if before else [expected]
        if len(fits) != 1:
            return None
        at = fits[0]
        after = [text for mark, text in kept if mark != gone]
        lines[at : at + len(before)] = after
        offset += at - expected + len(after) - len(before)
    return lines


def contents(file: FileChange, path: Path | None, language: Language) -> tuple[bytes | None, bytes | None] | None:
    """The file before and after the patch, if the one at `path` is near enough to either."""
    hunks = file.hunks or ()
    if not file.old_path or not file.new_path:
        whole = "\n".join(text for hunk in hunks for _, text in hunk.lines).encode()
        return (whole, None) if file.old_path else (None, whole)
    if not path:
        return None
    at_hand = read_bytes(path, "source", SOURCE_LIMIT_MB)
    text = language.decode(at_hand)
    if at_hand and not text:
        return None
    if not (texts := patched(file, text)):
        return None
    old, new = (at_hand if one is text else language.encode(one, at_hand) for one in texts)
    return old, new


def patched(file: FileChange, text: str) -> tuple[str, str] | None:
    """Likewise for a text, which is one of the two."""
    hunks = file.hunks or ()
    lines = text.split("\n")
    # A patch that only inserts would also apply a second time, so "already applied" is tried first.
    only_inserts = all(mark != "-" for hunk in hunks for mark, _ in hunk.lines)
    for fuzz in range(_MOST_FUZZ + 1):
        for gone, come in ("+-", "-+") if only_inserts else ("-+", "+-"):
            other = _apply(lines, hunks, gone, come, fuzz)
            # A patch of trailing spaces fits both ways, and in one of them does nothing.
            if other is not None and other != lines:
                return (text, "\n".join(other)) if gone == "-" else ("\n".join(other), text)
    return None


def guess_statements(
    hunk: Hunk, key: str, anchors: Anchors, language: Language
) -> tuple[list[int], list[Route] | None]:
    """A hunk's changed lines, and the routes to them: none for comments, None if they cannot be placed."""
    changed = _changed_code(hunk, language)
    if not changed:
        return [], []
    lines = list(changed.values())
    if len(hunk.lines) > _MOST_GUESSED_LINES:
        return lines, None
    texts = [text for _, text in hunk.lines]
    if all(language.line_runs_at_import(texts[at]) for at in changed):
        return lines, [Route(COMMON)]  # Imports and constants, which every input passes.
    fingerprints = enumerate(map(language.line_fingerprint, texts))
    shown = {at: found[:FINGERPRINT_LENGTH] for at, found in fingerprints if found}
    functions = _likeliest(anchors, key, list(shown.values()), language.line_defines(hunk.heading))
    if not functions:
        return lines, None
    routes = (route for entries in functions for route in _routes_in(entries, texts, shown, list(changed)))
    return lines, list(dict.fromkeys(routes))


def _changed_code(hunk: Hunk, language: Language) -> dict[int, int]:
    """For each changed line of code: its place in the hunk, and its line in the new file."""
    changed = {}
    line = hunk.new_start
    for at, (mark, text) in enumerate(hunk.lines):
        if mark != " " and language.line_is_code(text):
            changed[at] = line
        line += mark != "-"
    return changed


def _likeliest(anchors: Anchors, key: str, fingerprints: list[str], heading: str | None) -> list[tuple[Entry, ...]]:
    """The map's functions that a hunk most looks like. Each shared statement is a vote, and so is the heading."""
    own = anchors.file(key)
    votes = {
        (file, name): count + (heading in name.split(".")) - _VOTES_FOR_A_MOVE * (file != own)
        for (file, name), count in anchors.lookalikes(fingerprints).items()
    }
    most = max([_LEAST_VOTES, *votes.values()])
    return [anchors.map.files[file][name] for (file, name), count in votes.items() if count == most]


def _routes_in(entries: Sequence[Entry], texts: list[str], shown: dict[int, str], changed: list[int]) -> list[Route]:
    """The routes to a hunk's changed lines, if it lies in the function that has these entries."""
    places = list(shown)
    matched = matches(list(shown.values()), [entry.fingerprint for entry in entries])
    placed = {places[ours]: entries[theirs].route for ours, theirs in matched.items()}
    whole = entries[0].route
    routes = []
    for at in changed:
        depth = _indent(texts[at])
        # The nearest known line that is not in a deeper block; failing that, the whole function.
        near = [other for other in placed if _indent(texts[other]) <= depth]
        best = min(near, key=lambda other: (depth - _indent(texts[other]), abs(other - at), -other), default=None)
        route = whole if best is None else placed[best]
        routes.append(whole if route.by in (SOME, MUTATED) else route)
    if whole.by == VALUES:  # The place within the function is a guess, so the function's own feature is named too.
        routes.append(whole)
    return routes


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
