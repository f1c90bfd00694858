"""A map in figures: how much is reached, and the values ranked by the code that they lead to."""

from collections import Counter
from dataclasses import dataclass

from compas_ci.featuremap.model import COMMON, MUTATED, UNREACHED, FeatureMap


@dataclass(frozen=True)
class Rank:
    value: str
    exclusive: int
    """Statements that only this value leads to."""
    shared: int
    """Statements to which it is one of several ways."""
    function: str
    """Where most of its own statements are: the place to start reading."""


@dataclass(frozen=True)
class Overview:
    statements: int
    reached: int
    common: int
    mutated: int
    ranking: tuple[Rank, ...]


def overview(found: FeatureMap) -> Overview:
    kinds: Counter[str] = Counter()
    shared: Counter[str] = Counter()
    homes: dict[str, Counter[str]] = {value: Counter() for value in found.values}
    for file, functions in found.files.items():
        for name, entries in functions.items():
            for route, count in Counter(entry.route for entry in entries).items():
                kinds[route.by] += count
                own = found.exclusive_to(route)
                for value in own:
                    homes.setdefault(value, Counter())[f"{file}::{name}"] += count
                for value in {value for terms in route.via for value in terms} - own:
                    shared[value] += count
    ranks = [
        Rank(value, home.total(), shared[value], max(home, key=home.__getitem__, default=""))
        for value, home in homes.items()
    ]
    ranks.sort(key=lambda rank: (-rank.exclusive, -rank.shared, rank.value))
    return Overview(kinds.total(), kinds.total() - kinds[UNREACHED], kinds[COMMON], kinds[MUTATED], tuple(ranks))
