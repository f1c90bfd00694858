"""Which language a file is in."""

from compas_ci.languages.python.language import PYTHON
from compas_ci.languages.source import Language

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
