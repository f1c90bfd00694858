"""`compas init`."""

import os
from pathlib import Path

import click

from compas_ci.cli.console import say
from compas_ci.config import FILE_NAME


@click.command()
@click.argument("spec", required=False)
def init(spec: str | None) -> None:
    """Write a config, a harness and the workflows. No file is overwritten.

    SPEC is a bundled format, such as toml, or a .fan file. [default: guessed from the code]
    """
    from compas_ci.github.workflows import workflow_files
    from compas_ci.jobs.init import install_command, starter_files, top_folder, write_missing

    root = Path.cwd().resolve()
    files, steps = starter_files(root, spec) if not (root / FILE_NAME).exists() else ({root / FILE_NAME: ""}, [])
    top = top_folder(root)
    files |= {top / name: text for name, text in workflow_files(install_command(root)).items()}
    for path, is_new in write_missing(files).items():
        say(f"{'Wrote' if is_new else 'Kept '} {os.path.relpath(path)}")
    if top != root:
        steps.append(f"In the workflows, give the action `config: {(root / FILE_NAME).relative_to(top)}`.")
    for step in steps:
        say(step)


COMMANDS = [init]
