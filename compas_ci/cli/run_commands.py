"""The commands that plan and run a change."""

import sys
import time
from pathlib import Path

import click

from compas_ci.cli.console import (
    config_option,
    jobs_option,
    json_option,
    print_json,
    progress,
    shard_option,
    show_lines,
    subjects_argument,
)
from compas_ci.config import load_config
from compas_ci.errors import CompasError
from compas_ci.files import MEGABYTE, read_bytes

_STARTED = time.monotonic()


@click.command()
@subjects_argument
@click.option("--base", metavar="REF", help="Compare the working tree with its merge base with REF.")
@click.option("--diff", metavar="FILE", help="Read the change from a patch; - is standard input.")
@json_option
@config_option
def select(subjects: tuple[str, ...], base: str | None, diff: str | None, as_json: bool, config: Path | None) -> None:
    """Show what a change affects and what would run, without running it."""
    from compas_ci.jobs.select import patch_change, plan_change
    from compas_ci.report.terminal import result_lines

    if (base is None) == (diff is None):
        raise click.UsageError("Give either --base or --diff.")
    loaded = load_config(config)
    if diff is not None:
        from compas_ci.changes.patch import PATCH_LIMIT_MB as limit

        data = sys.stdin.buffer.read(limit * MEGABYTE + 1) if diff == "-" else read_bytes(Path(diff), "diff", limit)
        if len(data) > limit * MEGABYTE:
            raise CompasError(f"The diff on standard input is larger than the limit of {limit} MB.")
        change = patch_change(loaded, data, "standard input" if diff == "-" else diff)
    planning = plan_change(loaded, change if base is None else base, subjects)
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
@shard_option
@jobs_option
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
    shard: str | None,
    jobs: int | None,
    config: Path | None,
) -> int:
    """Run the inputs that a change calls for, on base and head.

    Exit status: 0 nothing to fail on, 1 a new finding, 2 the job could not be done.
    """
    from compas_ci.jobs.options import RunOptions
    from compas_ci.jobs.run import execute, plan_run
    from compas_ci.jobs.shards import parse_shard
    from compas_ci.report.folder import clear_reports, write_reports
    from compas_ci.report.terminal import result_lines

    clear_reports(out, create=False)
    loaded = load_config(config)
    clear_reports(out)
    is_aimed = bool(at or alarms)
    if is_aimed and (base or slices):
        raise click.UsageError("--at and --alarms go with neither --base nor --slice.")
    if t_wise and slices:
        raise click.UsageError("--t-wise does not go with --slice.")
    if is_aimed:
        from compas_ci.jobs.aiming import plan_spots, read_alarms
        from compas_ci.jobs.explain import parse_place

        planning = plan_spots(loaded, list(map(parse_place, at)), read_alarms(alarms) if alarms else [], subjects)
    else:
        planning = plan_run(loaded, base, [loaded.only(subjects).name] if slices else subjects)
    terms = tuple(tuple(text.replace(",", " ").split()) for text in slices)
    options = RunOptions(
        out, inputs, budget, seed, jobs, parse_shard(shard or "1/1"), disclose or is_aimed, terms, t_wise
    )
    with progress() as show:
        result = execute(planning, options, show, _STARTED)
    write_reports(result, out, loaded.root)
    show_lines(result_lines(result, aimed=is_aimed))
    return int(result.verdict == "fail")


COMMANDS = [select, run]
