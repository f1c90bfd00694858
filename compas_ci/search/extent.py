"""Whether a change to a fuzzer's sources stays within some functions, so that other inputs need no base."""

import os

from compas_ci.execution.layout import Layout
from compas_ci.execution.native.binaries import Line
from compas_ci.execution.native.lines import code_lines
from compas_ci.planning.selection import NO_MAP_YET, Selection


def _is_in_statements(selection: Selection) -> bool:
    statements = [*selection.changed.items(), *(((key, 0), one) for key, _, one in selection.removed)]
    if selection.adds_declarations or any(one.at_import or one.is_silent for _, one in statements):
        return False
    keys = {key for (key, _), _ in statements}
    return all(one.text == NO_MAP_YET or (one.lines and one.file in keys) for one in selection.plan.reasons)


def changed_functions(selection: Selection, head: Layout) -> frozenset[Line]:
    """All their lines. There are none if anything else changed too, or if one of them has no code of its own."""
    if not _is_in_statements(selection):
        return frozenset()
    scopes = {(aim.key, aim.statement.scope) for aim in selection.aims}
    scopes |= {(key, statement.scope) for key, _, statement in selection.removed}
    compiled = code_lines(head) or {}
    found: set[Line] = set()
    for key, scope in scopes:
        source = head.source(key)
        statements = source.scopes.get(scope, ()) if source else ()
        lines = {line for one in statements for line in range(one.line, one.end + 1)}
        if lines.isdisjoint(compiled.get(key, ())):
            return frozenset()
        path = os.path.realpath(head.files[key])
        found.update((path, line) for line in lines)
    return frozenset(found)
