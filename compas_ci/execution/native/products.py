"""What the build of one side has left."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from compas_ci.execution.native.toolchain import Toolchain


@dataclass(frozen=True)
class Products:
    folder: Path
    """It holds `$SRC`, with the copy of the repository that was built, and `$OUT` and `$WORK`."""
    top: Path
    """That copy."""
    toolchain: Toolchain
    is_stored: Callable[[str], bool]
    """Whether a path from the config's folder is a map or the like, which no build needs."""
    is_head: bool = True
    has_own_harness: bool = False
    """This is the base, and the head's changed harness does not build on it."""

    @property
    def out(self) -> Path:
        return self.folder / "out"
