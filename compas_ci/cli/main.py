"""The entry point. Commands import their jobs when they run, so that quick ones start quickly."""

import gc
import os
import signal
import sys

import click

from compas_ci.cli import (
    finding_commands,
    github_commands,
    init_command,
    map_commands,
    run_commands,
    shard_commands,
    spec_commands,
    tool_commands,
)
from compas_ci.cli.console import warn
from compas_ci.cli.watching import show_warnings
from compas_ci.errors import CompasError
from compas_ci.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="compas")
def compas() -> None:
    """Feature-focused fuzzing for every pull request."""
    show_warnings(click.get_current_context())


for _module in (
    init_command,
    finding_commands,
    github_commands,
    shard_commands,
    spec_commands,
    map_commands,
    run_commands,
    tool_commands,
):
    for _command in _module.COMMANDS:
        compas.add_command(_command)


_ENDINGS = (signal.SIGTERM, signal.SIGHUP)


def _leave(number: int, _frame: object) -> None:
    """Unwinds, so that workers end and scratch folders go. `timeout` signals twice, which must not cut that short."""
    for ending in _ENDINGS:
        signal.signal(ending, lambda *_: None)
    sys.exit(128 + number)


def main() -> None:
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under `nohup`.
            signal.signal(ending, _leave)
    # Derivations are many small objects without cycles; looking for cycles that often doubles their cost.
    gc.set_threshold(200_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = compas.main(prog_name="compas", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 2
    except CompasError as error:
        warn(f"error: {error}")
        status = 2
    except click.Abort:
        status = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except Exception as error:
        # Python's own status for this, 1, would read as "the change broke something".
        if os.environ.get("COMPAS_DEBUG"):
            raise
        kind = "error" if isinstance(error, OSError) else "internal error (COMPAS_DEBUG=1 shows where)"
        warn(f"{kind}: {type(error).__name__}: {error}")
        status = 2
    sys.exit(status or 0)
