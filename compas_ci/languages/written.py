"""What is written in a source file and could be, or stand in, an input."""

import re
from enum import IntEnum
from typing import NamedTuple

FILE_NAME = re.compile(rb"[\w./-]+\.[a-z]{2,5}")
_LONGEST_WORD = 48
_MOST_WORDS_OF_A_KEYWORD = 3
"""More make a message."""


def is_word(data: bytes) -> bool:
    """Whether a parser's constant is short enough for its dictionary."""
    return 0 < len(data) <= _LONGEST_WORD and len(data.split()) <= _MOST_WORDS_OF_A_KEYWORD


class Constant(NamedTuple):
    """Of a parser."""

    line: int
    word: bytes | None
    number: int | None
    is_telling: bool
    """The code tests for it, so an input that has it may be labelled by it."""


class Likelihood(IntEnum):
    """That a literal of a test is a whole input."""

    LIKELY = 0
    DOUBTFUL = 1
    FRAGMENT = 2
    """It is joined with something unknown."""


class Quoted(NamedTuple):
    """A literal of a test, or a case of a table."""

    data: bytes
    test: str
    """The name of its test, if it is in one."""
    likelihood: Likelihood
