"""The user's own input files, which the config lists under `seeds`."""

import glob
from pathlib import Path

from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.files import read_bytes

SAMPLE_LIMIT_MB = 8
MOST_SAMPLES = 5000
"""Each is run once in every run, and all are held in memory."""


def matching_files(entry: str, root: Path) -> list[str]:
    """The files of an entry that is a file, a folder or a glob, as paths from `root`."""
    pattern = glob.escape(entry) if (root / entry).exists() else entry
    if (root / entry).is_dir():
        pattern += "/**"
    names = glob.glob(pattern, root_dir=root, recursive=True)
    return [Path(name).as_posix() for name in names if (root / name).is_file()]


def read_samples(subject: Subject, root: Path) -> dict[str, bytes]:
    names: set[str] = set()
    for entry in subject.seeds:
        found = matching_files(entry, root)
        if not found:
            raise CompasError(f"{subject.place}: `{entry}` in `seeds` matches no file in {root}.")
        names.update(found)
    if len(names) > MOST_SAMPLES:
        raise CompasError(f"{subject.place}: `seeds` has {len(names)} files; the limit is {MOST_SAMPLES}.")
    return {name: read_bytes(root / name, "seed file", SAMPLE_LIMIT_MB) for name in sorted(names)}
