"""`compas slice`: a slice as a spec of its own, for stock Fandango."""

from collections.abc import Sequence
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.generation.export import export
from compas_ci.inputs.specs import resolve, write_beside
from compas_ci.model.slices import Recipe, Slice


def write_slice(spec: str, values: Sequence[str], file: Path) -> Sequence[str]:
    """Returns notes on what the written spec does otherwise."""
    generator = resolve(spec).generator()
    if generator.model.order:
        raise CompasError(f"{spec}: a protocol's slice cannot be written as a spec. `compas generate` draws from it.")
    chosen = Slice.of(values)
    generator.logic.check(chosen)
    generator.make(Recipe(0, chosen, 0))  # Fandango would search an empty slice for ever.
    exported = export(generator.model, chosen)
    write_beside(generator.model, file, exported.text)
    return exported.notes
