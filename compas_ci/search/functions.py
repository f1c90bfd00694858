"""The functions that a run watches closely, on both sides: those that the change edits or acts through."""

import os
from collections.abc import Iterable, Mapping

from compas_ci.execution.layout import Layout
from compas_ci.execution.worker.instruments import Watched
from compas_ci.languages.source import Statement
from compas_ci.planning.selection import Selection

_MOST_FUNCTIONS = 40
"""Each makes inputs a little slower. A larger change is searched by its trace alone."""

Function = tuple[str, str]
"""A file's key, and a scope."""


def _watched(
    layout: Layout, functions: list[Function], changed: Iterable[tuple[str, Statement]], keys: Mapping[str, str]
) -> Watched:
    watched: Watched = {}
    for number, (key, scope) in enumerate(functions):
        key = keys.get(key, key)
        source = layout.source(key)
        if source and scope in source.definitions:
            heads, _ = watched.setdefault(os.path.realpath(layout.files[key]), ({}, []))
            heads[source.definitions[scope].line] = number
    for key, statement in changed:
        if key in layout.files and (found := watched.get(os.path.realpath(layout.files[key]))):
            found[1].append(statement.line)
    return watched


class Functions:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        aims = sorted(selection.aims, key=lambda aim: not aim.needed)
        edited = [(aim.key, aim.statement) for aim in aims if aim.needed]
        edited += [(key, statement) for key, _, statement in selection.removed]
        self.edited = {(key, statement.scope) for key, statement in edited if not statement.at_import}
        statements = [*edited, *((aim.key, aim.statement) for aim in aims)]
        scopes = ((key, one.scope) for key, one in statements if not one.at_import)
        self.numbered: list[Function] = list(dict.fromkeys(scopes))[:_MOST_FUNCTIONS]

    def on_head(self, head: Layout) -> Watched:
        aimed = ((aim.key, aim.statement) for aim in self._selection.aims)
        return _watched(head, self.numbered, aimed, {})

    def on_base(self, base: Layout) -> Watched:
        removed = self._selection.removed
        changed = ((old_key, statement) for _, old_key, statement in removed)
        return _watched(base, self.numbered, changed, {key: old_key for key, old_key, _ in removed})
