"""Whether a protocol spec allows what a harness answered.

The replies are read as one stream, so it does not matter how a harness groups them, and a greeting may be left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from compas_ci.errors import SpecError
from compas_ci.model.clauses import codes, mentioned
from compas_ci.model.derivation import Node
from compas_ci.model.grammar import Expr, Grammar, Ref, Repeat, sites
from compas_ci.model.messages import is_message, placed_messages
from compas_ci.model.shape import Shape
from compas_ci.model.states import Move, States
from compas_ci.spec.checking import Checker
from compas_ci.spec.offline import Offline
from compas_ci.spec.parsing import TooHard
from compas_ci.spec.parties import parties, senders
from compas_ci.spec.python import SpecPython
from compas_ci.spec.runtime import Discard, Runtime

LONGEST_STREAM = 1 << 16
"""In bytes, of all replies and of one message. Parsing more would take longer than many runs of the harness."""
_MOST_READINGS = 200
"""Ways to read a conversation so far. A spec whose replies can end anywhere has more, and says little about them."""
_NAMED_RULES = 3


class Turn(NamedTuple):
    move: Move
    data: bytes


_Readings = dict[tuple[int, int], tuple[Turn, ...]]
"""For each state and place in the stream, a conversation that gets there."""


@dataclass(frozen=True)
class Verdict:
    turns: tuple[Turn, ...]
    """As far as the spec explains the conversation."""
    sent: int
    """How many of the party's messages they hold."""
    rest: bytes
    """Of the replies."""
    breach: str = ""
    """What the spec asks for instead, if it does not allow the replies."""
    state: str = ""
    """There: the last rules that the conversation has entered."""


def _around_replies(grammar: Grammar, party: str) -> set[str]:
    """The symbols that hold a reply, or lie in one."""
    shape = Shape(grammar)
    replies = {expr for expr in shape.order if is_message(expr) and expr.sender != party}
    has_reply = shape.gather(replies.__contains__)
    inside = {name for name, bit in shape.symbol_bit.items() if any(shape.symbols[one] & bit for one in replies)}
    return inside | {expr.name for expr in shape.order if isinstance(expr, Ref) and has_reply[expr]}


def _checkable(grammar: Grammar, party: str) -> Grammar:
    """With the clauses that only look, and at replies; and with the Python that they and the computed counts need."""
    offline = Offline(grammar, parties(grammar))
    symbols = _around_replies(grammar, party)
    clauses = []
    for clause in (one for one in grammar.clauses if not symbols.isdisjoint(mentioned(one.formula))):
        needed = offline.needs(code.text for code in codes(clause.formula))
        if not (clause.soft or needed & offline.party_classes or offline.variables_set(needed)):
            clauses.append(clause)
    repeats = (site for rule in grammar.rules.values() for site in sites(rule.body) if isinstance(site, Repeat))
    used = [code for repeat in repeats for code in repeat.bounds or ()]
    used += [code for clause in clauses for code in codes(clause.formula)]
    needed = offline.needs(code.text for code in used) - offline.party_classes
    return offline.cut(replace(grammar, clauses=tuple(clauses)), needed)


