"""Which language a file is in."""

from collections.abc import Sequence

from compas_ci.languages.python.language import PYTHON
from compas_ci.languages.source import Language
from compas_ci.languages.written import Constant, Quoted

_LANGUAGES: tuple[Language, ...] = (PYTHON,)
HARNESS_LANGUAGE: Language = PYTHON
"""A harness is Python, whatever its file is called."""


def language_of(path: str) -> Language | None:
    for language in _LANGUAGES:
        if language.owns(path):
            return language
    return None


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
