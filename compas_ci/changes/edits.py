"""What a change does to a Python file, statement by statement.

Comments, docstrings and layout are not statements, so changing them changes nothing here.
Indenting a statement into another block does.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from compas_ci.source.statements import Source, Statement


@dataclass
class Edits:
    old: Source
    new: Source
    added: list[Statement] = field(default_factory=list)
    """New statements, and edited ones as they are now."""
    removed: list[Statement] = field(default_factory=list)
    before: dict[Statement, Statement] = field(default_factory=dict)
    """For a statement that is unchanged or was edited in place: what it was."""

    def changed_line(self, statement: Statement) -> int:
        """The first line of an added statement that is itself new."""
        old = self.before.get(statement)
        known = {self.old.text(line) for line in range(old.line, old.end + 1)} if old else set()
        lines = range(statement.line, statement.end + 1)
        return next((line for line in lines if self.new.text(line) not in known), statement.line)


def _keys(statements: Sequence[Statement]) -> list[tuple[str, str]]:
    places: dict[Statement | None, str] = {}
    for statement in statements:
        places[statement] = f"{places.get(statement.enclosing, '')}/{statement.arm}"
    return [(statement.fingerprint, places[statement]) for statement in statements]


def _text(source: Source, statements: Sequence[Statement]) -> list[str]:
    return source.lines[statements[0].line - 1 : max(s.end for s in statements)] if statements else []


def _compare_scope(edits: Edits, old: Sequence[Statement], new: Sequence[Statement]) -> None:
    if len(old) == len(new) and _text(edits.old, old) == _text(edits.new, new):
        edits.before.update(zip(new, old, strict=True))
        return
    matcher = SequenceMatcher(None, _keys(old), _keys(new), autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if tag == "equal":
            edits.before.update(zip(come, gone, strict=True))
            continue
        edits.removed += gone
        edits.added += come
        unpaired = list(gone)
        for alike in (lambda a, b: a.fingerprint == b.fingerprint, lambda a, b: type(a.node) is type(b.node)):
            for statement in come:
                if statement not in edits.before and (was := next((s for s in unpaired if alike(s, statement)), None)):
                    edits.before[statement] = was
                    unpaired.remove(was)
        if len(unpaired) == 1 and len(rest := [s for s in come if s not in edits.before]) == 1:
            edits.before[rest[0]] = unpaired[0]


def compare(old: Source, new: Source) -> Edits:
    edits = Edits(old, new)
    for name in dict.fromkeys([*new.scopes, *old.scopes]):
        _compare_scope(edits, old.scopes.get(name, []), new.scopes.get(name, []))
    return edits
