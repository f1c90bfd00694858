"""The statements of which a side's build made no code, as those behind an `#if` that is off."""

from collections.abc import Iterable

from compas_ci.execution.layout import Layout
from compas_ci.languages.compiled.statements import CompiledSource
from compas_ci.languages.source import Statement


def left_out(layout: Layout, keys: Iterable[str]) -> set[Statement]:
    """Of these files. There are none if the side has no instrumented binary to tell."""
    if not layout.products:
        return set()
    from compas_ci.execution.native.lines import code_lines

    lines = code_lines(layout)
    found: set[Statement] = set()
    for key in keys:
        source = layout.source(key)
        if lines and isinstance(source, CompiledSource):
            found |= source.left_out(lines.get(key, ()))
    return found
