"""The constants in and around a change, of both sides. They say what an input must have to matter there."""

from collections.abc import Iterable, Iterator

from compas_ci.changes.change import FileChange
from compas_ci.execution.layout import Layout
from compas_ci.languages.lookup import constants_of
from compas_ci.languages.source import Source, Statement, member
from compas_ci.languages.written import Constant

_EDITED, _AIMED = 4, 2
"""How much more often a constant is drawn than the others of its function: on an edited line, and on one aimed at."""
_MOST_FILES = 50
"""A change to more has no nearness to speak of."""


def _lines(statements: Iterable[Statement]) -> set[int]:
    return {line for statement in statements for line in range(statement.line, statement.end + 1)}


def _on_edited_lines(file: FileChange) -> Iterator[Constant]:
    sides = file.old() or b"", file.new() or b""
    lines = [[line.strip() for line in side.splitlines()] for side in sides]
    shared = set(lines[0]) & set(lines[1])
    for side, own in zip(sides, lines, strict=True):
        edited = {number for number, line in enumerate(own, 1) if line not in shared}
        yield from (constant for constant in constants_of(file.path, side) if constant.line in edited)


def _surroundings(source: Source, aimed: list[Statement]) -> set[int]:
    """The lines of the statements' functions, and of the tables and patterns that those use."""
    scopes = {statement.scope for statement in aimed if not statement.at_import}
    inside = [statement for scope in scopes for statement in source.scopes[scope]]
    used = set[str]().union(*(statement.uses for statement in inside))
    tables = (one for one in source.statements if one.at_import and not one.is_definition)
    return _lines([*inside, *(one for one in tables if any({name, member(name)} & used for name in one.binds))])


def near_constants(head: Layout, aimed: Iterable[tuple[str, Statement]], files: Iterable[FileChange]) -> list[Constant]:
    """The nearest first. One that matters more is listed more often."""
    by_file: dict[str, list[Statement]] = {}
    for key, statement in aimed:
        by_file.setdefault(key, []).append(statement)
    edited = [file for file in files if file.path in head.files][:_MOST_FILES]
    near = [constant for file in edited for constant in _on_edited_lines(file)] * _EDITED
    for key, statements in list(by_file.items())[:_MOST_FILES]:
        if source := head.source(key):
            constants = constants_of(key, head.files[key].read_bytes())
            own = _lines(statements)
            around = _surroundings(source, statements)
            near += [constant for constant in constants if constant.line in own] * _AIMED
            near += [constant for constant in constants if constant.line in around]
    return near
