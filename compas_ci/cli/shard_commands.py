"""The commands that spread a job over machines."""

import json
from pathlib import Path

import click

from compas_ci.cli.console import config_option, show_lines
from compas_ci.cli.map_commands import build_and_report
from compas_ci.config import find_config, load_config
from compas_ci.errors import CompasError


@click.command()
@click.option("--base", metavar="REF", help="Plan the run against REF. [default: plan a map build]")
@click.option("--shards", type=click.IntRange(1, 256), help="How many, if there is work. [default: by the maps' cost]")
@config_option
def matrix(base: str | None, shards: int | None, config: Path | None) -> None:
    """Print the shards for a job matrix, as JSON."""
    from compas_ci.jobs.shards import matrix as plan

    click.echo(json.dumps({"format": 1, "shards": plan(load_config(config), base, shards)}))


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), default="compas-out", show_default=True, help="Where to write.")
@config_option
def merge(folders: tuple[Path, ...], out: Path, config: Path | None) -> int:
    """Join what the shards of a run, or of a map build, wrote. A missing shard is an error."""
    from compas_ci.execution.layout import locate_head
    from compas_ci.jobs.shards import map_parts, merge_results, read_survey
    from compas_ci.report.folder import clear_reports, write_reports
    from compas_ci.report.terminal import result_lines

    parts = map_parts(folders)
    if parts:
        loaded = load_config(config)
        surveys = {s.name: read_survey(parts[s.name], locate_head(loaded, s)) for s in loaded.mapped(list(parts))}
        for name, (evidence, inputs) in surveys.items():
            build_and_report(loaded, loaded.subjects[name], inputs, None, evidence)
    results = [
        path.parent
        for folder in folders
        for path in sorted([*folder.glob("result.json"), *folder.glob("*/result.json")])
    ]
    if parts and not results:
        return 0
    if out.resolve() not in (folder.resolve() for folder in results):
        clear_reports(out)
    if not results:
        raise CompasError(f"There is no result.json and no part of a map in {', '.join(map(str, folders))}.")
    result = merge_results(results, out)
    found = config or find_config(Path.cwd())
    write_reports(result, out, load_config(found).root if found else None)
    show_lines(result_lines(result))
    return int(result.verdict == "fail")


COMMANDS = [matrix, merge]
