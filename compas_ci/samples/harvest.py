"""The inputs that a repository's tests hold: sample files, tables of cases, and the literals of test code."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from compas_ci.languages.lookup import language_of, literals_of
from compas_ci.languages.written import Likelihood, Quoted
from compas_ci.samples.cases import cases_in
from compas_ci.samples.files import DICTIONARY, dictionary_words, files_of

LARGEST_SAMPLE = 1 << 18
"""In bytes. Each sample is run on both sides of every pull request."""
LARGEST_FILE = 1 << 21
"""Of test code, or a table."""
MOST_SAMPLES = 4000
MOST_BYTES = 1 << 23
"""Of all samples together."""
MOST_TEST_CODE = 3 << 20
"""In bytes: a few seconds of parsing, and ten times the tests of most parsers."""
MOST_READ = 1 << 25
MOST_LABELS = 500
"""Each gets inputs of its own in a map build."""
_SMALL = 4096
"""In bytes. Among a label's samples, larger ones come last."""
_CASES_OF_A_TABLE = 20
"""A large file with so many is surely no input itself, and would take longer to run than all of them."""
_NO_SAMPLES = (".pyc", ".pyo", ".pyi", ".so", ".dylib", ".pyd", ".o", ".orig", ".swp", DICTIONARY)
_DIGEST = re.compile(r"[0-9a-f]{16}")
Before = Mapping[str, Callable[[], bytes | None]]


@dataclass(frozen=True)
class Harvested:
    name: str
    data: bytes
    labels: tuple[str, ...]
    """What a maintainer would call it, from the finest name to the coarsest."""
    likelihood: Likelihood = Likelihood.LIKELY
    is_new: bool = False
    """The change brought it."""

    @property
    def label(self) -> str:
        return self.labels[0]

    @property
    def is_fragment(self) -> bool:
        return self.likelihood == Likelihood.FRAGMENT


@dataclass(frozen=True)
class Harvest:
    samples: Sequence[Harvested] = ()
    """Each content once. The new ones come first; after them, any first few are spread over the labels."""
    words: Sequence[bytes] = ()
    skipped: tuple[tuple[str, int], ...] = ()
    """How many files or inputs were left out, by reason."""


def _labels(feature: str, *names: str) -> tuple[str, ...]:
    """A fuzzer's corpus names its files by their digests, and some suites by numbers. Neither tells anything."""
    words = (re.sub(r"[^\w.+-]+", "_", name).strip("_") for name in names if not _DIGEST.search(name))
    telling = [word for word in words if re.search(r"[^\W\d]", word.partition(".")[0])]
    return tuple(f"{feature}={word}" for word in dict.fromkeys(telling or ["unnamed"]))


def sample_file(name: str, data: bytes) -> Harvested:
    path = PurePosixPath(name)
    stem = path.name.partition(".")[0]
    return Harvested(name, data, _labels("sample", path.name, stem, re.sub(r"[-_\d]+$", "", stem), path.parent.name))


def _named(name: str, literals: Sequence[Quoted]) -> Iterator[Harvested]:
    path = PurePosixPath(name)
    numbers: Counter[str] = Counter()
    labels = {test: _labels("test", test, path.stem, path.parent.name) for test in {one.test for one in literals}}
    for literal in literals:
        numbers[literal.test] += 1
        place = f"{name}::{literal.test}[{numbers[literal.test]}]"
        yield Harvested(place, literal.data, labels[literal.test], literal.likelihood)


