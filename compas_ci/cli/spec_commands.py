"""The commands that need a spec and nothing else."""

from pathlib import Path

import click

from compas_ci.cli.console import json_option, print_json, say, show_lines, warn
from compas_ci.cli.watching import progress
from compas_ci.report.text import plural

_DEFAULT_COUNT = 10

values_argument = click.argument("values", nargs=-1, metavar="[VALUE]...")


@click.command()
@click.argument("spec")
@json_option
@click.option("--uvl", "uvl_file", type=click.Path(path_type=Path), help="Also write the model to this UVL file.")
def features(spec: str, as_json: bool, uvl_file: Path | None) -> None:
    """Show the features of SPEC: a .fan, .abnf, .g4, .lark or .schema.json file, builtin:NAME, or a subject."""
    from compas_ci.jobs import features as job

    model = job.features(spec, uvl_file)
    if as_json:
        listed = [{"name": feature.name, "values": list(feature.sides)} for feature in model.features.values()]
        print_json({"format": 1, "features": listed, "examples": job.examples(model)})
    else:
        show_lines(job.feature_lines(model))


@click.command("slice")
@click.argument("spec")
@values_argument
@click.option("-o", "file", type=click.Path(path_type=Path), required=True, help="The .fan file to write.")
def slice_(spec: str, values: tuple[str, ...], file: Path) -> None:
    """Write a spec of the inputs of SPEC that have each VALUE (feature=value) or lack it (feature!=value)."""
    from compas_ci.jobs.slice import write_slice

    for note in write_slice(spec, values, file):
        warn(f"note: {note}")
    say(f"Wrote {file}.")


@click.command()
@click.argument("spec")
@values_argument
@click.option(
    "-n",
    "count",
    type=click.IntRange(1, 10**8),
    help=f"How many inputs.  [default: {_DEFAULT_COUNT}, or as many as --t-wise takes]",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed gives the same inputs."
)
@click.option("-d", "folder", type=click.Path(path_type=Path), required=True, help="Where to write them.")
@click.option(
    "--t-wise", "strength", type=click.IntRange(2, 3), metavar="2|3", help="Cover every pair, or triple, of values."
)
@click.option("--mutated", is_flag=True, help="Put one fault into each input.")
def generate(
    spec: str, values: tuple[str, ...], count: int | None, seed: int, folder: Path, strength: int | None, mutated: bool
) -> None:
    """Write inputs of SPEC that have each VALUE (feature=value) or lack it (feature!=value)."""
    from compas_ci.jobs.generate import Request, write_slice_inputs, write_suite

    request = Request(spec, values, count or (1 if strength else _DEFAULT_COUNT), seed, mutated)
    with progress() as show:
        suite = write_suite(request, strength, folder, show) if strength else None
        written = suite.written if suite else write_slice_inputs(request, folder, show)
    for warning in written.warnings:
        warn(f"warning: {warning}")
    say(f"Wrote {plural(written.size, 'input')} and labels.jsonl to {folder}.")
    if suite:
        noun = "pair" if strength == 2 else "triple"
        if count and count < written.size:
            warn(f"warning: -n {count} is too few to cover every {noun}, so all {written.size} were written.")
        say(f"They come from {plural(suite.slices, 'slice')}; their labels cover {plural(suite.covered, noun)}.")
        if suite.empty:
            say(f"No input was found for {plural(len(suite.empty), 'combination')} that the rules have room for:")
            say("\n".join(f"  {one}" for one in suite.empty))


COMMANDS = [features, slice_, generate]
