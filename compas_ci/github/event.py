"""What started the workflow, and where it runs."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compas_ci.errors import CompasError
from compas_ci.files import parse_json, read_bytes
from compas_ci.github.api import Api

PULL_REQUESTS = ("pull_request", "pull_request_target")
DEPENDABOT = "dependabot[bot]"


def setting(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise CompasError(f"{name} is not set. `compas github` is for the GitHub Action's own steps.")
    return value


def token() -> str:
    """Only the steps that run no tested code are given it."""
    return os.environ.get("COMPAS_TOKEN", "")


@dataclass(frozen=True)
class Event:
    name: str
    payload: Any
    repository: str
    server: str

    def text(self, path: str) -> str:
        """A field of the payload, such as `pull_request.head.sha`; empty if it is missing or null."""
        value = self.payload
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return "" if value is None else str(value)

    @property
    def pull_request(self) -> int | None:
        number = self.text("pull_request.number")
        return int(number) if self.name in PULL_REQUESTS and number.isdecimal() else None

    @property
    def is_outside(self) -> bool:
        """A pull request from a fork, perhaps since deleted, or from Dependabot."""
        is_fork = self.text("pull_request.head.repo.full_name").lower() != self.repository.lower()
        return self.name in PULL_REQUESTS and (is_fork or self.text("pull_request.user.login") == DEPENDABOT)

    def run_url(self, run: str = "") -> str:
        return f"{self.server}/{self.repository}/actions/runs/{run or setting('GITHUB_RUN_ID')}"

    def api(self) -> Api:
        return Api(setting("GITHUB_API_URL"), self.repository, token())


def read_event() -> Event:
    path = setting("GITHUB_EVENT_PATH")
    payload = parse_json(read_bytes(Path(path), "event", 32), path)
    server = setting("GITHUB_SERVER_URL").rstrip("/")
    return Event(setting("GITHUB_EVENT_NAME"), payload, setting("GITHUB_REPOSITORY"), server)
