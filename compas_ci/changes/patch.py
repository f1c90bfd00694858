"""Diffs as people hand them over.

unidiff reads clean unified diffs and returns nothing, with no error, for most others. So the
headers are read here, and each file's hunks are handed to it in the plainest form.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from compas_ci.changes.change import Change, FileChange, Hunk
from compas_ci.changes.git import FILE_MODE, PROGRAM_MODE
from compas_ci.errors import CompasError
from compas_ci.files import decode

PATCH_LIMIT_MB = 64
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")


@dataclass
class _Section:
    line: int
    both: str = ""
    """What follows `diff --git`."""
    old: str | None = None
    new: str | None = None
    is_exact: bool = False
    """The names are from `rename` lines, which have no prefix."""
    modes: tuple[str, ...] = ()
    only_mode: bool = False
    """Its permissions change, and nothing has said that its content does."""
    body: list[str] = field(default_factory=list)


def _name(text: str) -> str:
    if text.startswith('"'):
        quoted = text[1 : text.rindex('"')]
        return codecs.escape_decode(quoted.encode())[0].decode("utf-8", "replace")
    return re.sub(r"(\t.*|  +\d{4}-\d\d-\d\d .*)$", "", text).replace("\\", "/")


def _without_prefixes(old: str, new: str) -> tuple[str, str]:
    """Prefixes differ between the sides (`a/` and `b/`, `old/` and `new/`); real folders do not."""
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
    if old_rest and new_rest and old_top != new_top and (old_rest == new_rest or len(old_top + new_top) == 2):
        return old_rest, new_rest
    return (new, new) if old.removesuffix(".orig") == new else (old, new)


def _paths(section: _Section) -> tuple[str | None, str | None]:
    old, new = section.old, section.new
    if section.is_exact:
        return old, new
    pair = None
    for gap in (found.start() for found in re.finditer(" ", section.both)):
        left, right = section.both[:gap], section.both[gap + 1 :]
        if left.count('"') != 1 and len(set(names := _without_prefixes(_name(left), _name(right)))) == 1:
            pair = names
    if pair is None and old and new and "/dev/null" not in (old, new):
        pair = _without_prefixes(old, new)
    if pair is None:
        only = re.sub(r"^[ab]/", "", (new if old == "/dev/null" else old) or section.both)
        pair = (only, only)
    first, second = (path.removeprefix("./") for path in pair)
    return None if old == "/dev/null" else first, None if new == "/dev/null" else second


def _sections(lines: list[str], place: str) -> Iterator[_Section]:
    section, at = None, 0
    while at < len(lines):
        line, at = lines[at].rstrip(" "), at + 1  # Git ends a name that has a space with a tab.
        is_pair = line.startswith("--- ") and at < len(lines) and lines[at].startswith("+++ ")
        if line.startswith(("diff --cc ", "diff --combined ")):
            raise CompasError(f"{place}:{at}: this is a merge's combined diff. Diff against one parent.")
        if line.startswith("diff --git ") or (is_pair and (not section or section.body or not section.both)):
            yield from [section] if section else []
            section = _Section(at, line.removeprefix("diff --git ") if not is_pair else "")
        if not section:
            continue
        if is_pair:
            if not section.is_exact:
                section.old, section.new = _name(line[4:]), _name(lines[at][4:].rstrip(" "))
            at += 1
        elif found := re.match(r"(rename|copy) (from|to) (.*)", line):
            section.is_exact = True
            name = None if found.group(1, 2) == ("copy", "from") else _name(found[3])
            setattr(section, "old" if found[2] == "from" else "new", name)
        elif re.match(r"(old|new) mode \d{6}$", line):
            section.modes += (line.split()[-1],)
            section.only_mode = True
        elif re.match(r"index \w+\.\.\w+$", line):
            section.only_mode = False
        elif re.match(r"(index \S+|new file mode|deleted file mode) \d{6}$", line):
            section.modes = (line.split()[-1],)
            section.old = "/dev/null" if line.startswith("new") else section.old
            section.new = "/dev/null" if line.startswith("deleted") else section.new
        elif found := _HUNK.match(line):
            section.body.append(line)
            old, new, start = int(found[1] or 1), int(found[2] or 1), at
            while old > 0 or new > 0:
                if at >= len(lines) or lines[at][:1] not in ("", " ", "+", "-", "\\"):
                    raise CompasError(f"{place}:{start}: this hunk is shorter than its header says.")
                mark, at = lines[at][:1] or " ", at + 1  # Editors strip the space of an empty line.
                old, new = old - (mark in " -"), new - (mark in " +")
                section.body += [mark + lines[at - 1][1:]] if mark != "\\" else []
    yield from [section] if section else []


def _hunks(section: _Section, place: str) -> tuple[Hunk, ...]:
    try:
        parsed = PatchSet([f"{line}\n" for line in ("--- a/file", "+++ b/file", *section.body)])
    except UnidiffParseError as error:
        raise CompasError(f"{place}:{section.line}: the diff of this file is damaged: {error}") from None
    return tuple(
        Hunk(tuple((line.line_type, line.value[:-1]) for line in h), h.source_start, h.target_start, h.section_header)
        for h in parsed[0]
    )


def read_patch(data: bytes, place: str, prefix: str = ".") -> Change:
    """`prefix` is the config's folder from the repository's top. The patches of a series add up."""
    text = re.sub(r"\x1b\[[0-9;]*[mK]", "", decode(data))
    files = []
    for section in _sections([line.removesuffix("\r") for line in text.split("\n")], place):
        old, new = (path and path.removeprefix(f"{prefix}/") for path in _paths(section))
        if section.body or section.is_exact or not section.only_mode or section.modes == (PROGRAM_MODE, FILE_MODE):
            files.append(FileChange(old, new, hunks=_hunks(section, place), modes=section.modes))
    if text.strip() and not files and "\nnew mode " not in text:
        raise CompasError(f"{place} is not a unified diff. Make one with `git diff` or `diff -u`.")
    return Change(files, notes=[] if text.strip() else ["The diff is empty."])
