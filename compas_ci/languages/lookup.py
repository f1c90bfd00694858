"""Which language a file is in."""

from collections.abc import Sequence

from compas_ci.languages.c.language import C
from compas_ci.languages.python.language import PYTHON
from compas_ci.languages.rust.language import RUST
from compas_ci.languages.source import Language
from compas_ci.languages.written import Constant, Quoted

_LANGUAGES: tuple[Language, ...] = (PYTHON, C, RUST)
HARNESS_LANGUAGE: Language = PYTHON
"""A harness is Python, whatever its file is called."""


def language_of(path: str, compiled: bool = True) -> Language | None:
    """Where nothing is `compiled`, a file in C, C++ or Rust is only data."""
    for language in _LANGUAGES:
        if language.owns(path) and (compiled or not language.is_compiled):
            return language
    return None


def is_compiled(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.is_compiled)


def is_side_file(path: str) -> bool:
    return any(language.is_side_file(path) for language in _LANGUAGES)


def constants_of(path: str, data: bytes) -> Sequence[Constant]:
    """None for a file that does not parse, or is in no known language."""
    language = language_of(path)
    return language.constants(data) if language else ()


def literals_of(path: str, data: bytes) -> Sequence[Quoted] | None:
    """None for test code that does not parse."""
    language = language_of(path)
    return language.literals(data) if language else None
