"""Which entries of a table, or branches of a regular expression, an edit touches: their words."""

from collections import defaultdict

from compas_ci.changes.change import FileChange
from compas_ci.languages.lookup import constants_of
from compas_ci.languages.source import Source, Statement

_MOST_ON_A_LINE = 4
"""A line with more words holds several entries, so its being edited tells nothing of any one."""
_MOST_WORDS = 12
"""An edit of more is one of the table as a whole."""


def _words_by_line(path: str, data: bytes | None, statement: Statement) -> dict[int, set[bytes]]:
    words: dict[int, set[bytes]] = defaultdict(set)
    for constant in constants_of(path, data or b""):
        if constant.word and constant.is_telling and statement.line <= constant.line <= statement.end:
            words[constant.line].add(constant.word)
    return words


def _texts(source: Source, statement: Statement) -> dict[int, str]:
    return {line: source.text(line).rstrip(",") for line in range(statement.line, statement.end + 1)}


def changed_words(file: FileChange, old: tuple[Source, Statement], new: tuple[Source, Statement]) -> list[bytes]:
    """Of a statement that was edited in place. None unless each edited line is put down to some words."""
    words = _words_by_line(file.path, file.old(), old[1]), _words_by_line(file.path, file.new(), new[1])
    texts = _texts(*old), _texts(*new)
    one_sided = set[bytes]().union(*words[0].values()) ^ set[bytes]().union(*words[1].values())
    touched = set(one_sided)
    for side in (0, 1):
        theirs = set(texts[1 - side].values())
        for line, text in texts[side].items():
            here = words[side][line]
            if text in theirs or not text or one_sided & here or (one_sided and len(texts[side]) == 1):
                continue
            if not 0 < len(here) <= _MOST_ON_A_LINE or len(texts[side]) == 1:
                return []
            touched |= here
    return sorted(touched) if len(touched) <= _MOST_WORDS else []
