"""The other names that symbolic links give a file. Git reports a change only under the real one."""

import os
from collections.abc import Iterable
from pathlib import Path

_MOST_NAMES = 100
"""Folders that link to each other give a file names without end. The shortest ways come first."""


def _with_folders(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]


class Links:
    def __init__(self, root: Path = Path(), paths: Iterable[str] = ()) -> None:
        """All paths are from `root`. Those that are no links in the working tree are left out."""
        self._to: dict[str, list[str]] = {}
        """For each target, the links to it."""
        self._through: dict[str, list[str]] = {}
        """For each folder, the links to something inside it."""
        for path in dict.fromkeys(paths):
            link = root / path
            if link.is_symlink():
                target = os.path.relpath(link.parent / os.readlink(link), root)
                self._to.setdefault(target, []).append(path)
                for folder in _with_folders(target)[1:]:
                    self._through.setdefault(folder, []).append(path)

    def __bool__(self) -> bool:
        return bool(self._to)

    def names(self, path: str, is_link: bool) -> list[str]:
        """The paths that lead to this one. For a link, also those that lead through it."""
        if not self:
            return []
        ways: dict[str, frozenset[str]] = {path: frozenset()}
        pending = [path]
        for name in pending:
            steps = [(link, link + name[len(top) :]) for top in _with_folders(name) for link in self._to.get(top, ())]
            if is_link:
                steps += [(link, link) for link in self._through.get(name, ())]
            for link, other in steps:
                if other not in ways and link not in ways[name] and len(ways) <= _MOST_NAMES:
                    ways[other] = ways[name] | {link}
                    pending.append(other)
        return pending[1:]
