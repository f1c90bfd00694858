"""Which items of two sequences correspond, as statements do in two versions of a function."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher

_MOST_PAIRS = 250 * 250
"""difflib keeps long runs together, as a reader would, but takes up to cubic time. Few functions are longer."""


def matching_runs(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """In order: each run's start in both, and its length. The last run is empty, and at both ends."""
    if len(ours) * len(theirs) <= _MOST_PAIRS:
        return [(a, b, size) for a, b, size in SequenceMatcher(None, ours, theirs, False).get_matching_blocks()]
    from rapidfuzz.distance import Levenshtein

    # rapidfuzz takes items with one hash for equal, so each gets a number of its own.
    numbers = {item: number for number, item in enumerate(dict.fromkeys([*ours, *theirs]))}
    edits = Levenshtein.editops([numbers[item] for item in ours], [numbers[item] for item in theirs], score_hint=1)
    return [(run.a, run.b, run.size) for run in edits.as_matching_blocks()]


def matches(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> dict[int, int]:
    """For each of our places that has a counterpart: its place."""
    return {a + n: b + n for a, b, size in matching_runs(ours, theirs) for n in range(size)}
