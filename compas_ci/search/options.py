"""What a caller can ask of a run."""

from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config
from compas_ci.model.result import Terms
from compas_ci.model.shards import WHOLE, Shard

DEFAULT_OUT = Path("compas-out")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    out: Path = DEFAULT_OUT
    inputs: int | None = None
    budget: float | None = None
    seed: int | None = None
    jobs: int | None = None
    shard: Shard = WHOLE
    disclose: bool = False
    remember: bool = False
    """To store the ids of the failures as known ones."""
    slices: tuple[Terms, ...] = ()
    """To run these and no others."""
    t_wise: int | None = None
    """To begin with inputs that have every feasible combination of so many values."""

    def with_defaults(self, config: Config) -> "RunOptions":
        """`inputs` and `budget` go together: giving one sets the config's other aside."""
        is_sized = self.inputs is not None or self.budget is not None
        return replace(
            self,
            inputs=self.inputs if is_sized else config.inputs,
            budget=self.budget if is_sized else config.budget,
            seed=config.seed if self.seed is None else self.seed,
            disclose=self.disclose or config.disclose,
        )
