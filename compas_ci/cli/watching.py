"""Watching long work: bars on a terminal, a line now and then elsewhere, and the log of `--verbose`."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from compas_ci.progress import PROGRESS_TO_STDOUT, Progress
from compas_ci.report.text import for_log

_BETWEEN_LINES = 10
"""In seconds: a CI log shows that the job lives, and quick work prints nothing."""
_BETWEEN_FRAMES = 0.08


def _lines() -> Progress:
    last = time.monotonic()

    def show(task: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _BETWEEN_LINES:
            last = time.monotonic()
            amount = f"{done:,} of {total:,}" if total >= max(done, 1) else f"{done:,}"
            click.echo(for_log(f"{task}: {amount}"), err=PROGRESS_TO_STDOUT not in os.environ)

    return show


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bars

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    # No refresh thread: lanes are forked while the bar is up.
    bars = Bars(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}
    drawn = 0.0

    def show(task: str, done: int, total: int) -> None:
        nonlocal drawn
        if task not in tasks:
            tasks[task] = bars.add_task(for_log(task), total=None)
        bars.update(tasks[task], completed=done, total=max(done, total) if total else None)
        if 0 < total <= done or bars.get_time() - drawn > _BETWEEN_FRAMES:
            drawn = bars.get_time()
            bars.refresh()

    with bars:
        yield show


@contextmanager
def progress() -> Iterator[Progress]:
    is_logging = click.get_current_context().meta.get(__name__)  # Its lines would tear the bars.
    if sys.stderr.isatty() and not is_logging:
        with _bars() as show:
            yield show
    else:
        yield _lines()


class _Warnings(logging.Handler):
    """Prints each once, however many subjects share the spec that it is about."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._printed: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage()
        if text not in self._printed:
            self._printed.add(text)
            click.echo(for_log(f"warning: {text}"), err=True)


def show_warnings(context: click.Context) -> None:
    """Until the command ends."""
    handler = _Warnings()
    logger = logging.getLogger("compas_ci")
    logger.addHandler(handler)
    logger.propagate = False  # A library may give the root logger a handler, which would print each line again.
    context.call_on_close(lambda: logger.removeHandler(handler))
    context.call_on_close(lambda: setattr(logger, "propagate", True))


def _start_log(context: click.Context, _option: click.Parameter, is_given: bool) -> None:
    if not is_given:
        return
    began = time.time()

    class Lines(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            click.echo(for_log(f"[{record.created - began:6.2f} s] {record.getMessage()}"), err=True)

    handler = Lines()
    handler.addFilter(lambda record: record.levelno < logging.WARNING)
    logger = logging.getLogger("compas_ci")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    context.meta[__name__] = True
    context.call_on_close(lambda: logger.removeHandler(handler))
    context.call_on_close(lambda: logger.setLevel(logging.NOTSET))


verbose_option = click.option(
    "--verbose", "-v", is_flag=True, expose_value=False, callback=_start_log, help="Log what is done, and why."
)
