"""The commands that use maps and slices for more than a pull request."""

from pathlib import Path

import click

from compas_ci.cli.console import config_option, json_option, print_json, say, show_lines, split_terms, warn
from compas_ci.cli.watching import progress, verbose_option
from compas_ci.model import codec
from compas_ci.model.slices import Slice


@click.command()
@click.argument("target", required=False, metavar="[SUBJECT | RESULT]")
@click.option(
    "-o", "file", type=click.Path(path_type=Path), default="compas-out/report.html", show_default=True, help="The page."
)
@config_option
def report(target: str | None, file: Path, config: Path | None) -> None:
    """Write one HTML page for a subject's map, for all maps, or for a run's result.json or its folder."""
    from compas_ci.jobs.report import write_page

    for note in write_page(target, config, file):
        warn(f"warning: {note}")
    say(f"Wrote {file}.")


@click.command()
@click.argument("spec")
@click.argument("implementations", nargs=-1, metavar="IMPLEMENTATION IMPLEMENTATION...")
@click.option("--slice", "slices", multiple=True, metavar="'VALUE...'", help="Run this slice only. Can be repeated.")
@click.option("--inputs", type=click.IntRange(1, 10**6), help="How many. [default: 10 a value, and at least 500]")
@click.option("--seed", type=click.IntRange(0, 2**64), default=0, help="The same seed gives the same inputs.")
@click.option("--mutated", is_flag=True, help="Put one fault into each input.")
@click.option("--out", type=click.Path(path_type=Path), default="compas-out", show_default=True, help="Where to write.")
@json_option
@verbose_option
@config_option
def compare(
    spec: str,
    implementations: tuple[str, ...],
    slices: tuple[str, ...],
    inputs: int | None,
    seed: int,
    mutated: bool,
    out: Path,
    as_json: bool,
    config: Path | None,
) -> int:
    """Run the same inputs of SPEC through each implementation, and name the features that they disagree on.

    An implementation is a subject, a harness (file.py:function), or a command with {file}, in quotes.

    Exit status: 0 no disagreement, 1 a disagreement, 2 the job could not be done.
    """
    from compas_ci.comparison.comparing import CompareOptions
    from compas_ci.jobs import compare as job
    from compas_ci.report.comparison import comparison_lines

    chosen = [Slice.of(split_terms(text)) for text in slices]
    options = CompareOptions(out=out, slices=chosen, inputs=inputs, seed=seed, mutated=mutated)
    with progress() as show:
        comparison = job.compare(spec, implementations, config, options, show)
    if as_json:
        print_json({"format": 1} | codec.dump(comparison))
    else:
        show_lines(comparison_lines(comparison, out))
    return int(bool(comparison.disagreements))


COMMANDS = [report, compare]
