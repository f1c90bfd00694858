"""The commands that build and read maps."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from compas_ci.cli.console import (
    config_option,
    jobs_option,
    say,
    shard_option,
    show_lines,
    subjects_argument,
    warn,
)
from compas_ci.cli.watching import progress, verbose_option
from compas_ci.config import Config, Subject, load_config
from compas_ci.model.shards import parse_shard
from compas_ci.report.text import plural

if TYPE_CHECKING:
    from compas_ci.jobs.map_build import Built


def _mapped(config: Config, names: tuple[str, ...]) -> list[Subject]:
    for subject in () if names else config.subjects.values():
        if not subject.has_map:
            say(subject.why_no_map)
    return config.mapped(names)


@click.group("map")
def map_group() -> None:
    """Build, check and show the maps from code to features."""


@map_group.command()
@subjects_argument
@click.option("--inputs", type=click.IntRange(1, 10**6), help="About how many to trace. [default: by the spec's size]")
@shard_option
@click.option("--out", type=click.Path(path_type=Path), default="compas-out", help="With --shard: where to write.")
@jobs_option
@verbose_option
@config_option
def build(
    subjects: tuple[str, ...], inputs: int | None, shard: str | None, out: Path, jobs: int | None, config: Path | None
) -> None:
    """Write <subject>.json for each subject, into the config's `maps` folder."""
    from compas_ci.jobs.map_build import build_map, build_part

    loaded = load_config(config)
    for subject in _mapped(loaded, subjects):
        if shard:
            with progress() as show:
                path = build_part(loaded, subject, parse_shard(shard), out, inputs, jobs, show)
            say(f"Wrote {path}.")
        else:
            with progress() as show:
                built = build_map(loaded, subject, inputs, jobs, show)
            tell_built(built)


def tell_built(built: "Built") -> None:
    from compas_ci.mapping.overview import overview
    from compas_ci.report.maps import totals

    say(totals(built.map, overview(built.map)))
    say(
        f"  {'Wrote' if built.changed else 'No change to'} {os.path.relpath(built.path)}, from {built.inputs:,} inputs."
    )
    if samples := built.samples:
        if samples.found:
            say(f"  The harness accepts {samples.accepted:,} of {plural(samples.found, 'sample')}.")
        for reason, count in samples.skipped.items():
            say(f"  Skipped {reason}: {count:,}.")
        say(f"  The corpus beside the map holds {plural(samples.kept, 'input')}, which reach what no sample does.")
    for warning in built.warnings:
        warn(f"warning: {warning}")


@map_group.command()
@subjects_argument
@config_option
def check(subjects: tuple[str, ...], config: Path | None) -> int:
    """Say how much of each map still fits the code. Exit status 1 if one is unfit."""
    from compas_ci.jobs.map_check import check_map
    from compas_ci.planning.planner import LEAST_FIT
    from compas_ci.report.maps import fit_lines

    loaded = load_config(config)
    fits = {subject.name: check_map(loaded, subject) for subject in _mapped(loaded, subjects)}
    for name, fit in fits.items():
        show_lines(fit_lines(name, fit))
    return int(any(fit.percent < LEAST_FIT for fit in fits.values()))


@map_group.command()
@subjects_argument
@config_option
def show(subjects: tuple[str, ...], config: Path | None) -> None:
    """Rank the features by the code that they lead to."""
    from compas_ci.mapping.overview import overview
    from compas_ci.mapping.stored import require_map
    from compas_ci.report.maps import overview_lines

    loaded = load_config(config)
    for subject in _mapped(loaded, subjects):
        found = require_map(loaded, subject)
        show_lines(overview_lines(found, overview(found)))


@click.command()
@click.argument("place", metavar="FILE:LINE")
@config_option
def why(place: str, config: Path | None) -> None:
    """Show the values that lead to a line."""
    from compas_ci.jobs import why as job
    from compas_ci.report.maps import why_lines

    for answer in job.why(load_config(config), place):
        show_lines(why_lines(answer))


COMMANDS = [map_group, why]
