"""From the places that the runtime records to the lines of a side's sources.

A *place* is the inode of a binary above 32 bits of an address in it, and so the same in every process.
"""

import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from compas_ci.execution.layout import Layout
from compas_ci.execution.native.binaries import Binary, Line, Spot
from compas_ci.execution.native.blocks import blocks_around
from compas_ci.execution.points import line_arc
from compas_ci.languages.lookup import is_compiled

_ADDRESS_BITS = 32
_LOW = (1 << _ADDRESS_BITS) - 1
_LIBRARY = re.compile(r"\.so(\.\d+)*$")
_HOOK = b"__sanitizer_cov_trace_pc"
_REMEMBERED_TRACES = 256
"""Many inputs of a batch take the same way, such as to one refusal."""


def _libraries(folder: Path) -> Iterator[Path]:
    for home, _, names in os.walk(folder):
        paths = (Path(home, name) for name in names if _LIBRARY.search(name))
        yield from (path for path in paths if not path.is_symlink() and _HOOK in path.read_bytes())


class Code:
    """The instrumented binaries of one side."""

    def __init__(self, folder: Path, program: Path | None, sources: frozenset[str], has_gcc: bool) -> None:
        self._has_gcc = has_gcc
        paths = [*([program] if program else []), *_libraries(folder)]
        self.binaries = {path.stat().st_ino & _LOW: Binary(path, sources, folder / "lines") for path in paths}
        self._blocks: dict[int, frozenset[Spot]] = {}
        self.caller = cache(self._caller)
        self.functions_with = cache(self._functions_with)

    def block(self, place: int) -> frozenset[Spot]:
        if place not in self._blocks:
            binary = self.binaries.get(place >> _ADDRESS_BITS)
            found = blocks_around(binary, place & _LOW, self._has_gcc) if binary else {place & _LOW: frozenset()}
            self._blocks.update((place & ~_LOW | address, lines) for address, lines in found.items())
        return self._blocks[place]

    def _caller(self, place: int) -> Line | None:
        """The line of the call that returns to this place."""
        binary = self.binaries.get(place >> _ADDRESS_BITS)
        return binary.line_at((place & _LOW) - 1) if binary else None

    def _functions_with(self, lines: frozenset[Line]) -> set[tuple[int, int]]:
        """The addresses, each in its own binary, of the functions that have code of these lines."""
        return {
            binary.function_at(start) or (start, end)
            for binary in self.binaries.values()
            for start, end, path, line, _ in binary.rows
            if (path, line) in lines
        }

    def stack(self, places: Iterable[int]) -> list[Line]:
        """The frames in the sources, outermost first, of a stack that is innermost first."""
        return [line for line in map(self.caller, places) if line][::-1]


_code = cache(Code)


def code_of(layout: Layout) -> Code:
    assert layout.products
    program = layout.products.out / layout.subject.fuzzer if layout.subject.fuzzer else None
    sources = frozenset(filter(is_compiled, layout.keys))
    return _code(layout.products.folder, program, sources, not layout.products.toolchain.is_clang)


def code_lines(layout: Layout) -> Mapping[str, frozenset[int]] | None:
    """By key, the lines that were compiled to code. None if the side has no instrumented binary to tell."""
    binaries = code_of(layout).binaries.values() if layout.products else ()
    found: dict[str, set[int]] = defaultdict(set)
    for binary in binaries:
        for _, _, path, line, _ in binary.rows:
            found[layout.keys[path]].add(line)
    return {key: frozenset(lines) for key, lines in found.items()} or None


class Arcs(dict[int, tuple[tuple[int, bytes], ...]]):
    """Turns blocks into a trace of some files, as Python's are: a line that ran is an arc to it from outside."""

    def __init__(self, code: Code, files: Mapping[str, int]) -> None:
        """`files` numbers the real paths."""
        self._code = code
        self._files = files
        self.of = lru_cache(_REMEMBERED_TRACES)(self._of)

    def __missing__(self, place: int) -> tuple[tuple[int, bytes], ...]:
        arcs: dict[int, list[int]] = defaultdict(list)
        for path, line, column in sorted(self._code.block(place)):
            if path in self._files:
                arcs[self._files[path]].append(line_arc(line, column))
        self[place] = found = tuple((number, array("q", some).tobytes()) for number, some in arcs.items())
        return found

    def _of(self, blocks: bytes) -> dict[int, bytes]:
        parts: dict[int, list[bytes]] = defaultdict(list)
        for block in set(map(self.__getitem__, array("Q", blocks))):
            for number, packed in block:
                parts[number].append(packed)
        return {number: b"".join(sorted(some)) for number, some in parts.items()}
