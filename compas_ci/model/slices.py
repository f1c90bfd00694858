"""Slices, and the recipes that name single inputs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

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


@dataclass(frozen=True, slots=True, order=True)
class Recipe:
    """With a spec, this determines an input: the `index`th of a slice, then edited by `steps`.

    A step is a letter and a number that seeds it: `v` draws one part again, so that the input
    stays valid, and `m` mutates one.
    """

    seed: int
    slice: Slice
    index: int
    steps: tuple[str, ...] = ()
    sample: str = ""
    """One of the user's own files, to start from in place of a drawn input."""

    @property
    def mutated(self) -> bool:
        return any(step[0] == "m" for step in self.steps)

    def then(self, step: str) -> "Recipe":
        return replace(self, steps=(*self.steps, step))

    def __str__(self) -> str:
        return "~".join([f"{'@' + self.sample if self.sample else self.slice}#{self.seed}.{self.index}", *self.steps])

    @staticmethod
    def parse(text: str) -> "Recipe":
        match = re.fullmatch(r"(.*)#(-?\d{1,30})\.(\d{1,30})((?:~[vm]\d{1,30}){0,64})", text)
        if not match:
            raise CompasError(f"`{text}` is not the recipe of an input.")
        steps = tuple(match[4].split("~")[1:])
        if match[1].startswith("@"):
            return Recipe(int(match[2]), Slice(), int(match[3]), steps, match[1][1:])
        return Recipe(int(match[2]), Slice.of(match[1].split()), int(match[3]), steps)
