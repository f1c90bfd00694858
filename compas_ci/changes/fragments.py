"""Placing a patch: on the file at hand if it applies either way, else by what its lines show."""

import ast
import re
import warnings
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

from compas_ci.changes.change import FileChange, Hunk
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, FINGERPRINT_LENGTH, MUTATED, SOME, VALUES, Route
from compas_ci.files import read_bytes
from compas_ci.languages.source import SOURCE_LIMIT_MB, decode_python, fingerprint


def _apply(lines: list[str], hunks: Sequence[Hunk], gone: str, come: str, fuzz: int) -> list[str] | None:
    """Applies the hunks wherever they fit best, dropping up to `fuzz` lines of context at each end."""
    lines, offset = list(lines), 0
    for hunk in hunks:
        marks = "".join(mark for mark, _ in hunk.lines)
        lead, tail = len(marks) - len(marks.lstrip()), len(marks) - len(marks.rstrip())
        kept = hunk.lines[min(fuzz, max(lead - 1, 0)) : len(marks) - min(fuzz, max(tail - 1, 0))]
        before = [text.rstrip() for mark, text in kept if mark != come]
        expected = (hunk.old_start if gone == "-" else hunk.new_start) - bool(before) + offset
        starts = (at for at, line in enumerate(lines) if line.rstrip() == before[0]) if before else [expected]
        fits = [at for at in starts if [line.rstrip() for line in lines[at : at + len(before)]] == before]
        if not fits or (fuzz and len(fits) > 1):
            return None
        at = min(fits, key=lambda at: abs(at - expected))
        lines[at : at + len(before)] = after = [text for mark, text in kept if mark != gone]
        offset += at - expected + len(after) - len(before)
    return lines


def contents(file: FileChange, path: Path | None) -> tuple[bytes | None, bytes | None] | None:
    """The file before and after the patch, if the one at `path` is near enough to either."""
    hunks = file.hunks or ()
    if not file.old_path or not file.new_path:
        whole = "\n".join(text for hunk in hunks for _, text in hunk.lines).encode()
        return (whole, None) if file.old_path else (None, whole)
    if not path:
        return None
    lines = decode_python(read_bytes(path, "source", SOURCE_LIMIT_MB)).split("\n")
    # A patch that only inserts would also apply a second time, so "already applied" is tried first.
    only_inserts = all(mark != "-" for hunk in hunks for mark, _ in hunk.lines)
    for fuzz in (0, 1, 2):
        for gone, come in ("+-", "-+") if only_inserts else ("-+", "+-"):
            if (other := _apply(lines, hunks, gone, come, fuzz)) is not None:
                old, new = (re.sub(r"coding([:=])", r"coding \1", "\n".join(side), count=1) for side in (lines, other))
                return (old.encode(), new.encode()) if gone == "-" else (new.encode(), old.encode())
    return None


def _fingerprint(text: str) -> str | None:
    """Of the statement that one line holds or begins, if it stands by itself."""
    text = re.sub(r"^elif\b", "if", text.strip())
    for before, after in (("", ""), ("", "\n pass"), ("", "\n pass\nexcept: pass"), ("try: pass\n", "\n pass")):
        try:
            with warnings.catch_warnings(action="ignore"):
                body = ast.parse(before + text + after).body
        except (SyntaxError, ValueError, RecursionError):
            continue
        if not body:
            return None
        node = body[0].handlers[0] if before and getattr(body[0], "handlers", None) else body[0]  # type: ignore[attr-defined]
        return fingerprint(node)[:FINGERPRINT_LENGTH]
    return None


def guess_statements(hunk: Hunk, key: str, anchors: Anchors) -> tuple[list[int], list[Route] | None]:
    """A hunk's changed lines, and the routes to them: none for comments, None if they cannot be placed."""
    line, changed, lines = hunk.new_start, [], []
    for at, (mark, text) in enumerate(hunk.lines):
        if mark != " " and text.strip() and not text.strip().startswith("#"):
            changed.append(at)
            lines.append(line)
        line += mark != "-"
    if not changed:
        return [], []
    if not any(_indent(text := hunk.lines[at][1]) or re.match(r"@|(async|def|class)\b", text) for at in changed):
        return lines, [Route(COMMON)]  # Imports and constants, which every input passes.
    shown = [(at, found) for at, (_, text) in enumerate(hunk.lines) if (found := _fingerprint(text))]
    own, heading = anchors.file(key), re.search(r"\b(?:def|class) (\w+)", hunk.heading)
    # The function may have moved to another file, but it takes two more lines to believe that.
    votes = {
        (file, name): count + bool(heading and heading[1] in name.split(".")) - 2 * (file != own)
        for (file, name), count in anchors.lookalikes([found for _, found in shown]).items()
    }
    if (most := max(votes.values(), default=0)) < 2:
        return lines, None
    routes: list[Route] = []
    for entries in (anchors.map.files[file][name] for (file, name), count in votes.items() if count == most):
        matcher = SequenceMatcher(None, [f for _, f in shown], [e.fingerprint for e in entries], autojunk=False)
        placed = {shown[a + n][0]: b + n for a, b, size in matcher.get_matching_blocks() for n in range(size)}
        for at in changed:
            depth = _indent(hunk.lines[at][1])
            # The nearest known line that is not in a deeper block; failing that, the whole function.
            near = [other for other in placed if _indent(hunk.lines[other][1]) <= depth]
            best = min(near, key=lambda o: (depth - _indent(hunk.lines[o][1]), abs(o - at), -o), default=None)
            route = entries[0 if best is None else placed[best]].route
            routes.append(entries[0].route if route.by in (SOME, MUTATED) else route)
        # The place within the function is a guess, so the feature of the whole function is named too.
        routes += [entries[0].route] if entries[0].route.by == VALUES else []
    return lines, list(dict.fromkeys(routes))


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
