"""`compas init`."""

import os
from pathlib import Path

import click

from compas_ci.cli.console import say
from compas_ci.cli.watching import progress, verbose_option


@click.command()
@click.argument("spec", required=False)
@verbose_option
def init(spec: str | None) -> None:
    """Write a config, a harness and the workflows. No file is overwritten.

    Run it in the project's own folder. It tries the package's entry points on the inputs of its tests, and says
    what it chose, and why.

    SPEC is an .abnf, .g4, .lark or .schema.json file. Or it is a bundled format, such as toml, or a .fan file, and
    then nothing is run. [default: guessed, or none]
    """
    from compas_ci.jobs.init import set_up

    with progress() as show:
        done = set_up(Path.cwd().resolve(), spec, show)
    for path, is_new in done.written.items():
        say(f"{'Wrote' if is_new else 'Kept '} {os.path.relpath(path)}")
    for line in done.report:
        say(line)


COMMANDS = [init]
