"""Which commit a change is compared with, for each kind of event."""

import re
from collections.abc import Iterator

from compas_ci.errors import CompasError
from compas_ci.github.event import PULL_REQUESTS, Event
from compas_ci.github.remote import Remote


def _commits(event: Event, *paths: str) -> list[str]:
    """All zeros is how a push says that the branch is new."""
    return [text for text in map(event.text, paths) if re.fullmatch("[0-9a-f]{40,64}", text) and text.strip("0")]


def _tip(remote: Remote, branch: str) -> list[str]:
    try:
        return [commit] if branch and (commit := remote.tip(branch)) else []
    except CompasError as error:
        remote.trouble = str(error)
        return []


def _of_pull_request(event: Event, remote: Remote) -> Iterator[str | None]:
    head, parents = remote.repository.head, remote.repository.parents()
    proposed = event.text("pull_request.head.sha")
    if head != proposed and parents[1:] == [proposed]:
        # GitHub's merge commit. The event's `base.sha` may be older, and bring others' work into the diff.
        yield remote.merge_base(parents[0])
        return
    if head != proposed and remote.merge_base(proposed) != proposed:
        raise CompasError(
            f"The checkout does not hold the pull request's head, {proposed[:10]}. Use the `pull_request` event,"
            " and give actions/checkout no `ref`, or that commit as its `ref`."
        )
    for commit in (*_tip(remote, event.text("pull_request.base.ref")), *_commits(event, "pull_request.base.sha")):
        # Once the pull request is merged, its target holds the head itself, and the change would seem empty.
        if (found := remote.merge_base(commit)) != head:
            yield found


def _candidates(event: Event, remote: Remote) -> Iterator[str | None]:
    if event.name in PULL_REQUESTS:
        yield from _of_pull_request(event, remote)
        return
    yield from map(remote.merge_base, _commits(event, "merge_group.base_sha", "before"))
    default = event.text("repository.default_branch")
    if event.name == "push" and event.text("ref") != f"refs/heads/{default}":
        yield from map(remote.merge_base, _tip(remote, default))


def find_base(event: Event, remote: Remote) -> str | None:
    """Fetches what it needs. None if there is no base, or it cannot be had."""
    return next(filter(None, _candidates(event, remote)), None)
