"""The part of `Language` that C, C++ and Rust have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from compas_ci.languages.source import Source
from compas_ci.languages.written import Constant, Quoted

if TYPE_CHECKING:
    from compas_ci.languages.compiled.statements import CompiledSource
    from compas_ci.languages.compiled.tokens import Span, Token

_KEPT_SOURCES = 256
"""Both sides of a change share most files, and planning reads some twice."""


class CompiledLanguage(ABC):
    """It imports what reads a file only when there is one, so that a project in Python never waits for that."""

    is_compiled = True
    is_rust = False
    suffixes: tuple[str, ...]

    @abstractmethod
    def outline(self, data: bytes) -> "tuple[Sequence[Token], list[Span]]":
        """A file's tokens, and its outermost statements."""

    def run_by(self, interpreter: str) -> Self:
        return self

    def owns(self, path: str) -> bool:
        return path.endswith(self.suffixes)

    def is_side_file(self, path: str) -> bool:
        return False

    def passes_imports_on(self, path: str) -> bool:
        return False

    def decode(self, data: bytes) -> str:
        from compas_ci.languages.compiled.tokens import plain_bytes

        return plain_bytes(data).decode(_encoding(data))

    def encode(self, text: str, like: bytes) -> bytes:
        return text.encode(_encoding(like), "backslashreplace")

    def parse(self, data: bytes) -> Source:
        return _parse(self, data)

    def check(self, data: bytes) -> None:
        """Only the build can tell more."""
        self.parse(data)

    def constants(self, data: bytes) -> Sequence[Constant]:
        from compas_ci.languages.compiled.constants import constants_in
        from compas_ci.languages.compiled.remembering import remembered

        try:
            return remembered(data, self.is_rust, lambda: constants_in(_parse(self, data), self.is_rust))
        except SyntaxError:
            return ()

    def literals(self, data: bytes) -> Sequence[Quoted] | None:
        from compas_ci.languages.compiled.literals import literals_in

        try:
            return literals_in(_parse(self, data), self.is_rust)
        except SyntaxError:
            return None

    def line_is_code(self, line: str) -> bool:
        """A line by itself does not show whether it is within a block comment, or opens one around code."""
        return bool(line.strip()) and not re.fullmatch(r"\s*//((?!\*/).)*(?<!\\)", line)

    def line_runs_at_import(self, line: str) -> bool:
        return False

    def line_fingerprint(self, line: str) -> str | None:
        code = line.strip().removeprefix("}").lstrip().removeprefix("else ")
        opening = code.endswith(("{", ")"))
        try:
            source = _read(self, self.as_function(code.removesuffix("{") + "{ x; }" if opening else code).encode())
        except (SyntaxError, UnicodeError):
            return None
        return next((one.fingerprint for one in source.statements if not one.at_import), None)

    @abstractmethod
    def as_function(self, body: str) -> str: ...

    def line_defines(self, line: str) -> str | None:
        found = re.search(r"(\w+)\s*(?:<[^()]*>)?\(", line.rpartition("fn ")[2])
        return found[1] if found else None


def _encoding(data: bytes) -> str:
    """Compilers take any bytes in comments and strings, and old sources have Latin-1 there."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8"


def _read(language: CompiledLanguage, data: bytes) -> "CompiledSource":
    from compas_ci.languages.compiled.statements import source_of
    from compas_ci.languages.compiled.tokens import plain_bytes

    try:
        return source_of(language, language.decode(data), *language.outline(plain_bytes(data)))
    except RecursionError:
        raise SyntaxError("it is nested too deeply") from None


_parse = lru_cache(maxsize=_KEPT_SOURCES)(_read)
