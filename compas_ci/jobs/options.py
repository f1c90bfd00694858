"""What a caller can ask of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Progress = Callable[[str, int, int], None]
"""Is told a task's name, how much of it is done, and how much there is."""


@dataclass(frozen=True)
class RunOptions:
    """What the command line can say. Anything left out comes from the config."""

    out: Path = Path("compas-out")
    inputs: int | None = None
    budget: float | None = None
    seed: int | None = None
    jobs: int | None = None
    shard: tuple[int, int] = (1, 1)
    disclose: bool = False
    slices: tuple[tuple[str, ...], ...] = ()
    """To run these and no others."""
    t_wise: int | None = None
    """To begin with inputs that have every feasible combination of so many values."""
