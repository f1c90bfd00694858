"""Which traces of earlier code may be wrong for today's.

An input runs as it did until it comes to something that changed. So its trace still holds unless it reached a
*gate*: an edited statement, the place of a new one, or a use of a name that now means something else.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from compas_ci.execution.points import Points
from compas_ci.languages.alignment import matches
from compas_ci.languages.source import EVERY_NAME, Role, Source, Statement, member
from compas_ci.planning.docstrings import DocstringReaders

_PLAIN_DECORATOR = re.compile(r"@(staticmethod|classmethod|property|\w+\.setter|(\w+\.)?(overload|abstractmethod))")
_INERT_NAMES = frozenset({"__all__", "__version__"})


class Unbounded(Exception):
    """The change could alter any trace."""


def _paired(old: Source, new: Source) -> dict[Statement, Statement]:
    """The statements that are as they were, in the same block and order."""
    pairs: dict[Statement, Statement] = {}
    for scope in old.scopes.keys() & new.scopes.keys():
        before = old.scopes[scope]
        after = new.scopes[scope]
        keys = ([(one.untyped_code, one.arm) for one in side] for side in (before, after))
        for ours, theirs in sorted(matches(*keys).items()):
            parent = before[ours].enclosing
            if (not parent or parent in pairs) and (parent and pairs[parent]) == after[theirs].enclosing:
                pairs[before[ours]] = after[theirs]
    return pairs


def _text(source: Source, statement: Statement) -> list[str]:
    return [source.text(line) for line in range(statement.line, statement.end + 1)]


def _imported(statements: Sequence[Statement]) -> set[tuple[str, ...]]:
    """Each name, with where it comes from and what decides whether it does."""
    found: set[tuple[str, ...]] = set()
    for one in statements:
        place = (one.scope, one.arm, one.parent.code if one.parent else "")
        if one.imports:
            found |= {(alias or name, name, one.imports.origin, *place) for name, alias in one.imports.names}
        elif one.role is Role.IMPORT:
            found |= {(name, one.code, *place) for name in one.binds}
    return found


class Difference:
    """Raises `Unbounded`."""

    def __init__(self, points: Points, earlier: Mapping[str, Source]) -> None:
        """`earlier` has the files that have changed, as they were."""
        self._points = points
        self._earlier = earlier
        self._layout = points.layout
        self.gates: set[int] = set()
        """As points of the earlier code."""
        self._moved: dict[int, int] = {}
        self._former: dict[Statement, Statement] = {}
        self._names: set[str] = set()
        self.changes_imports = False
        sources = {key: self._source(key) for key in earlier}
        for key, old in earlier.items():
            pairs = _paired(old, sources[key])
            self._former |= {after: before for before, after in pairs.items()}
            for before, after in pairs.items():
                self._moved |= {points.of(key, before, way): points.of(key, after, way) for way in (False, True)}
        readers = DocstringReaders(self._layout)
        for key, old in earlier.items():
            self._check_docstrings(old, sources[key], readers)
            self._compare(key, old, sources[key])

    def today(self, point: int) -> int | None:
        """None if its statement is gone."""
        return self._moved.get(point) if self._points.key_of(point) in self._earlier else point

    def _source(self, key: str) -> Source:
        if not (source := self._layout.source(key)):
            raise Unbounded(f"{key} does not parse")
        return source

    def _check_docstrings(self, old: Source, new: Source, readers: DocstringReaders) -> None:
        for scope in old.scopes.keys() & new.scopes.keys():
            texts = {source.docstrings.get(scope, (0, None))[1] for source in (old, new)}
            if len(texts) > 1 and (reader := readers.of(new, scope)):
                raise Unbounded(f"{reader} may read a docstring that changed")

    def _add_gates(self, key: str, statements: Sequence[Statement]) -> None:
        self.gates.update(self._points.of(key, one) for one in statements)

    def _compare(self, key: str, old: Source, new: Source) -> None:
        kept = set(self._former.values())
        gone = [one for one in old.statements if one not in kept]
        added = [one for one in new.statements if one not in self._former]
        self.changes_imports |= any(one.role is Role.IMPORT for one in (*gone, *added))
        imports = (_imported([one for one in side if one.at_import]) for side in (gone, added))
        for name, *_ in next(imports) ^ next(imports):
            self._rebind(name)
        for source, statements in ((old, gone), (new, added)):
            for one in statements:
                if one.at_import and one.role is not Role.IMPORT:
                    self._redefine(key, source, one)
                elif not one.at_import and (one.is_silent or self._reaches_back(source, one, old, new)):
                    self._add_gates(key, old.scopes.get(one.scope, ()))
        self._add_gates(key, [one for one in gone if not one.at_import])
        self._add_gates(key, [way for one in added if not one.at_import for way in self._ways_to(one, old, new)])

    def _reaches_back(self, source: Source, statement: Statement, old: Source, new: Source) -> bool:
        """Whether it alters its function even where it does not run, by a `yield` or by making a name local."""
        if any("yield" in line for line in _text(source, statement)):
            return True
        other = (new if source is old else old).scopes.get(statement.scope, [])
        names = statement.binds.difference(*(one.binds for one in other))
        return any(not names.isdisjoint(one.uses) for one in other)

    def _ways_to(self, statement: Statement, old: Source, new: Source) -> Iterator[Statement]:
        """Earlier statements, one of which an input passes as it comes to a new one. A changed one is a gate anyway."""
        parent = statement.enclosing
        block = (parent or new.definitions[statement.scope]).block(statement.arm)
        at = block.index(statement)
        if at and block[at - 1].is_silent:
            yield from old.scopes.get(statement.scope, ())
        elif at and block[at - 1] in self._former:
            yield self._former[block[at - 1]]
        elif not at and (before := self._former.get(parent) if parent else old.definitions.get(statement.scope)):
            yield next((one for one in before.block(statement.arm) if not one.is_silent), before)

    def _redefine(self, key: str, source: Source, statement: Statement) -> None:
        """A statement that runs at import has come or gone, or uses a name that has."""
        old = self._earlier.get(key, source)
        stays = statement.opens in old.definitions and statement.opens in self._source(key).definitions
        decorators = (line for line in _text(source, statement) if line.startswith("@"))
        is_registered = statement.is_decorated and not all(map(_PLAIN_DECORATOR.fullmatch, decorators))
        is_special = statement.is_called_unnamed and not stays and self._is_in_old_class(old, key, statement)
        if is_registered or is_special or (stays and statement.role is Role.CLASS) or not statement.binds:
            raise Unbounded(f"{key}:{statement.line} runs at import")
        if stays:
            self._add_gates(key, old.scopes[statement.opens])
        for name in statement.binds - _INERT_NAMES:
            is_named = statement.is_called_unnamed or self._rebind(name)
            if not is_named and not stays and (not statement.scope or self._is_in_old_class(old, key, statement)):
                raise Unbounded(f"no code names `{name}`, so any might look it up")

    def _is_in_old_class(self, old: Source, key: str, statement: Statement) -> bool:
        return statement.scope in old.scopes and statement.scope in self._source(key).scopes

    def _users(self, name: str) -> Iterator[tuple[str, Source, Statement]]:
        for key, path in self._layout.files.items():
            if name.encode() in path.read_bytes():
                source = self._source(key)
                for spelling in (name, member(name)):
                    yield from ((key, source, user) for user in source.users.get(spelling, ()))

    def _rebind(self, name: str) -> bool:
        """Follows a name to the code that uses it. Returns whether any does or did."""
        if name == EVERY_NAME:
            raise Unbounded("an import of all names changed")
        users = list(self._users(name))
        if name not in self._names:
            self._names.add(name)
            for key, source, user in users:
                self._follow(name, key, source, user)
        return bool(users) or any(name in old.users or member(name) in old.users for old in self._earlier.values())

    def _follow(self, name: str, key: str, source: Source, user: Statement) -> None:
        if user.at_import and user.imports:
            for alias in (alias for taken, alias in user.imports.names if alias and taken == name):
                self._rebind(alias)
        elif user.at_import:
            self._redefine(key, source, user)
        elif key not in self._earlier:
            self._add_gates(key, [user])
        elif user in self._former:
            self._add_gates(key, [self._former[user]])
