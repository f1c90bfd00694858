"""The commands that plan and run a change."""

from pathlib import Path

import click

from compas_ci.cli.console import (
    config_option,
    exit_status,
    jobs_option,
    json_option,
    print_json,
    shard_option,
    show_lines,
    split_terms,
    subjects_argument,
)
from compas_ci.cli.watching import progress, verbose_option
from compas_ci.config import load_config
from compas_ci.model.shards import parse_shard


@click.command()
@subjects_argument
@click.option("--base", metavar="REF", help="Compare the working tree with its merge base with REF.")
@click.option("--diff", metavar="FILE", help="Read the change from a patch; - is standard input.")
@json_option
@config_option
def select(subjects: tuple[str, ...], base: str | None, diff: str | None, as_json: bool, config: Path | None) -> None:
    """Show what a change affects and what would run, without running it."""
    from compas_ci.jobs.select import select_patch_file, select_since
    from compas_ci.report.terminal import result_lines

    if (base is None) == (diff is None):
        raise click.UsageError("Give either --base or --diff.")
    loaded = load_config(config)
    planning = select_since(loaded, base or "", subjects) if diff is None else select_patch_file(loaded, diff, subjects)
    if as_json:
        print_json(planning.as_json())
    else:
        show_lines(result_lines(planning.as_result(), ran=False))


@click.command()
@subjects_argument
@click.option("--base", metavar="REF", help="Test the change since the merge base with REF. [default: run every slice]")
@click.option("--slice", "slices", multiple=True, metavar="'VALUE...'", help="Run this slice only. Can be repeated.")
@click.option("--at", multiple=True, metavar="FILE:LINE", help="Aim at this line, and disclose. Can be repeated.")
@click.option("--alarms", type=click.Path(path_type=Path), metavar="FILE", help="Aim at the lines in a SARIF file.")
@click.option("--t-wise", type=click.IntRange(2, 3), help="Also cover every pair (2) or triple (3) of values.")
@click.option("--inputs", type=click.IntRange(1), help="Run so many inputs for each affected subject.")
@click.option("--budget", type=click.FloatRange(0, 10**6, min_open=True), metavar="SECONDS", help="Stop after so long.")
@click.option("--seed", type=click.IntRange(0, 2**64), help="The same seed gives the same inputs. [default: 0]")
@click.option("--out", type=click.Path(path_type=Path), default="compas-out", show_default=True, help="Where to write.")
@click.option("--disclose", is_flag=True, help="Also show and write failures that the base has too.")
@click.option("--remember", is_flag=True, help="Store the failures' ids beside the map. Known ones fail no later run.")
@shard_option
@jobs_option
@verbose_option
@config_option
def run(
    subjects: tuple[str, ...],
    base: str | None,
    slices: tuple[str, ...],
    at: tuple[str, ...],
    alarms: Path | None,
    t_wise: int | None,
    inputs: int | None,
    budget: float | None,
    seed: int | None,
    out: Path,
    disclose: bool,
    remember: bool,
    shard: str | None,
    jobs: int | None,
    config: Path | None,
) -> int:
    """Run the inputs that a change calls for, on base and head.

    Exit status: 0 nothing to fail on, 1 a new finding, 2 the job could not be done.
    """
    from compas_ci.jobs import run as job
    from compas_ci.report.terminal import result_lines
    from compas_ci.search.options import RunOptions

    job.discard_verdict(out)
    target = job.Target(subjects=subjects, base=base, places=at, alarms=alarms)
    if target.is_aimed and (base or slices):
        raise click.UsageError("--at and --alarms go with neither --base nor --slice.")
    if t_wise and slices:
        raise click.UsageError("--t-wise does not go with --slice.")
    if remember and (base is not None or slices or shard or target.is_aimed):
        raise click.UsageError("--remember needs a run of every slice: no --base, --slice, --at, --alarms or --shard.")
    options = RunOptions(
        out=out,
        inputs=inputs,
        budget=budget,
        seed=seed,
        jobs=jobs,
        shard=parse_shard(shard or "1/1"),
        disclose=disclose,
        remember=remember,
        slices=tuple(map(split_terms, slices)),
        t_wise=t_wise,
    )
    with progress() as show:
        result = job.run(config, target, options, show)
    show_lines(result_lines(result, aimed=target.is_aimed, out=out.as_posix()))
    return exit_status(result)


COMMANDS = [select, run]
