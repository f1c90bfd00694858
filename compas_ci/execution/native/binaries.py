"""A compiled program or library: its functions, and the source line of each address."""

import contextlib
import hashlib
import marshal
import os
import struct
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.files import write_atomically

Line = tuple[str, int]
"""A file's real path, and a line in it."""
Spot = tuple[str, int, int]
"""The same with a column, which tells apart the statements of one line. It is 0 if unknown."""
Row = tuple[int, int, str, int, int]
"""The addresses from the first up to the second are code of this file, line and column."""

_SYMBOL = struct.Struct("<IBBHQQ")
_FUNCTION = 2
_EXECUTABLE = 4
_real_path = cache(os.path.realpath)


def _files(unit: Any, program: Any) -> dict[int, str]:
    """By the numbers that the line program gives them. DWARF 5 counts from 0, and the earlier versions from 1."""
    home = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    is_old = program["version"] < 5
    folders = [b""] * is_old + list(program["include_directory"])
    found = {}
    for number, entry in enumerate(program["file_entry"], is_old):
        path = os.path.join(home.value if home else b"", folders[entry.dir_index], entry.name)
        found[number] = _real_path(os.fsdecode(path))
    return found


def _rows(program: Any, files: Mapping[int, str]) -> Iterator[Row]:
    last = None
    is_dropped = False
    for state in filter(None, (entry.state for entry in program.get_entries())):
        if last is None:
            is_dropped = state.address == 0  # The linker has left this function out.
        elif last.line and last.file in files and last.address < state.address and not is_dropped:
            yield last.address, state.address, files[last.file], last.line, last.column
        last = None if state.end_sequence else state


class Binary:
    def __init__(self, path: Path, sources: frozenset[str], cache_folder: Path) -> None:
        """Only the lines of `sources`, which are real paths, are read."""
        self.path = path
        self._sources = sources
        name = hashlib.sha256(repr((str(path), sorted(sources), Row)).encode()).hexdigest()[:16]
        self._cached = cache_folder / name

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        from elftools.common.exceptions import DWARFError, ELFError
        from elftools.elf.elffile import ELFFile

        try:
            with self.path.open("rb") as file:
                yield ELFFile(file)
        except (OSError, ELFError, DWARFError) as error:
            raise CompasError(f"Cannot read the debug information of {self.path}: {error}") from None

    def _read_rows(self) -> list[Row]:
        rows: list[Row] = []
        with self._opened() as elf:
            dwarf = elf.get_dwarf_info(follow_links=False)
            for unit in dwarf.iter_CUs() if dwarf.has_debug_info else ():
                program = dwarf.line_program_for_CU(unit)
                files = _files(unit, program) if program else {}
                if ours := {number: path for number, path in files.items() if path in self._sources}:
                    rows += _rows(program, ours)
        return sorted(rows)

    @cached_property
    def rows(self) -> list[Row]:
        """In the order of their addresses."""
        with contextlib.suppress(OSError, EOFError, ValueError):
            return list(marshal.loads(self._cached.read_bytes()))
        rows = self._read_rows()
        with contextlib.suppress(CompasError):
            write_atomically(self._cached, marshal.dumps(rows))
        return rows

    @cached_property
    def _row_ends(self) -> list[int]:
        return [row[1] for row in self.rows]

    def rows_within(self, start: int, end: int) -> Iterator[Row]:
        for at in range(bisect_right(self._row_ends, start), len(self.rows)):
            if self.rows[at][0] >= end:
                return
            yield self.rows[at]

    def line_at(self, address: int) -> Line | None:
        return next((row[2:4] for row in self.rows_within(address, address + 1)), None)

    @cached_property
    def _functions(self) -> list[tuple[int, int]]:
        with self._opened() as elf:
            table = elf.get_section_by_name(".symtab")
            symbols = _SYMBOL.iter_unpack(table.data()) if table and elf.elfclass == 64 else ()
            return sorted({(at, at + size) for _, info, _, _, at, size in symbols if info & 15 == _FUNCTION and size})

    def function_at(self, address: int) -> tuple[int, int] | None:
        """Its first address, and the first after it."""
        at = bisect_right(self._functions, (address, 1 << 64))
        return self._functions[at - 1] if at and address < self._functions[at - 1][1] else None

    @cached_property
    def _code(self) -> tuple[str, list[tuple[int, bytes]]]:
        with self._opened() as elf:
            sections = (section for section in elf.iter_sections() if section["sh_flags"] & _EXECUTABLE)
            return elf["e_machine"], [(section["sh_addr"], section.data()) for section in sections]

    @property
    def machine(self) -> str:
        return self._code[0]

    def code(self, start: int, end: int) -> bytes:
        return next((data[start - at : end - at] for at, data in self._code[1] if 0 <= start - at < len(data)), b"")