class Referee:
    def __init__(self, grammar: Grammar, party: str) -> None:
        self.party = party
        self.other = next((name for name in senders(grammar) if name != party), "Reply")
        """What to call the sender of a reply that the spec does not explain."""
        self._shape = Shape(_checkable(grammar, party))
        self._states = States(self._shape)
        self._runtime = Runtime(self._shape, SpecPython(self._shape), {}, ())
        self._checker = Checker(self._runtime)
        self._parsed = lru_cache(maxsize=4096)(self._parse)
        self._fitting = lru_cache(maxsize=4096)(self._runtime.parser.fitting)

    def _parse(self, key: str, data: bytes) -> Node | None:
        return self._runtime.parser.parse(self._shape.grammar.rules[key].body, data)

    def _body(self, move: Move) -> Expr:
        assert move.message
        return self._shape.grammar.rules[move.message.key].body

    def _is_own(self, move: Move) -> bool:
        return move.message is not None and move.message.sender == self.party

    def _is_reply(self, move: Move) -> bool:
        return move.message is not None and not self._is_own(move) and move.message.receiver in ("", self.party)

    def _is_our_turn(self, state: int) -> bool:
        return any(self._is_own(move) or not move.message for move in self._states.moves[state])

    def _answered(self, readings: _Readings, stream: bytes, may_skip: bool) -> _Readings:
        """With all that others may say before the party's next message. What they tell each other is not heard."""
        found = dict(readings)
        pending = list(found)
        for state, at in pending:
            for move in self._states.moves[state]:
                if not move.message or self._is_own(move):
                    continue
                sizes = self._runtime.parser.prefixes(move.message, stream[at:]) if self._is_reply(move) else [0]
                for size in [*sizes, *[0] * may_skip]:
                    if (move.target, at + size) not in found:
                        found[move.target, at + size] = (*found[state, at], Turn(move, stream[at : at + size]))
                        pending.append((move.target, at + size))
            if len(found) > LONGEST_STREAM:
                raise TooHard
        return found

    def _after(self, readings: _Readings, message: bytes) -> _Readings:
        found: _Readings = {}
        for (state, at), turns in readings.items():
            moves = list(filter(self._is_own, self._states.moves[state]))
            fitting = self._fitting(tuple(dict.fromkeys(map(self._body, moves))), message)
            for move in moves:
                if self._body(move) in fitting:
                    found.setdefault((move.target, at), (*turns, Turn(move, message)))
        if len(found) > _MOST_READINGS:
            raise TooHard
        return found

    def _derivation(self, turns: Sequence[Turn], parsed: bool) -> Node:
        messages = []
        for move, data in turns:
            assert move.message
            body = self._parsed(move.message.key, data) if parsed else None
            messages.append(Node(move.message, (body,) if body else (), data, body.mask if body else 0))
        return self._states.derivation({}, [turn.move for turn in turns], messages)

    def _rules(self, turns: Sequence[Turn]) -> Iterator[str]:
        """From the start down to the last turn."""
        node = self._derivation(turns, parsed=False)
        for step in placed_messages(node)[-1][0] if turns else (0,):
            if isinstance(node.expr, Ref):
                yield f"<{node.expr.name}>"
            node = node.kids[step] if node.kids else node

    def _state(self, turns: Sequence[Turn]) -> str:
        latest_first = dict.fromkeys(reversed(list(self._rules(turns))))
        return " > ".join(list(latest_first)[:_NAMED_RULES][::-1])

    def _broken_clause(self, turns: Sequence[Turn]) -> str:
        if not self._checker.clauses or self._runtime.stateful:
            return ""
        violations = self._checker.violations(self._derivation(turns, parsed=True))
        return next((violation.clause for violation in violations if violation.clause), "")

    def _verdict(self, readings: _Readings, stream: bytes, sent: int, is_over: bool) -> Verdict:
        """The party may stop at any time. It may also go on after a reply that the spec allows, but as an end."""
        ours = [place for place in readings if self._is_our_turn(place[0]) and (place[1] == len(stream) or not is_over)]
        state, at = max(ours or readings, key=lambda place: place[1])
        turns = readings[state, at]
        verdict = Verdict(turns, sent, stream[at:])
        if ours:
            clause = self._broken_clause(turns) if is_over else ""
            return replace(verdict, breach=clause, state=self._state(turns)) if clause else verdict
        moves = [move for other, end in readings if end == at for move in self._states.moves[other]]
        wanted = sorted({f"<{move.message.name}>" for move in moves if move.message and self._is_reply(move)})
        return replace(verdict, breach=" or ".join(wanted) or "no further reply", state=self._state(turns))

    def judge(self, messages: Sequence[bytes], stream: bytes) -> Verdict | None:
        """None if that cannot be told: the texts are too long or too ambiguous, or the spec's Python fails."""
        if max(map(len, [stream, *messages])) > LONGEST_STREAM:
            return None
        try:
            with self._runtime.guarded():
                readings = self._answered({(0, 0): ()}, stream, may_skip=True)
                for sent, message in enumerate(messages):
                    further = self._after(readings, message)
                    if not further:
                        return self._verdict(readings, stream, sent, is_over=False)
                    readings = self._answered(further, stream, may_skip=False)
                return self._verdict(readings, stream, len(messages), is_over=True)
        except (TooHard, Discard, SpecError):
            return None
