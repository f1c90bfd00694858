"""Putting new maps on a branch. Commits are made in the object store, so the checkout stays as it is."""

import os
import tempfile
from collections.abc import Callable, Mapping

from compas_ci.changes.git import Repository
from compas_ci.errors import CompasError
from compas_ci.github.remote import Remote

ATTEMPTS = 5
SUBJECT = "Refresh the feature maps"
_BOT = ("github-actions[bot]", "41898282+github-actions[bot]@users.noreply.github.com")
_REPLACEABLE = "The next refresh replaces this commit, unless another is added to its branch."

Blobs = Mapping[str, str | None]
"""The ids of files' contents, by their paths from the repository's top. None deletes a file."""


def blob_at(repository: Repository, commit: str, path: str) -> str | None:
    return repository.attempt("rev-parse", "--verify", "--quiet", f"{commit}:{path}")


def _lacks(repository: Repository, commit: str, blobs: Blobs) -> Blobs:
    return {path: blob for path, blob in blobs.items() if blob_at(repository, commit, path) != blob}


def _commit(repository: Repository, parent: str, blobs: Blobs, body: str = "") -> str:
    with tempfile.TemporaryDirectory(prefix="compas-index-") as scratch:
        environment = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        for role in ("AUTHOR", "COMMITTER"):
            environment[f"GIT_{role}_NAME"], environment[f"GIT_{role}_EMAIL"] = _BOT

        def git(*arguments: str) -> str:
            options = ("-c", "core.splitIndex=false", "-c", f"core.hooksPath={os.devnull}")
            return repository.run(*options, *arguments, environment=environment).decode().strip()

        git("read-tree", "--no-recurse-submodules", parent)
        for path, blob in blobs.items():
            if blob:
                git("update-index", "--add", "--cacheinfo", "100644", blob, path)
            else:
                git("update-index", "--force-remove", "--", path)
        message = f"{SUBJECT}\n\n{body}".strip()
        return git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", message, git("write-tree", "--missing-ok"))


def _push(remote: Remote, branch: str, make: Callable[[str | None], tuple[str, bool] | None]) -> bool:
    """`make` gets the branch's tip. It returns a commit and whether that may replace the tip, or None."""
    tip = remote.tip(branch)
    for _ in range(ATTEMPTS):
        if (made := make(tip)) is None:
            return False
        commit, replaces = made
        lease = [f"--force-with-lease=refs/heads/{branch}:{tip}"] if replaces else []
        try:
            remote.run("push", "--quiet", "--no-verify", *lease, "origin", f"{commit}:refs/heads/{branch}")
            return True
        except CompasError as error:
            tried, tip = tip, remote.tip(branch)
            if tip == commit:  # Only the answer was lost.
                return True
            if tip == tried:
                raise CompasError(
                    f"Cannot push to `{branch}`. The job needs `contents: write`, and a protected branch"
                    f" needs `refresh-by: pull-request`. {error}"
                ) from None
    raise CompasError(f"Cannot push to `{branch}`: others pushed first, {ATTEMPTS} times in a row.")


def still_wanted(repository: Repository, tip: str, blobs: Blobs) -> Blobs:
    """The maps that `tip` lacks, but for those that someone else has changed since the checkout."""
    return {
        path: blob
        for path, blob in _lacks(repository, tip, blobs).items()
        if blob_at(repository, tip, path) == blob_at(repository, "HEAD", path)
    }


def commit_to(remote: Remote, branch: str, blobs: Blobs) -> bool:
    """Adds a commit on top of the branch, wherever that is by now. Returns whether there was one to add."""

    def make(tip: str | None) -> tuple[str, bool] | None:
        wanted = tip and still_wanted(remote.repository, tip, blobs)
        return (_commit(remote.repository, tip, wanted), False) if tip and wanted else None

    return _push(remote, branch, make)


def is_replaceable(repository: Repository, commit: str) -> bool:
    """Whether it is a refresh's own commit with no one's work below it. Amending one changes its committer."""
    header, _, message = (repository.attempt("cat-file", "commit", commit) or "").partition("\n\n")
    return "\ncommitter {} <{}> ".format(*_BOT) in header and message == f"{SUBJECT}\n\n{_REPLACEABLE}"


def propose_on(remote: Remote, branch: str, onto: str, blobs: Blobs, is_spent: Callable[[str], bool]) -> bool:
    """Makes the branch one commit ahead of `onto`, or if someone has worked on it, adds a commit to theirs.

    `is_spent` says whether a commit is the head of a closed pull request, where GitHub keeps it.
    """
    repository = remote.repository

    def make(tip: str | None) -> tuple[str, bool] | None:
        if tip is None or is_spent(tip):
            return _commit(repository, onto, blobs, _REPLACEABLE), tip is not None
        if not _lacks(repository, tip, blobs):
            return None
        if is_replaceable(repository, tip):
            return _commit(repository, onto, blobs, _REPLACEABLE), True
        return _commit(repository, tip, blobs), False

    return _push(remote, branch, make)
