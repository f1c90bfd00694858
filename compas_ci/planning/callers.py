"""What a harness would have to call or set to get to some code, told by names alone."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property

from compas_ci.execution.layout import Layout
from compas_ci.files import read_bytes
from compas_ci.languages.source import SOURCE_LIMIT_MB, Source, Statement, member

_MOST_FUNCTIONS = 60
"""That are looked at for one answer. A public caller further away than that is no help."""


def plain_name(scope: str) -> str:
    return scope.partition("#")[0]


def _is_public(definition: Statement) -> bool:
    if not definition.at_import:
        return False
    parts = plain_name(definition.opens).split(".")
    return not any(part.startswith("_") for part in parts[: -1 if definition.is_called_unnamed else None])


class Callers:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        return {key: read_bytes(path, "source", SOURCE_LIMIT_MB) for key, path in sorted(self._layout.files.items())}

    def _sources_with(self, name: str) -> Iterator[Source]:
        word = name.encode()
        keys = (key for key, text in self._texts.items() if word in text)
        return filter(None, map(self._layout.source, keys))

    def _callers_of(self, definition: Statement) -> Iterator[Statement]:
        named = definition.parent if definition.is_called_unnamed and definition.parent else definition
        for name in sorted(named.binds):
            for source in self._sources_with(name):
                users = (*source.users.get(name, ()), *source.users.get(member(name), ()))
                yield from (source.definitions[user.scope] for user in users if not user.at_import)

    def nearest_public(self, definition: Statement) -> str:
        """The function itself if it is public. Empty if no public one leads there."""
        waiting = deque([definition])
        seen = {definition}
        while waiting and len(seen) <= _MOST_FUNCTIONS:
            one = waiting.popleft()
            if _is_public(one):
                return plain_name(one.opens)
            for caller in self._callers_of(one):
                if caller not in seen:
                    seen.add(caller)
                    waiting.append(caller)
        return ""

    def setting(self, source: Source, branch: Statement) -> str:
        """The parameter with a default that a condition tests, or the attribute that a constructor takes so.

        A private function is taken to get such a parameter from a public one of its file, under the same name.
        """
        definition = source.definitions[branch.scope]
        entries = [definition] if _is_public(definition) else filter(_is_public, source.definitions.values())
        settings = set[str]().union(*(entry.settings for entry in entries))
        assigned = set[str]().union(*(statement.binds for statement in source.scopes[branch.scope]))
        own = (branch.uses & settings) - assigned
        if own:
            return min(own)
        attributes = sorted(name.lstrip("._") for name in branch.uses if name.startswith(member("")))
        for name in filter(None, attributes):
            definitions = (one for source in self._sources_with(name) for one in source.definitions.values())
            if any(one.is_called_unnamed and name in one.settings for one in definitions):
                return name
        return ""
