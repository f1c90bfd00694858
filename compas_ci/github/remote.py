"""Fetching and pushing with the job's token, which is kept off the disk and off command lines."""

import base64
import os

from compas_ci.changes.git import GitMissing, Repository
from compas_ci.errors import CompasError

_DEPTHS = (32, 512, 2**31 - 1)
"""The last is git's number for the whole history."""


class Remote:
    def __init__(self, repository: Repository, server: str, token: str) -> None:
        self.repository, self._key = repository, f"http.{server}/.extraheader"
        settings = [("core.hooksPath", os.devnull), ("gc.auto", "0"), ("maintenance.auto", "false")]
        if token:
            secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            # The empty value drops a header that the checkout left: GitHub refuses a request with two.
            settings += [(self._key, ""), (self._key, f"Authorization: Basic {secret}")]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        self._environment = {"GIT_CONFIG_COUNT": str(first + len(settings))}
        for at, (key, value) in enumerate(settings, first):
            self._environment |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
        self.trouble = ""
        """What git said when a fetch last failed."""

    def run(self, *arguments: str) -> str:
        return os.fsdecode(self.repository.run(*arguments, environment=self._environment)).rstrip("\n")

    @property
    def has_token_on_disk(self) -> bool:
        return bool(self.repository.attempt("config", "--get", self._key))

    @property
    def _is_shallow(self) -> bool:
        return self.repository.attempt("rev-parse", "--is-shallow-repository") == "true"

    def _fetch(self, depth: int, *commits: str) -> bool:
        # `--depth` would make a full clone shallow.
        options = [f"--depth={depth}"] if self._is_shallow else []
        try:
            self.run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "origin", *commits)
        except GitMissing:
            raise
        except CompasError as error:
            self.trouble = str(error)
            return False
        return True

    def obtain(self, commit: str) -> bool:
        """Whether the commit is in the clone, after fetching it if it was not."""
        return bool(self.repository.commit(commit)) or self._fetch(1, commit)

    def fill(self, commit: str) -> None:
        """A blobless clone fetches files when they are read, but the step that reads them has no token."""
        if self.repository.attempt("config", "--get", "remote.origin.promisor") == "true":
            nothing = self.run("hash-object", "-t", "tree", os.devnull)
            self.run("diff-tree", "-r", "--shortstat", nothing, commit)

    def tip(self, branch: str) -> str | None:
        """Where a branch is on the server now, or None if it is not there."""
        listed = (line.split("\t") for line in self.run("ls-remote", "origin", f"refs/heads/{branch}").splitlines())
        commit = next((commit for commit, ref in listed if ref == f"refs/heads/{branch}"), None)
        if commit and not self.obtain(commit):
            raise CompasError(f"Cannot fetch the branch `{branch}`: {self.trouble}")
        return commit

    def merge_base(self, commit: str) -> str | None:
        """Of a commit and the head. A shallow clone is deepened until the two meet."""
        if not self.obtain(commit):
            return None
        if commit in self.repository.parents():
            return commit
        for depth in (0, *_DEPTHS):
            if depth and not (self._is_shallow and self._fetch(depth, commit, self.repository.head or "HEAD")):
                break
            if found := self.repository.attempt("merge-base", commit, "HEAD"):
                return found
        return None
