"""A spec's Python draws from the global `random`, and we seed that. A program that calls us must not notice."""

import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def _sources() -> list[Any]:
    faker = sys.modules.get("faker.generator")
    return [random, faker.random] if faker else [random]


class Dice:
    """A second state of the global sources of chance."""

    def __init__(self) -> None:
        self._put_away: list[Any] = []

    def _swap(self) -> None:
        states = [source.getstate() for source in _sources()]
        for source, state in zip(_sources(), self._put_away, strict=False):
            source.setstate(state)
        self._put_away = states

    @contextmanager
    def swapped(self) -> Iterator[None]:
        """Changes from the caller's state to ours. Within that, it changes back, as for a call of their test."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """Makes each item with our state, and hands it over with the caller's."""
        rest = iter(items)
        while True:
            with self.swapped():
                try:
                    item = next(rest)
                except StopIteration:
                    return
            yield item
