"""Which routes of a map lead to a statement: one that it knows, a new one, or one that runs at import."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, MUTATED, SOME, UNREACHED, VALUES, Route
from compas_ci.files import read_bytes
from compas_ci.source.names import bound, users
from compas_ci.source.statements import SOURCE_LIMIT_MB, Source, Statement

EVERYONE = Route(COMMON, rate=100)
"""For code that nothing narrower can be said about."""
_MOST_HOPS = 6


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

    def take(self, other: "Ways") -> None:
        self.own += other.own
        self.around += other.around
        self.users += other.users
        self.rare += other.rare


def _siblings(located: Located) -> list[Statement]:
    statement = located.statement
    return statement.parent.block(statement.arm) if statement.parent else []


class Router:
    def __init__(self, anchors: Anchors, head: Layout) -> None:
        self._anchors, self._head = anchors, head
        self._texts: dict[str, bytes] = {}
        self._named: dict[tuple[str, Source, str, bool], list[Located]] = {}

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
            found = self._through_names(definition, seen, hops)
            return replace(found, why="a new function, through its callers", own=found.own or [Route()])
        ways = self._known(located) if statement in known else self._unknown(located)
        # What a statement computes may only matter further down, on a path that few inputs take.
        later = [entry for s, entry in known.items() if s.number > statement.number]
        ways.around += [entry.route for entry in (later if statement in known else entries)]
        return ways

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

    def _unknown(self, located: Located) -> Ways:
        """A statement that the map lacks runs when its neighbours in the block do."""
        statement, why = located.statement, "new lines, by the block that they are in"
        siblings = _siblings(located)
        at = siblings.index(statement)
        for neighbour in (*siblings[at + 1 :], *reversed(siblings[:at])):
            if self._route(located, neighbour):
                return replace(self._known(located.at(neighbour), arms=False), why=why)
        # Alone in its block. What it wraps, and the block's own head, are the next best guides.
        inside = [route for s in statement.descendants() if (route := self._route(located, s))]
        if parent := statement.enclosing:
            entry = self._anchors.entry(located.key, located.source, parent)
            if entry:
                return Ways(why, [(statement.arm == "orelse" and entry.otherwise) or entry.route], inside)
            return Ways(why, self._unknown(located.at(parent)).own, inside)
        return Ways(why, [self._anchors.function(located.key, located.source, statement.scope)[1][0].route], inside)

    def _at_import(self, located: Located, seen: set[Statement], hops: int) -> Ways:
        statement, source = located.statement, located.source
        ways = Ways("import-time code, through the code that uses its names")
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
            ways.why, ways.own = "import-time code", [*ways.own, EVERYONE]
        return ways

    def _through_names(self, located: Located, seen: set[Statement], hops: int) -> Ways:
        ways = Ways()
        is_member = bool(located.statement.scope) and located.statement.at_import
        names = sorted(bound(located.statement))
        for name in names:
            for user in self._users(located, name, is_member):
                if user.statement not in seen:
                    ways.take(self.ways(user, seen, hops + 1))
                    ways.users += [] if user.statement.at_import else [user]
        if located.statement.at_import and not located.statement.inside and (not names or "*" in names):
            ways.own.append(EVERYONE)  # It registers something, who knows where.
        # Among several users, one that no input reaches says nothing about the others.
        ways.own = [route for route in ways.own if route.by != UNREACHED] or ways.own
        return ways

    def _users(self, located: Located, name: str, is_member: bool) -> list[Located]:
        memo = (located.key, located.source, name, is_member)
        if memo not in self._named:
            self._named[memo] = list(self._search(located, name, is_member))
        return self._named[memo]

    def _search(self, located: Located, name: str, is_member: bool) -> Iterator[Located]:
        table = users(located.source)
        for statement in (*table.get(name, ()), *table.get("." + name, ())):
            if statement is not located.statement:
                yield located.at(statement)
        node = located.statement.node
        if isinstance(node, ast.Import | ast.ImportFrom) and not located.key.endswith("__init__.py"):
            return  # Other files have imports of their own.
        needle = name.encode()
        for key, path in self._head.files.items():
            if key not in self._texts:
                self._texts[key] = read_bytes(path, "source", SOURCE_LIMIT_MB)
            if key != located.key and needle in self._texts[key] and (source := self._head.source(key)):
                table = users(source)
                found = table.get("." + name, [])
                if not is_member and (".*" in table or any(isinstance(s.node, ast.ImportFrom) for s in found)):
                    found = [*found, *table.get(name, ())]
                yield from (Located(key, source, statement) for statement in found)
