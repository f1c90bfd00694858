"""`compas run`: plan, run on base and head, and write the reports."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config, load_config
from compas_ci.model.result import Result
from compas_ci.planning.planned import Planning
from compas_ci.planning.subjects import plan_change, plan_everything
from compas_ci.progress import Progress, silent
from compas_ci.report.folder import clear_reports, discard_reports, write_reports
from compas_ci.search.disclosed import without_disclosed
from compas_ci.search.options import RunOptions
from compas_ci.search.running import execute


@dataclass(frozen=True, kw_only=True)
class Target:
    """What to test. With nothing set, it is every slice of every subject, on the working tree alone."""

    subjects: Sequence[str] = ()
    base: str | None = None
    places: Sequence[str] = ()
    """Suspected lines, as FILE:LINE."""
    alarms: Path | None = None
    """A SARIF file of such lines."""

    @property
    def is_aimed(self) -> bool:
        return bool(self.places or self.alarms)


def _plan(config: Config, target: Target) -> Planning:
    if target.is_aimed:
        from compas_ci.planning.places import parse_place
        from compas_ci.planning.spots import plan_spots, read_alarms

        named = [parse_place(place) for place in target.places]
        return plan_spots(config, named, read_alarms(target.alarms) if target.alarms else [], target.subjects)
    if target.base is None:
        return plan_everything(config, target.subjects)
    return plan_change(config, target.base, target.subjects)


def discard_verdict(out: Path) -> None:
    """Comes before anything that can fail, even before arguments are checked."""
    discard_reports(out)


def run(config_path: Path | None, target: Target, options: RunOptions, show: Progress = silent) -> Result:
    """The budget counts from this call."""
    began = time.monotonic()
    config = load_config(config_path)
    clear_reports(options.out)
    if options.slices:
        target = replace(target, subjects=[config.only(target.subjects).name])
    if target.is_aimed:
        options = replace(options, disclose=True)
    with ExitStack() as stack:
        # Planning may fail, and the folder be published all the same. It may also overrule the config's `disclose`.
        notes = stack.enter_context(without_disclosed(options.out, options.disclose or config.disclose))
        planning = _plan(config, target)
        notes += stack.enter_context(without_disclosed(options.out, options.disclose or planning.config.disclose))
        result = execute(planning, options, show, began)
        return write_reports(replace(result, notes=(*result.notes, *notes)), options.out, config.root)
