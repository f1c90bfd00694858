"""From a recipe to a labelled input."""

import gc
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from time import monotonic
from typing import NamedTuple

from compas_ci.errors import EmptySlice
from compas_ci.features.logic import Logic
from compas_ci.features.model import FeatureModel
from compas_ci.generation.drawing import Drawer, State
from compas_ci.generation.editing import Editor, editable
from compas_ci.generation.fallback import Fallback, can_relabel
from compas_ci.generation.lean import Habits, LeanDrawer, LeanSteering
from compas_ci.generation.least import Least
from compas_ci.generation.mutation import Mutator
from compas_ci.generation.repair import Repairer, Unsolved
from compas_ci.generation.steering import Steering
from compas_ci.generation.thinning import WAYS, Thinner, parts_of
from compas_ci.generation.vocabulary import Vocabulary
from compas_ci.model.derivation import BYTES, KINDS, Node, Path, node_at, whole_bytes
from compas_ci.model.grammar import Alt, Call, Pattern, Repeat
from compas_ci.model.slices import Edit, Recipe, Slice
from compas_ci.spec.checking import Checker
from compas_ci.spec.parsing import TooHard
from compas_ci.spec.runtime import Discard, Overdue

ATTEMPTS = 200
"""Fresh derivations that are tried for one input."""
REPAIRS = 40
"""Of those, the ones whose repair may fail."""
_FIRST_BUDGET, _LAST_BUDGET = 40, 12_000
"""The checker's work for one repair. A fresh start often beats a long search, so it only grows as starts fail."""
_PLAIN_STARTS = 6
"""So many fresh derivations are repaired by drawing alone, which gives more varied inputs than aiming."""
_MOST_SHARED = 3
"""A slice of more values gets a drawer of its own, or their placement would depend on the slices before it."""
LONGEST_PARSED = 8192
_MOST_PLACEMENTS = 125
"""For each value. A long run meets ever new pairs of values; past this, all that was worked out is freed."""
_FUELS = (4, 8, 8, 16, 16, 32, 64)
_SMALL_FUELS = (0, 2, 4, 8)
"""Once plain starts have failed: a small input has few places at which a clause can fail, and is quick to check."""
_LARGE_EVERY = 4
"""Some starts keep their usual size all the same, since a clause may ask for a large input."""


@dataclass(frozen=True, slots=True)
class Input:
    recipe: Recipe
    tree: Node
    data: bytes
    mask: int
    """Its values; for a mutated input, those of the valid one that it came from."""
    drag: int = 1
    """It is known to take so many times as long as inputs usually do."""

    @property
    def weight(self) -> int:
        """About what it costs to run, in bytes."""
        return len(self.data) * self.drag


class Portion(NamedTuple):
    """What the code under test gets at a time: the whole input, or one message."""

    data: bytes
    put: Callable[[bytes], bytes] = bytes
    """The whole input with other bytes here."""


@dataclass(frozen=True, slots=True)
class Tools:
    """What drawing inside one slice takes."""

    required: int
    drawer: Drawer
    repairer: Repairer


