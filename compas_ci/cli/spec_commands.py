"""The commands that need a spec and nothing else."""

from itertools import count as counting
from pathlib import Path

import click

from compas_ci.cli.console import json_option, print_json, progress, say, warn
from compas_ci.model.slices import Slice


@click.command()
@click.argument("spec")
@json_option
def features(spec: str, as_json: bool) -> None:
    """Show the features of SPEC: a .fan file, builtin:NAME, or a subject."""
    from compas_ci.jobs.specs import named_model

    model = named_model(spec)
    if as_json:
        listed = [{"name": feature.name, "values": list(feature.sides)} for feature in model.features.values()]
        print_json({"format": 1, "features": listed})
        return
    for feature in model.features.values():
        say(f"{feature.name}: {' | '.join(feature.sides)}")


@click.command()
@click.argument("spec")
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@click.option("-n", "count", type=click.IntRange(1, 10**8), default=10, show_default=True, help="How many inputs.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed gives the same inputs."
)
@click.option("-d", "folder", type=click.Path(path_type=Path), required=True, help="Where to write them.")
@click.option("--mutated", is_flag=True, help="Put one fault into each input.")
def generate(spec: str, values: tuple[str, ...], count: int, seed: int, folder: Path, mutated: bool) -> None:
    """Write inputs of SPEC that have each VALUE (feature=value) or lack it (feature!=value)."""
    from compas_ci.generation.generator import Generator
    from compas_ci.jobs.generate import write_corpus
    from compas_ci.jobs.specs import named_model

    generator = Generator(named_model(spec))
    suffix = "." + Path(generator.model.grammar.files[0][0]).stem
    done = counting(1)
    with progress() as show:
        notes = write_corpus(
            generator, [Slice.of(values)], count, seed, folder, suffix, mutated,
            lambda _: show("Generating", next(done), count),
        )  # fmt: skip
    for note in notes:
        warn(f"warning: {note}")
    say(f"Wrote {count} inputs and labels.jsonl to {folder}.")


COMMANDS = [features, generate]
