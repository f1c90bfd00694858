"""The `compas` command with one mechanism of its search switched off: `python without.py MECHANISM ARGUMENTS`.

If the first argument is `pytest`, that runs instead, as for the small cases in `tests/search`.
"""

import runpy
import sys
from typing import Any

MECHANISMS = ("damage", "solving", "base", "paths", "thinning")


def _switch_off(mechanism: str) -> None:
    from compas_ci.inputs import aiming
    from compas_ci.inputs.supply import Supply
    from compas_ci.search.decisions import Decisions

    patched: Any = aiming.Aimer
    decisions: Any = Decisions
    supply: Any = Supply
    whole = Decisions.of

    def of_head_alone(self: Decisions, row: Any) -> Any:
        return whole(self, row[:1])

    def without_paths(self: Decisions, row: Any) -> Any:
        way, paths = whole(self, row)
        return way._replace(paths=()), paths

    if mechanism == "damage":
        patched.damaged = lambda *_: None
        patched._swept = lambda *_: []
    elif mechanism == "thinning":
        supply.trimmed = lambda *_: []
    elif mechanism == "solving":
        aiming.solutions = lambda *_: iter(())  # type: ignore[attr-defined]
    elif mechanism == "base":
        decisions.of = of_head_alone
        lead = aiming.Lead  # type: ignore[attr-defined]
        aiming.Lead = lambda made, row, *rest: lead(made, row[:1], *rest)  # type: ignore
    else:
        decisions.of = without_paths


if __name__ == "__main__":
    _switch_off(sys.argv.pop(1))
    runpy.run_module(sys.argv.pop(1) if sys.argv[1] == "pytest" else "compas_ci", run_name="__main__")
