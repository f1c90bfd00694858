"""The commands that work on one failing input."""

from pathlib import Path

import click

from compas_ci.cli.console import config_option, exit_status, say, show_lines
from compas_ci.cli.watching import progress
from compas_ci.config import load_config


@click.command()
@click.argument("finding", type=click.Path(path_type=Path))
@click.option("--relatives", is_flag=True, help="Then run the finding's slice, for other inputs that fail.")
@click.option("--base", metavar="REF", help="With --relatives: compare with the merge base with REF.")
@config_option
def replay(finding: Path, relatives: bool, base: str | None, config: Path | None) -> int:
    """Run the input in a FINDING's folder on the working tree. Exit status 1 if it still fails."""
    from compas_ci.jobs.replay import replay as run_again
    from compas_ci.report.terminal import finding_lines, result_lines

    replayed = run_again(load_config(config), finding)
    if replayed.reproduces:
        show_lines([*finding_lines(replayed.now), ("bad", "It reproduces.")])
    else:
        show_lines([("", f"  head: {replayed.now.head}"), ("good", "It no longer reproduces.")])
    if not relatives:
        return int(replayed.reproduces)
    from compas_ci.jobs.run import Target, run
    from compas_ci.search.options import RunOptions

    target = Target(subjects=[replayed.subject], base=base)
    with progress() as show:
        result = run(config, target, RunOptions(disclose=True, slices=(replayed.now.features,)), show)
    show_lines(result_lines(result))
    return int(replayed.reproduces) or exit_status(result)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("subject", required=False)
@click.option("--base", metavar="REF", help="Keep the file's difference from the merge base with REF.")
@click.option("-o", "out", type=click.Path(path_type=Path), help="Where to write it. [default: FILE.reduced]")
@config_option
def reduce(file: Path, subject: str | None, base: str | None, out: Path | None, config: Path | None) -> None:
    """Make a FILE that fails as small as possible, with the same failure."""
    from compas_ci.jobs.reduce import reduce_file
    from compas_ci.report.terminal import finding_lines

    reduced = reduce_file(load_config(config), subject, file, base, out)
    show_lines(finding_lines(reduced.finding))
    say(f"Wrote {reduced.path}: {reduced.finding.size:,} bytes, from {reduced.size_before:,}.")


COMMANDS = [replay, reduce]
