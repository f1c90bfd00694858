"""Reduce, then name: the one way from a failing input to its smallest form and the values that it needs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from compas_ci.findings.needs import needed_values
from compas_ci.findings.reduction import Budgeted, Reducer, Test, reduce_bytes
from compas_ci.generation.generator import Generator
from compas_ci.model.derivation import Node, whole_bytes

_REDUCING_SHARE = 0.5
"""Of the time. Naming the values matters more than the last bytes."""


@dataclass(frozen=True)
class Effort:
    """How often the test may be called."""

    reducing: int
    naming: int
    deadline: float = math.inf
    """On the monotonic clock, for both together."""


@dataclass(frozen=True)
class Minimal:
    data: bytes
    mask: int
    """The values that it has."""
    needed: tuple[str, ...] = ()


class Minimizer:
    """For one failing input."""

    def __init__(self, generator: Generator, test: Test, options: int, effort: Effort) -> None:
        """`options` is the mask of the values that `test` sees apart from the bytes."""
        now = time.monotonic()
        self._generator = generator
        self._effort = effort
        self._fails = Budgeted(test, options, effort.reducing, now + _REDUCING_SHARE * (effort.deadline - now))

    def cut(self, data: bytes, mask: int) -> bytes:
        """With no derivation to go by. What is left need not be valid."""
        return reduce_bytes(data, lambda shorter: self._fails(shorter, mask))

    def minimize(
        self,
        tree: Node,
        valid: bool,
        *,
        fresh_rivals: bool = True,
        same_bug: Callable[[bytes, int], Test] | None = None,
    ) -> Minimal:
        """A `valid` input stays valid.

        A value is needed unless a *rival*, an input without it, fails too. `fresh_rivals` lets those be newly drawn.
        `same_bug` makes, from the reduced input, a further test that a failing rival must pass to count.
        """
        reducer = Reducer(self._generator, self._fails, valid)
        tree = reducer.reduce(tree)
        data = whole_bytes(tree.data)
        if not valid:
            data = self.cut(data, tree.mask)
        self._fails.renew(self._effort.naming, self._effort.deadline)
        is_alike = same_bug(data, tree.mask) if same_bug else None

        def fails_alike(rival: bytes, mask: int) -> bool:
            return self._fails(rival, mask) and (is_alike is None or is_alike(rival, mask))

        needed = needed_values(self._generator, reducer, tree, fails_alike, valid and fresh_rivals)
        return Minimal(data, tree.mask, needed)
