"""A change: the files that differ, each with its content before and after."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from compas_ci.changes.git import FILE_MODE, LINK_MODE, PROGRAM_MODE, SUBMODULE_MODE, Repository, Touched
from compas_ci.changes.links import Links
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
    modes: tuple[str, ...] = ()
    """Git's, before and after, where they are known."""
    checked_out: Content = lambda: None
    """The old content as git would write it to this working tree."""

    @property
    def is_submodule(self) -> bool:
        return SUBMODULE_MODE in self.modes

    @property
    def is_link(self) -> bool:
        """On either side. A link's content is its target's path."""
        return LINK_MODE in self.modes

    @property
    def lost_run_bit(self) -> bool:
        return self.modes == (PROGRAM_MODE, FILE_MODE)

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(path for path in (self.new_path, self.old_path) if path))

    @property
    def differs(self) -> bool:
        """To the byte, but for what git itself does to a file on checkout."""
        if self.hunks is not None or self.is_submodule or self.old_path != self.new_path or self.lost_run_bit:
            return True
        if self.is_link and len(set(self.modes)) > 1:
            return True
        old, new = self.old(), self.new()
        return old != new and (self.text_differs or self.checked_out() != new)

    @property
    def text_differs(self) -> bool:
        """For a file whose reader takes all line ends alike."""
        old, new = self.old(), self.new()
        if old is None or new is None or self.old_path != self.new_path:
            return True
        return old.replace(b"\r\n", b"\n") != new.replace(b"\r\n", b"\n")


@dataclass(frozen=True)
class Change:
    files: list[FileChange]
    repository: Repository | None = None
    base: str | None = None
    notes: list[str] = field(default_factory=list)
    prefix: str = "."
    """The config's folder, from the repository's top."""
    links: Links = field(default_factory=Links)

    @cached_property
    def views(self) -> list[FileChange]:
        """The files, and each again under every other name that a link gives it."""
        return [view for file in self.files for view in (file, *self._through_links(file))]

    def _through_links(self, file: FileChange) -> Iterator[FileChange]:
        old_names = self.links.names(file.old_path, file.is_link) if file.old_path else []
        new_names = self.links.names(file.new_path, file.is_link) if file.new_path else []
        for name in dict.fromkeys([*new_names, *old_names]):
            if name not in new_names:
                yield replace(file, old_path=name, new_path=None, new=lambda: None)
            elif name not in old_names:
                yield replace(file, old_path=None, new_path=name, old=lambda: None)
            else:
                yield replace(file, old_path=name, new_path=name)

    def at_base(self, path: str) -> bytes | None:
        if not self.repository or not self.base:
            return None
        inside = os.path.normpath(os.path.join(self.prefix, path))
        return None if inside.startswith(("../", "/")) else self.repository.read_through_links(self.base, inside)


def _on_disk(path: Path) -> bytes | None:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    return read_bytes(path, "changed file", FILE_LIMIT_MB) if path.is_file() else None


def since(root: Path, ref: str) -> Change:
    """From the merge base with `ref` to the working tree."""
    repository = Repository(root)
    base, note = repository.merge_base(ref)
    prefix = os.path.relpath(root, repository.top)

    def from_root(path: str) -> str:
        return path if prefix == "." else os.path.relpath(path, prefix)

    def file_change(touched: Touched) -> FileChange:
        old, new = touched.old, touched.new
        is_new_link = not touched.modes and new and (repository.top / new).is_symlink()
        return FileChange(
            old and from_root(old),
            new and from_root(new),
            cache(lambda: repository.read(base, old) if old else None),
            cache(lambda: _on_disk(repository.top / new) if new else None),
            modes=(LINK_MODE,) if is_new_link else touched.modes,
            checked_out=cache(lambda: repository.checked_out(base, old) if old else None),
        )

    files = [file_change(touched) for touched in repository.touched(base)]
    links = [*map(from_root, repository.links()), *(file.path for file in files if file.is_link)]
    return Change(files, repository, base, [note] if note else [], prefix, Links(root, links))
