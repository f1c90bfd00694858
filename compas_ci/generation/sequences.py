"""The generator for a protocol spec, whose inputs are sequences of one party's messages."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from random import Random

from compas_ci.features.model import FeatureModel
from compas_ci.features.order import Order
from compas_ci.generation.drawing import Drawer
from compas_ci.generation.editing import Editor
from compas_ci.generation.fallback import Fallback
from compas_ci.generation.generator import LONGEST_PARSED, Generator, Portion, Tools
from compas_ci.generation.mutation import Mutant, Mutator
from compas_ci.generation.repair import Repairer
from compas_ci.generation.steering import Steering
from compas_ci.generation.walking import SequenceDrawer, SequenceSteering
from compas_ci.model.derivation import BYTES, KINDS, Node, Path, assemble, whole_bytes
from compas_ci.model.grammar import Expr, Ref
from compas_ci.model.messages import from_lines, messages_of, name_of, with_message
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.parsing import TooHard
from compas_ci.spec.runtime import Discard

HANGING_UP = 9_100_000
"""The seed whose sequences stop early. If all went to the end, a map could not tell apart the messages on the way."""
_INSIDE = 0.5
"""The share of mutations that damage one message. The others change the sequence."""
_REPEATS = (1, 1, 1, 2, 3, 12)
"""Servers count some messages, such as failed logins, up to a small limit."""
_MOST_MESSAGES = 200
"""No mutation repeats messages in a longer sequence."""
_TRIES = 8
_FUEL = 8


class _Editor(Editor):
    def __init__(self, model: FeatureModel, order: Order) -> None:
        super().__init__(model)
        self._order = order

    def replace(self, root: Node, edits: Mapping[Path, Node]) -> Node:
        """`root` may also be one message."""
        root = super().replace(root, edits)
        return self._order.finished(root) if root.expr is self._model.grammar.start else root


def _raw(site: Expr, data: bytes, mask: int = 0) -> Node:
    return Node(site, (), data, mask & ~KINDS | BYTES)


class _Mutator(Mutator):
    def __init__(self, generator: "SequenceGenerator", rng: Random) -> None:
        super().__init__(generator.model, generator.editor, rng)
        self._generator = generator
        self._edits = [
            self._drop, self._drop, self._repeat, self._repeat, self._swap, self._swap, self._move,
            self._add, self._add, self._add, self._stop, self._join,
        ]  # fmt: skip

    def mutate(self, root: Node, required: int, repairer: Repairer | None) -> Mutant:
        generator = self._generator
        messages = messages_of(root) if root.kids else generator.messages_in(whole_bytes(root.data))
        messages = messages or [self._fresh()]
        for _ in range(_TRIES):
            edited = list(messages)
            at = self._focus(messages, required)
            if self._rng.random() < _INSIDE:
                edited[at] = super().mutate(messages[at], required, repairer)
            else:
                self._rng.choice(self._edits)(edited, at)
            mutant = generator.in_any_order(edited or messages, root.mask)
            if mutant.data != root.data:
                break
        return Mutant(mutant, root)

    def _focus(self, messages: Sequence[Node], required: int) -> int:
        """Mostly a message that has a value of the slice, or that one of its order values names."""
        order = self._generator.order
        names = [name_of(message) for message in messages]
        masks = (one.mask | order.with_[name] | order.after[name] for one, name in zip(messages, names, strict=True))
        return self._rng.choices(range(len(messages)), [len(messages) if mask & required else 1 for mask in masks])[0]

    def _fresh(self) -> Node:
        """Any message of the protocol, whatever the state."""
        site = self._rng.choice(self._generator.kinds)
        drawer = self._generator.tools(Slice()).drawer
        drawer.state.fuel = _FUEL
        try:
            return self._generator.mended(drawer.draw(site)) if drawer.steering.can_hold(site, 0) else _raw(site, b"")
        except Discard:
            return _raw(site, b"")

    def _drop(self, messages: list[Node], at: int) -> None:
        del messages[at if self._rng.random() < 0.5 else self._rng.randint(0, at)]

    def _repeat(self, messages: list[Node], at: int) -> None:
        if len(messages) < _MOST_MESSAGES:
            run = messages[at : at + self._rng.choice((1, 1, 2, 3))]
            place = at if self._rng.random() < 0.5 else self._rng.randint(at, len(messages))
            messages[place:place] = run * self._rng.choice(_REPEATS)

    def _swap(self, messages: list[Node], at: int) -> None:
        other = max(at - 1, 0) if self._rng.random() < 0.5 else self._rng.randrange(len(messages))
        messages[at], messages[other] = messages[other], messages[at]

    def _move(self, messages: list[Node], at: int) -> None:
        message = messages.pop(at)
        messages.insert(self._rng.randint(0, len(messages)), message)

    def _add(self, messages: list[Node], at: int) -> None:
        messages.insert(at + self._rng.randint(0, 1), self._fresh())

    def _stop(self, messages: list[Node], at: int) -> None:
        del messages[at + 1 :]

    def _join(self, messages: list[Node], at: int) -> None:
        """The next message does not wait for the reply."""
        run = messages[at : at + 2]
        messages[at : at + 2] = [_raw(run[0].expr, b"".join(whole_bytes(one.data) for one in run), run[0].mask)]


class SequenceGenerator(Generator):
    thinnings = 0
    """A message needs those before it."""

    def __init__(self, model: FeatureModel, salt: str = "", samples: Mapping[str, bytes] | None = None) -> None:
        super().__init__(model, salt, samples)
        assert model.order
        self.order = model.order
        self.editor = _Editor(model, model.order)
        self.kinds = list({site.name: site for site in model.order.states.messages}.values())
        """A site of each kind of message."""
        self._parsed = lru_cache(maxsize=4096)(self._parse_message)

    def steering(self, forbidden: int) -> Steering:
        return SequenceSteering(self.model, forbidden)

    def portions(self, data: bytes) -> list[Portion]:
        messages = from_lines(data) or [b""]
        return [Portion(message, partial(with_message, messages, at)) for at, message in enumerate(messages)]

    def mended(self, message: Node) -> Node:
        """With the fields that the spec's equations define, such as its length. Raises `Discard`."""
        return self.tools(Slice()).repairer.compute(message)[0] if self.checker.is_needed else message

    def _new_drawer(self, forbidden: int) -> Drawer:
        return SequenceDrawer(self.model, forbidden, self.state)

    @cached_property
    def _mutator(self) -> Mutator:
        return _Mutator(self, self.state.rng)

    @cached_property
    def _fallback(self) -> None:
        """Fandango's solver would hold the conversation."""

    def _valid(self, recipe: Recipe, tools: Tools, attempts: int, fallback: Fallback | None) -> Node:
        root = super()._valid(recipe, tools, attempts, fallback)
        return self._stopped_early(root, tools) if recipe.seed == HANGING_UP else root

    def _stopped_early(self, root: Node, tools: Tools) -> Node:
        """After a random message, or as soon after that as it is in the slice."""
        messages = messages_of(root)
        for size in range(self.state.rng.randint(1, len(messages) or 1), len(messages)):
            start = self.in_order(messages[:size], root.mask)
            if start and not tools.required & ~start.mask and not tools.drawer.steering.forbidden & start.mask:
                return start
        return root

    def _parse_message(self, key: str, data: bytes) -> Node | None:
        body = self.model.grammar.rules[key].body
        if self.editor.has_call[body]:  # The rule of a generator allows more than the generator writes.
            return None
        try:
            return self.runtime.parser.parse(body, data) if len(data) <= LONGEST_PARSED else None
        except (TooHard, Discard):
            return None

    def _as_same_kind(self, site: Ref, message: Node) -> Node | None:
        is_same = isinstance(message.expr, Ref) and message.expr.key == site.key and message.kids
        return Node(site, message.kids, message.data, message.mask) if is_same else None

    def _as_any_kind(self, site: Ref, message: Node) -> Node | None:
        if same := self._as_same_kind(site, message):
            return same
        body = self._parsed(site.key, whole_bytes(message.data))
        return body and Node(site, (body,), body.data, body.mask)

    def _options(self, mask: int) -> list[Node]:
        drawer = self.tools(Slice()).drawer
        drawn = []
        for option in self.order.options:
            bits = self.model.marks.get(option, (0,))
            setting = next((bit for bit in bits if bit & mask), bits[0])
            drawer.steering.can_hold(option, setting)  # A drawer only follows the ways that have been looked for.
            drawn.append(drawer.draw(option, setting))
        return drawn

    def in_order(self, messages: Sequence[Node], mask: int) -> Node | None:
        """The derivation of valid messages, if the spec lets a conversation start so. `mask` gives the options."""
        states = self.order.states
        marks = self.model.marks
        root = states.follow(marks, messages, self._as_same_kind) or states.follow(marks, messages, self._as_any_kind)
        if root is None:
            return None
        root = self.order.finished(self.order.with_options(root, self._options(mask)))
        with self.batch():
            return None if self.checker.is_needed and self.checker.violations(root) else root

    def in_any_order(self, messages: Sequence[Node], mask: int) -> Node:
        """A derivation that is only a list of messages."""
        return self.order.finished(assemble({}, self.model.grammar.start, [*self._options(mask), *messages]))

    def messages_in(self, data: bytes) -> list[Node]:
        """Those of a file, each as the first kind that fits. One that fits none has no derivation."""
        raw = (_raw(self.kinds[0], text) for text in from_lines(data))
        return [next(filter(None, (self._as_any_kind(site, one) for site in self.kinds)), one) for one in raw]

    def _parse(self, data: bytes) -> Node | None:
        return self.in_order(self.messages_in(data), 0)


def generator_of(model: FeatureModel, salt: str = "", samples: Mapping[str, bytes] | None = None) -> Generator:
    return (SequenceGenerator if model.order else Generator)(model, salt, samples)
