"""The user's repository, read and never written.

pygit2 reads objects. The git command does what pygit2 gets wrong or cannot do: worktrees of
shallow clones, blobless clones, SHA-256, and the user's line-end and filter settings.
"""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError

SUBMODULE_MODE = "160000"
LINK_MODE = "120000"
PROGRAM_MODE = "100755"
FILE_MODE = "100644"
_MOST_RENAME_CANDIDATES = 2000
"""Git compares every deleted file with every added one, up to so many of each."""
_READS_BY_COMMAND = 5
"""So few take less time than importing pygit2."""


@dataclass(frozen=True)
class Touched:
    """A file that differs between a commit and the working tree. Paths are from the top folder."""

    old: str | None
    new: str | None
    modes: tuple[str, ...] = ()
    """Git's, before and after."""


class Repository:
    def __init__(self, folder: Path) -> None:
        self.top = folder
        self._trees: dict[tuple[str, str], Any] = {}
        self._reads = 0
        self._trust: tuple[str, ...] = ()
        holder = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
        if holder:
            # Whoever runs a repository's code trusts it, though a container may give it another owner.
            self._trust = ("-c", f"safe.directory={holder}")
        top = self.attempt("rev-parse", "--show-toplevel")
        if not top and holder:
            # Git before 2.38 reads `safe.directory` from files only, but accepts a repository that is named to it.
            self.top = holder
            self._trust = (f"--git-dir={holder.absolute() / '.git'}",)
        try:
            top = top or os.fsdecode(self.run("rev-parse", "--show-toplevel")).rstrip("\n")
        except GitMissing:
            raise
        except CompasError as error:
            if holder:
                raise CompasError(f"Git cannot use the repository in {holder}. {error}") from None
            raise NoRepository(f"{folder} is not in a git repository. {error}") from None
        self.top = Path(top).resolve()

    def run(self, *arguments: str, environment: Mapping[str, str] | None = None, given: bytes = b"") -> bytes:
        try:
            done = subprocess.run(
                ["git", *self._trust, "-c", "core.sparseCheckout=false", *arguments],
                cwd=self.top,
                capture_output=True,
                input=given,
                env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(environment or {})},
            )
        except FileNotFoundError:
            raise GitMissing("The git command is not installed, or not on PATH.") from None
        if done.returncode:
            raise CompasError(f"git {arguments[0]} failed: {done.stderr.decode('utf-8', 'replace').strip():.500}")
        return done.stdout

    def attempt(self, *arguments: str) -> str | None:
        """The output, or None if git says no."""
        try:
            return os.fsdecode(self.run(*arguments)).rstrip("\n")
        except GitMissing:
            raise
        except CompasError:
            return None

    def commit(self, ref: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    @cached_property
    def head(self) -> str | None:
        return self.commit("HEAD")

    def merge_base(self, ref: str) -> tuple[str, str]:
        """The commit to compare with, and a note if the clone lacks the history to be sure of it."""
        commit = self.commit(ref) or self.commit(f"refs/remotes/origin/{ref}")
        if commit and (found := self.attempt("merge-base", commit, "HEAD")):
            return found, ""
        is_shallow = self.attempt("rev-parse", "--is-shallow-repository") == "true"
        parents = self.parents()
        if not commit and is_shallow and ref in ("HEAD^", "HEAD^1", "HEAD~", "HEAD~1") and parents:
            commit = self.commit(parents[0])
        if not commit:
            hint = "The clone is shallow: fetch the base first." if is_shallow else "Check the name, or fetch it."
            raise CompasError(f"The base `{ref}` is not a commit in this repository. {hint}")
        if commit in parents:
            return commit, ""
        cause = "The clone is too shallow to find the merge base" if is_shallow else "There is no merge base"
        return commit, f"{cause}, so the base is {commit[:10]} itself. Others' changes may count as part of this one."

    def parents(self) -> list[str]:
        """Of the head. A shallow clone hides them everywhere but in the raw commit."""
        header = (self.attempt("cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
        return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]

    def touched(self, base: str) -> list[Touched]:
        """Committed, staged, unstaged and untracked changes alike. A file listed may yet be equal."""
        renames = ("-M", f"-l{_MOST_RENAME_CANDIDATES}")
        raw = self.run("diff-index", "--raw", "-z", *renames, "--ignore-submodules=none", base, "--")
        fields = iter(os.fsdecode(raw).split("\0")[:-1])
        found = []
        for summary in fields:
            old = new = next(fields)
            status = summary.split()[-1][0]
            if status == "R":
                new = next(fields)
            modes = tuple(summary[1:].split()[:2])
            found.append(Touched(None if status == "A" else old, None if status == "D" else new, modes))
        return found + [Touched(None, path) for path in self.listed("--others", "--exclude-standard")]

    def listed(self, *options: str) -> list[str]:
        return os.fsdecode(self.run("ls-files", "-z", *options)).split("\0")[:-1]

    def links(self) -> list[str]:
        """The symbolic links that git tracks."""
        return [entry.partition("\t")[2] for entry in self.listed("--stage") if entry.startswith(LINK_MODE)]

    def checked_out(self, commit: str, path: str) -> bytes:
        """A file as a checkout would write it here, by the settings for line ends and filters."""
        return self.run("cat-file", "--filters", f"{commit}:{path}")

    def read_through_links(self, commit: str, path: str) -> bytes | None:
        """As `read`, but by way of the commit's own links."""
        answer = self.run("cat-file", "--batch", "--follow-symlinks", given=os.fsencode(f"{commit}:{path}\n"))
        header, _, rest = answer.partition(b"\n")
        return rest[:-1] if header.split()[-2:-1] == [b"blob"] else None

    @cached_property
    def _objects(self) -> Any:
        import pygit2

        try:
            return pygit2.Repository(str(self.top))
        except (pygit2.GitError, OSError):
            return None

    def _entry(self, commit: str, path: str) -> Any:
        """Folders are kept: pygit2 would parse a large one again for each file in it."""
        if not path:
            return self._objects[commit].tree
        folder, _, name = path.rpartition("/")
        if (commit, folder) not in self._trees:
            found = self._entry(commit, folder)
            self._trees[commit, folder] = found if found is not None and found.type_str == "tree" else ()
        tree = self._trees[commit, folder]
        return tree[name] if name in tree else None  # noqa: SIM401 (a tree has no `get`)

    def read(self, commit: str, path: str) -> bytes | None:
        """A file as a commit has it, or None if it has no such file."""
        self._reads += 1
        if self._reads <= _READS_BY_COMMAND:
            with contextlib.suppress(CompasError):
                return self.run("cat-file", "blob", f"{commit}:{path}")
        if self._objects is not None:
            with contextlib.suppress(Exception):  # Git gets the last word on whatever pygit2 cannot read.
                entry = self._entry(commit, path)
                return bytes(entry.data) if entry is not None and entry.type_str == "blob" else None
        if " blob " not in (self.attempt("ls-tree", commit, "--", f":(literal){path}") or ""):
            return None
        return self.run("cat-file", "blob", f"{commit}:{path}")

    def export(self, commit: str, target: Path) -> list[str]:
        """Writes a commit's files elsewhere. Returns the submodules that could not be written."""
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="compas-index-") as scratch:
            index = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            self.run("-c", "core.splitIndex=false", "read-tree", "--no-recurse-submodules", commit, environment=index)
            self.run("checkout-index", "--all", "--force", f"--prefix={target}/", environment=index)
            has_submodules = (target / ".gitmodules").exists()
            entries = self.run("ls-files", "--stage", "-z", environment=index) if has_submodules else b""
        missing = []
        for entry in os.fsdecode(entries).split("\0"):
            if entry.startswith(SUBMODULE_MODE):
                pinned, path = entry.split()[1], entry.partition("\t")[2]
                if (self.top / path / ".git").exists():
                    inner = Repository(self.top / path)
                    missing += inner.export(pinned, target / path) if inner.commit(pinned) else [path]
        return missing


class GitMissing(CompasError):
    pass


class NoRepository(CompasError):
    pass
