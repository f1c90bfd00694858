"""The commands that spread a job over machines."""

import json
from pathlib import Path

import click

from compas_ci.cli.console import config_option, exit_status, show_lines
from compas_ci.cli.map_commands import tell_built
from compas_ci.cli.watching import progress
from compas_ci.config import load_config


@click.command()
@click.option("--base", metavar="REF", help="Plan the run against REF. [default: plan a map build]")
@click.option("--shards", type=click.IntRange(1, 256), help="How many, if there is work. [default: by the maps' cost]")
@config_option
def matrix(base: str | None, shards: int | None, config: Path | None) -> None:
    """Print the shards for a job matrix, as JSON."""
    from compas_ci.jobs.matrix import matrix as plan

    click.echo(json.dumps({"format": 1, "shards": [str(shard) for shard in plan(load_config(config), base, shards)]}))


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), default="compas-out", show_default=True, help="Where to write.")
@config_option
def merge(folders: tuple[Path, ...], out: Path, config: Path | None) -> int:
    """Join what the shards of a run, or of a map build, wrote. A missing shard is an error."""
    from compas_ci.jobs import merge as job
    from compas_ci.report.terminal import result_lines

    with progress() as show:
        result = job.merge(folders, out, config, show, tell_built)
    if result is None:
        return 0
    show_lines(result_lines(result, out=out.as_posix()))
    return exit_status(result)


COMMANDS = [matrix, merge]
