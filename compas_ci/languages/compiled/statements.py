"""From tokens and their spans to the statements of `languages.source`.

A token belongs to the innermost span around it, and a statement's code is all of its tokens. So however
poorly a macro lets a file be parsed, no edit but one of layout or comments goes unseen.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from hashlib import blake2b
from zlib import crc32

from compas_ci.languages.compiled.tokens import Span, Token, names_in
from compas_ci.languages.source import Import, Language, Position, Reads, Role, Source, Statement

LABEL = "label"
"""The form of a place that is jumped to."""
UNPARSED = "unparsed"
"""The form of tokens whose blocks and conditions are unknown."""
_FRAME = frozenset(("{", "}", "else"))
"""Compilers put jumps and clean-ups on these, which say nothing of whether a statement ran."""
_SEPARATOR = "\0"


def fingerprint_of(words: Iterable[str]) -> str:
    return f"{crc32(_SEPARATOR.join(words).encode()):08x}"


def _digest(parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()


class CompiledStatement(Statement):
    def __init__(
        self, number: int, parent: Statement | None, position: Position, span: Span, tokens: list[Token]
    ) -> None:
        super().__init__(number, parent, position)
        self._span = span
        self.tokens = tokens
        """Its own, without those of the statements inside it."""
        self.guards = tokens[0].guards
        self.after: CompiledStatement | None = None
        """One that must have run if this one did."""

    @property
    def role(self) -> Role:
        return self._span.role

    @property
    def form(self) -> str:
        return self._span.form

    @cached_property
    def fingerprint(self) -> str:
        """An `if` keeps it when it gains an `else`, as in Python."""
        frame = _FRAME if self.inside else ()
        return fingerprint_of(token.text for token in self.tokens if token.text not in frame)

    @cached_property
    def code(self) -> str:
        """With the guards, so that an edit of an `#if` is an edit of all that it holds."""
        guards = [token.guards for token in self.tokens]
        return _digest(([token.text for token in self.tokens], guards if len(set(guards)) > 1 else self.guards))

    @property
    def untyped_code(self) -> str:
        return self.code

    @property
    def binds(self) -> set[str]:
        return self._span.binds

    @cached_property
    def uses(self) -> set[str]:
        guards = " ".join(set[str]().union(*{token.guards for token in self.tokens}))
        own = names_in([token.text for token in self.tokens]) if self._span.uses is None else self._span.uses
        return (own - self.binds) | set(re.findall(r"\w+", guards))

    @property
    def imports(self) -> Import | None:
        return None

    @property
    def packages(self) -> set[str]:
        return set()

    @property
    def docstrings_read(self) -> Reads:
        return Reads.NONE

    @property
    def is_decorated(self) -> bool:
        return False

    @property
    def is_called_unnamed(self) -> bool:
        return self._span.is_called_unnamed

    def is_compiled_with(self, other: "CompiledStatement") -> bool:
        return other.guards[: len(self.guards)] == self.guards


class CompiledSource(Source):
    def __init__(self, language: Language, text: str, statements: list[CompiledStatement], wording: str) -> None:
        super().__init__(language, text, statements, {})
        self.compiled = statements
        self.wording = wording

    @cached_property
    def _rows(self) -> dict[int, list[tuple[int, CompiledStatement | None]]]:
        """For each line: the column of each token, and the statement that code there belongs to."""
        rows: dict[int, list[tuple[int, CompiledStatement | None]]] = {}
        for statement in self.compiled:
            for token in statement.tokens:
                is_frame = token.text in _FRAME and statement.inside
                rows.setdefault(token.line, []).append((token.column, None if is_frame else statement))
        return {line: sorted(row, key=lambda cell: cell[0]) for line, row in rows.items()}

    def at(self, line: int) -> list[Statement]:
        """A statement may go on below the blocks that it holds."""
        return list(self.with_code_at(line, 0)) or super().at(line)

    def with_code_at(self, line: int, column: int) -> list[CompiledStatement]:
        """Those that a row of debug information speaks of. Column 0 stands for the whole line."""
        row = self._rows.get(line, [])
        if column:
            at = max(bisect_right(row, column, key=lambda cell: cell[0]), 1)
            row = row[at - 1 : at]
        return list(dict.fromkeys(statement for _, statement in row if statement))

    def left_out(self, code_lines: Collection[int]) -> set[Statement]:
        """Those that should have code and have none, and all in a function or an `#if` that has none."""
        with_code = {one for line in code_lines for one in self.with_code_at(line, 0)}
        sections = {(one.opens or one.scope, one.guards) for one in with_code}
        built = {(scope, guards[:depth]) for scope, guards in sections for depth in range(len(guards) + 1)}
        in_functions = [one for one in self.compiled if not one.at_import or one.role is Role.FUNCTION]
        simple = {one for one in in_functions if one.role is Role.OTHER and not one.inside}
        return {
            *(simple - with_code),
            *(one for one in in_functions if (one.opens or one.scope, one.guards) not in built),
        }


def _own_tokens(span: Span, tokens: Sequence[Token]) -> list[Token]:
    own: list[Token] = []
    at = span.start
    for inner in span.inside:
        own += tokens[at : inner.start]
        at = inner.stop
    return [*own, *tokens[at : span.stop]]


def _head_end(span: Span, tokens: Sequence[Token]) -> int:
    head = tokens[span.start : span.inside[0].start if span.inside else span.stop]
    lines = (token.line for token in reversed(head) if not (span.inside and token.text in _FRAME))
    return next(lines, tokens[span.start].line)


def _predecessor(statement: CompiledStatement, before: Sequence[CompiledStatement]) -> CompiledStatement | None:
    """`before` are the earlier ones with its parent. Not every statement has code that could show it ran."""
    if statement.at_import or statement.form == LABEL:
        return None
    parent = statement.parent
    # A macro may hide a label, so what stands right in a switch, or after a `break`, is taken to have one.
    is_jumped_to = statement.role is Role.CASE or (parent and parent.form == "switch_statement")
    for other in reversed(() if is_jumped_to or statement.form == UNPARSED else before):
        if other.arm != statement.arm or other.role is Role.CASE:
            break
        if other.is_compiled_with(statement) and other.form != UNPARSED:
            return None if other.role is Role.EXIT else other
        if other.form == LABEL:
            return None
    return parent if isinstance(parent, CompiledStatement) and parent.is_compiled_with(statement) else None


class _Builder:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        self._times_defined: Counter[str] = Counter()
        self.statements: list[CompiledStatement] = []

    def _new_scope(self, outer: str, name: str) -> str:
        scope = f"{outer}.{name}" if outer else name
        self._times_defined[scope] += 1
        return f"{scope}#{self._times_defined[scope]}" if self._times_defined[scope] > 1 else scope

    def add(self, spans: Iterable[Span], parent: CompiledStatement | None, scope: str, at_import: bool) -> None:
        before: list[CompiledStatement] = []
        for span in spans:
            own = _own_tokens(span, self._tokens)
            if not own:
                self.add(span.inside, parent, scope, at_import)
                continue
            name = span.name.encode("latin-1").decode("utf-8", "replace")
            opens = self._new_scope(scope, name) if name else ""
            position = scope, opens, at_import, self._tokens[span.start].line, _head_end(span, self._tokens), span.arm
            statement = CompiledStatement(len(self.statements), parent, position, span, own)
            statement.after = None if opens else _predecessor(statement, before)
            self.statements.append(statement)
            before.append(statement)
            self.add(span.inside, statement, opens or scope, at_import and span.role is not Role.FUNCTION)


def source_of(language: Language, text: str, tokens: Sequence[Token], spans: Iterable[Span]) -> CompiledSource:
    """`tokens` has all of the file's, also those that only set the guards of others."""
    builder = _Builder(tokens)
    builder.add(spans, None, "", at_import=True)
    in_order = sorted(tokens, key=lambda token: (token.line, token.column))
    return CompiledSource(language, text, builder.statements, _digest([token.text for token in in_order]))
