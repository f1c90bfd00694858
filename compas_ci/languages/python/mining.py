"""Parsing a file for what is written in it, as opposed to what it does."""

import ast
import sys
import warnings
from collections.abc import Sequence
from functools import lru_cache

from compas_ci.languages.python import constants, literals
from compas_ci.languages.written import Constant, Quoted

_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_DEEPEST = 2000
"""Frames. Loading a spec raises the limit so far that building a deep tree would overflow the C stack."""


def _tree(data: bytes) -> ast.Module:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(min(limit, _DEEPEST))
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(data)
    finally:
        sys.setrecursionlimit(limit)


@lru_cache(maxsize=512)
def constants_in(data: bytes) -> Sequence[Constant]:
    try:
        return constants.constants(_tree(data))
    except _UNREADABLE:
        return ()


def literals_in(data: bytes) -> Sequence[Quoted] | None:
    try:
        return literals.literals(_tree(data), data)
    except _UNREADABLE:
        return None
