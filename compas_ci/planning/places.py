"""A line of a subject's sources, as a person or another tool names it."""

import os
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import same_file
from compas_ci.languages.source import Source, Statement


def parse_place(text: str) -> tuple[str, int]:
    file, _, line = text.rpartition(":")
    if not file or not line.isdecimal() or not 0 < len(line) < 9 or int(line) < 1:
        raise CompasError(f"`{text}` is not a place. Write FILE:LINE, as in src/parser.py:120.")
    return file.replace("\\", "/"), int(line)


def source_key(layout: Layout, file: str) -> str | None:
    """The key of a source, from a path as typed: from here, from the config, or with another prefix."""
    for path in (Path(file), layout.root / file):
        if key := layout.keys.get(os.path.realpath(path)):
            return key
    matches = [key for key in layout.files if same_file(key, file.removeprefix("./"))]
    places = (Path(file).resolve(), (layout.root / file).resolve())
    if any(path.is_relative_to(layout.root) and path.is_file() for path in places):
        # It is a file of its own in this checkout, so it can only stand for installed code.
        matches = [key for key in matches if layout.files[key] != Path(os.path.normpath(layout.root / key))]
    if len(matches) > 1:
        raise CompasError(f"`{file}` could be any of: {', '.join(matches[:5])}.")
    return matches[0] if matches else None


def statement_at(layout: Layout, key: str, line: int) -> tuple[Source, Statement | None]:
    source = layout.source(key)
    if source is None:
        raise CompasError(f"{key} does not parse as Python.")
    last = len(source.lines) if source.lines[-1] else len(source.lines) - 1
    if line > last:
        raise CompasError(f"{key} has no line {line}: it ends at line {last}.")
    return source, next(iter(source.at(line)), None)
