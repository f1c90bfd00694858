"""A change: the files that differ, each with its content before and after."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from compas_ci.changes.git import Repository
from compas_ci.files import read_bytes

FILE_LIMIT_MB = 128
Content = Callable[[], bytes | None]


@dataclass(frozen=True)
class Hunk:
    """Lines of a patch, each with its mark: ` `, `-` or `+`."""

    lines: tuple[tuple[str, str], ...]
    old_start: int
    new_start: int
    heading: str = ""


@dataclass(frozen=True)
class FileChange:
    """Paths are relative to the config's folder. Contents are read only when asked for."""

    old_path: str | None
    new_path: str | None
    old: Content = lambda: None
    new: Content = lambda: None
    hunks: tuple[Hunk, ...] | None = None
    """Set if there is only a patch to go by, and no contents. It is empty for a binary file."""
    is_submodule: bool = False

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for path in (self.new_path, self.old_path) if path))

    @property
    def differs(self) -> bool:
        """Line ends aside."""
        if self.hunks is not None or self.is_submodule or self.old_path != self.new_path:
            return True
        old, new = self.old(), self.new()
        if old is None or new is None or b"\0" in old:
            return old != new
        return old.replace(b"\r\n", b"\n") != new.replace(b"\r\n", b"\n")


@dataclass(frozen=True)
class Change:
    files: list[FileChange]
    repository: Repository | None = None
    base: str | None = None
    notes: list[str] = field(default_factory=list)
    prefix: str = "."
    """The config's folder, from the repository's top."""

    def at_base(self, path: str) -> bytes | None:
        if not self.repository or not self.base:
            return None
        inside = os.path.normpath(os.path.join(self.prefix, path))
        return None if inside.startswith(("../", "/")) else self.repository.read(self.base, inside)


def _on_disk(path: Path) -> bytes | None:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    return read_bytes(path, "changed file", FILE_LIMIT_MB) if path.is_file() else None


def since(root: Path, ref: str) -> Change:
    """From the merge base with `ref` to the working tree."""
    repository = Repository(root)
    base, note = repository.merge_base(ref)
    prefix = os.path.relpath(root, repository.top)

    def file_change(old: str | None, new: str | None, is_submodule: bool) -> FileChange:
        return FileChange(
            old and (old if prefix == "." else os.path.relpath(old, prefix)),
            new and (new if prefix == "." else os.path.relpath(new, prefix)),
            cache(lambda: repository.read(base, old) if old else None),
            cache(lambda: _on_disk(repository.top / new) if new else None),
            is_submodule=is_submodule,
        )

    files = [file_change(one.old, one.new, one.is_submodule) for one in repository.touched(base)]
    return Change(files, repository, base, [note] if note else [], prefix)
