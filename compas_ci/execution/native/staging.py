"""The copy of a repository in which native code is built.

In the checkout itself, `make` would take old objects that lack our hooks, and leave new ones that need a sanitizer.
A copy is named after all that went into it, so it also serves as the cache of its build.
"""

import contextlib
import fcntl
import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.changes.git import GitMissing, NoRepository, Repository
from compas_ci.execution.native.toolchain import native_cache
from compas_ci.files import cache_folder, decode

_FINISHED = "finished"
_KEPT_BUILDS = 12
_IN_USE = 6 * 3600
"""Seconds for which a run may still need a build: the limit of a CI job."""
_INTERMEDIATES = (".o", ".lo", ".a", ".rlib", ".rmeta", ".gch", ".pch")
_DOCKERFILE = ".clusterfuzzlite/Dockerfile"
_COPY = re.compile(r"(?im)^\s*(?:COPY|ADD)\s+(?:--\S+\s+)*(.+?)\s+\"?(?:\$SRC|\$\{SRC\}|/src)(/[\w./-]*)?\"?\s*$")


def _walked(top: Path) -> Iterator[str]:
    for folder, names, files in os.walk(top):
        links = [name for name in names if os.path.islink(os.path.join(folder, name))]
        names[:] = [name for name in names if name not in (".git", "__pycache__", "compas-out")]
        yield from (os.path.relpath(os.path.join(folder, name), top) for name in (*files, *links) if name != ".git")


def _listed(repository: Repository) -> Iterator[str]:
    """All but what git ignores."""
    for name in repository.listed("--cached", "--others", "--exclude-standard"):
        path = repository.top / name
        if path.is_symlink() or not path.is_dir():
            yield name
        elif (path / ".git").exists():
            yield from (os.path.join(name, inner) for inner in _listed(Repository(path)))


@dataclass(frozen=True)
class Tree:
    """The files of one side."""

    top: Path
    prefix: str
    """The config's folder, from `top`."""
    files: Mapping[str, Path]
    """By its path from `top`, where each is taken from."""

    @staticmethod
    def of(top: Path, root: Path, names: Iterable[str]) -> "Tree":
        paths = {os.path.normpath(name): top / name for name in names}
        environments = [path.parent for path in paths.values() if path.name == "pyvenv.cfg"]
        foreign = tuple(f"{folder}/" for folder in (*environments, cache_folder().resolve()) if folder != top)
        kept = {name: path for name, path in paths.items() if not str(path).startswith(foreign)}
        files = {name: path for name, path in sorted(kept.items()) if path.is_symlink() or path.is_file()}
        return Tree(top, os.path.relpath(root, top), files)

    @staticmethod
    def exported(top: Path, root: Path) -> "Tree":
        return Tree.of(top, root, _walked(top))

    @staticmethod
    def checked_out(root: Path) -> "Tree":
        try:
            repository = Repository(root)
        except (NoRepository, GitMissing):
            return Tree.exported(root, root)
        if repository.attempt("check-ignore", str(root / "compas.yml")):  # A scratch folder in another repository.
            return Tree.exported(root, root)
        return Tree.of(repository.top, root, _listed(repository))

    def adding(self, files: Mapping[str, Path]) -> "Tree":
        return replace(self, files=dict(sorted({**self.files, **files}.items())))

    def _link(self, name: str) -> str:
        """A link within the tree must stay within the copy, and one that leads out must still get there."""
        target = Path(os.path.realpath(self.files[name]))
        return os.path.relpath(target, (self.top / name).parent) if target.is_relative_to(self.top) else str(target)

    def digest(self, *settings: object) -> str:
        found = hashlib.sha256(repr((self.top.name, self.prefix, settings)).encode())
        for name, path in self.files.items():
            if path.is_symlink():
                found.update(repr((name, self._link(name))).encode())
                continue
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").digest()
            found.update(repr((name, os.access(path, os.X_OK), content)).encode())
        return found.hexdigest()[:20]

    def copy_to(self, top: Path) -> None:
        (top / self.prefix).mkdir(parents=True, exist_ok=True)
        for name, path in self.files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                (top / name).symlink_to(self._link(name))
            else:
                shutil.copy2(path, top / name)


def ignored_files(top: Path) -> list[str]:
    """What a copy of the checkout lacks, but for whole folders."""
    try:
        names = Repository(top).listed("--others", "--ignored", "--exclude-standard", "--directory")
    except (NoRepository, GitMissing):
        return []
    return [name for name in names if (top / name).is_file()]


def _copied_by_docker(top: Path) -> Iterator[tuple[str, Path]]:
    dockerfile = top / _DOCKERFILE
    for sources, target in _COPY.findall(decode(dockerfile.read_bytes())) if dockerfile.is_file() else ():
        for pattern in (os.path.normpath(word).lstrip("/") for word in sources.split()):
            for path in [top] if pattern == "." else sorted(top.glob(pattern)):
                is_into_folder = path.is_file() and target[-1:] in ("", "/")
                yield os.path.join(target, path.name if is_into_folder else "").strip("/"), path


def link_sources(top: Path, subject: str, scripts: Iterable[Path]) -> None:
    """Fills `$SRC` as a Dockerfile would: the repository under its likely names, and what lies beside its scripts."""
    beside = [(path.name, path) for script in scripts for path in sorted(script.parent.iterdir())]
    for name, path in (*_copied_by_docker(top), (subject, top), *beside):
        link = top.parent / name
        if name and ".." not in link.parts and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def builds_folder() -> Path:
    return native_cache() / "builds"


def _drop_old_builds() -> None:
    used = sorted(((path.stat().st_mtime, path) for path in builds_folder().iterdir() if path.is_dir()), reverse=True)
    for when, path in used[_KEPT_BUILDS:]:
        if time.time() - when > _IN_USE:
            shutil.rmtree(path, ignore_errors=True)
            path.with_suffix(".lock").unlink(missing_ok=True)


def _drop_intermediates(folder: Path) -> None:
    for part in ("src", "work"):
        for name in _walked(folder / part):
            if name.endswith(_INTERMEDIATES):
                (folder / part / name).unlink()


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[bool]:
    """Yields whether the build is still to be done, and has emptied its folder then. One that fails leaves nothing."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / _FINISHED).exists():
            os.utime(folder)
            yield False
            return
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(OSError):
            _drop_old_builds()
        try:
            yield True
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            folder.with_suffix(".lock").unlink(missing_ok=True)
            raise
        _drop_intermediates(folder)
        (folder / _FINISHED).touch()
