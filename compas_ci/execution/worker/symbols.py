"""Names that stand for numbers. Many parsers look a number up once, and from then on compare only its name."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

_SHORTEST = 4
"""A shorter name is more likely a word of the input itself."""


def _pairs(table: dict[Any, Any]) -> Iterator[tuple[str, int]]:
    """A table is told by its first entry, so that a large one of another sort costs nothing."""
    first = next(iter(table.items()), ())
    if {*map(type, first)} == {str, int}:
        for key, value in table.items():
            name, number = (key, value) if type(key) is str else (value, key)
            if type(name) is str and type(number) is int and len(name) >= _SHORTEST:
                yield name, number


@cache
def numbers_of(package: str) -> dict[bytes, int]:
    """From the tables at the top of a package's modules, whichever way round they are."""
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] == package]
    tables = {id(one): one for module in modules for one in list(vars(module).values()) if type(one) is dict}
    pairs = (pair for table in tables.values() for pair in _pairs(table))
    return {name.encode("utf-8", "surrogatepass"): number for name, number in pairs}
