"""From a protocol spec to the grammar of what one party sends.

The rules above the messages stay, with their choices. What others send becomes an empty symbol, and the clauses
about it are left to the check of the replies. A message that needs a reply's content is refused.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from compas_ci.errors import SpecError, did_you_mean
from compas_ci.model.clauses import Clause, Code, Formula, Junction, Quantified, codes, searches
from compas_ci.model.grammar import Alt, Call, Expr, Grammar, Literal, Ref, Repeat, Rule, Seq, sites
from compas_ci.model.messages import is_message
from compas_ci.model.shape import Shape
from compas_ci.model.states import States
from compas_ci.spec.offline import Offline

USUAL_PARTY = "Client"
"""For a spec that is named without a subject."""
_LIVE = "That needs a live exchange, and a harness gets all messages at once. Give the rule a fixed value."

Bound = Mapping[str, frozenset[str]]
"""For each variable of a quantifier, the symbols on the way to what it stands for."""


def _all_sites(grammar: Grammar) -> Iterator[Expr]:
    return (site for rule in grammar.rules.values() for site in sites(rule.body))


def senders(grammar: Grammar) -> list[str]:
    return sorted({site.sender for site in _all_sites(grammar) if is_message(site)})


def parties(grammar: Grammar) -> set[str]:
    return {name for site in _all_sites(grammar) if is_message(site) for name in (site.sender, site.receiver) if name}


def _codes_of(rule: Rule) -> Iterator[Code]:
    for site in sites(rule.body):
        if isinstance(site, Call):
            yield site.code
        elif isinstance(site, Repeat):
            yield from site.bounds or ()


def _paths(formula: Formula, bound: Bound) -> list[frozenset[str]]:
    """For each search in a formula, the symbols that it goes through."""

    def path(names: Iterable[str]) -> frozenset[str]:
        return frozenset[str]().union(*(bound.get(name, {name}) for name in names))

    if isinstance(formula, Junction):
        return [found for part in formula.parts for found in _paths(part, bound)]
    if isinstance(formula, Quantified):
        own = path(formula.search.names())
        return [own, *_paths(formula.body, {**bound, formula.bound.strip("<>"): own})]
    return [path(search.names()) for search in searches(formula)]


class _Projection:
    def __init__(self, grammar: Grammar, party: str) -> None:
        self._grammar = grammar
        self._party = party
        self._shape = Shape(grammar)
        self._sends = self._shape.gather(lambda expr: is_message(expr) and expr.sender == party)
        self._has_message = self._shape.gather(is_message)
        self._offline = Offline(grammar, parties(grammar))
        own = [expr for expr in self._shape.order if self._sends[expr] and isinstance(expr, Ref)]
        inside = 0
        for message in filter(is_message, own):
            inside |= self._shape.symbols[message]
        self._inside = {name for name, bit in self._shape.symbol_bit.items() if bit & inside}
        """The symbols of the party's messages."""
        self._unsent = self._shape.symbol_bit.keys() - self._inside - {ref.name for ref in own}
        self._rules: dict[str, Rule] = {}

    def _refuse(self, rule: str, reason: str) -> SpecError:
        return SpecError(f"{self._grammar.name}: <{rule}> {reason}")

    def _blank(self, expr: Expr) -> Expr:
        """It keeps the name of what it stands for, since the branches around it may be named after that."""
        name = next((site.name for site in sites(expr) if isinstance(site, Ref)), None)
        if name is None:
            return Literal("")
        name += "_reply" if name in self._inside else ""
        key = f"{name}@@unsent"
        self._rules.setdefault(key, Rule(name, Literal(""), standard=True))
        return Ref(name, key)

    def _keep(self, ref: Ref) -> None:
        pending = [ref.key]
        for key in pending:
            if key not in self._rules:
                self._rules[key] = self._grammar.rules[key]
                pending += [site.key for site in sites(self._rules[key].body) if isinstance(site, Ref)]

    def _projected(self, expr: Expr) -> Expr:
        if is_message(expr) and self._has_message[self._shape.below[expr][0]]:
            raise self._refuse(expr.name, "is a message, and has another message inside it.")
        if not self._sends[expr]:
            return self._blank(expr)
        if isinstance(expr, Call):
            raise self._refuse(expr.rule, "has a generator that writes whole messages. Give each message its own.")
        if isinstance(expr, Repeat):
            return replace(expr, item=self._projected(expr.item))
        if isinstance(expr, Seq | Alt):
            return replace(expr, items=tuple(map(self._projected, expr.items)))
        assert isinstance(expr, Ref)
        if expr.sender:
            self._keep(expr)
        elif expr.key not in self._rules:
            rule = self._rules[expr.key] = self._grammar.rules[expr.key]
            self._rules[expr.key] = replace(rule, body=self._projected(rule.body))
        return expr

    @cached_property
    def _states(self) -> States:
        return States(self._shape)

    def _holds(self, message: Ref, path: Iterable[str]) -> bool:
        """Whether a search through these symbols can end in the message."""
        bits = [self._shape.symbol_bit.get(name, 0) for name in path]
        return bool(bits) and all(self._shape.symbols[message] & bit for bit in bits)

    def _comes_after(self, own: frozenset[str], replies: list[frozenset[str]]) -> Ref | None:
        """A message with the `own` symbols, if none such can be sent before one of these replies has come."""
        holders = [one for one in self._states.messages if self._sends[one] and self._holds(one, own & self._inside)]
        within = frozenset(name for name in self._unsent if any(self._holds(m, [name]) for m in self._states.messages))
        seen = [0]
        for state in seen:
            for move in self._states.moves[state]:
                if move.message in holders:
                    return None
                if move.message and move.target not in seen:
                    is_reply = any(self._holds(move.message, reply & within) for reply in replies)
                    seen += [] if is_reply else [move.target]
        return holders[0] if holders else None

    def _own_part(self, formula: Formula, bound: Bound, clause: Clause) -> Formula | None:
        """What a formula asks of the party's messages alone."""
        paths = _paths(formula, bound)
        replies = [path for path in paths if path & self._unsent]
        if not replies:
            return formula
        if isinstance(formula, Junction) and formula.every:
            parts = tuple(filter(None, (self._own_part(part, bound, clause) for part in formula.parts)))
            return replace(formula, parts=parts) if parts else None
        if isinstance(formula, Quantified) and formula.every and paths[0] not in replies:
            body = self._own_part(formula.body, {**bound, formula.bound.strip("<>"): paths[0]}, clause)
            return replace(formula, body=body) if body else None
        for path in paths:
            if path not in replies and (message := self._comes_after(path, replies)):
                reply = min(replies[0] & self._unsent)
                raise self._refuse(message.name, f"depends on <{reply}> of an earlier reply ({clause.place}). {_LIVE}")
        return None

    def _own_clauses(self) -> list[Clause]:
        hard = (clause for clause in self._grammar.clauses if not clause.soft)
        parts = ((clause, self._own_part(clause.formula, {}, clause)) for clause in hard)
        return [replace(clause, formula=part) for clause, part in parts if part]

    def _check_code(self, users: list[tuple[str, Code]]) -> set[str]:
        """`users` has the party's code, each with the words for its place. Returns the names that it needs."""
        offline = self._offline
        needed = offline.needs(code.text for _, code in users)
        every = [code for rule in self._grammar.rules.values() for code in _codes_of(rule)]
        every += [code for clause in self._grammar.clauses for code in codes(clause.formula)]
        elsewhere = offline.needs([*(code.text for code in every), *offline.party_classes]) - needed
        set_by_replies = offline.variables_set(elsewhere) - offline.variables_set(needed)
        for place, code in users:
            names = offline.needs([code.text])
            read = {name for _, search in code.searches for name in search.names()}
            reasons = [
                *(f"reads <{name}> of a reply" for name in sorted(read & self._unsent)),
                *(f"reads `{name}`, which only a reply or a party sets" for name in sorted(names & set_by_replies)),
                *(f"uses `{name}`, and parties never run" for name in sorted(names & offline.party_classes)),
            ]
            if reasons:
                raise SpecError(f"{self._grammar.name}: {place} {reasons[0]}. {_LIVE}")
        return needed

    def grammar(self) -> Grammar:
        self._projected(self._grammar.start)
        clauses = self._own_clauses()
        users = [(f"<{rule.name}>", code) for rule in self._rules.values() for code in _codes_of(rule)]
        users += [(f"the clause at {clause.place}", code) for clause in clauses for code in codes(clause.formula)]
        own = replace(self._grammar, rules=self._rules, clauses=tuple(clauses), party=self._party)
        return self._offline.cut(own, self._check_code(users))


def as_sent_by(grammar: Grammar, party: str, is_bare: bool = False) -> Grammar:
    """The grammar of a subject's inputs: for a spec of files, that very one. `is_bare` if no subject has a say."""
    known = senders(grammar)
    if is_bare and USUAL_PARTY in known:
        party = USUAL_PARTY
    if known and not party:
        raise SpecError(
            f"{grammar.name} names the parties of a protocol ({', '.join(known)}). Make it the `spec` of a subject"
            " whose `party` is the one that sends the inputs."
        )
    if party and not known:
        raise SpecError(f"{grammar.name}: `party` is `{party}`, but no rule names a sender, as <{party}:hello> does.")
    if party and party not in known:
        hint = did_you_mean(party, known)
        raise SpecError(f"{grammar.name}: `{party}` sends no message.{hint} The senders are: {', '.join(known)}.")
    return _Projection(grammar, party).grammar() if party else grammar
