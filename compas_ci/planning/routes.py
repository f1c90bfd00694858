"""Which routes of a map lead to a statement: one that it knows, a new one, or one that runs at import."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, UNREACHED, VALUES, Route
from compas_ci.files import read_bytes
from compas_ci.languages.names import bound, users
from compas_ci.languages.source import SOURCE_LIMIT_MB, Source, Statement

EVERYONE = Route(COMMON, rate=100)
"""For code that nothing narrower can be said about."""
_BY_NAMES = "import-time code, through the code that uses its names"
_MOST_HOPS = 6
_MOST_USERS = 200
_WORD = re.compile(rb"[\w\x80-\xff]+")


@dataclass(frozen=True)
class Located:
    key: str
    source: Source
    statement: Statement

    def at(self, statement: Statement) -> "Located":
        return Located(self.key, self.source, statement)


@dataclass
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

    def take(self, other: "Ways") -> None:
        self.own += other.own
        self.around += other.around
        self.users += other.users
        self.rare += other.rare


def _siblings(located: Located) -> list[Statement]:
    statement = located.statement
    return statement.parent.block(statement.arm) if statement.parent else []


def _leaves_block(statement: Statement) -> bool:
    inside = (statement, *statement.descendants())
    return any(isinstance(s.node, ast.Return | ast.Break | ast.Continue) and s.scope == statement.scope for s in inside)


def _passes_on(statement: Statement, name: str) -> bool:
    """Whether it imports the name as it is. Its users are found without it, and its other names do not matter."""
    node = statement.node
    if not statement.at_import or not isinstance(node, ast.ImportFrom):
        return False
    return all(alias.asname in (None, name) for alias in node.names if alias.name == name)


class Router:
    def __init__(self, anchors: Anchors, head: Layout) -> None:
        self._anchors, self._head = anchors, head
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
            definition = located.at(located.source.definitions[statement.scope])
            owner, name = definition.statement.parent, statement.scope.rpartition(".")[2]
            if re.match(r"__\w+__", name) and owner and isinstance(owner.node, ast.ClassDef):
                definition = located.at(owner)  # No call names `__init__` or `__eq__`: the class's users lead here.
            found = self._through_names(definition, seen, hops)
            return replace(found, why="a new function, through its callers", own=found.own or [Route()])
        ways = self._known(located) if statement in known else self._unknown(located)
        # What a statement computes may only matter further down, on a path that few inputs take.
        later = [entry for s, entry in known.items() if s.number > statement.number]
        ways.around += [entry.route for entry in (later if statement in known else entries)]
        return ways

    def arrivals(self, located: Located, moved: Collection[Statement]) -> Ways:
        """The ways to the place where a statement is now, whatever the map says of those that moved."""
        if not self._anchors.function(located.key, located.source, located.statement.scope)[1]:
            return self.ways(located)
        return replace(self._unknown(located, moved), why="moved lines, by the block that they are in now")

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
        ways = Ways("changed lines", [entry.route])
        if entry.route.by in (MUTATED, SOME, UNREACHED):
            # The few inputs that got here say little; but every one had to pass the block around it.
            outer = self._enclosing(located)
            ways.own = [outer] if outer and entry.route.by != UNREACHED else [entry.route]
            ways.own += [outer] if outer and outer.by == VALUES and entry.route.by == UNREACHED else []
            ways.rare.append(entry.route)
            ways.is_by_block = entry.route not in ways.own
        if statement.is_branch and arms:
            # Reaching a condition does not show its fault: both of its arms have to be taken.
            taken = next(filter(None, (self._route(located, s) for s in statement.block("body"))), None)
            if taken and taken.by in (MUTATED, SOME):
                ways.rare.append(taken)
            elif taken and taken.by != UNREACHED:
                ways.own.insert(0, taken)
                if len(entry.route.slices) > 1 and taken.slices:
                    ways.around.append(ways.own.pop())
            ways.rare += [entry.otherwise] if entry.otherwise else []
        return ways

    def _enclosing(self, located: Located) -> Route | None:
        """The route to the nearest statement around this one that valid inputs are known to reach."""
        outer = located.statement.enclosing
        while outer and ((route := self._route(located, outer)) is None or route.by not in (COMMON, VALUES)):
            outer = outer.enclosing
        route = self._route(located, outer or located.source.scopes[located.statement.scope][0])
        return route if route and route.by in (COMMON, VALUES) else None

    def _unknown(self, located: Located, moved: Collection[Statement] = ()) -> Ways:
        """A statement that the map lacks runs when its neighbours in the block do."""
        statement, why = located.statement, "new lines, by the block that they are in"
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
        if not (parent := statement.enclosing):
            return Ways(why, [entries[0].route], inside)
        if parent in known and parent not in moved:
            otherwise = known[parent].otherwise if statement.arm == "orelse" else None
            if otherwise and otherwise.by == VALUES:
                return Ways(why, [otherwise], inside)
            ways = self._known(located.at(parent), arms=False)
            return Ways(why, ways.own, inside, rare=ways.rare + ([otherwise] if otherwise else []))
        return Ways(why, self._unknown(located.at(parent), moved).own, inside)

    def _at_import(self, located: Located, seen: set[Statement], hops: int) -> Ways:
        statement, source = located.statement, located.source
        ways = Ways(_BY_NAMES)
        if isinstance(statement.node, ast.FunctionDef | ast.AsyncFunctionDef):
            # A signature, a default or a decorator acts where the function runs.
            ways.why = "a function's definition"
            for first in statement.inside[:1]:
                ways.take(self.ways(located.at(first), seen, hops))
                ways.users.append(located.at(first))
            if ways.own and not (statement.node.decorator_list and all(r.by == UNREACHED for r in ways.own)):
                return ways
        for inner in statement.inside if not statement.is_definition or not hops else ():
            if statement.node.__class__ is not ast.FunctionDef:
                ways.take(self.ways(located.at(inner), seen, hops + 1))
        ways.take(self._through_names(located, seen, hops))
        if statement.scope and not ways.users:  # A field or an enum member is used through its class.
            ways.take(self._through_names(located.at(source.definitions[statement.scope]), seen, hops))
        reached = [route for route in ways.own if route.by != UNREACHED]
        if hops or reached:
            ways.own = reached or ways.own
        elif not ways.own or not statement.is_definition:
            ways.why, ways.own = "import-time code", ways.own or [EVERYONE]
        return ways

    def _through_names(self, located: Located, seen: set[Statement], hops: int, only: Collection[str] = ()) -> Ways:
        ways = Ways()
        is_member = bool(located.statement.scope) and located.statement.at_import
        names = sorted(only or bound(located.statement))
        for name in names:
            found = list(islice(self._users(located, name, is_member), _MOST_USERS))
            ways.own += [EVERYONE] if len(found) == _MOST_USERS else []
            for user in found:
                if user.statement not in seen and not _passes_on(user.statement, name):
                    ways.take(self.ways(user, seen, hops + 1))
                    ways.users += [] if user.statement.at_import else [user]
        if located.statement.at_import and not located.statement.inside and (not names or "*" in names):
            ways.own.append(EVERYONE)  # It registers something, who knows where.
        # Among several users, one that no input reaches says nothing about the others.
        ways.own = [route for route in ways.own if route.by != UNREACHED] or ways.own
        return ways

    def _users(self, located: Located, name: str, is_member: bool) -> Iterator[Located]:
        table = users(located.source)
        for statement in (*table.get(name, ()), *table.get("." + name, ())):
            if statement is not located.statement:
                yield located.at(statement)
        node = located.statement.node
        if isinstance(node, ast.Import | ast.ImportFrom) and not located.key.endswith("__init__.py"):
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

    def _search(self, name: str, is_member: bool) -> Iterator[Located]:
        """The statements that can mean another file's name."""
        for key in self._files_with.get(name.encode(), ()):
            if source := self._head.source(key):
                table = users(source)
                found = table.get("." + name, [])
                if not is_member and (".*" in table or any(isinstance(s.node, ast.ImportFrom) for s in found)):
                    found = [*found, *table.get(name, ())]
                yield from (Located(key, source, statement) for statement in found)
