"""A protocol spec as a state machine: from each state, the messages that may come next.

A state is what the rules above the messages still have to derive. So `<a> ::= <x> <a> | <y>` has one state, and rules
that nest have one for each depth, up to a limit.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from compas_ci.errors import SpecError
from compas_ci.model.derivation import Marks, Node, assemble
from compas_ci.model.grammar import Alt, Call, Expr, Ref, Repeat, Seq
from compas_ci.model.messages import is_message
from compas_ci.model.shape import Shape

STATE_LIMIT = 5_000
"""FTP has under a hundred."""
_STEP_LIMIT = 500_000
"""For finding all moves. It takes a second or two."""
_NESTINGS = (6, 3, 1)
"""How often a rule may wait for itself to end. The first that keeps within the limits is taken."""
_MOST_ROUNDS = 32
"""Of a bounded repetition, beyond its least. Each is a state of its own."""
END = -1

T = TypeVar("T")
Side = tuple[Expr, int]
"""A branch of an alternative; or of a repetition, 0 for absent and 1 for present."""
_Task = tuple[Expr, int]
"""A site to derive. For a repetition also its rounds so far, for a permutation the mask of the items that are done."""
_Tasks = tuple[_Task, ...]
"""The next one is the last."""


class Move(NamedTuple):
    message: Ref | None
    """None where the conversation ends."""
    target: int
    decisions: tuple[int, ...]
    """At each choice on the way to the message: the branch or the item, or whether a repetition goes on."""
    sides: tuple[Side, ...]


class _TooLarge(Exception):
    pass


class _Explorer:
    def __init__(self, shape: Shape, speaks: Callable[[Expr], bool], nesting: int) -> None:
        self._shape = shape
        self._speaks = speaks
        self._nesting = nesting
        self._steps = 0

    def _pushed(self, tasks: _Tasks, expr: Expr) -> _Tasks:
        while isinstance(expr, Ref) and not expr.sender and self._speaks(expr):
            expr = self._shape.below[expr][0]
        return (*tasks, (expr, 0)) if self._speaks(expr) else tasks

    def _ways(self, tasks: _Tasks) -> Iterator[tuple[_Tasks, tuple[int, ...], tuple[Side, ...]]]:
        """What the next task can turn into, with the decision and the side that this takes."""
        rest = tasks[:-1]
        expr, done = tasks[-1]
        if isinstance(expr, Alt):
            for at, item in enumerate(expr.items):
                yield self._pushed(rest, item), (at,), ((expr, at),)
        elif isinstance(expr, Repeat):
            if done >= expr.low:
                yield rest, (0,), () if done else ((expr, 0),)
            if expr.high is None or done < min(expr.high, expr.low + _MOST_ROUNDS):
                rounds = min(done + 1, max(expr.low, 1)) if expr.high is None else done + 1
                yield self._pushed((*rest, (expr, rounds)), expr.item), (1,), ((expr, 1),)
        elif isinstance(expr, Seq) and expr.shuffled:
            left = [at for at in range(len(expr.items)) if not done >> at & 1]
            for at in left:
                later = (*rest, (expr, done | 1 << at)) if len(left) > 1 else rest
                yield self._pushed(later, expr.items[at]), (at,), ()
        else:
            for part in reversed(self._shape.below[expr]):
                rest = self._pushed(rest, part)
            yield rest, (), ()

    def _is_too_deep(self, tasks: _Tasks) -> bool:
        return len(tasks) > self._nesting and any(tasks.count(task) > self._nesting for task in tasks)

    def _stops(self, start: _Tasks) -> Iterator[tuple[_Tasks, tuple[int, ...], tuple[Side, ...]]]:
        """The ways to the next message or to the end. A second way to one place counts if it has a side of its own."""
        queue: deque[tuple[_Tasks, tuple[int, ...], tuple[Side, ...]]] = deque([(start, (), ())])
        seen: dict[_Tasks, set[Side]] = {}
        while queue:
            tasks, decisions, sides = queue.popleft()
            self._steps += 1
            if self._steps > _STEP_LIMIT:
                raise _TooLarge
            if (tasks in seen and seen[tasks].issuperset(sides)) or self._is_too_deep(tasks):
                continue
            seen.setdefault(tasks, set()).update(sides)
            if not tasks or is_message(tasks[-1][0]):
                yield tasks, decisions, sides
            else:
                queue += [(later, decisions + decision, sides + side) for later, decision, side in self._ways(tasks)]

    def moves(self) -> list[list[Move]]:
        states = [self._pushed((), self._shape.grammar.start)]
        numbers = {states[0]: 0}
        found: list[list[Move]] = []
        for state in states:
            found.append([])
            for tasks, decisions, sides in self._stops(state):
                if not tasks:
                    found[-1].append(Move(None, END, decisions, sides))
                    continue
                message = tasks[-1][0]
                assert is_message(message)
                if tasks[:-1] not in numbers:
                    numbers[tasks[:-1]] = len(states)
                    states.append(tasks[:-1])
                found[-1].append(Move(message, numbers[tasks[:-1]], decisions, sides))
            if len(states) > STATE_LIMIT:
                raise _TooLarge
        return found


def _without_dead_ends(moves: list[list[Move]]) -> list[list[Move]]:
    sources: dict[int, list[int]] = {}
    for state, own in enumerate(moves):
        for move in own:
            sources.setdefault(move.target, []).append(state)
    live = {END}
    pending = [END]
    while pending:
        new = set(sources.get(pending.pop(), ())) - live
        live |= new
        pending += new
    return [[move for move in own if move.target in live] for own in moves]


class States:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._has_message = shape.gather(is_message)
        self.moves = self._explore()
        """From each state; the first is the start. Each move can lead on to an end."""
        self.messages = list(dict.fromkeys(move.message for own in self.moves for move in own if move.message))

    def speaks(self, expr: Expr) -> bool:
        """Whether a walk goes into the site."""
        return bool(self._has_message[expr]) and not isinstance(expr, Call)

    def _explore(self) -> list[list[Move]]:
        for nesting in _NESTINGS:
            try:
                return _without_dead_ends(_Explorer(self.shape, self.speaks, nesting).moves())
            except _TooLarge:
                continue
        raise SpecError(
            f"{self.shape.grammar.name}: the protocol has more states than the limit of {STATE_LIMIT:,}, or too many"
            " ways between them. Counted repetitions and permutations of messages multiply them."
        )

    def gather(self, own: Callable[[Move], int]) -> list[int]:
        """For each state, the union of the masks of all moves that can still come."""
        table = [0] * len(self.moves)
        for state, moves in enumerate(self.moves):
            for move in moves:
                table[state] |= own(move)
        is_changed = True
        while is_changed:
            before = list(table)
            for state in reversed(range(len(table))):
                for move in self.moves[state]:
                    table[state] |= table[move.target] if move.message else 0
            is_changed = table != before
        return table

    def follow(self, marks: Marks, items: Sequence[T], fit: Callable[[Ref, T], Node | None]) -> Node | None:
        """The derivation of a conversation that starts with these items. `fit` derives one at a site, if it can."""
        walks: dict[int, list[tuple[Move, Node]]] = {0: []}
        for item in items:
            further: dict[int, list[tuple[Move, Node]]] = {}
            for state, walk in walks.items():
                for move in self.moves[state]:
                    if move.message and move.target not in further and (node := fit(move.message, item)):
                        further[move.target] = [*walk, (move, node)]
            walks = further
        if not walks:
            return None
        ends = ((walk, [move]) for state, walk in walks.items() for move in self.moves[state] if not move.message)
        walk, end = next(ends, (next(iter(walks.values())), []))
        return self.derivation(marks, [*(move for move, _ in walk), *end], [node for _, node in walk])

    def derivation(self, marks: Marks, moves: Sequence[Move], messages: Sequence[Node]) -> Node:
        """Of a walk from the start. Unless the walk has come to an end, it breaks off after the last message."""
        return _Builder(self, marks, moves, messages).build(self.shape.grammar.start)


class _Builder:
    def __init__(self, states: States, marks: Marks, moves: Sequence[Move], messages: Sequence[Node]) -> None:
        self._states = states
        self._marks = marks
        self._decisions = (decision for move in moves for decision in move.decisions)
        self._messages = deque(messages)
        self._is_whole = len(moves) > len(messages)

    @property
    def _goes_on(self) -> bool:
        return self._is_whole or bool(self._messages)

    def build(self, expr: Expr) -> Node:
        if not self._states.speaks(expr) or not self._goes_on:
            return Node(expr, (), b"", 0)
        if is_message(expr):
            return self._messages.popleft()
        if isinstance(expr, Alt):
            at = next(self._decisions)
            return assemble(self._marks, expr, [self.build(expr.items[at])], at)
        kids = []
        if isinstance(expr, Repeat):
            while self._goes_on and next(self._decisions) == 1:
                kids.append(self.build(expr.item))
            return assemble(self._marks, expr, kids)
        is_shuffled = isinstance(expr, Seq) and expr.shuffled
        parts = self._states.shape.below[expr]
        for part in parts:
            if self._goes_on:
                kids.append(self.build(parts[next(self._decisions)] if is_shuffled else part))
        return assemble(self._marks, expr, kids)
