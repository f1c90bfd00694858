"""The features of one spec, and the masks that stand for their values in a derivation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from compas_ci.errors import CompasError, did_you_mean
from compas_ci.features.order import Order, Succession
from compas_ci.model.derivation import FIRST_VALUE_BIT, KINDS, bits_of
from compas_ci.model.grammar import Expr
from compas_ci.model.shape import Shape
from compas_ci.model.slices import feature_of
from compas_ci.model.states import States
from compas_ci.spec.python import SpecPython
from compas_ci.spec.runtime import Runtime
from compas_ci.spec.unsteady import unsteady_warnings

_MOST_LISTED = 60

FeatureKind = Literal["alternative", "optional", "python", "order"]


@dataclass(frozen=True)
class Feature:
    name: str
    sides: tuple[str, ...]
    kind: FeatureKind
    rule: str
    """The rule that has the choice; for one hidden in Python, the function."""
    once: bool
    """No input makes this choice twice, so its values exclude each other."""

    @property
    def values(self) -> list[str]:
        return [f"{self.name}={side}" for side in self.sides]


class _Bits(dict[str, int]):
    """A value's name in release 1 can be looked up too, but is not listed."""

    def __init__(self, values: Sequence[str]) -> None:
        super().__init__((value, 1 << at) for at, value in enumerate(values, FIRST_VALUE_BIT))
        self.current: dict[str, str] = {}

    def __missing__(self, value: str) -> int:
        return self[self.current[value]]

    def __contains__(self, value: object) -> bool:
        return super().__contains__(value) or value in self.current


class Values:
    """Some features, with a bit for each of their values."""

    def __init__(self, name: str, features: Sequence[Feature]) -> None:
        self.name = name
        self.features = {feature.name: feature for feature in features}
        self.values = [value for feature in features for value in feature.values]
        self.bit = _Bits(self.values)
        self.former: dict[str, str] = {}
        """The name that release 1 had for a value, where that was another. Maps and users' slices may have it."""

    def also_call(self, value: str, former: str) -> None:
        if former not in self.bit:
            self.former[value] = former
            self.bit.current[former] = value

    def current(self, value: str) -> str:
        return self.bit.current.get(value, value)

    def mask(self, values: Iterable[str]) -> int:
        mask = 0
        for value in values:
            if value not in self.bit:
                raise CompasError(self._unknown(value))
            mask |= self.bit[value]
        return mask

    def labels(self, mask: int) -> list[str]:
        return sorted(self.values[bit.bit_length() - 1 - FIRST_VALUE_BIT] for bit in bits_of(mask & ~KINDS))

    def _unknown(self, value: str) -> str:
        name = feature_of(value)
        if feature := self.features.get(name):
            hint = did_you_mean(value, feature.values)
            sides = ", ".join(feature.sides[:_MOST_LISTED]) + (", …" if len(feature.sides) > _MOST_LISTED else "")
            return f"`{value}` is not a value of {self.name}.{hint} `{name}` has: {sides}."
        hint = did_you_mean(value, self.values) or did_you_mean(name, self.features)
        return f"{self.name} has no feature `{name}`.{hint} `compas features` lists them."


class FeatureModel(Values):
    def __init__(
        self,
        shape: Shape,
        python: SpecPython,
        features: Sequence[Feature],
        sides: Mapping[Expr | int | Succession, Sequence[str]],
        vocabularies: Mapping[str, int],
        data_choices: Sequence[str],
        states: States | None = None,
    ) -> None:
        self.shape, self.python, self.grammar = shape, python, shape.grammar
        super().__init__(shape.grammar.name, features)
        self.vocabularies = vocabularies
        """Alternatives of so many literals that they count as data, with their sizes."""
        self.data_choices = data_choices
        """The names of the spec's other choices that are taken for data."""
        masks = {site: tuple(self.bit[value] for value in values) for site, values in sides.items()}
        self.marks = {site: mask for site, mask in masks.items() if not isinstance(site, int | Succession)}
        ordered = {site: mask for site, mask in masks.items() if isinstance(site, Succession)}
        self.order = Order(states, ordered) if states else None
        """Only for a protocol spec."""
        self.hidden = [masks.get(at, ()) for at in range(len(python.choices))]
        self.call_masks: dict[Expr, int] = {
            call: sum({mask for at in sites for mask in self.hidden[at]}) for call, sites in python.call_choices.items()
        }
        """The hidden values that each generator might choose."""

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime(self.shape, self.python, self.marks, self.hidden)

    @cached_property
    def schema_fault(self) -> Callable[[bytes], str | None]:
        """Gives the keyword of the JSON Schema that an input breaks, though it follows the rules."""
        if not self.grammar.schemas:
            return lambda _data: None
        from compas_ci.spec.notations.schema_check import SchemaCheck  # Importing the validator takes a while.

        return SchemaCheck(self.grammar.schemas).fault

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        return (*self.grammar.warnings, *unsteady_warnings(self.grammar, self.python))

    def _unknown(self, value: str) -> str:
        name = feature_of(value)
        if name in self.features or name not in (*self.data_choices, *self.vocabularies):
            return super()._unknown(value)
        return (
            f"{self.name} has no feature `{name}`: that choice counts as data. To make it one, list it"
            " under `features: keep` of a subject, and name that subject."
        )
