"""The files of a project in C, C++ or Rust: which are libFuzzer harnesses, which the parser, and which samples."""

import contextlib
import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from compas_ci.languages.compiled import skimming
from compas_ci.languages.lookup import is_compiled
from compas_ci.scaffold.existing import own_files

_NOT_THE_PARSER = re.compile(
    r"(?i)\..*|(unit_?)?tests?|testing|docs?|examples?|demos?|samples?|bench\w*|(oss-?|lib)?fuzz\w*|scripts|tools|contrib"
)
_NOT_ITS_FILE = re.compile(r"(?i)(.*[-_])?(test|example|fuzz|bench)\w*|.*test|build")
_TESTS = re.compile(r"(?i)(unit_?)?tests?|test[-_]?(data|files|suite|cases)")
_SEEDS = re.compile(r"(?i)(\w+[-_])?(seeds?|corpus|corpora)")
_MOST_BYTES = 1 << 22
"""Of each file. A larger one is mostly generated."""


def _tops(names: Iterable[str]) -> list[str]:
    return sorted({name.partition("/")[0] for name in names})


class NativeTree:
    """Files are named by their paths from the root."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.names = [path.relative_to(root).as_posix() for path in own_files(root)]
        self._texts: dict[str, bytes] = {}

    def text(self, name: str) -> bytes:
        """Empty if the file cannot be read."""
        if name not in self._texts:
            self._texts[name] = b""
            with contextlib.suppress(OSError):
                if (self._root / name).is_file() and (self._root / name).stat().st_size <= _MOST_BYTES:
                    self._texts[name] = (self._root / name).read_bytes()
        return self._texts[name]

    @cached_property
    def harnesses(self) -> list[str]:
        return [name for name in self.names if is_compiled(name) and skimming.is_fuzz_target(self.text(name))]

    def _is_parser(self, name: str) -> bool:
        path = PurePosixPath(name)
        if name in self.harnesses or _NOT_ITS_FILE.fullmatch(path.stem):
            return False
        return not any(map(_NOT_THE_PARSER.fullmatch, path.parts[:-1])) and not skimming.is_program(self.text(name))

    @cached_property
    def parser(self) -> list[str]:
        """All code but tests, tools and programs."""
        return [name for name in self.names if is_compiled(name) and self._is_parser(name)]

    @property
    def sources(self) -> list[str]:
        """Whole folders, so that a new file needs no new entry."""
        return _tops(self.parser)

    def included(self, names: Iterable[str]) -> dict[str, str]:
        """The project's files that these include, each with the folder in which a compiler must look for it."""
        wanted = {os.path.normpath(spelt) for name in names for spelt in skimming.includes(self.text(name))}
        found = {}
        for spelt in sorted(wanted):
            tail = re.sub(r"^(\.\./)+", "", spelt)
            for name in (name for name in self.parser if f"/{name}".endswith(f"/{tail}")):
                found[name] = name.removesuffix(tail).rstrip("/") or "."
        return found

    @property
    def tests(self) -> list[str]:
        return [top for top in _tops(name for name in self.names if "/" in name) if _TESTS.fullmatch(top)]

    def seeds(self, harness: str) -> list[str]:
        """The corpus that is named after the harness, or else those beside it that are named after no other."""
        home = PurePosixPath(harness).parent
        homes = (home, home.parent) if home.name == "fuzz_targets" else (home,)
        folders = {folder for name in self.names for folder in PurePosixPath(name).parents}
        corpora = [folder for folder in folders if folder.parent in homes and _SEEDS.fullmatch(folder.name)]
        corpora += [folder for folder in folders if folder.parent in corpora]

        def named_after(name: str) -> list[PurePosixPath]:
            stem = re.escape(PurePosixPath(name).stem)
            return [folder for folder in corpora if re.fullmatch(rf"{stem}([-_](seed[-_])?[a-z]+)?", folder.name)]

        taken = {folder for other in self.harnesses for folder in named_after(other)}
        shared = [one for one in corpora if one.parent in homes and not any(o.is_relative_to(one) for o in taken)]
        return sorted(map(str, named_after(harness) or shared))
