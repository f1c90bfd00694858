"""The commands that need a spec and nothing else."""

from pathlib import Path

import click

from compas_ci.cli.console import json_option, print_json, progress, say, show_lines, warn
from compas_ci.errors import CompasError
from compas_ci.files import write_atomically
from compas_ci.model.slices import Recipe, Slice
from compas_ci.report.text import plural

_DEFAULT_COUNT = 10

values_argument = click.argument("values", nargs=-1, metavar="[VALUE]...")


def _write(path: Path, text: str, spec_files: tuple[tuple[str, str], ...]) -> None:
    if any(path.resolve() == Path(file).resolve() for file, _ in spec_files):
        raise CompasError(f"{path} is part of the spec itself. Name another file to write.")
    write_atomically(path, text)


@click.command()
@click.argument("spec")
@json_option
@click.option("--uvl", "uvl_file", type=click.Path(path_type=Path), help="Also write the model to this UVL file.")
def features(spec: str, as_json: bool, uvl_file: Path | None) -> None:
    """Show the features of SPEC: a .fan file, builtin:NAME, or a subject."""
    from compas_ci.features.logic import Logic
    from compas_ci.features.tree import feature_tree
    from compas_ci.jobs.specs import named_model
    from compas_ci.report.features import tree_lines, uvl

    model = named_model(spec)
    if uvl_file or not as_json:
        tree = feature_tree(Logic(model))
        if uvl_file:
            _write(uvl_file, uvl(tree), model.grammar.files)
        if not as_json:
            show_lines(tree_lines(tree))
    if as_json:
        listed = [{"name": feature.name, "values": list(feature.sides)} for feature in model.features.values()]
        print_json({"format": 1, "features": listed})


@click.command("slice")
@click.argument("spec")
@values_argument
@click.option("-o", "file", type=click.Path(path_type=Path), required=True, help="The .fan file to write.")
def slice_(spec: str, values: tuple[str, ...], file: Path) -> None:
    """Write a spec of the inputs of SPEC that have each VALUE (feature=value) or lack it (feature!=value)."""
    from compas_ci.generation.export import export
    from compas_ci.generation.generator import Generator
    from compas_ci.jobs.specs import named_model

    generator, chosen = Generator(named_model(spec)), Slice.of(values)
    generator.logic.check(chosen)
    generator.make(Recipe(0, chosen, 0))  # Fandango would search an empty slice for ever.
    written = export(generator.model, chosen)
    _write(file, written.text, generator.model.grammar.files)
    for note in written.notes:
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
    from compas_ci.generation.generator import Generator
    from compas_ci.jobs.generate import write_corpus, write_suite
    from compas_ci.jobs.specs import named_model

    generator, chosen, suite = Generator(named_model(spec)), Slice.of(values), None
    suffix = "." + Path(generator.model.grammar.files[0][0]).stem
    with progress() as show:
        if strength:
            suite = write_suite(generator, chosen, strength, count or 1, seed, folder, suffix, mutated, show)
            corpus = suite.corpus
        else:
            corpus = write_corpus(generator, [chosen], count or _DEFAULT_COUNT, seed, folder, suffix, mutated, show)
    for warning in corpus.warnings:
        warn(f"warning: {warning}")
    say(f"Wrote {plural(corpus.size, 'input')} and labels.jsonl to {folder}.")
    if suite:
        noun = "pair" if strength == 2 else "triple"
        if count and count < corpus.size:
            warn(f"warning: -n {count} is too few to cover every {noun}, so all {corpus.size} were written.")
        say(f"They come from {plural(suite.slices, 'slice')}; their labels cover {plural(suite.covered, noun)}.")
        if suite.empty:
            say(f"No input was found for {plural(len(suite.empty), 'combination')} that the rules have room for:")
            say("\n".join(f"  {one}" for one in suite.empty))


COMMANDS = [features, slice_, generate]
