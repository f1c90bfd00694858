"""Putting a subject's supply together: its spec, its samples, and the words of its code."""

import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.features.model import FeatureModel, Values
from compas_ci.files import read_bytes
from compas_ci.generation.lean import Habits
from compas_ci.generation.sequences import generator_of
from compas_ci.generation.vocabulary import words_of
from compas_ci.inputs.built_samples import with_built_samples
from compas_ci.inputs.samples import read_seeds
from compas_ci.inputs.supply import Supply
from compas_ci.languages.lookup import constants_of, is_compiled
from compas_ci.languages.source import SOURCE_LIMIT_MB
from compas_ci.languages.written import Constant
from compas_ci.model.messages import from_lines
from compas_ci.samples.corpus import Kept
from compas_ci.samples.editing import edited
from compas_ci.samples.formats.spec_labels import told_mask
from compas_ci.samples.harvest import Harvest, Harvested, harvest
from compas_ci.samples.labels import Labels, telling_words
from compas_ci.samples.material import HANDY, Material
from compas_ci.samples.sequences import edited_sequence
from compas_ci.samples.stock import Specimen, Stock, Trust
from compas_ci.samples.structure import is_binary

_MIXED = 0.15
"""With a larger share of binary samples, the format is binary, or has a binary form."""
_LONGEST_DONOR = 1 << 14
"""In bytes. Cutting a longer binary one takes more time than running the input that it goes into."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bearings:
    """What a run knows beyond the config."""

    before: Mapping[str, Callable[[], bytes | None]] = field(default_factory=dict)
    """The base's version of each changed file."""
    near: Sequence[Constant] = ()
    corpus: Sequence[Kept] = ()
    refused: Mapping[str, int] | None = None
    """What the run's map says the harness refuses. Without it, the map in the checkout is asked."""
    former: Sequence[bytes] = ()
    """Inputs of the base's grammar, with the values that the change edits or drops."""


def _specimens(subject: Subject, seeded: Harvest, harvested: Harvest, corpus: Sequence[Kept]) -> list[Specimen]:
    trust = Trust.VALID if subject.spec else Trust.UNKNOWN
    seeds = [Specimen(one.name, one.data, trust, (one.label,)) for one in seeded.samples]
    known = {one.data for one in seeds}
    names = {one.name for one in seeds}
    found = [
        Specimen(one.name, one.data, Trust.UNKNOWN, (one.label,), one.is_new)
        for one in harvested.samples
        if not one.is_fragment and one.data not in known and one.name not in names
    ]
    kept = [Specimen(f"corpus[{at}]", one.data, Trust.MUTATED, one.labels) for at, one in enumerate(corpus)]
    return [*seeds, *found, *kept]


def _constants(layout: Layout) -> list[Constant]:
    files = sorted(layout.files.items())
    return [one for key, path in files for one in constants_of(key, read_bytes(path, "source", SOURCE_LIMIT_MB))]


def _words(constants: Sequence[Constant]) -> list[bytes]:
    return [constant.word for constant in constants if constant.word]


def _material(
    specimens: Sequence[Specimen], harvested: Harvest, words: list[bytes], near: Sequence[Constant]
) -> Material:
    donors = [one.data for one in specimens] + [one.data for one in harvested.samples if one.is_fragment]
    sizes = [len(one.data) for one in specimens]
    return Material(
        handy=max(HANDY, 2 * int(statistics.median(sizes or [0]))),
        donors=[data for data in donors if len(data) <= _LONGEST_DONOR or not is_binary(data)],
        words=list(dict.fromkeys(words)),
        near_words=_words(near),
        near_numbers=[constant.number for constant in near if constant.number is not None],
        is_mixed=sum(is_binary(one.data) for one in specimens) > _MIXED * len(specimens),
    )


def _labels(
    subject: Subject, specimens: Sequence[Specimen], constants: list[Constant], near: Sequence[Constant]
) -> Labels:
    """The corpus has no say in them, or a map would name other words than the runs that use it."""
    own = [one for one in specimens if one.trust != Trust.MUTATED]
    telling = _words([constant for constant in (*constants, *near) if constant.is_telling])
    words = telling_words(telling, [one.data for one in own], wanted=set(_words(near)))
    return Labels(subject.name, words, (value for one in own for value in one.origin), subject.options)


def _option_masks(subject: Subject, model: Values) -> list[list[int]]:
    return [[model.bit[f"{name}={label}"] for label in settings] for name, settings in subject.options.items()]


def _check_harvest(subject: Subject, specimens: Sequence[Specimen], harvested: Harvest) -> None:
    skipped = "; ".join(f"{reason}: {count:,}" for reason, count in harvested.skipped)
    _log.info("%s: %d samples; skipped %s", subject.name, len(specimens), skipped or "nothing")
    if not subject.spec and all(one.trust == Trust.MUTATED for one in specimens):
        places = [*subject.tests, *subject.seeds, *[f"$OUT/{subject.fuzzer}_seed_corpus.zip"] * bool(subject.fuzzer)]
        raise CompasError(
            f"{subject.place}: there is no sample file and no string literal in"
            f" {', '.join(places)}{f' (skipped: {skipped})' if skipped else ''}."
            " Name other `tests`, or a `spec`."
        )


def habits_of(samples: Sequence[Harvested], refused: Mapping[str, int]) -> Habits:
    return Habits(
        {value: percent for value, percent in refused.items() if percent}, words_of(one.data for one in samples)
    )


def stocked(
    subject: Subject, root: Path, model: FeatureModel | None, layout: Layout | None, bearings: Bearings
) -> Supply:
    """`model` is the spec's. `layout` has the code whose constants are the dictionary."""
    compiled = any(map(is_compiled, layout.files)) if layout else False
    harvested = harvest(subject.tests, root, subject.place, bearings.before, compiled)
    if subject.fuzzer and layout and layout.products:
        harvested = with_built_samples(harvested, layout.products.out, subject.fuzzer)
    seeded = read_seeds(subject, root)
    specimens = _specimens(subject, seeded, harvested, bearings.corpus)
    former = [Specimen(f"former[{at}]", data, Trust.UNKNOWN, (), True) for at, data in enumerate(bearings.former)]
    specimens += former
    if subject.has_samples:
        _check_harvest(subject, specimens, harvested)
    constants = _constants(layout) if layout else []
    words = [*_words(constants), *harvested.words, *seeded.words]
    material = _material(specimens, harvested, words, bearings.near)
    if subject.party:  # What its tests hold are messages or parts of them, and no sequences.
        specimens = [*(one for one in specimens if one.trust != Trust.UNKNOWN), *former]
        messages = [message for one in specimens for message in from_lines(one.data)]
        material = replace(material, donors=[*messages, *(one.data for one in harvested.samples)])
    if model is None:
        labels = _labels(subject, specimens, constants, bearings.near)
        stock = Stock(labels, specimens, material, _option_masks(subject, labels), labels.told)
        return Supply(subject, None, stock, dict(harvested.skipped))
    generator = generator_of(model, subject.name, {one.name: one.data for one in specimens})
    if model.grammar.is_borrowed:
        generator.adopt(habits_of([*seeded.samples, *harvested.samples], bearings.refused or {}))
    edit = edited_sequence if subject.party else edited
    stock = Stock(model, specimens, material, _option_masks(subject, model), partial(told_mask, model), edit)
    return Supply(subject, generator, stock, dict(harvested.skipped))
