"""The failures that the default branch is known to have, stored beside the map as ids and nothing else."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.execution.layout import Layout
from compas_ci.files import parse_json, read_bytes, write_atomically
from compas_ci.model import codec

FORMAT = 1
_LIMIT_MB = 4


@dataclass(frozen=True)
class Known:
    failures: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    """Not seen since the code changed: rare, or fixed. They are no news, but excuse no change that brings one back."""
    sources: str = ""
    """A digest of the code when the lists last changed."""

    @property
    def ids(self) -> set[str]:
        return {*self.failures, *self.missed}

    def after(self, seen: Collection[str], sources: str) -> "Known":
        """Nothing is ever forgotten, since a rare failure looks like a fixed one."""
        failures = {*seen, *self.failures} if sources == self.sources else set(seen)
        if self.sources and failures == set(self.failures):
            return self
        return Known(tuple(sorted(failures)), tuple(sorted(self.ids - failures)), sources)

    def joined(self, earlier: "Known") -> "Known":
        """With what a refresh that has not been merged saw."""
        failures = {*self.failures, *earlier.failures} if earlier.sources == self.sources else set(self.failures)
        return Known(tuple(sorted(failures)), tuple(sorted((self.ids | earlier.ids) - failures)), self.sources)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | codec.dump(self), indent=1) + "\n"


def known_path(config: Config, subject: Subject) -> Path:
    return config.map_path(subject).with_name(f"{subject.name}.known.json")


def parse_known(data: bytes, place: str) -> Known:
    stored = parse_json(data.decode("utf-8", "replace"), place)
    codec.check_format(stored, FORMAT, place)
    return codec.load(Known, stored, place)


def read_known(path: Path) -> Known | None:
    return parse_known(read_bytes(path, "list of known failures", _LIMIT_MB), str(path)) if path.exists() else None


def remember(config: Config, layout: Layout, seen: Collection[str]) -> None:
    path = known_path(config, layout.subject)
    sources = hashlib.sha256(b"\0".join(layout.files[key].read_bytes() for key in sorted(layout.files)))
    known = read_known(path) or Known()
    write_atomically(path, known.after(seen, sources.hexdigest()[:16]).to_json())
