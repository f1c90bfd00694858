"""Writing a corpus: the inputs of some slices, and their labels."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import count as counting
from pathlib import Path

from compas_ci.files import write_atomically
from compas_ci.generation.generator import Generator, Input
from compas_ci.model.slices import Recipe, Slice

PATIENCE = 300
"""So many repeats in a row mean that a slice has no further input to give."""


def different_inputs(generator: Generator, chosen: Slice, seed: int, mutated: bool = False) -> Iterator[Input]:
    """The inputs of a slice, each once. It ends only if the slice is tiny."""
    seen, repeats = set(), 0
    generator.logic.check(chosen)
    for index in counting():
        made = generator.make(Recipe(seed, chosen, index, ("m0",) if mutated else ()))
        repeats = repeats + 1 if (key := hash((made.data, made.mask))) in seen else 0
        if not repeats:
            seen.add(key)
            yield made
        elif repeats > PATIENCE + len(seen):
            return


def write_corpus(
    generator: Generator,
    slices: Sequence[Slice],
    count: int,
    seed: int,
    folder: Path,
    suffix: str = "",
    mutated: bool = False,
    advance: Callable[[int], None] = lambda _done: None,
) -> list[str]:
    """Writes `count` inputs, taking turns among the slices. Returns what the user should be told.

    A tiny slice is gone through again rather than leave the corpus short.
    """
    streams = [different_inputs(generator, chosen, seed, mutated) for chosen in slices]
    made: list[list[tuple[bytes, list[str]]]] = [[] for _ in slices]
    lines, tiny = [], {}
    for index in range(count):
        turn, at = divmod(index, len(slices))
        if fresh := next(streams[at], None):
            data, labels = fresh.data, generator.model.labels(fresh.mask)
            made[at] += [(data, labels)] if len(made[at]) < 10_000 else []
        else:
            data, labels = made[at][turn % len(made[at])]
            tiny[slices[at]] = len(made[at])
        name = f"{index:0{max(4, len(str(count - 1)))}d}{suffix}"
        write_atomically(folder / name, data)
        lines.append(json.dumps({"file": name, "labels": labels}, ensure_ascii=False) + "\n")
        advance(1)
    write_atomically(folder / "labels.jsonl", "".join(lines))
    return [_tiny(generator, chosen, size) for chosen, size in tiny.items()]


def _tiny(generator: Generator, chosen: Slice, size: int) -> str:
    rules = dict.fromkeys(generator.model.features[value.partition("=")[0]].rule for value in chosen.required)
    where = " and ".join(f"<{rule}>" for rule in rules or ["start"])
    what = f"The slice `{chosen}`" if chosen.terms else "The spec"
    return f"{what} gave only {size} different input{'s' * (size != 1)} (see {where}), so the corpus has repeats."
