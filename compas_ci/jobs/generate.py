"""`compas generate`: the inputs of a slice, or of a suite that covers combinations of values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from compas_ci.config import Scalar
from compas_ci.generation.twise import count_combinations, covering_slices
from compas_ci.inputs.accepted import sample_inputs
from compas_ci.inputs.specs import resolve
from compas_ci.inputs.supply import Supply
from compas_ci.inputs.writing import Drawing, Written, different_inputs, write_inputs
from compas_ci.model.slices import Slice
from compas_ci.progress import Progress


@dataclass(frozen=True)
class Request:
    spec: str
    values: Sequence[str]
    count: int
    seed: int
    mutated: bool


@dataclass(frozen=True)
class Suite:
    written: Written
    slices: int
    covered: int
    """The combinations of values that the labels show."""
    empty: tuple[Slice, ...]


def _drawing(request: Request) -> tuple[Supply, Drawing]:
    """With a spec, its inputs alone, under whatever name it was asked for."""
    resolved = resolve(request.spec)
    if not resolved.subject.spec:
        supply = resolved.supply()
        inputs = partial(sample_inputs, supply, resolved.layout, seed=request.seed, mutated=request.mutated)
        return supply, Drawing(supply.model, inputs, suffix=resolved.subject.name)
    generator = resolved.generator()
    inputs = partial(different_inputs, generator, seed=request.seed, mutated=request.mutated)
    suffix = Path(generator.model.grammar.files[0][0]).stem
    return Supply(resolved.subject, generator), Drawing(generator.model, inputs, suffix)


def labelled_inputs(request: Request) -> Iterator[tuple[bytes, tuple[str, ...], dict[str, Scalar]]]:
    """With their options. A slice that is impossible is refused at once, before any input is asked for."""
    supply, drawing = _drawing(request)
    chosen = Slice.of(request.values)
    supply.check(chosen)
    made = islice(drawing.inputs(chosen), request.count)
    return ((one.data, tuple(supply.model.labels(one.mask)), supply.options(one.mask)) for one in made)


def write_slice_inputs(request: Request, folder: Path, show: Progress) -> Written:
    _, drawing = _drawing(request)
    return write_inputs(drawing, [Slice.of(request.values)], request.count, folder, show)


def write_suite(request: Request, strength: int, folder: Path, show: Progress) -> Suite:
    """Writes more inputs than were asked for, if covering each combination of `strength` values takes more."""
    supply, drawing = _drawing(request)
    generator = supply.generator
    within = Slice.of(request.values)
    slices, empty = covering_slices(generator, strength, within, request.seed, partial(show, "Covering"))
    count = max(request.count, len(slices))
    written = write_inputs(drawing, slices, count, folder, show)
    wanted = {one: generator.model.mask(one.required) for one in empty}
    missing = (one for one, mask in wanted.items() if all(mask & ~labels for labels in written.masks))
    return Suite(written, len(slices), count_combinations(written.masks, strength), tuple(missing))
