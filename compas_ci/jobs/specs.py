"""Getting from a subject, or from a spec named on the command line, to its model and generator."""

import glob
from pathlib import Path

from compas_ci.config import Config, Subject, find_config, load_config
from compas_ci.errors import CompasError
from compas_ci.features.extract import extract
from compas_ci.features.model import FeatureModel
from compas_ci.files import read_bytes
from compas_ci.generation.generator import Generator
from compas_ci.spec.load import load
from compas_ci.spec.locate import BUILTIN

SAMPLE_LIMIT_MB = 8
MOST_SAMPLES = 5000


def subject_model(config: Config, subject: Subject) -> FeatureModel:
    return extract(load(subject.spec, config.root), subject.features, subject.options)


def named_model(spec: str) -> FeatureModel:
    """`spec` is `builtin:NAME`, a file, or a subject of the nearest config, with its renames and options."""
    if not spec.startswith(BUILTIN) and not Path(spec).is_file() and (path := find_config(Path.cwd())):
        config = load_config(path)
        if spec in config.subjects:
            return subject_model(config, config.subjects[spec])
    return extract(load(spec))


def _samples(config: Config, subject: Subject) -> dict[str, bytes]:
    names: set[str] = set()
    for entry in subject.seeds:
        path = config.root / entry
        pattern = f"{glob.escape(entry)}/**" if path.is_dir() else glob.escape(entry) if path.exists() else entry
        found = [n for n in glob.glob(pattern, root_dir=config.root, recursive=True) if (config.root / n).is_file()]
        if not found:
            raise CompasError(f"{subject.place}: `{entry}` in `seeds` matches no file in {config.root}.")
        names.update(Path(name).as_posix() for name in found)
    if len(names) > MOST_SAMPLES:
        raise CompasError(f"{subject.place}: `seeds` has {len(names)} files; the limit is {MOST_SAMPLES}.")
    return {name: read_bytes(config.root / name, "seed file", SAMPLE_LIMIT_MB) for name in sorted(names)}


def subject_generator(config: Config, subject: Subject) -> Generator:
    return Generator(subject_model(config, subject), subject.name, _samples(config, subject))
