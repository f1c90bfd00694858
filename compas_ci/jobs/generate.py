"""`compas generate`: the inputs of a slice, or of a suite that covers combinations of values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from compas_ci.config import Scalar
from compas_ci.generation.twise import count_combinations, covering_slices
from compas_ci.inputs.specs import resolve
from compas_ci.inputs.supply import Supply
from compas_ci.inputs.writing import Written, different_inputs, write_inputs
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


def labelled_inputs(request: Request) -> Iterator[tuple[bytes, tuple[str, ...], dict[str, Scalar]]]:
    """With their options. A slice that is impossible is refused at once, before any input is asked for."""
    resolved = resolve(request.spec)
    generator = resolved.generator()
    supply = Supply(resolved.subject, generator)
    chosen = Slice.of(request.values)
    generator.tools(chosen)
    made = islice(different_inputs(generator, chosen, request.seed, request.mutated), request.count)
    return ((one.data, tuple(generator.model.labels(one.mask)), supply.options(one.mask)) for one in made)


def write_slice_inputs(request: Request, folder: Path, show: Progress) -> Written:
    generator = resolve(request.spec).generator()
    slices = [Slice.of(request.values)]
    return write_inputs(generator, slices, request.count, request.seed, request.mutated, folder, show)


def write_suite(request: Request, strength: int, folder: Path, show: Progress) -> Suite:
    """Writes more inputs than were asked for, if covering each combination of `strength` values takes more."""
    generator = resolve(request.spec).generator()
    within = Slice.of(request.values)
    slices, empty = covering_slices(generator, strength, within, request.seed, partial(show, "Covering"))
    count = max(request.count, len(slices))
    written = write_inputs(generator, slices, count, request.seed, request.mutated, folder, show)
    wanted = {one: generator.model.mask(one.required) for one in empty}
    missing = (one for one, mask in wanted.items() if all(mask & ~labels for labels in written.masks))
    return Suite(written, len(slices), count_combinations(written.masks, strength), tuple(missing))
