"""Reduce, then name: the one way from a failing input to its smallest form and the values that it needs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from compas_ci.findings.needs import needed_values
from compas_ci.findings.paring import needed_labels, reduce_parts
from compas_ci.findings.reduction import Budgeted, Reducer, Test, reduce_bytes
from compas_ci.findings.sequences import SequenceReducer
from compas_ci.inputs.supply import Supply
from compas_ci.model.derivation import Node, whole_bytes

SameBug = Callable[[bytes, int], Test]
"""Makes, from the reduced input, a further test that a failing input must pass to count as the same bug."""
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
    tree: Node | None = None
    """Its derivation. Damaged bytes may have been cut further since."""


class Minimizer:
    """For one failing input."""

    def __init__(self, supply: Supply, test: Test, options: int, effort: Effort) -> None:
        """`options` is the mask of the values that `test` sees apart from the bytes."""
        now = time.monotonic()
        self._supply = supply
        self._effort = effort
        self._fails = Budgeted(test, options, effort.reducing, now + _REDUCING_SHARE * (effort.deadline - now))

    def _naming_test(self, data: bytes, mask: int, same_bug: SameBug | None) -> Test:
        """Ends the reducing, and starts the calls and the time for naming."""
        self._fails.renew(self._effort.naming, self._effort.deadline)
        if same_bug is None:
            return self._fails
        is_alike = same_bug(data, mask)
        return lambda rival, values: self._fails(rival, values) and is_alike(rival, values)

    def pare(self, data: bytes, mask: int, same_bug: SameBug | None = None) -> Minimal:
        """With no derivation to go by. What is left need not be valid."""
        if sequences := self._supply.sequences:
            return self.minimize(sequences.in_any_order(sequences.messages_in(data), mask), False, same_bug=same_bug)

        def fails(shorter: bytes) -> bool:
            return self._fails(shorter, mask)  # The test goes by its options alone, which stay.

        data = reduce_bytes(reduce_parts(data, fails), fails)
        mask = self._supply.stock.relabelled(data, mask)
        return Minimal(data, mask, needed_labels(self._supply, data, mask, self._naming_test(data, mask, same_bug)))

    def minimize(
        self,
        tree: Node,
        valid: bool,
        *,
        fresh_rivals: bool = True,
        same_bug: SameBug | None = None,
    ) -> Minimal:
        """A `valid` input stays valid.

        A value is needed unless a *rival*, an input without it, fails too. `fresh_rivals` lets those be newly drawn.
        """
        if sequences := self._supply.sequences:
            shortener = SequenceReducer(sequences, self._fails, valid)
            tree = shortener.reduce(tree)
            data = shortener.least_bytes()
            return Minimal(data, tree.mask, shortener.needed(self._naming_test(data, tree.mask, same_bug)), tree)
        reducer = Reducer(self._supply.generator, self._fails, valid)
        tree = reducer.reduce(tree)
        data = whole_bytes(tree.data)
        if not valid:
            data = reduce_bytes(data, lambda shorter: self._fails(shorter, tree.mask))
        fails = self._naming_test(data, tree.mask, same_bug)
        needed = needed_values(self._supply.generator, reducer, tree, fails, valid and fresh_rivals)
        return Minimal(data, tree.mask, needed, tree)
