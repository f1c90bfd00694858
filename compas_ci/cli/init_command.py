"""`compas init`."""

import os
from pathlib import Path

import click

from compas_ci.cli.console import say


@click.command()
@click.argument("spec", required=False)
def init(spec: str | None) -> None:
    """Write a config, a harness and the workflows. No file is overwritten.

    Run it in the project's own folder. It says what it guessed, and why.

    SPEC is a bundled format, such as toml, or a .fan file. [default: guessed from the code]
    """
    from compas_ci.jobs.init import set_up

    done = set_up(Path.cwd().resolve(), spec)
    for path, is_new in done.written.items():
        say(f"{'Wrote' if is_new else 'Kept '} {os.path.relpath(path)}")
    for line in done.report:
        say(line)


COMMANDS = [init]
