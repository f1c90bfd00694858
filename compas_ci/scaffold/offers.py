"""What a package offers once it is imported, as the driver of a trial lists it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Method:
    name: str
    is_static: bool
    parameters: Sequence[str]
    required: int


@dataclass(frozen=True)
class Offer:
    module: str
    name: str
    kind: str
    """`function`, `class`, `error` for an exception that derives from no other of the package, or `other`."""
    home: str
    """The module that defines it as `own_name`, if that is known."""
    own_name: str
    parameters: Sequence[str] = ()
    required: int = 0
    methods: Sequence[Method] = ()
    is_iterable: bool = False

    @staticmethod
    def load(listed: Mapping[str, Any]) -> "Offer":
        methods = [Method(**method) for method in listed.get("methods", ())]
        return Offer(**{**listed, "methods": methods})

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def own_path(self) -> str:
        return f"{self.home}.{self.own_name}" if self.home else self.path
