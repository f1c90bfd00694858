"""A subject's samples as a source of inputs: from a recipe to a sample, or to an edit of one."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache, partial
from random import Random

from compas_ci.errors import EmptySlice
from compas_ci.features.model import Values
from compas_ci.generation.generator import Input
from compas_ci.model.derivation import NO_TREE, bits_of
from compas_ci.model.slices import PATCH, Edit, Recipe, Slice, Step
from compas_ci.samples.cutting import cut
from compas_ci.samples.editing import edited
from compas_ci.samples.labels import Labels
from compas_ci.samples.material import Draw, Material, cheap

_TRIES = 8
"""Edits that may lose a value of the slice before the parent is taken as it is."""
_OTHER_OPTIONS = 0.3
"""The share of edits that draw the harness's options anew."""


class Trust(Enum):
    """Whether a sample is a valid input."""

    VALID = auto()
    """The user says so."""
    UNKNOWN = auto()
    """The base decides."""
    MUTATED = auto()


@dataclass(frozen=True)
class Specimen:
    """A sample as a stock holds it."""

    name: str
    data: bytes
    trust: Trust
    origin: tuple[str, ...] = ()
    """The values that its edits inherit."""
    is_new: bool = False


class Stock:
    def __init__(
        self,
        model: Values,
        specimens: Iterable[Specimen] = (),
        material: Material | None = None,
        options: Sequence[Sequence[int]] = (),
        tell: Callable[[bytes], int] = lambda _data: 0,
        edit: Callable[[bytes, Draw], bytes] = edited,
    ) -> None:
        """`options` has the masks of each option's settings. `tell` gives the values that some bytes show."""
        self.specimens = {one.name: one for one in specimens}
        self.model = model
        self.material = material or Material()
        self.handy = self.material.handy
        self.options = options
        self._tell = tell
        self._edited = edit
        self._labels = model if isinstance(model, Labels) else None
        self._rng = Random()
        self._setting_bits = sum(map(sum, options))
        self.within = lru_cache(maxsize=4096)(self._within)
        self._parent = lru_cache(maxsize=256)(self.make)

    @cached_property
    def _masks(self) -> dict[str, int]:
        known = self.model.bit
        return {
            name: self.model.mask(value for value in one.origin if value in known) | self._tell(one.data)
            for name, one in self.specimens.items()
        }

    @cached_property
    def _holders(self) -> dict[int, list[str]]:
        """The samples that have each value."""
        holders: dict[int, list[str]] = {}
        for name, mask in self._masks.items():
            for bit in bits_of(mask):
                holders.setdefault(bit, []).append(name)
        return holders

    def _within(self, chosen: Slice) -> list[str]:
        """The names of the samples in a slice, whatever it says of options."""
        required = self.model.mask(chosen.required) & ~self._setting_bits
        forbidden = self.model.mask(chosen.forbidden) & ~self._setting_bits
        names = min((self._holders.get(bit, []) for bit in bits_of(required)), key=len, default=list(self.specimens))
        return [name for name in names if self._masks[name] & (required | forbidden) == required]

    def relabelled(self, data: bytes, mask: int) -> int:
        """The values of other bytes that come from an input with this mask."""
        return mask & ~self._labels.words_mask | self._labels.told(data) if self._labels else mask

    def patched(self, parent: Input, data: bytes) -> Input:
        return Input(replace(parent.recipe, steps=(PATCH,)), NO_TREE, data, self.relabelled(data, parent.mask))

    def _starts(self, chosen: Slice) -> list[str]:
        """Where no sample has the slice's words, an edit puts them in."""
        words = self._labels.words if self._labels else {}
        rest = tuple(value for value in chosen.required if value not in words)
        return self.within(chosen) or self.within(Slice(rest, chosen.forbidden))

    def _settings(self, chosen: Slice) -> list[list[int]]:
        """For each option, the settings that the slice allows."""
        required = self.model.mask(chosen.required)
        forbidden = self.model.mask(chosen.forbidden)
        allowed = [[bit for bit in bits if not bit & forbidden] for bits in self.options]
        return [[bit for bit in bits if not required & sum(bits) & ~bit] for bits in allowed]

    def check(self, chosen: Slice) -> None:
        """Raises `EmptySlice` if the slice has no input."""
        if not self._starts(chosen) or not all(self._settings(chosen)) or set(chosen.required) & set(chosen.forbidden):
            raise EmptySlice(f"{self.model.name}: no sample lies in the slice `{chosen}`.")

    def _seed(self, recipe: Recipe) -> None:
        text = f"{self.model.name}|{recipe.slice}|{recipe}"
        self._rng.seed(int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()))

    def _drawn(self, recipe: Recipe) -> Recipe:
        """A slice's inputs are edits of its samples."""
        self.check(recipe.slice)
        self._seed(replace(recipe, steps=()))
        draw = partial(self._rng.choice, self._starts(recipe.slice))
        name = cheap(draw, lambda name: len(self.specimens[name].data), self.handy, self._rng)
        return replace(recipe, sample=name, steps=(Step(Edit.MUTATE), *recipe.steps))

    def make(self, recipe: Recipe) -> Input:
        """The input's own recipe names its sample."""
        if not recipe.sample:
            recipe = self._drawn(recipe)
        if not recipe.steps:
            mask = self._masks[recipe.sample]
            own = (next((bit for bit in bits if bit & mask), bits[0]) for bits in self._settings(recipe.slice))
            return Input(recipe, NO_TREE, self.specimens[recipe.sample].data, mask & ~self._setting_bits | sum(own))
        parent = self._parent(replace(recipe, steps=recipe.steps[:-1]))
        self._seed(recipe)
        return self.edit(parent, recipe, self._rng, recipe.slice)

    def draw(self, rng: Random, kin: Callable[[], bytes] | None = None) -> Draw:
        return Draw(self.material, rng, kin)

    def edit(
        self, parent: Input, recipe: Recipe, rng: Random, chosen: Slice, kin: Callable[[], bytes] | None = None
    ) -> Input:
        """An edit that stays in a slice. With a spec, it keeps its parent's labels, as every mutant does."""
        draw = self.draw(rng, kin)
        mask = parent.mask
        if self.options and draw.chance(_OTHER_OPTIONS):
            mask = mask & ~self._setting_bits | sum(map(draw.one, self._settings(chosen)))
        if not self._labels:
            return Input(recipe, NO_TREE, self._edited(parent.data, draw), mask)
        required = self.model.mask(chosen.required)
        forbidden = self.model.mask(chosen.forbidden)
        for _ in range(_TRIES):
            data = edited(self._with_words(parent.data, required & ~parent.mask, draw), draw)
            mask = self.relabelled(data, mask)
            if mask & (required | forbidden) == required:
                return Input(recipe, NO_TREE, data, mask)
        return replace(parent, recipe=recipe)

    def _with_words(self, data: bytes, missing: int, draw: Draw) -> bytes:
        words = self._labels.words if self._labels else {}
        for value in self.model.labels(missing):
            structure = cut(data)
            data = structure.replace(*draw.token(structure), words.get(value, b""))
        return data
