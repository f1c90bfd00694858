"""The two sides of a change, and what they made of one input."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from compas_ci.execution.client import Case
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import Outcome
from compas_ci.execution.runner import Runner
from compas_ci.execution.workers import start_worker
from compas_ci.model.enums import Compared
from compas_ci.spec.load import load
from compas_ci.spec.replies import Referee


class Pair(NamedTuple):
    """A row of the sides' runner."""

    head: Outcome
    base: Outcome | None = None


@dataclass(frozen=True)
class Sides:
    head: Layout
    base: Layout | None = None
    shares_harness: bool = True
    """The head's harness runs on the base too."""

    @property
    def compared(self) -> Compared:
        if not self.base:
            return Compared.NOTHING
        return Compared.RESULTS if self.shares_harness else Compared.OUTCOMES

    @cached_property
    def referee(self) -> Referee:
        """For a subject with a `party`. The head's spec judges both sides."""
        subject = self.head.subject
        return Referee(load(subject.spec, self.head.root), subject.party)

    @contextmanager
    def runner(self, traced: Mapping[str, int], probes: Sequence[Case]) -> Iterator[Runner]:
        """With new workers, the head's first. `traced` numbers the head's files to trace."""
        with ExitStack() as stack:
            workers = [stack.enter_context(start_worker(self.head, self.head, traced))]
            if self.base:
                origin = self.head if self.shares_harness else self.base
                workers.append(stack.enter_context(start_worker(self.base, origin, {})))
            yield Runner(workers, probes)
