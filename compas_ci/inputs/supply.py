"""Recipes in, inputs out, and inputs as the cases that a worker takes."""

import math
import time
from collections.abc import Iterable, Mapping
from functools import cached_property

from compas_ci.config import Scalar, Subject
from compas_ci.errors import EmptySlice
from compas_ci.execution.client import Case
from compas_ci.generation.generator import Generator, Input
from compas_ci.model.slices import Recipe, Slice

_PROBES = 16
"""Enough to make a parser import most of what it imports lazily, and few enough to take no time."""


class Supply:
    """Makes a subject's inputs, and remembers which slices turned out to have none."""

    def __init__(self, subject: Subject, generator: Generator) -> None:
        self.subject = subject
        self.generator = generator
        self.model = generator.model
        self.empty: dict[Slice, str] = {}
        """Each slice without inputs, with the reason."""
        self._settings = {
            name: [(self.model.bit[f"{name}={label}"], setting) for label, setting in settings.items()]
            for name, settings in subject.options.items()
        }
        self.options_mask = sum(bit for settings in self._settings.values() for bit, _ in settings)
        """The values that are not in an input's bytes."""
        self._made: set[Slice] = set()

    def make(self, recipes: Iterable[Recipe], deadline: float = math.inf) -> list[Input]:
        made = []
        with self.generator.batch():
            for recipe in recipes:
                if time.monotonic() > deadline:
                    break
                if recipe.slice in self.empty:
                    continue
                try:
                    made.append(self.generator.make(recipe))
                    self._made.add(recipe.slice)
                except EmptySlice as error:
                    if recipe.slice not in self._made:
                        self.empty[recipe.slice] = str(error)
        return made

    def note_empty(self, empty: Mapping[Slice, str]) -> None:
        """Takes over what another lane found."""
        self.empty.update(empty)

    def options(self, mask: int) -> dict[str, Scalar]:
        """The harness's keyword arguments. A user's own file gets each option's first setting."""
        return {
            name: next((setting for bit, setting in settings if bit & mask), settings[0][1])
            for name, settings in self._settings.items()
        }

    def mask_of(self, options: Mapping[str, Scalar]) -> int:
        """The values of some keyword arguments. They are compared by `repr`, since `1 == True`."""
        return sum(
            bit
            for name, given in options.items()
            for bit, setting in self._settings.get(name, ())
            if repr(given) == repr(setting)
        )

    def case(self, data: bytes, mask: int, traced: bool = False) -> Case:
        return Case(data, self.options(mask) if self._settings else {}, traced)

    def cases(self, made: Iterable[Input], traced: bool = False) -> list[Case]:
        return [self.case(one.data, one.mask, traced) for one in made]

    @cached_property
    def probes(self) -> list[Case]:
        """The first inputs of every worker. They are always the same, and so is its state after them."""
        return self.cases(self.generator.make(Recipe(0, Slice(), index)) for index in range(_PROBES))

    def each_value(self) -> list[Case]:
        """More probes, for a subject that only a few inputs suit."""
        return self.cases(self.make(Recipe(0, Slice((value,)), 0) for value in self.model.values))

    def possible(self, chosen: Slice) -> bool:
        if any(value not in self.model.bit for value in (*chosen.required, *chosen.forbidden)):
            return False
        try:
            self.generator.tools(chosen)
        except EmptySlice:
            return False
        return True

    def value_slices(self) -> list[Slice]:
        """A slice for each value that can have inputs."""
        slices = (Slice((value,)) for value in self.model.values)
        return [chosen for chosen in slices if self.possible(chosen)]
