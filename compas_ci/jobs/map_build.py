"""`compas map build`: trace inputs, and write what they show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.conditions import setup_of, used_packages
from compas_ci.execution.lanes import cores
from compas_ci.execution.layout import Layout
from compas_ci.execution.sides import Sides
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import to_text
from compas_ci.files import write_atomically
from compas_ci.inputs.specs import Resolved
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.assembling import assemble
from compas_ci.mapping.cover import find_cover
from compas_ci.mapping.explaining import Explainer
from compas_ci.mapping.keeping import keep
from compas_ci.mapping.observing import BATCH, Observer, observing
from compas_ci.mapping.parts import stretch, write_part
from compas_ci.mapping.refreshing import Traced, refreshed
from compas_ci.mapping.refusals import learn_refusals
from compas_ci.mapping.remembering import Memory, conditions_of, recall, remember, sources_of
from compas_ci.mapping.stages import affordable, default_inputs, gather, survey
from compas_ci.mapping.stored import previous_corpus, previous_map
from compas_ci.mapping.vetting import vetted
from compas_ci.mapping.workers import is_native
from compas_ci.model.shards import Shard
from compas_ci.progress import Progress, silent
from compas_ci.samples.corpus import corpus_path, corpus_text
from compas_ci.spec.locate import spec_digest

_MOST_REFUSED = 0.05
"""Of the valid inputs. The bundled specs stay below it with their libraries."""
_MOST_OF_A_GRAMMAR = 0.5
"""Likewise for a grammar in another notation, which is bound to allow more than its parser."""


@dataclass(frozen=True)
class SampleCounts:
    found: int
    accepted: int
    skipped: Mapping[str, int]
    kept: int
    """In the corpus."""


@dataclass(frozen=True)
class Built:
    map: FeatureMap
    path: Path
    inputs: int
    changed: bool
    warnings: tuple[str, ...]
    samples: SampleCounts | None


def _sample_counts(supply: Supply, evidence: Evidence, kept: int) -> SampleCounts:
    accepted = (evidence.samples & evidence.accepted).bit_count()
    return SampleCounts(len(supply.stock.specimens), accepted, supply.skipped, kept)


def _has_functions(layout: Layout) -> bool:
    return any(source and source.functions for source in map(layout.source, layout.files))


def _warnings(observer: Observer, evidence: Evidence) -> list[str]:
    layout = observer.points.layout
    found = [reason for chosen, reason in sorted(observer.supply.empty.items()) if len(chosen.required) == 1]
    found += [f"{key} does not parse, so it is not in the map." for key in layout.files if not layout.source(key)]
    if not _has_functions(layout):
        found.append("`sources` has no Python function, so the map is empty and no change will select a slice.")
    refused = (evidence.fresh & ~evidence.accepted).bit_count() / max(evidence.fresh.bit_count(), 1)
    supply = observer.supply
    if supply.has_spec and refused > (
        _MOST_OF_A_GRAMMAR if supply.generator.model.grammar.is_borrowed else _MOST_REFUSED
    ):
        found.append(f"The harness refused {refused:.0%} of the valid inputs; the spec may not fit the parser.")
    if observer.failed:
        found.append(f"{len(observer.failed)} inputs crashed or hung. `compas run --disclose` looks for such inputs.")
    return found


def _imports(layout: Layout, supply: Supply) -> tuple[str, ...]:
    """A package may be imported only once some value needs it."""
    with Sides(layout).runner({}, supply.probes) as runner:
        worker = runner.workers[0]
        worker.run(supply.each_value(), warm=True, bare=True, hangs=1)
        return used_packages(layout, worker.modules)


def _prepare(config: Config, subject: Subject) -> tuple[Layout, Supply]:
    resolved = Resolved(subject, config)
    supply = resolved.supply()
    layout = resolved.layout
    unread = [key for key in layout.files if not layout.source(key)]
    if unread and not _has_functions(layout):
        raise CompasError(
            f"{subject.name}: {unread[0]} does not parse under {layout.python}, so there is nothing to map."
        )
    if supply.has_spec and supply.generator.model.grammar.is_borrowed:
        previous = previous_map(config, subject)
        learn_refusals(supply, layout, previous.refusals if previous else {})
    return layout, supply


def build_part(
    config: Config, subject: Subject, shard: Shard, out: Path, inputs: int | None, jobs: int | None, show: Progress
) -> Path:
    """One shard's stretch of the survey, written to `out` for `compas merge`."""
    layout, supply = _prepare(config, subject)
    inputs = inputs or default_inputs(supply)
    recipes = stretch(survey(supply, inputs), shard, BATCH)
    with observing(supply, layout, jobs or cores()) as observer:
        evidence = observer.observe(recipes, lambda done: show(f"Mapping {subject.name}", done, len(recipes)))
    return write_part(out, layout, shard, inputs, evidence)


def build_map(
    config: Config,
    subject: Subject,
    inputs: int | None = None,
    jobs: int | None = None,
    show: Progress = silent,
    surveyed: Evidence | None = None,
) -> Built:
    """`surveyed` is the first stage, if shards have done it."""
    layout, supply = _prepare(config, subject)
    previous = previous_map(config, subject)
    old_corpus = previous_corpus(config, subject)
    spec = spec_digest(subject.spec, config.root)
    alike = previous if previous and previous.spec == spec else None
    inputs = inputs or default_inputs(supply)
    with observing(supply, layout, jobs or cores()) as observer:
        conditions = "" if is_native(layout) else conditions_of(observer, inputs)
        memory = recall(subject.name, conditions, to_text(alike)) if alike and conditions and not surveyed else None
        traced = refreshed(observer, memory, inputs) if memory else None
        traced = traced or Traced(gather(observer, inputs, show, surveyed), inputs)
        memory = Memory(traced.evidence, sources_of(layout), observer.at_import, traced.refreshes)
        evidence = Evidence()
        evidence.extend(traced.evidence)  # A copy, since the corpus's inputs have no recipes to remember.
        corpus, shown = keep(observer, evidence, traced.inputs, old_corpus) if subject.has_samples else ([], Evidence())
        evidence.extend(shown)
        explainer = Explainer(supply, evidence)
        cover = alike.cover if alike else ()
        if not traced.keeps_cover:
            cover = find_cover(observer, explainer.whole, affordable(inputs, evidence), cover)
        found = vetted(assemble(supply, observer.points, explainer, spec, cover, alike), observer, alike)
    imports = alike.imports if alike and traced.keeps_imports else _imports(layout, supply)
    found = replace(found, setup=setup_of(layout), imports=imports)
    path = config.map_path(subject)
    text = to_text(found)
    if conditions:
        remember(subject.name, conditions, text, memory)
    changed = previous is None or to_text(previous) != text
    if changed:
        write_atomically(path, text)
    if subject.has_samples and (corpus != old_corpus or corpus_path(path).exists()):
        write_atomically(corpus_path(path), corpus_text(corpus))
    samples = _sample_counts(supply, evidence, len(corpus)) if subject.has_samples else None
    return Built(found, path, len(evidence.recipes), changed, tuple(_warnings(observer, evidence)), samples)
