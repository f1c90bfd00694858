"""`compas map build`: trace inputs, and write what they show."""

from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import built_head
from compas_ci.execution.conditions import setup_of, used_packages
from compas_ci.execution.lanes import cores
from compas_ci.execution.layout import Layout
from compas_ci.execution.sides import Sides
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import FeatureMap
from compas_ci.featuremap.store import to_text
from compas_ci.files import write_atomically
from compas_ci.inputs.specs import supply_of
from compas_ci.inputs.supply import Supply
from compas_ci.mapping.assembling import assemble
from compas_ci.mapping.observing import BATCH, Observer, observing
from compas_ci.mapping.parts import stretch, write_part
from compas_ci.mapping.stages import default_inputs, gather, survey
from compas_ci.mapping.stored import previous_map
from compas_ci.model.shards import Shard
from compas_ci.progress import Progress, silent
from compas_ci.spec.locate import spec_digest

_MOST_REFUSED = 0.05
"""Of the valid inputs. The bundled specs stay below it with their libraries."""


@dataclass(frozen=True)
class Built:
    map: FeatureMap
    path: Path
    inputs: int
    changed: bool
    warnings: tuple[str, ...]


def _has_functions(layout: Layout) -> bool:
    return any(source and source.functions for source in map(layout.source, layout.files))


def _warnings(observer: Observer, evidence: Evidence) -> list[str]:
    layout = observer.points.layout
    found = [reason for chosen, reason in sorted(observer.supply.empty.items()) if len(chosen.required) == 1]
    found += [f"{key} does not parse, so it is not in the map." for key in layout.files if not layout.source(key)]
    if not _has_functions(layout):
        found.append("`sources` has no Python function, so the map is empty and no change will select a slice.")
    refused = (evidence.fresh & ~evidence.accepted).bit_count() / max(evidence.fresh.bit_count(), 1)
    if refused > _MOST_REFUSED:
        found.append(f"The harness refused {refused:.0%} of the valid inputs; the spec may not fit the parser.")
    if observer.failed:
        found.append(f"{observer.failed} inputs crashed or hung. `compas run --disclose` looks for such inputs.")
    return found


def _imports(layout: Layout, supply: Supply) -> tuple[str, ...]:
    """A package may be imported only once some value needs it."""
    with Sides(layout).runner({}, supply.probes) as runner:
        worker = runner.workers[0]
        worker.run(supply.each_value(), warm=True, hangs=1)
        return used_packages(layout, worker.modules)


def _prepare(config: Config, subject: Subject) -> tuple[Layout, Supply]:
    supply = supply_of(config, subject)
    layout = built_head(config, subject)
    unread = [key for key in layout.files if not layout.source(key)]
    if unread and not _has_functions(layout):
        raise CompasError(
            f"{subject.name}: {unread[0]} does not parse under {layout.python}, so there is nothing to map."
        )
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
    with observing(supply, layout, jobs or cores()) as observer:
        evidence = gather(observer, inputs or default_inputs(supply), show, surveyed)
    found = assemble(supply, observer.points, evidence, spec_digest(subject.spec, config.root), previous)
    found = replace(found, setup=setup_of(layout), imports=_imports(layout, supply))
    path = config.map_path(subject)
    text = to_text(found)
    changed = previous is None or to_text(previous) != text
    if changed:
        write_atomically(path, text)
    return Built(found, path, len(evidence.recipes), changed, tuple(_warnings(observer, evidence)))