class _Reaper:
    def __init__(self, root: Path, compiled: bool) -> None:
        self._compiled = compiled
        self._root = root
        self._real_root = root.resolve()
        self._code_left = MOST_TEST_CODE
        self._left = MOST_READ
        self.skipped: Counter[str] = Counter()

    def _reason_to_skip(self, name: str, path: Path) -> str:
        size = path.stat().st_size
        if name.endswith(_NO_SAMPLES):
            return "files that are no inputs"
        if path.is_symlink() and not path.resolve().is_relative_to(self._real_root):
            return "links that lead elsewhere"
        if size > LARGEST_FILE:
            return "files that are too large"
        if size > (self._code_left if language_of(name, self._compiled) else self._left):
            return "files beyond the limit on what is read"
        return ""

    def read(self, name: str) -> bytes | None:
        reason = "files that cannot be read"
        with suppress(OSError):
            path = self._root / name
            reason = self._reason_to_skip(name, path)
            if not reason:
                return path.read_bytes()
        self.skipped[reason or "files that cannot be read"] += 1
        return None

    def reap(self, name: str, data: bytes | None) -> list[Harvested]:
        if data is None or len(data) > LARGEST_FILE or name.endswith(_NO_SAMPLES):
            return []
        if language_of(name, self._compiled):
            self._code_left -= len(data)
            literals = literals_of(name, data)
            self.skipped["test files that do not parse"] += literals is None
            found = list(_named(name, literals or ()))
        else:
            self._left -= len(data)
            cases = cases_in(os.path.splitext(name)[1].lower(), data)
            found = list(_named(name, cases))
            if len(data) <= _SMALL or sum(case.likelihood == Likelihood.LIKELY for case in cases) < _CASES_OF_A_TABLE:
                found.append(sample_file(name, data))
        self.skipped["inputs that are too large"] += sum(len(one.data) > LARGEST_SAMPLE for one in found)
        return [one for one in found if len(one.data) <= LARGEST_SAMPLE]

    def reap_changed(self, name: str, data: bytes | None, old_data: bytes | None) -> list[Harvested]:
        """What only the base has counts too, or a change could edit away the test that shows its fault."""
        old = self.reap(name, old_data)
        known = {one.data for one in old}
        found = [replace(one, is_new=one.data not in known) for one in self.reap(name, data)]
        return found + [replace(one, name=f"{one.name} (base)") for one in old]


def coarsened(samples: Sequence[Harvested]) -> list[Harvested]:
    """With at most `MOST_LABELS` labels. The files and folders that have the most give theirs up first."""
    chains = {one.labels: one.labels for one in samples}
    while len({chain[0] for chain in chains.values()}) > MOST_LABELS:
        below: dict[str, set[str]] = {}
        for chain in chains.values():
            if len(chain) > 1:
                below.setdefault(chain[1], set()).add(chain[0])
        if not below:
            break
        excess = len({chain[0] for chain in chains.values()}) - MOST_LABELS
        joined = set()
        for label in sorted(below, key=lambda label: (-len(below[label]), label)):
            joined.add(label)
            excess -= len(below[label]) - 1
            if excess <= 0:
                break
        chains = {own: chain[1:] if joined.intersection(chain[1:2]) else chain for own, chain in chains.items()}
    return [replace(one, labels=chains[one.labels]) for one in samples]


def _in_turns(samples: Sequence[Harvested]) -> list[Harvested]:
    """Each content once, under its likeliest name; each label's first, then each one's second..."""
    unique: dict[bytes, Harvested] = {}
    for one in sorted(samples, key=lambda one: (one.likelihood, not one.is_new, one.name)):
        unique.setdefault(one.data, one)
    turns: Counter[tuple[str, Likelihood]] = Counter()
    keys = {}
    for one in sorted(unique.values(), key=lambda one: (len(one.data) > _SMALL, zlib.crc32(one.data))):
        turns[one.label, one.likelihood] += 1
        keys[one.name] = not one.is_new, one.likelihood, turns[one.label, one.likelihood], len(one.data), one.name
    return sorted(unique.values(), key=lambda one: keys[one.name])


def harvest(
    entries: Sequence[str], root: Path, place: str, before: Before | None = None, compiled: bool = False
) -> Harvest:
    """`before` has the base's version of each changed file. Only for `compiled` code is a file in C no sample."""
    before = before or {}
    names = files_of("tests", entries, root, place)
    present = set(names)
    folders = tuple(f"{os.path.normpath(entry)}/" for entry in entries)
    changed = sorted(name for name in before if name in present or name.startswith(folders))
    reaper = _Reaper(root, compiled)
    found = []
    for name in changed:
        found += reaper.reap_changed(name, reaper.read(name) if (root / name).is_file() else None, before[name]())
    # Where there are too many files, those that are read are spread over all folders, and stay the same.
    for name in sorted(present - set(changed), key=lambda name: (zlib.crc32(os.fsencode(name)), name)):
        found += reaper.reap(name, reaper.read(name))
    kept: list[Harvested] = []
    room = MOST_BYTES
    for one in _in_turns(found):
        if len(kept) < MOST_SAMPLES and len(one.data) <= room:
            kept.append(one)
            room -= len(one.data)
        else:
            reaper.skipped["inputs beyond the limit"] += 1
    return Harvest(coarsened(kept), dictionary_words(entries, names, root), tuple(sorted((+reaper.skipped).items())))
