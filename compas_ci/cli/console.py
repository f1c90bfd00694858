"""What commands share: output, progress bars and common options."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from compas_ci.report.text import for_log

_COLOURS = {"good": "green", "bad": "red", "warn": "yellow"}

config_option = click.option(
    "--config", type=click.Path(path_type=Path), help="The config file. [default: the nearest compas.yml]"
)
subjects_argument = click.argument("subjects", nargs=-1, metavar="[SUBJECT]...")
shard_option = click.option("--shard", metavar="I/N", help="Do only this part of the job; `compas merge` joins them.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 256), help="Workers that run side by side. [default: one a core]"
)


def say(text: str) -> None:
    click.echo(for_log(text))


def show_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Prints (role, text) pairs, in colour on a terminal."""
    for role, text in lines:
        click.secho(for_log(text), fg=_COLOURS.get(role), bold=role in ("good", "bad", "title"), dim=role == "dim")


def warn(text: str) -> None:
    click.echo(for_log(text), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2).replace("##[", "##\\u005b"))


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields `show(task, done, total)`, which draws a bar for each task if there is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _task, _done, _total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    # No refresh thread: lanes are forked while the bar is up.
    bars = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}
    drawn = 0.0

    def show(task: str, done: int, total: int) -> None:
        nonlocal drawn
        if task not in tasks:
            tasks[task] = bars.add_task(for_log(task))
        bars.update(tasks[task], completed=done, total=max(done, total))
        if done >= total or bars.get_time() - drawn > 0.08:
            drawn = bars.get_time()
            bars.refresh()

    with bars:
        yield show
