"""A guess always comes with its evidence, which the user gets to see."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Guess(Generic[T_co]):
    value: T_co
    evidence: str
    """A clause that can follow "because"."""

    def told(self, what: str) -> str:
        return f"Guessed {what}, because {self.evidence}."
