"""The user's own input files, which the config lists under `seeds`."""

from pathlib import Path

from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.files import read_bytes
from compas_ci.samples.files import DICTIONARY, dictionary_words, files_of
from compas_ci.samples.harvest import Harvest, coarsened, sample_file

SAMPLE_LIMIT_MB = 8
MOST_SAMPLES = 5000
"""Each is run once in every run, and all are held in memory."""


def read_seeds(subject: Subject, root: Path) -> Harvest:
    """Unlike `tests`, each file is one input, and none is skipped."""
    files = files_of("seeds", subject.seeds, root, subject.place)
    names = [name for name in files if not name.endswith(DICTIONARY)]
    if len(names) > MOST_SAMPLES:
        raise CompasError(f"{subject.place}: `seeds` has {len(names)} files; the limit is {MOST_SAMPLES}.")
    samples = [sample_file(name, read_bytes(root / name, "seed file", SAMPLE_LIMIT_MB)) for name in names]
    return Harvest(coarsened(samples), dictionary_words(subject.seeds, files, root))
