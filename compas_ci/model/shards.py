"""One of the equal parts into which a job is split for several machines."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from compas_ci.errors import CompasError

MOST_SHARDS = 256
"""As many as a GitHub matrix can have."""


class Shard(NamedTuple):
    part: int = 1
    """From 1."""
    parts: int = 1

    def __str__(self) -> str:
        return f"{self.part}/{self.parts}"


WHOLE = Shard()


def parse_shard(text: str) -> Shard:
    part, _, parts = text.partition("/")
    are_numbers = part.isdecimal() and parts.isdecimal() and len(text) <= len(str(Shard(MOST_SHARDS, MOST_SHARDS)))
    if not (are_numbers and 1 <= int(part) <= int(parts) <= MOST_SHARDS):
        raise CompasError(f"`{text}` is not a shard. Write I/N, with I from 1 to N and N up to {MOST_SHARDS}.")
    return Shard(int(part), int(parts))


def check_complete(shards: Sequence[tuple[int, ...]], what: str) -> None:
    """Each shard of one job must be there, once. They are as stored, and so may be anything."""
    if any(len(shard) != 2 for shard in shards) or len({shard[1] for shard in shards}) != 1:
        raise CompasError(f"The parts of {what} are not shards of one job: they have different shard counts.")
    given = Counter(shard[0] for shard in shards)
    parts = shards[0][1]
    for part in range(1, min(parts, MOST_SHARDS) + 1):
        if given[part] != 1:
            problem = "is given twice" if given[part] else "is missing"
            raise CompasError(f"Shard {part}/{parts} of {what} {problem}, so there is no verdict.")
