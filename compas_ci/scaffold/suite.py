"""Finding a project's tests and sample files, and choosing the few inputs that a trial can afford."""

import re
import statistics
import zlib
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

from compas_ci.languages.python.modules import SUFFIX
from compas_ci.languages.python.usage import Use, uses_in
from compas_ci.languages.written import Likelihood
from compas_ci.samples.files import files_of
from compas_ci.samples.harvest import Harvested, harvest
from compas_ci.samples.structure import is_binary

_TESTS = re.compile(r"(?i)(\w+[-_])?tests?|_tests?|testing|test[-_]?(suite|cases)")
_TEST_FILE = re.compile(r"(test_\w+|\w+_tests?|tests?)\.py")
_SAMPLES = re.compile(r"(?i)(test[-_]?)?(data|files|fixtures|samples?|examples?|corpus|seeds?|vectors)")
_HOMES_OF_SAMPLES = (".", "fuzz", "fuzzing")
_SHORT = 512
"""In bytes. A long sample takes the time of a hundred short ones."""
_LONG_SHARE = 16
"""One in so many of a round's samples may be long."""
_LONGEST_TRIED = 1 << 15
_MOST_TEST_FILES = 300
"""That are read for their calls."""
_PLACE = "init"
_LEAST_ACCEPTED = 3
"""Some function will put up with a stray literal or two."""


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(path.is_file() and path.suffix != ".pyc" for path in folder.rglob("[!.]*"))


def _entries(root: Path, paths: Sequence[Path]) -> list[str]:
    return sorted({path.relative_to(root).as_posix() for path in paths})


def _suite_entries(root: Path, package: Path) -> list[str]:
    """For `tests`: at the top, beside the package, or in it."""
    homes = {root, package.parent, *([package] if package.is_dir() else [])}
    paths = [path for home in homes for path in home.iterdir() if path != package and path.name[0] != "."]
    folders = [path for path in paths if _TESTS.fullmatch(path.name) and _has_files(path)]
    files = [path for path in paths if _TEST_FILE.fullmatch(path.name) and path.is_file()]
    return _entries(root, [*folders, *files])


def _sample_folders(root: Path) -> list[str]:
    """Folders whose name promises samples. Only a trial shows whether they are of this format."""
    homes = [root / home for home in _HOMES_OF_SAMPLES if (root / home).is_dir()]
    paths = (path for home in homes for path in home.iterdir())
    return _entries(root, [path for path in paths if _SAMPLES.fullmatch(path.name) and _has_files(path)])


def _is_file(sample: Harvested) -> bool:
    return sample.label.startswith("sample=")


def _varied(samples: Sequence[Harvested]) -> list[bytes]:
    """In an order in which any first few have files and literals, text and binary data, short and long ones."""
    kinds: dict[tuple[bool, ...], list[bytes]] = {}
    usable = [one for one in samples if not one.is_fragment and 0 < len(one.data) <= _LONGEST_TRIED]
    for one in sorted(usable, key=lambda one: (one.likelihood, zlib.crc32(one.data))):
        is_whole = one.likelihood == Likelihood.LIKELY and b"\n" in one.data.strip()
        kinds.setdefault((_is_file(one), is_binary(one.data), is_whole), []).append(one.data)
    return [data for data in chain.from_iterable(zip_longest(*kinds.values())) if data is not None]


def first_few(samples: Sequence[bytes], count: int) -> list[bytes]:
    """Few of them are long, unless most samples are."""
    if not samples:
        return []
    longest_short = max(_SHORT, 2 * statistics.median(map(len, samples)))
    long_ones = [data for data in samples if len(data) > longest_short]
    left_out = set(long_ones[count // _LONG_SHARE :])
    return [data for data in samples if data not in left_out][:count]


class Suite:
    def __init__(self, root: Path, package: Path) -> None:
        self._root = root
        self.entries = _suite_entries(root, package)
        self.harvested = harvest(self.entries, root, _PLACE)
        others = {folder: harvest([folder], root, _PLACE).samples for folder in _sample_folders(root)}
        self.folders = {folder: _varied(samples) for folder, samples in others.items()}
        self.samples = _varied(self.harvested.samples) or _varied(list(chain(*others.values())))

    @property
    def enough(self) -> int:
        """How many samples a call must accept to count as their reader. Files are no strays, so one or two may do."""
        files = sum(map(_is_file, self.harvested.samples)) + sum(map(len, self.folders.values()))
        half = (len(self.samples) + 1) // 2
        return min(_LEAST_ACCEPTED, half) if files >= half > 0 else _LEAST_ACCEPTED

    def uses(self, package: str) -> list[Use]:
        names = [name for name in files_of("tests", self.entries, self._root, _PLACE) if name.endswith(SUFFIX)]
        return [use for name in names[:_MOST_TEST_FILES] for use in uses_in(self._root / name, package)]
