"""One use of the action: its checked inputs, and the folder through which its steps pass things on."""

import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import FILE_NAME
from compas_ci.errors import CompasError, did_you_mean
from compas_ci.files import parse_json, read_bytes, write_atomically
from compas_ci.github.event import PULL_REQUESTS, Event
from compas_ci.model import codec
from compas_ci.model.shards import MOST_SHARDS, parse_shard

PLAN, MERGE = "plan", "merge"
_TIMED = ("schedule", "workflow_dispatch")
_EVENTS = {
    "refresh": (*_TIMED, "push"),
    "test": (*PULL_REQUESTS, "merge_group", "push", *_TIMED),
    "comment": ("workflow_run",),
}
"""Other events, such as a comment on a pull request, give a write token to whatever was checked out."""


@dataclass(frozen=True)
class Job:
    folder: str
    mode: str
    name: str = "compas"
    config: str = FILE_NAME
    budget: str = ""
    refresh_by: str = "pull-request"
    shard: str = ""
    """`I/N`, `plan`, `merge`, or empty for the whole job."""
    shards: str = ""
    base: str = ""
    notes: tuple[str, ...] = ()

    @property
    def out(self) -> Path:
        """What becomes the artifact."""
        return Path(self.folder, "out")

    @property
    def parts(self) -> Path:
        return Path(self.folder, "parts")

    @property
    def root(self) -> Path:
        path = Path(self.config).resolve()
        return path if path.is_dir() else path.parent

    @property
    def is_part(self) -> bool:
        return "/" in self.shard

    @property
    def artifact(self) -> str:
        """Names must be unique in a run."""
        if self.mode == "comment" or self.shard == PLAN:
            return ""
        return f"{self.name}-shard-{self.shard.replace('/', '-of-')}" if self.is_part else self.name

    def save(self) -> None:
        write_atomically(Path(self.folder, "job.json"), json.dumps(codec.dump(self)))


def load_job(folder: Path) -> Job:
    path = folder / "job.json"
    return codec.load(Job, parse_json(read_bytes(path, "job", 1), str(path)), str(path))


def given(name: str) -> str:
    """An input of the action. The runner checks none, and gives a composite action no `INPUT_*` variables."""
    return os.environ.get(f"COMPAS_INPUT_{name.upper().replace('-', '_')}", "").strip()


def _choice(name: str, choices: tuple[str, ...], default: str) -> str:
    if (value := given(name) or default) not in choices:
        hint = did_you_mean(value, choices) or f" Give one of: {', '.join(choices)}."
        raise CompasError(f"The input `{name}` cannot be `{value:.60}`.{hint}")
    return value


def failure_name() -> str | None:
    """The name of the comment that must hear of it if the inputs are wrong. A shard has none."""
    return None if "/" in given("shard") else given("name") or "compas"


def _name() -> str:
    name = given("name") or "compas"
    if len(name) > 64 or not re.fullmatch(r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*", name):
        raise CompasError(
            f"The input `name` cannot be `{name:.70}`. Use letters and digits, joined by `-`, `_` or `.`."
        )
    return name


def _mode(event: Event) -> str:
    usual = "refresh" if event.name in _TIMED else "comment" if event.name == "workflow_run" else "test"
    mode = _choice("mode", tuple(_EVENTS), usual)
    if event.name not in _EVENTS[mode]:
        raise CompasError(f"The mode `{mode}` does not run on `{event.name}`. It runs on: {', '.join(_EVENTS[mode])}.")
    if event.name == "pull_request_target" and event.is_outside:
        raise CompasError(
            "Refusing to run code from a fork or Dependabot under `pull_request_target`, where it could reach"
            " this repository's secrets. Use `pull_request`, and the `workflow_run` workflow for the comment."
        )
    return mode


def _budget() -> str:
    text = given("budget")
    try:
        seconds = float(text or 1)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 10**6:
        raise CompasError(f"The input `budget` must be a number of seconds above 0, not `{text:.60}`.")
    return text


def _sharding() -> tuple[str, str]:
    shard, shards = given("shard"), given("shards")
    if shard not in ("", PLAN, MERGE):
        try:
            shard = "{}/{}".format(*parse_shard(shard))
        except CompasError as error:
            raise CompasError(f"The input `shard` takes `plan`, `merge` or a shard. {error}") from None
    if shards and not (shard == PLAN and re.fullmatch("[0-9]{1,3}", shards) and 1 <= int(shards) <= MOST_SHARDS):
        raise CompasError(f"The input `shards` goes with `shard: plan`, and is a number from 1 to {MOST_SHARDS}.")
    return shard, shards


def read_inputs(event: Event, folder: Path) -> Job:
    refresh_by = _choice("refresh-by", ("pull-request", "commit"), "pull-request")
    config = given("config") or FILE_NAME
    return Job(str(folder), _mode(event), _name(), config, _budget(), refresh_by, *_sharding())
