"""Recipes in, inputs out, and inputs as the cases that a worker takes."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from random import Random

from compas_ci.config import Scalar, Subject
from compas_ci.errors import CompasError, EmptySlice
from compas_ci.execution.client import Case
from compas_ci.featuremap.association import Association
from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.generation.generator import Generator, Input, Portion
from compas_ci.generation.sequences import SequenceGenerator
from compas_ci.model.derivation import NO_TREE, Node, whole_bytes
from compas_ci.model.slices import PATCH, Edit, Recipe, Slice, Step
from compas_ci.samples.stock import Stock, Trust
from compas_ci.samples.trimming import pieces_of

_PROBES = 16
"""Enough to make a parser import most of what it imports lazily, and few enough to take no time."""
_FURTHER_PROBES = 1000
"""Samples. Most literals of some test suites are no inputs."""
_LONGEST_PROBE = 1 << 14
"""In bytes, where there is a choice. The probes' time sets the brief limit."""
_PATCHED = 0.3
"""The share of a derivation's edits that go to its bytes: only those can say what the spec lacks."""
_VARIED = 0.4
"""The share of a valid derivation's other edits that keep it valid."""
_MOST_STEPS = 6
"""A derivation is made by replaying its steps, so each one costs."""
LIGHT = 400
"""In bytes. Trimming a smaller input gains little."""
_BEYOND_NEED = 1.3
"""The smallest input at a line may lack an entry that the line reads."""
_THINNED = 0.85
"""Of its size. A derivation that keeps more is not worth a run."""


def no_spec(subject: Subject) -> CompasError:
    return CompasError(f"{subject.place}: this needs a `spec`, and `{subject.name}` has only samples.")


