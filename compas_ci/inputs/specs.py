"""From what a user calls a spec (`builtin:NAME`, a file or a subject) to its features and its inputs."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from compas_ci.config import Config, Subject, nearest_config
from compas_ci.errors import CompasError
from compas_ci.execution.building import built_head
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.store import read_map
from compas_ci.features.extract import extract
from compas_ci.features.model import FeatureModel
from compas_ci.files import write_atomically
from compas_ci.generation.generator import Generator
from compas_ci.generation.sequences import generator_of
from compas_ci.inputs.samples import read_seeds
from compas_ci.inputs.stocking import Bearings, habits_of, stocked
from compas_ci.inputs.supply import Supply, no_spec
from compas_ci.samples.harvest import harvest
from compas_ci.spec.load import load
from compas_ci.spec.locate import BUILTIN
from compas_ci.spec.notations.kinds import split_start
from compas_ci.spec.parties import as_sent_by

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Resolved:
    subject: Subject
    """It has no name if it stands for a bare spec."""
    config: Config | None = None
    warns: bool = True
    """Whether the spec's warnings are logged. A caller that reports them itself says no."""

    @property
    def root(self) -> Path:
        return self.config.root if self.config else Path()

    @cached_property
    def layout(self) -> Layout:
        """The subject's code in the working tree, built."""
        assert self.config
        return built_head(self.config, self.subject)

    def model(self) -> FeatureModel:
        if not self.subject.spec:
            raise no_spec(self.subject)
        grammar = as_sent_by(load(self.subject.spec, self.root), self.subject.party, is_bare=not self.subject.name)
        model = extract(grammar, self.subject.features, self.subject.options)
        for warning in model.warnings if self.warns else ():
            _log.warning("%s", warning)
        return model

    def generator(self) -> Generator:
        """Of the spec alone, under whatever name; but a subject lends a borrowed grammar its words and refusals."""
        generator = generator_of(self.model())
        if self.config and generator.model.grammar.is_borrowed:
            subject = self.subject
            samples = [
                *read_seeds(subject, self.root).samples,
                *harvest(subject.tests, self.root, subject.place).samples,
            ]
            generator.adopt(habits_of(samples, self._refusals()))
        return generator

    def _refusals(self) -> dict[str, int]:
        """By the subject's map. Inputs can be drawn without one, so a damaged one is no error here."""
        with suppress(CompasError):
            found = read_map(self.config.map_path(self.subject)) if self.config else None
            return found.refusals if found else {}
        return {}

    def supply(self, layout: Layout | None = None, bearings: Bearings | None = None) -> Supply:
        """Of the subject: with its samples, and with other inputs than another subject of the same spec.

        `layout` is its code, if the caller has built and located that already.
        """
        subject = self.subject
        model = self.model() if subject.spec else None
        code = (layout or self.layout) if subject.has_samples else None
        bearings = bearings or Bearings()
        if bearings.refused is None and model and model.grammar.is_borrowed:
            bearings = replace(bearings, refused=self._refusals())
        return stocked(subject, self.root, model, code, bearings)


def resolve(name: str, config: Config | None = None, folders: Sequence[Path] = ()) -> Resolved:
    """A subject of `config` comes first, then a file in one of `folders`, then one from here.

    Without a `config`, a file comes first, and only a name that is none is looked up in the nearest config.
    """
    bare = split_start(name)[0]
    if config is None and not name.startswith(BUILTIN) and not Path(bare).is_file():
        config = nearest_config(Path.cwd())
    if config and name in config.subjects:
        return Resolved(config.subjects[name], config)
    file = next((folder / name for folder in folders if (folder / bare).is_file()), name)
    return Resolved(Subject("", str(file)))


def supply_of(config: Config, subject: Subject) -> Supply:
    return Resolved(subject, config).supply()


def write_beside(model: FeatureModel, path: Path, text: str) -> None:
    """Writes something made from a spec, but never over the spec."""
    if any(path.resolve() == Path(file).resolve() for file, _ in model.grammar.files):
        raise CompasError(f"{path} is part of the spec itself. Name another file to write.")
    write_atomically(path, text)
