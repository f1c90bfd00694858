"""Slices, and the recipes that name single inputs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from compas_ci.errors import CompasError


@dataclass(frozen=True, slots=True, order=True)
class Slice:
    """The inputs that have each `required` value at least once, and no `forbidden` one."""

    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()

    @staticmethod
    def of(terms: Iterable[str]) -> "Slice":
        """From terms such as `value=array` and `value!=string`."""
        required, forbidden = set[str](), set[str]()
        for term in terms:
            match = re.fullmatch(r"\s*([^=!\s]+)\s*(!?)=\s*([^=\s]+)\s*", term)
            if not match:
                raise CompasError(f"`{term}` is not a value. Write `feature=value` or `feature!=value`.")
            (forbidden if match[2] else required).add(f"{match[1]}={match[3]}")
        return Slice(tuple(sorted(required)), tuple(sorted(forbidden)))

    @property
    def terms(self) -> list[str]:
        return [*self.required, *(value.replace("=", "!=") for value in self.forbidden)]

    def __str__(self) -> str:
        return " ".join(self.terms)


def feature_of(value: str) -> str:
    return value.partition("=")[0]


class Edit(StrEnum):
    VARY = "v"
    """Draws one part again, so that the input stays valid."""
    THIN = "t"
    """Keeps one part, and makes the rest as small as it can be. The input stays valid. Only a run takes this step."""
    MUTATE = "m"
    PATCH = "p"
    """Edits the bytes by what a search has learnt. No recipe can repeat that, so none with this step is stored."""


class Step(NamedTuple):
    edit: Edit
    seed: int = 0

    @property
    def damages(self) -> bool:
        return self.edit in _DAMAGING

    def __str__(self) -> str:
        return f"{self.edit}{self.seed}"


MUTATION = Step(Edit.MUTATE)
"""The step from a fresh input to its first mutant."""
PATCH = Step(Edit.PATCH)
_DAMAGING = (Edit.MUTATE, Edit.PATCH)


@dataclass(frozen=True, slots=True, order=True)
class Recipe:
    """With a spec, this determines an input: the `index`th of a slice, then edited by `steps`."""

    seed: int
    slice: Slice
    index: int
    steps: tuple[Step, ...] = ()
    sample: str = ""
    """One of the user's own files, to start from in place of a drawn input."""

    @property
    def mutated(self) -> bool:
        return any(step.damages for step in self.steps)

    @staticmethod
    def fresh(seed: int, chosen: Slice, index: int, mutated: bool = False) -> "Recipe":
        """A drawn input, or its first mutant."""
        return Recipe(seed, chosen, index, (MUTATION,) if mutated else ())

    def then(self, step: Step) -> "Recipe":
        return replace(self, steps=(*self.steps, step))

    def __str__(self) -> str:
        start = f"@{self.sample}" if self.sample else self.slice
        return "~".join([f"{start}#{self.seed}.{self.index}", *map(str, self.steps)])

    @staticmethod
    def parse(text: str) -> "Recipe":
        match = re.fullmatch(r"(.*)#(-?\d{1,30})\.(\d{1,30})((?:~[vm]\d{1,30}){0,64})", text)
        if not match:
            raise CompasError(f"`{text}` is not the recipe of an input.")
        steps = tuple(Step(Edit(word[0]), int(word[1:])) for word in match[4].split("~")[1:])
        if match[1].startswith("@"):
            return Recipe(int(match[2]), Slice(), int(match[3]), steps, match[1][1:])
        return Recipe(int(match[2]), Slice.of(match[1].split()), int(match[3]), steps)