class Supply:
    """A subject's inputs, whether they come from its spec or from its samples."""

    def __init__(
        self, subject: Subject, generator: Generator | None, stock: Stock | None = None, skipped: Mapping[str, int] = {}
    ) -> None:
        """`skipped` counts, by reason, the files and literals of `tests` that were left out."""
        self.subject = subject
        self.has_spec = generator is not None
        self._generator = generator
        self.sequences = generator if isinstance(generator, SequenceGenerator) else None
        """The generator, if the spec is a protocol's."""
        self.stock = stock or Stock(self.generator.model)
        self.model = self.stock.model
        self.skipped = skipped
        self.warnings = generator.model.warnings if generator else ()
        self._derived: dict[str, bool] = {}
        self.empty: dict[Slice, str] = {}
        """Each slice without inputs, with the reason."""
        self._settings = {
            name: [(self.model.bit[f"{name}={label}"], setting) for label, setting in settings.items()]
            for name, settings in subject.options.items()
        }
        self.options_mask = sum(bit for settings in self._settings.values() for bit, _ in settings)
        """The values that are not in an input's bytes."""
        self._made: set[Slice] = set()

    @property
    def generator(self) -> Generator:
        """For what only a spec can do."""
        if self._generator is None:
            raise no_spec(self.subject)
        return self._generator

    def handy(self, needed: int | None = None) -> int:
        """The size up to which an input is cheap, if it takes `needed` bytes to reach a change."""
        if self.has_spec and needed is not None:
            return max(LIGHT, int(_BEYOND_NEED * needed))
        return sys.maxsize if self.has_spec and not self.stock.specimens else self.stock.handy

    def batch(self) -> AbstractContextManager[None]:
        """Makes many inputs in a row cheaper."""
        return self._generator.series() if self._generator else nullcontext()

    def _has_derivation(self, recipe: Recipe) -> bool:
        if not self._generator or PATCH in recipe.steps:
            return False
        if recipe.sample and recipe.sample not in self._derived:
            self._derived[recipe.sample] = bool(self._generator.parse(self.stock.specimens[recipe.sample].data))
        return self._derived.get(recipe.sample, True)

    def make_one(self, recipe: Recipe) -> Input:
        """Raises `EmptySlice`."""
        return self.generator.make(recipe) if self._has_derivation(recipe) else self.stock.make(recipe)

    def make(self, recipes: Iterable[Recipe], deadline: float = math.inf) -> list[Input]:
        made = []
        with self.batch():
            for recipe in recipes:
                if time.monotonic() > deadline:
                    break
                if recipe.slice in self.empty:
                    continue
                try:
                    made.append(self.make_one(recipe))
                    self._made.add(recipe.slice)
                except EmptySlice as error:
                    if recipe.slice not in self._made:
                        self.empty[recipe.slice] = str(error)
        return made

    def make_plain(self, recipes: Iterable[Recipe]) -> list[Input]:
        """Without their derivations."""
        return [replace(made, tree=NO_TREE) for made in self.make(recipes)]

    def edit(self, parent: Input, rng: Random, kin: Callable[[], bytes], confined: bool = False) -> Input:
        """A child for a search; if `confined`, in its parent's slice. `kin` draws another input to take parts from."""
        recipe = parent.recipe
        if not self._has_derivation(recipe) or rng.random() < _PATCHED:
            return self.stock.edit(
                parent, replace(recipe, steps=(PATCH,)), rng, recipe.slice if confined else Slice(), kin
            )
        edit = Edit.VARY if not recipe.mutated and rng.random() < _VARIED else Edit.MUTATE
        steps = (*recipe.steps[: _MOST_STEPS - 1], Step(edit, rng.getrandbits(48)))
        return self.generator.make(replace(recipe, steps=steps))

    def trimmed(self, whole: Input) -> list[Input]:
        """Much smaller inputs, one of which may still reach what the whole does. A mutant's are valid."""
        recipe = whole.recipe
        if recipe.sample:
            return [self.stock.patched(whole, piece) for piece in pieces_of(whole.data)]
        recipe = replace(recipe, steps=tuple(takewhile(lambda step: not step.damages, recipe.steps)))
        if len(recipe.steps) >= _MOST_STEPS // 2:
            return []
        thin = self.make_plain(recipe.then(Step(Edit.THIN, number)) for number in range(self.generator.thinnings))
        return list({one.data: one for one in thin if len(one.data) < _THINNED * len(whole.data)}.values())

    def portions(self, data: bytes) -> list[Portion]:
        return self._generator.portions(data) if self._generator else [Portion(data)]

    def derivation(self, recipe: Recipe | None, data: bytes) -> Node | None:
        """Of an input that was made earlier, or without a recipe, of a file."""
        if not self._generator or (recipe and not self._has_derivation(recipe)):
            return None
        tree = self._generator.make(recipe).tree if recipe else self._generator.parse(data)
        return tree if tree and tree.kids and whole_bytes(tree.data) == data else None

    def trust(self, recipe: Recipe) -> Trust:
        """Whether the recipe's input is valid."""
        if recipe.mutated:
            return Trust.MUTATED
        return self.stock.specimens[recipe.sample].trust if recipe.sample else Trust.VALID

    def record(self, evidence: Evidence, made: Input, points: Iterable[int], accepted: bool) -> None:
        if not self.has_spec:
            evidence.add_unspecified(made.recipe, len(made.data), made.mask, points, accepted)
            return
        trust = self.trust(made.recipe)
        valid = accepted if trust == Trust.UNKNOWN else trust == Trust.VALID
        evidence.add(made.recipe, len(made.data), made.mask, points, accepted, valid)

    def attribution(self, evidence: Evidence) -> Attribution:
        return (Attribution if self.has_spec else Association)(evidence, self.model.bit)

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

    def _settled_samples(self) -> list[Recipe]:
        """Not the change's own, and the short ones first."""
        specimens = sorted(self.stock.specimens.values(), key=lambda one: (one.is_new, len(one.data) > _LONGEST_PROBE))
        return [Recipe(0, Slice(), 0, sample=one.name) for one in specimens]

    @cached_property
    def probes(self) -> list[Case]:
        """The first inputs of every worker. They are always the same, and so is its state after them."""
        drawn = [Recipe(0, Slice(), index) for index in range(_PROBES)]
        return self.cases(map(self.make_one, drawn if self.has_spec else self._settled_samples()[:_PROBES]))

    def each_value(self) -> list[Case]:
        """More probes, for a subject that only a few inputs suit."""
        if not self.has_spec:
            return self.cases(self.make(self._settled_samples()[:_FURTHER_PROBES]))
        return self.cases(self.make(Recipe(0, Slice((value,)), 0) for value in self.model.values))

    def typical(self, chosen: Slice, index: int) -> Recipe:
        """An input that is as the map's were. Without a spec that is a sample, since an edit may spoil it."""
        names = [] if self.has_spec else self.stock.within(chosen)
        return Recipe(0, chosen, index, sample=names[index % len(names)] if names else "")

    def check(self, chosen: Slice) -> None:
        """Raises `EmptySlice`, with the reason, if the slice is impossible."""
        if self._generator:
            self._generator.tools(chosen)
        else:
            self.stock.check(chosen)

    def possible(self, chosen: Slice) -> bool:
        if any(value not in self.model.bit for value in (*chosen.required, *chosen.forbidden)):
            return False
        try:
            self.check(chosen)
        except EmptySlice:
            return False
        return True

    def value_slices(self) -> list[Slice]:
        """A slice for each value that can have inputs."""
        slices = (Slice((value,)) for value in self.model.values)
        return [chosen for chosen in slices if self.possible(chosen)]
