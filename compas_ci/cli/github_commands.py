"""The steps of the GitHub Action. They are no interface of their own: only action.yml calls them."""

from pathlib import Path

import click

from compas_ci.errors import CompasError

_folder_argument = click.argument("folder", type=click.Path(path_type=Path))


@click.group(hidden=True)
def github() -> None:
    """The steps of the GitHub Action."""


@github.command()
def prepare() -> int:
    """Check the inputs and fetch the base."""
    from compas_ci.github.event import read_event
    from compas_ci.github.job import failure_name
    from compas_ci.github.prepare import prepare as step
    from compas_ci.github.publish import publish_failure

    event = read_event()
    try:
        step(event)
    except CompasError as error:
        return publish_failure(event, failure_name(), str(error))
    return 0


@github.command()
@_folder_argument
def work(folder: Path) -> None:
    """Run the job, with no token."""
    from compas_ci.github.job import load_job
    from compas_ci.github.work import shed_secrets
    from compas_ci.github.work import work as step

    shed_secrets()
    step(load_job(folder))


@github.command()
@_folder_argument
def publish(folder: Path) -> int:
    """Report the result, and exit with its status."""
    from compas_ci.github.event import read_event
    from compas_ci.github.job import load_job
    from compas_ci.github.publish import publish as step
    from compas_ci.github.publish import publish_failure

    event = read_event()
    try:
        return step(load_job(folder), event)
    except CompasError as error:
        return publish_failure(event, None, str(error))


COMMANDS = [github]
