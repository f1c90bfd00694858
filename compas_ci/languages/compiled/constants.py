"""A parser's dictionary: those of its constants that could stand in an input."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from compas_ci.languages.compiled.statements import CompiledSource, CompiledStatement
from compas_ci.languages.compiled.values import Values, callers
from compas_ci.languages.source import Role
from compas_ci.languages.written import Constant, is_word

_NOT_OF_INPUTS = re.compile(
    r"(?i)err|warn|fail|fatal|abort|assert|panic|unreachable|unimplemented|todo|debug|trace|log|print|format|report"
    r"|exception|^(expect|write|writeln|puts|fputs|fopen|getenv|cfg\w*|doc|deprecated|_Pragma|Py\w+)$"
)
"""Calls whose strings are messages, names or formats."""
_TESTS = re.compile(r"(?i)cmp|equal|^eq|match|compare|starts_?with|ends_?with|strip_|find|contains|str(r?chr|str)|is_")
_SETS_OF_SIGNS = ("strchr", "strspn", "strcspn", "strpbrk", "find_first_of", "find_first_not_of")
_COMPARISONS = ("==", "!=")
_DIRECTIVES = ("include", "pragma", "error", "warning", "line", "namespace")
_CODE = re.compile(rb"[A-Za-z][A-Za-z0-9 ]{3}")
"""A four-character code, as a chunk's type."""
_LONGEST_MAGIC = 16
"""A longer list of bytes is a table."""
_MOST_NUMBERS = 64
"""Of one statement. More are a table too, and would crowd out the limits that the code tests for."""


def _word(line: int, word: bytes, is_telling: bool) -> Iterator[Constant]:
    if is_word(word):
        yield Constant(line, word, None, is_telling)


def _of_number(line: int, spelt: str, number: int, is_tested: bool) -> Iterator[Constant]:
    is_sign = is_tested and (0x20 < number < 0x7F or number == ord("\t"))
    # Two digits are a count; `0x7C` and 124 may be a character.
    yield Constant(line, bytes([number]) if is_sign else None, number, is_sign and len(spelt) > 2)
    if spelt[:2] in ("0x", "0X") and 1 << 24 <= number < 1 << 32:
        for word in (number.to_bytes(4, "big"), number.to_bytes(4, "little")):
            yield from _word(line, word, is_telling=bool(_CODE.fullmatch(word)))


class _Reader:
    def __init__(self, statement: CompiledStatement, values: Values) -> None:
        self._values = values
        self._lines = [token.line for token in statement.tokens]
        self._words: Sequence[str] = [token.text for token in statement.tokens]
        self._callers = callers(self._words)
        is_table = statement.is_silent and bool(statement.binds or "static" in self._words)
        self._is_all_tested = is_table or statement.role is Role.CASE

    def _is_tested(self, start: int, stop: int) -> bool:
        around = (*self._words[start - 1 : start], *self._words[stop : stop + 1])
        is_compared = any(word in _COMPARISONS for word in around)
        return self._is_all_tested or is_compared or bool(_TESTS.search(self._callers[start]))

    def strings(self) -> Iterator[Constant]:
        for start, stop, text in self._values.strings(self._words):
            if self._callers[start] in _SETS_OF_SIGNS:
                yield from (one for sign in text for one in _word(self._lines[start], bytes([sign]), is_telling=True))
            elif not _NOT_OF_INPUTS.search(self._callers[start]) and "throw" not in self._words[:1]:
                is_bytes = self._words[start].startswith("b")
                yield from _word(self._lines[start], text, is_bytes or self._is_tested(start, stop))

    def lists(self) -> Iterator[Constant]:
        for start, _, data in self._values.byte_lists(self._words):
            is_spelt = all(word.endswith("'") for word in self._words[start + 1 : start + 2 * len(data) : 2])
            if is_spelt or _CODE.fullmatch(data):
                yield from _word(self._lines[start], data, is_telling=True)
            elif self._words[start] != "(" and len(data) <= _LONGEST_MAGIC:
                yield from _word(self._lines[start], data, is_telling=False)

    def singles(self) -> Iterator[Constant]:
        numbers = 0
        for at, word in enumerate(self._words):
            if word.endswith("'") and (text := self._values.text(word)):
                yield from _word(self._lines[at], text, len(text) > 1 or self._is_tested(at, at + 1))
            elif numbers < _MOST_NUMBERS and (number := self._values.number(word)) is not None:
                numbers += 1
                is_listed = "," in self._words[at - 1 : at + 2]
                yield from _of_number(self._lines[at], word, number, not is_listed and self._is_tested(at, at + 1))


@lru_cache(maxsize=512)
def constants_in(source: CompiledSource, is_rust: bool) -> list[Constant]:
    values = Values(is_rust)
    found: list[Constant] = []
    for statement in source.compiled:
        has_literals = any(token.text[0].isdigit() or token.text[-1] in "\"'#" for token in statement.tokens)
        if has_literals and statement.form not in _DIRECTIVES and "cfg ( test )" not in statement.guards:
            reader = _Reader(statement, values)
            found += [*reader.strings(), *reader.lists(), *reader.singles()]
    return list(dict.fromkeys(found))
