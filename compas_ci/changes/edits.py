"""What a change does to a source file, statement by statement.

Comments and layout are not statements, so changing them changes nothing here. Indenting a statement
into another block does. Docstrings are listed apart, since most are read by no code.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from compas_ci.languages.alignment import matching_runs
from compas_ci.languages.source import OTHERWISE, SOURCE_LIMIT_MB, Language, Source, Statement


@dataclass(frozen=True)
class Edits:
    old: Source
    new: Source
    added: list[Statement] = field(default_factory=list)
    """New statements, and edited ones as they are now."""
    removed: list[Statement] = field(default_factory=list)
    before: dict[Statement, Statement] = field(default_factory=dict)
    """For a statement that is unchanged or was edited in place: what it was."""
    moved: set[Statement] = field(default_factory=set)
    """The added statements that were elsewhere in their function, where other inputs got to them."""
    retyped: list[Statement] = field(default_factory=list)
    """Statements in which only type annotations changed. They count as neither added nor removed."""

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed or self.retyped)

    @property
    def docstrings(self) -> dict[str, int]:
        """The scopes on both sides whose docstring was edited, added or removed, each with a line of the head."""
        edited = {}
        for scope in filter(self.old.scopes.__contains__, self.new.scopes):
            start = self.new.definitions[scope].line if scope else 1
            line, text = self.new.docstrings.get(scope, (start, None))
            if text != self.old.docstrings.get(scope, (start, None))[1]:
                edited[scope] = line
        return edited

    def changed_line(self, statement: Statement) -> int:
        """The first line of an added statement that is itself new."""
        old = self.before.get(statement)
        known = {self.old.text(line) for line in range(old.line, old.end + 1)} if old else set()
        lines = range(statement.line, statement.end + 1)
        return next((line for line in lines if self.new.text(line) not in known), statement.line)


def _is_else_if(statement: Statement) -> bool:
    head = statement.enclosing
    if not head or not head.is_branch or not statement.is_branch:
        return False
    return head.inside[-1] is statement and head.block(OTHERWISE) == [statement]


def _keys(statements: Sequence[Statement]) -> dict[Statement, tuple[str, str]]:
    """The arms of a chain of conditions stand side by side, so that a new one does not move those after it."""
    places: dict[Statement | None, str] = {}
    keys = {}
    for statement in statements:
        around = places.get(statement.enclosing, "")
        is_else_if = _is_else_if(statement)
        places[statement] = around if is_else_if else f"{around}/{statement.arm}"
        keys[statement] = (statement.code, places[statement] + " else" * is_else_if)
    return keys


def _text(source: Source, statements: Sequence[Statement]) -> list[str]:
    return source.lines[statements[0].line - 1 : max(s.end for s in statements)] if statements else []


def _codes(statements: Sequence[Statement]) -> set[str]:
    return {statement.code for statement in statements}


_LIKENESSES: tuple[Callable[[Statement], Hashable], ...] = (
    lambda statement: statement.untyped_code,
    lambda statement: statement.imports.origin if statement.imports else statement,
    lambda statement: statement.form,
)
"""What an edited statement may still share with what it was, the most telling first."""


def _pair(gone: Sequence[Statement], come: Sequence[Statement]) -> dict[Statement, Statement]:
    """What each of the statements that replace others was, the likest first."""
    if not gone or not come:
        return {}
    pairs: dict[Statement, Statement] = {}
    unpaired = dict.fromkeys(gone)
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, list[Statement]] = {}
        for statement in reversed(unpaired):
            waiting.setdefault(likeness(statement), []).append(statement)
        for statement in come:
            if statement not in pairs and (alike := waiting.get(likeness(statement))):
                pairs[statement] = alike.pop()
                del unpaired[pairs[statement]]
    rest = [statement for statement in come if statement not in pairs]
    if len(unpaired) == len(rest) == 1:
        pairs[rest[0]] = next(iter(unpaired))
    return pairs


def _compare_scope(edits: Edits, old: Sequence[Statement], new: Sequence[Statement]) -> None:
    # The last statement may be a definition, whose head can go on below the lines of its parts.
    looks_alike = len(old) == len(new) and _text(edits.old, old) == _text(edits.new, new)
    if looks_alike and _codes(old[-1:]) == _codes(new[-1:]) and not edits.new.language.is_compiled:
        edits.before.update(zip(new, old, strict=True))
        return
    old_keys, new_keys = _keys(old), _keys(new)
    added: list[Statement] = []
    removed: list[Statement] = []
    old_at = new_at = 0
    for old_start, new_start, size in matching_runs([*old_keys.values()], [*new_keys.values()]):
        gone = old[old_at:old_start]
        come = new[new_at:new_start]
        edits.before.update(_pair(gone, come))
        removed += gone
        added += come
        old_at = old_start + size
        new_at = new_start + size
        edits.before.update(zip(new[new_start:new_at], old[old_start:old_at], strict=True))
    taken_out = _codes(removed)
    kept = set()
    for statement in added:
        was = edits.before.get(statement)
        if statement.code in taken_out or (was and new_keys[statement][1] != old_keys[was][1]):
            edits.moved.add(statement)
        elif was and was.untyped_code == statement.untyped_code:
            edits.retyped.append(statement)
            kept |= {was, statement}
    edits.added.extend(statement for statement in added if statement not in kept)
    edits.removed.extend(statement for statement in removed if statement not in kept)


def compare(old: Source, new: Source) -> Edits:
    edits = Edits(old, new)
    for name in dict.fromkeys([*new.scopes, *old.scopes]):
        _compare_scope(edits, old.scopes.get(name, []), new.scopes.get(name, []))
    return edits


def _parse(language: Language, data: bytes | None) -> Source:
    if data and len(data) > SOURCE_LIMIT_MB << 20:
        raise SyntaxError(f"it is larger than {SOURCE_LIMIT_MB} MB")
    return language.parse(data or b"")


def compare_files(language: Language, old: bytes | None, new: bytes | None) -> Edits:
    """A missing file counts as empty. Raises `SyntaxError`."""
    edits = compare(_parse(language, old), _parse(language, new))
    if edits.is_empty:
        # Nothing may run to show it, and even a docstring can keep a file from compiling.
        language.check(old or b"")
        language.check(new or b"")
    return edits
