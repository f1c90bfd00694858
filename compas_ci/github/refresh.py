"""Publishing rebuilt maps: as a commit, or as one pull request that is kept up to date."""

import contextlib
import os
from pathlib import Path
from typing import Any

from compas_ci.changes.git import Repository
from compas_ci.config import Config, load_config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import relative
from compas_ci.featuremap.store import from_bytes, read_map
from compas_ci.files import write_atomically
from compas_ci.findings.known import known_path, parse_known, read_known
from compas_ci.github import commits, runner
from compas_ci.github.api import Api, ApiError
from compas_ci.github.comments import COMMENT_LIMIT
from compas_ci.github.event import Event, token
from compas_ci.github.job import Job
from compas_ci.github.map_changes import describe
from compas_ci.github.remote import Remote
from compas_ci.report.text import code

_INTRODUCTION = "The maps say which features lead to which code. These were rebuilt from the current code.\n\n"
_UNCHANGED = "The maps are up to date: nothing to commit."


def _target(repository: Repository) -> str:
    ref = repository.attempt("symbolic-ref", "--quiet", "HEAD") or os.environ.get("GITHUB_REF", "")
    if not ref.startswith("refs/heads/"):
        raise CompasError("A refresh must run on a branch: there is nowhere to commit the maps.")
    return ref.removeprefix("refs/heads/")


def _changed_files(config: Config, repository: Repository) -> commits.Blobs:
    """The maps, and the files beside them, that differ from the committed ones."""
    folder = relative(config.root / config.maps, repository.top)
    blobs: dict[str, str | None] = {}
    for path in sorted(repository.listed("--cached", "--others", "--", f":(literal){folder}")):
        file = repository.top / path
        if file.is_symlink() or not config.stores(relative(file, config.root)):
            continue
        blob = repository.run("hash-object", "-w", "--", path).decode().strip() if file.is_file() else None
        if blob != commits.blob_at(repository, "HEAD", path):
            blobs[path] = blob
    return blobs


def _what_changed(config: Config, repository: Repository, path: str, blob: str | None) -> str:
    file = repository.top / path
    subject = next((subject for subject in config.mapped(()) if config.map_path(subject) == file), None)
    new = read_map(file) if subject else None
    if not subject or not new:
        return f"{'Updated' if blob else 'Removed'} {code(path)}.\n"
    committed = repository.read(repository.head or "HEAD", path)
    old = None
    with contextlib.suppress(CompasError):  # A damaged map is replaced like a missing one.
        old = from_bytes(committed, path) if committed else None
    return describe(subject.name, old, new)


class _Proposal:
    def __init__(self, api: Api, remote: Remote, event: Event, name: str, target: str) -> None:
        self._api, self._remote, self._target = api, remote, target
        self._branch = f"{name}-refresh/{target}"
        self._query = {"head": f"{event.repository.partition('/')[0]}:{self._branch}", "base": target}

    def _find(self, state: str = "open") -> Any:
        """The newest one."""
        return next(self._api.items(f"{self._api.repo}/pulls", state=state, **self._query), None)

    def _is_spent(self, commit: str) -> bool:
        return bool(not self._find() and (closed := self._find("closed")) and closed["head"]["sha"] == commit)

    def keep_known(self, config: Config) -> None:
        """A rare failure that only an earlier, unmerged refresh saw must not be lost when its commit is replaced."""
        repository = self._remote.repository
        tip = self._remote.tip(self._branch)
        if not tip or not self._find():
            return
        for subject in config.subjects.values():
            path = known_path(config, subject)
            known = read_known(path)
            proposed = repository.read(tip, relative(path, repository.top))
            if known and proposed:
                with contextlib.suppress(CompasError):  # A damaged list is replaced like a missing one.
                    write_atomically(path, known.joined(parse_known(proposed, path.name)).to_json())

    def withdraw(self) -> str:
        pull = self._find()
        if not pull or not (tip := self._remote.tip(self._branch)):
            return _UNCHANGED
        if not commits.is_replaceable(self._remote.repository, tip):
            return _UNCHANGED
        self._api.update(f"{self._api.repo}/pulls/{pull['number']}", {"state": "closed"})
        return f"{_UNCHANGED} Closed pull request #{pull['number']}, which is no longer needed."

    def offer(self, onto: str, blobs: commits.Blobs, text: str) -> str:
        pushed = commits.propose_on(self._remote, self._branch, onto, blobs, self._is_spent)
        body = runner.cut(_INTRODUCTION + text, COMMENT_LIMIT)
        if pull := self._find():
            if pull["body"] != body:
                self._api.update(f"{self._api.repo}/pulls/{pull['number']}", {"body": body})
            return f"Pull request #{pull['number']} {'was updated' if pushed else 'already has these maps'}."
        request = {"title": commits.SUBJECT, "head": self._branch, "base": self._target, "body": body}
        try:
            return f"Opened pull request #{self._api.create(f'{self._api.repo}/pulls', request, self._find)['number']}."
        except ApiError as error:
            if error.status != 403:
                raise
            raise CompasError(
                f"The maps are on the branch `{self._branch}`, but the job may not open a pull request. It needs"
                " `pull-requests: write`, and the repository's setting \"Allow GitHub Actions to create and approve"
                f' pull requests". Or set `refresh-by: commit`. {error}'
            ) from None


def publish_maps(job: Job, event: Event) -> str:
    """Returns what it did, in Markdown."""
    repository = Repository(job.root)
    remote, target = Remote(repository, event.server, token()), _target(repository)
    config = load_config(Path(job.config))
    proposal = None if job.refresh_by == "commit" else _Proposal(event.api(), remote, event, job.name, target)
    if proposal:
        proposal.keep_known(config)
    blobs = _changed_files(config, repository)
    if not (tip := remote.tip(target)):
        raise CompasError(f"The branch `{target}` is not on the server: there is nowhere to commit the maps.")
    blobs = commits.still_wanted(repository, tip, blobs)
    text = "\n".join(_what_changed(config, repository, path, blob) for path, blob in blobs.items())
    if not proposal:
        done = f"Committed the maps to {code(target)}." if commits.commit_to(remote, target, blobs) else _UNCHANGED
    else:
        done = proposal.offer(tip, blobs, text) if blobs else proposal.withdraw()
    runner.log(done)
    return f"### Maps\n\n{done}\n\n{text}"
