"""The commands that work on one failing input."""

from pathlib import Path

import click

from compas_ci.cli.console import config_option, progress, say, show_lines
from compas_ci.config import load_config
from compas_ci.files import read_bytes, write_atomically


@click.command()
@click.argument("finding", type=click.Path(path_type=Path))
@click.option("--relatives", is_flag=True, help="Then run the finding's slice, for other inputs that fail.")
@click.option("--base", metavar="REF", help="With --relatives: compare with the merge base with REF.")
@config_option
def replay(finding: Path, relatives: bool, base: str | None, config: Path | None) -> int:
    """Run the input in a FINDING's folder on the working tree. Exit status 1 if it still fails."""
    from compas_ci.jobs.replay import replay as run_again
    from compas_ci.report.terminal import finding_lines, result_lines

    loaded = load_config(config)
    replayed = run_again(loaded, finding)
    if replayed.reproduces:
        show_lines([*finding_lines(replayed.now), ("bad", "It reproduces.")])
    else:
        show_lines([("", f"  head: {replayed.now.head}"), ("good", "It no longer reproduces.")])
    if not relatives:
        return int(replayed.reproduces)
    from compas_ci.jobs.options import RunOptions
    from compas_ci.jobs.run import execute, plan_run
    from compas_ci.report.folder import clear_reports, write_reports

    options = RunOptions(disclose=True, slices=(replayed.now.features,))
    clear_reports(options.out)
    with progress() as show:
        result = execute(plan_run(loaded, base, [replayed.stored.subject]), options, show)
    write_reports(result, options.out, loaded.root)
    show_lines(result_lines(result))
    return int(replayed.reproduces or result.verdict == "fail")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.argument("subject", required=False)
@click.option("--base", metavar="REF", help="Keep the file's difference from the merge base with REF.")
@click.option("-o", "out", type=click.Path(path_type=Path), help="Where to write it. [default: FILE.reduced]")
@config_option
def reduce(file: Path, subject: str | None, base: str | None, out: Path | None, config: Path | None) -> None:
    """Make a FILE that fails as small as possible, with the same failure."""
    from compas_ci.findings.storage import INPUT_LIMIT_MB
    from compas_ci.jobs.replay import reduce_file
    from compas_ci.report.terminal import finding_lines

    loaded, data = load_config(config), read_bytes(file, "input", INPUT_LIMIT_MB)
    found = reduce_file(loaded, loaded.only([subject] if subject else []), data, base)
    out = out or file.with_name(f"{file.name}.reduced")
    write_atomically(out, found.data)
    show_lines(finding_lines(found.finding))
    say(f"Wrote {out}: {len(found.data):,} bytes, from {len(data):,}.")


COMMANDS = [replay, reduce]
