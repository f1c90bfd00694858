"""Asking a worker what inputs cost. CPU time does not count waiting for a core, so load changes it little."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from compas_ci.execution.client import Case, Worker
from compas_ci.execution.outcome import Outcome

_YARDSTICK_STEPS = 200_000
"""About ten milliseconds."""


class Usage(NamedTuple):
    """On one input."""

    status: str
    seconds: float = math.inf
    """Infinite if it passed its limit of time or memory, or ended its process."""
    memory: float = math.inf
    """In bytes: how far the peak has risen since the first input of its batch."""
    lines: Mapping[tuple[str, int], Sequence[float]] = {}
    """By real path and line: how often it ran, and for how many seconds."""

    @property
    def is_cut_off(self) -> bool:
        return self.seconds == math.inf


def _usage(outcome: Outcome) -> Usage:
    return Usage(outcome.status, *(outcome.tree or ()))


def measure(
    worker: Worker,
    cases: Sequence[Case],
    limit: float,
    deadline: float = math.inf,
    profile: dict[str, list[int]] | None = None,
) -> list[Usage]:
    """In one process, up to the first case that passes `limit` seconds. The first case pays for what is done once."""
    outcomes = worker.run(cases, measure=True, timeout=limit, hangs=1, deadline=deadline, profile=profile or {})
    return list(map(_usage, outcomes))


def yardstick() -> float:
    """The CPU seconds of a fixed task, by which a cost on one machine is compared with that on another."""
    times = []
    for _ in range(3):
        began = time.process_time()
        sum(len(str(step)) for step in range(_YARDSTICK_STEPS))
        times.append(time.process_time() - began)
    return min(times)
