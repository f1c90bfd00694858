"""Whether code could read a docstring, as parser generators and `docopt` do.

A docstring is no change only if no reader shows in the sources, the harness, or the packages that they import.
"""

import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from compas_ci.execution.layout import Layout, relative, source_files
from compas_ci.files import read_bytes
from compas_ci.languages.python.skimming import may_import, may_read_docstrings
from compas_ci.languages.source import BODY, SOURCE_LIMIT_MB, Reads, Role, Source, Statement

_HARMLESS = frozenset({*sys.stdlib_module_names, "__main__", "atheris", "compas_ci", "typing_extensions"})
"""These give a docstring only to code that asks for it by name, which then counts as the reader."""


def _is_for_type_checkers(statement: Statement) -> bool:
    parent = statement.parent
    if not parent or statement.arm != BODY or not parent.is_branch:
        return False
    return parent.uses in ({"TYPE_CHECKING"}, {"typing", ".TYPE_CHECKING"})


class DocstringReaders:
    def __init__(self, head: Layout) -> None:
        self._head = head

    def of(self, source: Source, scope: str) -> str | None:
        """What may read the docstring of this module, class or function, in words for the user."""
        is_own = not scope or source.definitions[scope].role is Role.CLASS
        if is_own and any(statement.docstrings_read is Reads.OWN for statement in source.statements):
            return "its own file"
        return self._of_any

    @cached_property
    def _of_any(self) -> str | None:
        return next(self._readers(), None)

    def _readers(self) -> Iterator[str]:
        head = self._head
        own = head.code_files
        # `sources` may be only a part of its package.
        tops = sorted({name.partition(".")[0] for name in head.modules})
        wanted = dict.fromkeys(tops, False)
        for path in own:
            if self._reads(path):
                yield relative(path, head.root) if path.is_relative_to(head.root) else path.name
            for name, is_needed in self._imports(path, tops):
                wanted[name] = wanted.get(name, False) or is_needed
        seen = set(own)
        names = list(wanted)
        for name in names:
            package = head.find_package(name)
            if not package and wanted.get(name):
                yield f"`{name}`, not installed here,"
            for path in source_files(package) if package else ():
                if path not in seen:
                    seen.add(path)
                    if self._reads(path):
                        yield f"`{name}`"
                    needed = {other for other, is_needed in self._imports(path, names) if is_needed}
                    names += sorted(needed.difference(names))

    def _reads(self, path: Path) -> bool:
        if not may_read_docstrings(read_bytes(path, "source", SOURCE_LIMIT_MB)):
            return False
        source = self._head.read(path)
        return bool(source and any(statement.docstrings_read is Reads.ANY for statement in source.statements))

    def _imports(self, path: Path, known: Collection[str]) -> Iterator[tuple[str, bool]]:
        """Each package, and whether the file cannot load without it. Most files need no parsing for that."""
        named = may_import(read_bytes(path, "source", SOURCE_LIMIT_MB))
        source = self._head.read(path) if named.difference(_HARMLESS, known) else None
        for statement in source.statements if source else ():
            if statement.role is Role.IMPORT and not _is_for_type_checkers(statement):
                yield from ((name, not statement.parent) for name in sorted(statement.packages - _HARMLESS))
