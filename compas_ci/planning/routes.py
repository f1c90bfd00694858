"""Which routes of a map lead to a statement: one that it knows, a new one, or one that runs at import."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, UNREACHED, VALUES, Route
from compas_ci.files import read_bytes
from compas_ci.languages.lookup import is_compiled
from compas_ci.languages.source import (
    ANY_PART,
    BODY,
    EVERY_NAME,
    OTHERWISE,
    SOURCE_LIMIT_MB,
    Role,
    Source,
    Statement,
    member,
)

EVERYONE = Route(COMMON, rate=100)
"""For code that nothing narrower can be said about."""
_BY_NAMES = "import-time code, through the code that uses its names"
_BY_DEFINITIONS = "a macro, type or table, through the code that uses it"
_MOST_HOPS = 6
"""Names that lead on through more definitions than these reach most of a parser."""
_MOST_USERS = 200
"""So does a name with this many users, and following them all would make planning slow."""
_PASTE = b"##"
_WORD = re.compile(rb"[\w\x80-\xff]+|" + _PASTE)


@dataclass(frozen=True)
class Located:
    key: str
    source: Source
    statement: Statement

    def at(self, statement: Statement) -> "Located":
        return Located(self.key, self.source, statement)

    @property
    def passes_imports_on(self) -> bool:
        return self.source.language.passes_imports_on(self.key)


@dataclass(frozen=True)
class Ways:
    """`own` routes name the affected features; those in `around` only add inputs."""

    why: str = ""
    own: list[Route] = field(default_factory=list)
    around: list[Route] = field(default_factory=list)
    users: list[Located] = field(default_factory=list)
    """Statements that the change acts through."""
    rare: list[Route] = field(default_factory=list)
    """Like `around`, but to the change itself or to an arm of it, so their inputs come first."""
    is_by_block: bool = False
    """`own` leads to the block around the statement."""


def _joined(why: str, parts: Iterable[Ways]) -> Ways:
    whole = Ways(why)
    for part in parts:
        whole.own.extend(part.own)
        whole.around.extend(part.around)
        whole.users.extend(part.users)
        whole.rare.extend(part.rare)
    return whole


def _reached(routes: list[Route]) -> list[Route]:
    return [route for route in routes if route.by != UNREACHED]


def _siblings(located: Located) -> list[Statement]:
    statement = located.statement
    if statement.role is Role.CASE:
        return [statement]  # Other inputs take the other cases.
    return statement.parent.block(statement.arm) if statement.parent else []


def _leaves_block(statement: Statement) -> bool:
    inside = (statement, *statement.descendants())
    return any(other.role is Role.EXIT and other.scope == statement.scope for other in inside)


def _passes_on(statement: Statement, name: str) -> bool:
    """Whether it imports the name as it is. Its users are found without it, and its other names do not matter."""
    if not statement.at_import or not statement.imports:
        return False
    return all(alias in (None, name) for imported, alias in statement.imports.names if imported == name)


class Router:
    def __init__(self, anchors: Anchors, head: Layout) -> None:
        self._anchors = anchors
        self._head = head
        self._named: dict[tuple[str, bool], list[Located]] = {}

    def ways(self, located: Located, seen: set[Statement] | None = None, hops: int = 0) -> Ways:
        seen = set() if seen is None else seen
        statement = located.statement
        if statement in seen:
            return Ways()
        seen.add(statement)
        if hops > _MOST_HOPS:
            return Ways("used in many places", [EVERYONE])
        if statement.at_import:
            return self._at_import(located, seen, hops)
        known, entries = self._anchors.function(located.key, located.source, statement.scope)
        if not entries:
            definition = located.source.definitions[statement.scope]
            if definition.is_called_unnamed and definition.parent:
                definition = definition.parent  # The users of its class lead here.
            found = self._through_names(located.at(definition), seen, hops)
            return replace(found, why="a new function, through its callers", own=found.own or [Route()])
        ways = self._known(located) if statement in known else self._unknown(located)
        # What a statement computes may only matter further down, on a path that few inputs take.
        later = [entry for s, entry in known.items() if s.number > statement.number]
        around = [entry.route for entry in (later if statement in known else entries)]
        return replace(ways, around=ways.around + around)

    def knows(self, located: Located) -> bool:
        """Whether the map has this very statement."""
        return not located.statement.at_import and self._route(located, located.statement) is not None

    def by_values(self, located: Located) -> Route | None:
        """The map's route to this very statement, if that is by values."""
        route = self._route(located, located.statement)
        return route if route and route.by == VALUES else None

    def arrivals(self, located: Located, moved: Collection[Statement]) -> Ways:
        """The ways to the place where a statement is now, whatever the map says of those that moved."""
        if not self._anchors.function(located.key, located.source, located.statement.scope)[1]:
            return self.ways(located)
        return replace(self._unknown(located, moved), why="moved lines, judged by their new place")

    def imported(self, located: Located, names: Collection[str]) -> Ways:
        """The ways to the users of some of an import's names."""
        return replace(self._through_names(located, {located.statement}, 0, names), why=_BY_NAMES)

    def _route(self, located: Located, statement: Statement) -> Route | None:
        entry = self._anchors.entry(located.key, located.source, statement)
        return entry.route if entry else None

    def _known(self, located: Located, arms: bool = True) -> Ways:
        statement = located.statement
        entry = self._anchors.entry(located.key, located.source, statement)
        assert entry
        route = entry.route
        own = [route]
        around = []
        rare = []
        if route.by in (MUTATED, SOME, UNREACHED):
            # The few inputs that got here say little; but every one had to pass the block around it.
            outer = self._enclosing(located)
            if outer and route.by != UNREACHED:
                own = [outer]
            elif outer and outer.by == VALUES:
                own.append(outer)
            rare.append(route)
        is_by_block = route not in own
        if statement.role is Role.CASE and arms and (outer := self._enclosing(located)):
            own.append(outer)  # With another label, any input that gets to the switch may take it.
        if statement.is_branch and arms:
            # Reaching a condition does not show its fault: both of its arms have to be taken.
            taken = next(filter(None, (self._route(located, s) for s in statement.block(BODY))), None)
            if taken and taken.by in (MUTATED, SOME):
                rare.append(taken)
            elif taken and taken.by != UNREACHED:
                own.insert(0, taken)
                if len(route.slices) > 1 and taken.slices:
                    around.append(own.pop())
            if entry.otherwise:
                rare.append(entry.otherwise)
        return Ways("changed lines", own, around, rare=rare, is_by_block=is_by_block)

    def _enclosing(self, located: Located) -> Route | None:
        """The route to the nearest statement around this one that valid inputs are known to reach."""
        outer = located.statement.enclosing
        while outer and ((route := self._route(located, outer)) is None or route.by not in (COMMON, VALUES)):
            outer = outer.enclosing
        route = self._route(located, outer or located.source.scopes[located.statement.scope][0])
        return route if route and route.by in (COMMON, VALUES) else None

    def _unknown(self, located: Located, moved: Collection[Statement] = ()) -> Ways:
        """A statement that the map lacks runs when its neighbours in the block do."""
        statement = located.statement
        why = "new lines, judged by their place"
        siblings = _siblings(located)
        at = siblings.index(statement)
        known, entries = self._anchors.function(located.key, located.source, statement.scope)
        inside = [known[s].route for s in statement.descendants() if s in known]
        ahead = next((n for n in range(at + 1, len(siblings)) if siblings[n] in known and siblings[n] not in moved), 0)
        # If these lines replace older ones, what left the block there never got to the next line.
        if (moved or len(known) < len(entries)) and any(map(_leaves_block, siblings[at:ahead])):
            ahead = 0
        for neighbour in [siblings[ahead]] if ahead else reversed(siblings[:at]):
            if neighbour in known and neighbour not in moved:
                ways = self._known(located.at(neighbour), arms=False)
                return replace(ways, why=why, rare=ways.rare + inside[:1])
        # Alone in its block. What it wraps, and the block's own head, are the next best guides.
        parent = statement.enclosing
        if not parent:
            return Ways(why, [entries[0].route], inside)
        if parent in known and parent not in moved:
            otherwise = known[parent].otherwise if statement.arm == OTHERWISE else None
            if otherwise and otherwise.by == VALUES:
                return Ways(why, [otherwise], inside)
            ways = self._known(located.at(parent), arms=False)
            return Ways(why, ways.own, inside, rare=ways.rare + ([otherwise] if otherwise else []))
        return Ways(why, self._unknown(located.at(parent), moved).own, inside)

    def _at_import(self, located: Located, seen: set[Statement], hops: int) -> Ways:
        statement = located.statement
        why = _BY_DEFINITIONS if is_compiled(located.key) else _BY_NAMES
        parts = []
        if statement.role in (Role.FUNCTION, Role.COROUTINE):
            # A signature, a default or a decorator acts where the function runs.
            why = "a function's definition"
            for first in map(located.at, statement.inside[:1]):
                parts += [self.ways(first, seen, hops), Ways(users=[first])]
            body = _joined(why, parts)
            if _reached(body.own) or (body.own and not statement.is_decorated):
                return body
        if statement.role is not Role.FUNCTION and not (statement.is_definition and hops):
            parts += [self.ways(located.at(inner), seen, hops + 1) for inner in statement.inside]
        parts.append(self._through_names(located, seen, hops))
        if statement.scope and not any(part.users for part in parts):
            # A field or an enum member is used through its class.
            parts.append(self._through_names(located.at(located.source.definitions[statement.scope]), seen, hops))
        ways = _joined(why, parts)
        reached = _reached(ways.own)
        if reached:
            return replace(ways, own=reached)
        if hops or (ways.own and statement.is_definition):
            return ways
        return replace(
            ways, why="a definition" if is_compiled(located.key) else "import-time code", own=ways.own or [EVERYONE]
        )

    def _through_names(self, located: Located, seen: set[Statement], hops: int, only: Collection[str] = ()) -> Ways:
        statement = located.statement
        is_member = bool(statement.scope) and statement.at_import
        names = sorted(only or statement.binds)
        parts = []
        for name in names:
            found = list(islice(self._users(located, name, is_member), _MOST_USERS))
            if len(found) == _MOST_USERS:
                parts.append(Ways(own=[EVERYONE]))
            for user in found:
                if user.statement not in seen and not _passes_on(user.statement, name):
                    parts.append(self.ways(user, seen, hops + 1))
                    if not user.statement.at_import:
                        parts.append(Ways(users=[user]))
        if statement.at_import and not statement.inside and (not names or EVERY_NAME in names):
            parts.append(Ways(own=[EVERYONE]))  # It registers something, who knows where.
        ways = _joined("", parts)
        # Among several users, one that no input reaches says nothing about the others.
        return replace(ways, own=_reached(ways.own) or ways.own)

    def _users(self, located: Located, name: str, is_member: bool) -> Iterator[Located]:
        if located.source.language.is_compiled:
            yield from (user for user in self._compiled_users(located, name) if user.statement is not located.statement)
            return
        table = located.source.users
        for statement in (*table.get(name, ()), *table.get(member(name), ())):
            if statement is not located.statement:
                yield located.at(statement)
        if located.statement.role is Role.IMPORT and not located.passes_imports_on:
            return  # Other files have imports of their own.
        if (name, is_member) not in self._named:
            self._named[name, is_member] = list(self._search(name, is_member))
        yield from (user for user in self._named[name, is_member] if user.key != located.key)

    @cached_property
    def _files_with(self) -> dict[bytes, list[str]]:
        """For each word, the files that have it, so that only those are parsed."""
        table: dict[bytes, list[str]] = {}
        for key, path in self._head.files.items():
            for word in set(_WORD.findall(read_bytes(path, "source", SOURCE_LIMIT_MB))):
                table.setdefault(word, []).append(key)
        return table

    def _compiled_users(self, located: Located, name: str) -> Iterator[Located]:
        """Any file may include any other, so all that spell the name count, and the macros that could paste it."""
        word = name.removeprefix(member(""))
        spellings = {name: word, member(word): word}
        spellings |= {word[:at] + ANY_PART: word[:at] for at in range(1, len(word))}
        spellings |= {ANY_PART + word[at:]: word[at:] for at in range(1, len(word))}
        for spelling, part in spellings.items():
            yield from map(located.at, located.source.users.get(spelling, ()))
            for key in self._files_with.get(part.encode("latin-1"), ()):
                if key != located.key and self._may_use(key, spelling) and (source := self._head.source(key)):
                    yield from (Located(key, source, statement) for statement in source.users.get(spelling, ()))

    def _may_use(self, key: str, spelling: str) -> bool:
        """Nearly every file has a word that some name starts with, and few are worth parsing for that."""
        return is_compiled(key) and (ANY_PART not in spelling or key in self._files_with.get(_PASTE, ()))

    def _search(self, name: str, is_member: bool) -> Iterator[Located]:
        """The statements that can mean another file's name."""
        for key in self._files_with.get(name.encode(), ()):
            if source := self._head.source(key):
                table = source.users
                found = table.get(member(name), [])
                if not is_member and (member(EVERY_NAME) in table or any(user.imports for user in found)):
                    found = [*found, *table.get(name, ())]
                yield from (Located(key, source, statement) for statement in found)
