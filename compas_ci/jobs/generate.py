"""Writing a corpus: the inputs of some slices, and their labels."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count as counting
from pathlib import Path

from compas_ci.errors import EmptySlice
from compas_ci.files import write_atomically
from compas_ci.generation.generator import Generator, Input
from compas_ci.generation.twise import count_combinations, covering_slices
from compas_ci.model.slices import Recipe, Slice

PATIENCE = 300
"""So many repeats in a row mean that a slice has no further input to give."""
_MISSES = 3
"""So many failures in a row end a slice that has given inputs before."""

Show = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Corpus:
    size: int
    masks: frozenset[int]
    """The labels of its inputs."""
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Suite:
    corpus: Corpus
    slices: int
    covered: int
    """The combinations of values that the labels show."""
    empty: tuple[Slice, ...]


def different_inputs(generator: Generator, chosen: Slice, seed: int, mutated: bool = False) -> Iterator[Input]:
    """The inputs of a slice, each once. It ends only if the slice is tiny, or very hard to satisfy."""
    seen, repeats, misses = set[int](), 0, 0
    generator.logic.check(chosen)
    for index in counting():
        try:
            made, misses = generator.make(Recipe.fresh(seed, chosen, index, mutated)), 0
        except EmptySlice:
            if not seen:
                raise
            if (misses := misses + 1) == _MISSES:
                return
            continue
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
    show: Show = lambda _task, _done, _total: None,
) -> Corpus:
    """Writes `count` inputs, taking turns among the slices.

    A tiny slice is gone through again rather than leave the corpus short.
    """
    streams = [different_inputs(generator, chosen, seed, mutated) for chosen in slices]
    made: list[list[tuple[bytes, list[str]]]] = [[] for _ in slices]
    lines, tiny, masks = [], {}, set()
    for index in range(count):
        turn, at = divmod(index, len(slices))
        if fresh := next(streams[at], None):
            data, labels = fresh.data, generator.model.labels(fresh.mask)
            masks.add(fresh.mask)
            made[at] += [(data, labels)] if len(made[at]) < 10_000 else []
        else:
            data, labels = made[at][turn % len(made[at])]
            tiny[slices[at]] = len(made[at])
        name = f"{index:0{max(4, len(str(count - 1)))}d}{suffix}"
        write_atomically(folder / name, data)
        lines.append(json.dumps({"file": name, "labels": labels}, ensure_ascii=False) + "\n")
        show("Generating", index + 1, count)
    write_atomically(folder / "labels.jsonl", "".join(lines))
    warnings = [_tiny(generator, chosen, size) for chosen, size in tiny.items()]
    if (others := sum(name.partition(".")[0].isdigit() for name in os.listdir(folder)) - count) > 0:
        warnings.append(f"{folder} also holds inputs from before, {others:,} in all, which labels.jsonl does not list.")
    return Corpus(count, frozenset(masks), tuple(warnings))


def write_suite(
    generator: Generator,
    within: Slice,
    strength: int,
    count: int,
    seed: int,
    folder: Path,
    suffix: str = "",
    mutated: bool = False,
    show: Show = lambda _task, _done, _total: None,
) -> Suite:
    """Writes at least `count` inputs, and more if covering each combination of `strength` values takes more."""
    slices, empty = covering_slices(generator, strength, within, seed, lambda *at: show("Covering", *at))
    corpus = write_corpus(generator, slices, max(count, len(slices)), seed, folder, suffix, mutated, show)
    wanted = {one: generator.model.mask(one.required) for one in empty}
    missing = (one for one, mask in wanted.items() if all(mask & ~labels for labels in corpus.masks))
    return Suite(corpus, len(slices), count_combinations(corpus.masks, strength), tuple(missing))


def _tiny(generator: Generator, chosen: Slice, size: int) -> str:
    rules = dict.fromkeys(generator.model.features[value.partition("=")[0]].rule for value in chosen.required)
    where = " and ".join(f"<{rule}>" for rule in rules or ["start"])
    what = f"The slice `{chosen}`" if chosen.terms else "The spec"
    return f"{what} gave only {size} different input{'s' * (size != 1)} (see {where}), so the corpus has repeats."