class Generator:
    thinnings = WAYS
    """The ways to thin a derivation out."""

    def __init__(self, model: FeatureModel, salt: str = "", samples: Mapping[str, bytes] | None = None) -> None:
        """`salt` is the subject's name, so that subjects with one spec get different inputs."""
        self.model, self._salt, self.samples = model, salt, samples or {}
        self.parse = lru_cache(maxsize=256)(self._parse)
        self.runtime, self.editor = model.runtime, Editor(model)
        self.checker = Checker(self.runtime)
        self.state = State()
        self._light_tools = lru_cache(maxsize=2 * len(model.values) + 256)(self._tools)
        self._heavy_tools = lru_cache(maxsize=256)(self._tools)
        self._drawer = lru_cache(maxsize=64)(self._new_drawer)
        self._least = lru_cache(maxsize=1)(partial(Least, model))
        self._parent = lru_cache(maxsize=256)(self._make)
        self.habits = Habits()
        self._vocabulary = Vocabulary(model, ())

    def adopt(self, habits: Habits) -> None:
        """From here on, a recipe gives another input. Only for a grammar in another notation."""
        if habits.words != self.habits.words:
            self._vocabulary = Vocabulary(self.model, habits.words)
        self.habits = habits
        for cached in (self._light_tools, self._heavy_tools, self._drawer, self._parent):
            cached.cache_clear()

    def _new_drawer(self, forbidden: int) -> Drawer:
        if not self.model.grammar.is_borrowed:
            return Drawer(Steering(self.model, forbidden), self.state)
        return LeanDrawer(LeanSteering(self.model, forbidden, self.habits.refused), self.state, self._vocabulary)

    @cached_property
    def logic(self) -> Logic:
        return Logic(self.model)

    @cached_property
    def _mutator(self) -> Mutator:
        return Mutator(self.model, self.editor, self.state.rng)

    @cached_property
    def _fallback(self) -> Fallback | None:
        return Fallback(self.model, self.checker) if self.checker.clauses and can_relabel(self.model) else None

    def steering(self, forbidden: int) -> Steering:
        return Steering(self.model, forbidden)

    def _shed(self, drawer: Drawer) -> None:
        if drawer.steering.remembered > _MOST_PLACEMENTS * max(len(self.model.values), 150):
            self._light_tools.cache_clear()
            self._heavy_tools.cache_clear()
            self._drawer.cache_clear()
            gc.collect()

    def tools(self, chosen: Slice) -> Tools:
        """Raises `EmptySlice`, with the reason, if the slice is impossible."""
        return (self._light_tools if len(chosen.required) <= _MOST_SHARED else self._heavy_tools)(chosen)

    def _tools(self, chosen: Slice) -> Tools:
        model = self.model
        required, forbidden = model.mask(chosen.required), model.mask(chosen.forbidden)
        if self.checker.clauses and self.logic.lifted:
            forbidden = model.mask(self.logic.propagate(chosen).forbidden)
        self._shed(self._drawer(forbidden))
        is_shared = len(chosen.required) <= _MOST_SHARED
        drawer = self._drawer(forbidden) if is_shared else self._new_drawer(forbidden)
        if not drawer.steering.can_hold(model.grammar.start, required):
            self.logic.check(chosen)
            named = chosen.required or chosen.forbidden
            rules = dict.fromkeys(f"<{model.features[value.partition('=')[0]].rule}>" for value in named)
            reason = "has room for all of its values" if chosen.required else "can end without what it rules out"
            raise EmptySlice(
                f"{model.grammar.name}: the slice `{chosen}` has no input: no derivation {reason}"
                f" (see {' and '.join(rules) or '<start>'})."
            )
        return Tools(required, drawer, Repairer(self.checker, self.editor, drawer))

    def seed(self, text: str) -> None:
        digest = hashlib.blake2b(f"{self._salt}|{text}".encode("utf-8", "replace"), digest_size=8).digest()
        self.state.rng.seed(int.from_bytes(digest))
        self.runtime.seed_clauses(int.from_bytes(digest[::-1]))

    def _seed_for(self, recipe: Recipe) -> None:
        """A value that got a better name gives the inputs that it gave before."""
        if former := self.model.former:
            sides = (recipe.slice.required, recipe.slice.forbidden)
            recipe = replace(recipe, slice=Slice(*(tuple(sorted(former.get(v, v) for v in side)) for side in sides)))
        self.seed(str(recipe))

    def batch(self) -> AbstractContextManager[None]:
        """All that happens inside counts towards one time limit."""
        return self.runtime.guarded() if self.runtime.has_code else nullcontext()

    @contextmanager
    def series(self) -> Iterator[None]:
        """Around many calls of `make`, this saves each from setting up its own guard. The time between them is free."""
        with self.batch(), self.runtime.unhurried():
            yield

    def make(self, recipe: Recipe) -> Input:
        """The input that a recipe names. Raises `EmptySlice` if the slice yields none."""
        with self.batch():
            try:
                return self._make(recipe)
            except Overdue:
                if not recipe.mutated:
                    raise
                # A generator owes nothing to a damaged argument, so the input goes unmutated.
                self.runtime.began = monotonic()
                return self._make(replace(recipe, steps=()))

    def portions(self, data: bytes) -> list[Portion]:
        """At least one."""
        return [Portion(data)]

    def rewritten(self, tree: Node, path: Path, data: bytes) -> bytes | None:
        """The text of a derivation with any bytes at one node, and all computed again. None if a generator refuses."""
        node = node_at(tree, path)
        leaf = Node(node.expr, (), data, node.mask & ~KINDS | BYTES)
        with self.batch():
            try:
                return whole_bytes(self.editor.replace(tree, {path: leaf}).data)
            except (Discard, Overdue):
                return None

    def probe(self, recipe: Recipe, attempts: int | None = None) -> int | None:
        """The values of a drawn input, if so many attempts find it without Fandango's solver."""
        try:
            tools = self.tools(recipe.slice)
            with self.batch():
                return self._valid(recipe, tools, attempts or ATTEMPTS, None).mask & ~KINDS
        except EmptySlice:
            return None

    def _make(self, recipe: Recipe) -> Input:
        tools = self.tools(recipe.slice)
        self._shed(tools.drawer)
        if recipe.sample and not recipe.steps:
            data = self.samples[recipe.sample]
            tree = self.parse(data) or Node(self.model.grammar.start, (), data, BYTES)
            return Input(recipe, tree, data, tree.mask & ~KINDS)
        if not recipe.steps:
            tree = self._valid(recipe, tools, ATTEMPTS, self._fallback)
            return Input(recipe, tree, whole_bytes(tree.data), tree.mask & ~KINDS)
        parent = self._parent(Recipe(recipe.seed, recipe.slice, recipe.index, recipe.steps[:-1], recipe.sample))
        self._seed_for(recipe)
        self.state.last.clear()
        if recipe.mutated:
            tree = self._mutator.mutate(parent.tree, tools.required, tools.repairer if self.checker.is_needed else None)
            return Input(recipe, tree, whole_bytes(tree.data), parent.mask)
        edit, number = recipe.steps[-1]
        tree = self._thinned(parent.tree, number, tools) if edit == Edit.THIN else self._varied(parent.tree, tools)
        return Input(recipe, tree, whole_bytes(tree.data), tree.mask & ~KINDS)

    def _parse(self, data: bytes) -> Node | None:
        """A derivation of a file, if the grammar alone shows that the file is valid."""
        if len(data) > LONGEST_PARSED or self.model.shape.calls:
            return None
        try:
            tree = self.runtime.parser.parse(self.model.grammar.start, data)
        except (TooHard, Discard):
            return None
        return tree if tree and not self.checker.violations(tree) else None

    def _finish(self, tree: Node, tools: Tools, budget: int = 10 * _FIRST_BUDGET, aims: bool = False) -> Node:
        if self.checker.is_needed and not tools.required & ~tree.mask:
            tree = tools.repairer.repair(tree, tools.required, budget, aims)
        if missing := tools.required & ~tree.mask:
            raise Discard(f"{self._place(missing)} did not come up")
        if stray := tools.drawer.steering.forbidden & tree.mask:
            raise Discard(f"{self._place(stray)} came up all the same")
        if self.model.grammar.schemas and (keyword := self.model.schema_fault(whole_bytes(tree.data))):
            raise Discard(f"the schema's `{keyword}` was not met")
        return tree

    def _place(self, mask: int) -> str:
        value = self.model.labels(mask)[0]
        feature = self.model.features[value.partition("=")[0]]
        return f"`{value}` (in {feature.rule}())" if feature.kind == "python" else f"`{value}` (in <{feature.rule}>)"

    def _valid(self, recipe: Recipe, tools: Tools, attempts: int, fallback: Fallback | None) -> Node:
        self._seed_for(recipe)
        state, start, chosen = self.state, self.model.grammar.start, recipe.slice
        reasons: Counter[str] = Counter()
        repairs = 0
        for _ in range(attempts):
            is_hard = repairs >= _PLAIN_STARTS
            fuels = _SMALL_FUELS if is_hard and repairs % _LARGE_EVERY else _FUELS
            state.fuel = fuels[int(state.rng.random() * len(fuels))]
            state.last.clear()
            self.runtime.reset()
            try:
                tree = tools.drawer.draw(start, tools.required)
                budget = min(int(_FIRST_BUDGET * 1.3**repairs), _LAST_BUDGET)
                return self._finish(tree, tools, budget, aims=reasons.total() >= _PLAIN_STARTS)
            except Discard as reason:
                reasons[str(reason)] += 1
                if isinstance(reason, Unsolved) and self.checker.clauses:
                    repairs += 1
                    self.runtime.began = monotonic()  # A search has its own bound, and is not the spec's to answer for.
                if repairs >= REPAIRS:
                    break
        solver = ""
        if fallback and repairs:
            try:
                return fallback.tree(recipe)
            except Discard as failure:
                solver = f" Fandango's solver {failure}."
        subject = f"the slice `{chosen}`" if chosen.terms else "the spec"
        raise EmptySlice(
            f"{self.model.grammar.name}: found no input for {subject} in {reasons.total()} attempts:"
            f" {reasons.most_common(1)[0][0]}.{solver}"
        )

    def _thinned(self, tree: Node, number: int, tools: Tools) -> Node:
        """The derivation as it is, if it has no such part or cannot do without the rest."""
        parts = parts_of(tree)
        thinner = Thinner(self.model, self._least(tools.drawer))
        try:
            self.runtime.reset()
            thin = thinner.thinned(tree, parts[number] if number < len(parts) else (), tools.required)
            return self._finish(self.editor.replace(tree, {(): thin}), tools)
        except Discard:
            return tree

    def _varied(self, tree: Node, tools: Tools) -> Node:
        """The derivation with one part drawn again."""
        places = [(at, node) for at, node in editable(tree) if isinstance(node.expr, Alt | Repeat | Pattern | Call)]
        for _ in range(8 if places else 0):
            path, node = self.state.rng.choice(places)
            try:
                self.runtime.reset()
                changed = self.editor.replace(tree, {path: tools.repairer.redraw(node, tools.required)})
                if changed.data != tree.data or changed.mask != tree.mask:
                    return self._finish(changed, tools)
            except Discard:
                continue
        return tree
