"""The one comment on a pull request."""

import os
import shlex
from collections.abc import Callable
from typing import Any

from compas_ci.github.api import Api, ApiError
from compas_ci.github.event import Event
from compas_ci.github.runner import cut
from compas_ci.model.result import Result
from compas_ci.report.text import code, code_block
from compas_ci.report.words import OUT

COMMENT_LIMIT = 65_536
ACTIONS_BOT = "github-actions[bot]"
_SHORT = 2000


def failure_text(error: str) -> str:
    return f"### ⚠️ Compás CI: No verdict, the job could not be done\n\n{code_block(error[-3000:])}\n"


def fetching(result: Result, name: str, event: Event, run: str = "") -> str:
    """How to get the inputs to where the comment's commands expect them. Empty if it has no such command."""
    if all(finding.waived or not finding.input for finding in result.findings):
        return ""
    number = event.run_url(run).rpartition("/")[2]
    command = shlex.join(["gh", "run", "download", number, "-R", event.repository, "-n", name, "-D", OUT])
    return f"\nTo replay, first fetch the inputs: {code(command, 400)}\n"


def _own_author(api: Api) -> Callable[[Any], bool]:
    """Anyone can write our marker into a comment, so the author has to match too."""
    if os.environ.get("COMPAS_OWN_TOKEN") != "true":
        return lambda user: bool(user["login"] == ACTIONS_BOT)
    try:
        login = api.get("/user")["login"]
    except ApiError as error:
        if error.status != 403:
            raise
        # An app's token may not ask who it is.
        return lambda user: user["type"] == "Bot" and user["login"] != ACTIONS_BOT
    return lambda user: bool(user["login"] == login)


def put_comment(api: Api, number: int, name: str, text: str, run_url: str, create: bool = True) -> str:
    """Updates our comment, or if there is none and `create` is set, writes it. Returns what it did."""
    path, marker = f"{api.repo}/issues/{number}/comments", f"<!-- compas-ci: {name} -->"
    footer, is_ours = f"\n[Summary and inputs]({run_url})\n", _own_author(api)

    def find() -> Any:
        marked = (comment for comment in api.items(path) if (comment.get("body") or "").startswith(marker))
        return next((comment for comment in marked if comment["user"] and is_ours(comment["user"])), None)

    def put(limit: int) -> str:
        body = {"body": f"{marker}\n{cut(text, limit - len(marker) - len(footer) - 1)}{footer}"}
        if found := find():
            try:
                api.update(f"{api.repo}/issues/comments/{found['id']}", body)
                return "updated"
            except ApiError as error:
                if error.status != 404:  # Someone deleted it just now.
                    raise
        if not create:
            return "not needed"
        api.create(path, body, find)
        return "created"

    try:
        return put(COMMENT_LIMIT)
    except ApiError as error:
        if error.status != 422:
            raise
        return put(_SHORT)  # The limit is not documented, and another server's may be lower.
