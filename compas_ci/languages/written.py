"""What is written in a source file and could be, or stand in, an input."""

from enum import IntEnum
from typing import NamedTuple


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
