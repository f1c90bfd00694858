"""What commands share: output and common options."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from compas_ci.model.enums import Verdict
from compas_ci.report.text import for_log

if TYPE_CHECKING:
    from compas_ci.model.result import Result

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


def split_terms(text: str) -> tuple[str, ...]:
    """Of a `--slice`."""
    return tuple(text.replace(",", " ").split())


def exit_status(result: "Result") -> int:
    return int(result.verdict == Verdict.FAIL)
