"""Getting from a subject, or from a spec named on the command line, to its feature model."""

from pathlib import Path

from compas_ci.config import Config, Subject, find_config, load_config
from compas_ci.features.extract import extract
from compas_ci.features.model import FeatureModel
from compas_ci.spec.load import load
from compas_ci.spec.locate import BUILTIN


def subject_model(config: Config, subject: Subject) -> FeatureModel:
    return extract(load(subject.spec, config.root), subject.features, subject.options)


def named_model(spec: str) -> FeatureModel:
    """`spec` is `builtin:NAME`, a file, or a subject of the nearest config, with its renames and options."""
    if not spec.startswith(BUILTIN) and not Path(spec).is_file() and (path := find_config(Path.cwd())):
        config = load_config(path)
        if spec in config.subjects:
            return subject_model(config, config.subjects[spec])
    return extract(load(spec))
