"""Writing the inputs of some slices to a folder, with their labels."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count as counting
from pathlib import Path

from compas_ci.errors import EmptySlice
from compas_ci.features.model import FeatureModel, Values
from compas_ci.files import write_atomically
from compas_ci.generation.generator import Generator, Input
from compas_ci.model.slices import Recipe, Slice, feature_of
from compas_ci.progress import Progress

_MOST_REPEATS = 300
"""So many repeats in a row, beyond the number of inputs so far, mean that a slice has no further one to give."""
_MOST_MISSES = 3
"""So many failures in a row end a slice that has given inputs before."""
_MOST_REMEMBERED = 10_000
"""For each slice, to be written again. A slice that runs dry is far smaller."""
_LEAST_DIGITS = 4


@dataclass(frozen=True)
class Written:
    size: int
    masks: frozenset[int]
    """The labels of its inputs."""
    warnings: tuple[str, ...]


def different_inputs(generator: Generator, chosen: Slice, seed: int, mutated: bool = False) -> Iterator[Input]:
    """The inputs of a slice, each once. It ends only if the slice is tiny, or very hard to satisfy."""
    seen: set[int] = set()
    repeats = misses = 0
    if chosen.terms or generator.checker.clauses:
        generator.logic.check(chosen)
    for index in counting():
        try:
            made = generator.make(Recipe.fresh(seed, chosen, index, mutated))
        except EmptySlice:
            if not seen:
                raise
            misses += 1
            if misses == _MOST_MISSES:
                return
            continue
        misses = 0
        key = hash((made.data, made.mask))
        repeats = repeats + 1 if key in seen else 0
        if not repeats:
            seen.add(key)
            yield made
        elif repeats > _MOST_REPEATS + len(seen):
            return


@dataclass(frozen=True)
class Drawing:
    """Where the inputs that are written come from."""

    model: Values
    inputs: Callable[[Slice], Iterator[Input]]
    """Those of a slice, each once."""
    suffix: str
    """Of the files' names."""


def write_inputs(drawing: Drawing, slices: Sequence[Slice], count: int, folder: Path, show: Progress) -> Written:
    """Writes `count` inputs, taking turns among the slices.

    A tiny slice is gone through again rather than leave the folder short.
    """
    streams = [drawing.inputs(chosen) for chosen in slices]
    remembered: list[list[tuple[bytes, int]]] = [[] for _ in slices]
    digits = max(_LEAST_DIGITS, len(str(count - 1)))
    lines: list[str] = []
    masks: set[int] = set()
    tiny: dict[Slice, int] = {}
    for index in range(count):
        turn, at = divmod(index, len(slices))
        earlier = remembered[at]
        if fresh := next(streams[at], None):
            data, mask = fresh.data, fresh.mask
            if len(earlier) < _MOST_REMEMBERED:
                earlier.append((data, mask))
        else:
            data, mask = earlier[turn % len(earlier)]
            tiny[slices[at]] = len(earlier)
        masks.add(mask)
        name = f"{index:0{digits}d}.{drawing.suffix}"
        write_atomically(folder / name, data)
        lines.append(json.dumps({"file": name, "labels": drawing.model.labels(mask)}, ensure_ascii=False) + "\n")
        show("Generating", index + 1, count)
    write_atomically(folder / "labels.jsonl", "".join(lines))
    warnings = [_tiny(drawing.model, chosen, size) for chosen, size in tiny.items()]
    others = sum(name.partition(".")[0].isdigit() for name in os.listdir(folder)) - count
    if others > 0:
        warnings.append(f"{folder} also holds inputs from before, {others:,} in all, which labels.jsonl does not list.")
    return Written(count, frozenset(masks), tuple(warnings))


def _tiny(model: Values, chosen: Slice, size: int) -> str:
    rules = dict.fromkeys(model.features[feature_of(value)].rule for value in chosen.required)
    places = " and ".join(f"<{rule}>" for rule in rules or ["start"])
    where = f" (see {places})" if isinstance(model, FeatureModel) else ""
    what = f"The slice `{chosen}`" if chosen.terms else "The spec" if where else model.name
    return f"{what} gave only {size} different input{'s' * (size != 1)}{where}, so the corpus has repeats."
