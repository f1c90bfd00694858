"""`compas compare`: the same inputs through several implementations."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from compas_ci.comparison.comparing import CompareOptions, compare_on
from compas_ci.comparison.implementations import implementation
from compas_ci.comparison.model import Comparison
from compas_ci.comparison.panel import Panel, start_workers
from compas_ci.config import Config, load_config, nearest_config
from compas_ci.errors import CompasError
from compas_ci.inputs.specs import resolve
from compas_ci.inputs.supply import Supply
from compas_ci.progress import Progress, silent


def compare(
    spec: str,
    implementations: Sequence[str],
    config_path: Path | None,
    options: CompareOptions,
    show: Progress = silent,
) -> Comparison:
    if len(set(implementations)) < max(len(implementations), 2):
        raise CompasError("A comparison needs two or more implementations, each given once.")
    config = load_config(config_path) if config_path else nearest_config(Path.cwd()) or Config.empty(Path.cwd())
    resolved = resolve(spec, config)
    layouts = [implementation(config, text, resolved.subject) for text in implementations]
    with ExitStack() as stack:
        workers = start_workers(layouts, stack)
        supply = Supply(resolved.subject, resolved.generator())  # While the workers load.
        for chosen in options.slices:
            supply.generator.tools(chosen)  # An impossible one is an error.
        return compare_on(spec, Panel(workers, supply), supply, options, show)
