"""Fandango, as its own users run it."""

import contextlib
import logging
import random
from collections.abc import Iterator
from typing import Any

MAX_NODES = 200
"""The default of Fandango's command."""


def load_fandango(path: str) -> Any:
    from fandango import Fandango

    random.seed(0)
    with open(path, encoding="utf-8") as file:
        return Fandango(file, logging_level=logging.CRITICAL)


def fuzzed(fandango: Any) -> Iterator[bytes]:
    """Plain derivations, with no search: the quickest that Fandango has."""
    while True:
        with contextlib.suppress(Exception):
            yield fandango.grammar.fuzz(max_nodes=MAX_NODES).to_bytes()


def solved(fandango: Any, *constraints: str) -> Iterator[bytes]:
    fandango.init_population(extra_constraints=list(constraints), random_seed=0)
    return (tree.to_bytes() for tree in fandango.generate_solutions())
