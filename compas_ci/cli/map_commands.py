"""The commands that build and read maps."""

import os
from pathlib import Path

import click

from compas_ci.cli.console import (
    config_option,
    jobs_option,
    progress,
    say,
    shard_option,
    show_lines,
    subjects_argument,
    warn,
)
from compas_ci.config import Config, Subject, load_config
from compas_ci.featuremap.evidence import Evidence


def _mapped(config: Config, names: tuple[str, ...]) -> list[Subject]:
    for subject in () if names else config.subjects.values():
        if subject.command:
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
@config_option
def build(
    subjects: tuple[str, ...], inputs: int | None, shard: str | None, out: Path, jobs: int | None, config: Path | None
) -> None:
    """Write maps/<subject>.json for each subject."""
    from compas_ci.jobs.build_map import build_part
    from compas_ci.jobs.shards import parse_shard

    loaded = load_config(config)
    for subject in _mapped(loaded, subjects):
        if shard:
            say(f"Wrote {build_part(loaded, subject, parse_shard(shard), out, inputs, jobs)}.")
        else:
            build_and_report(loaded, subject, inputs, jobs)


def build_and_report(
    config: Config, subject: Subject, inputs: int | None, jobs: int | None, surveyed: Evidence | None = None
) -> None:
    from compas_ci.jobs.build_map import build_map
    from compas_ci.jobs.explain import overview
    from compas_ci.report.maps import totals

    with progress() as show:
        built = build_map(config, subject, inputs, jobs, show, surveyed)
    say(totals(built.map, overview(built.map)))
    path = os.path.relpath(config.map_path(subject))
    say(f"  {'Wrote' if built.changed else 'No change to'} {path}, from {built.inputs:,} inputs.")
    for warning in built.warnings:
        warn(f"warning: {warning}")


@map_group.command()
@subjects_argument
@config_option
def check(subjects: tuple[str, ...], config: Path | None) -> int:
    """Say how much of each map still fits the code. Exit status 1 if one is unfit."""
    from compas_ci.jobs.explain import check_map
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
    from compas_ci.jobs.explain import overview, require_map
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
    from compas_ci.jobs import explain
    from compas_ci.report.maps import why_lines

    for answer in explain.why(load_config(config), place):
        show_lines(why_lines(answer))


COMMANDS = [map_group, why]
