"""Building a subject's map from the evidence of its traced inputs."""

from dataclasses import dataclass
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.building import build
from compas_ci.execution.lanes import cores
from compas_ci.execution.layout import Layout, interpreter, locate_head
from compas_ci.execution.points import Points
from compas_ci.featuremap.anchor import Anchors, short
from compas_ci.featuremap.attribution import Attribution, coarse
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import COMMON, UNREACHED, Entry, FeatureMap, Route, ValueFacts
from compas_ci.featuremap.store import read_map, to_text
from compas_ci.files import write_atomically
from compas_ci.jobs.bench import Supply
from compas_ci.jobs.gathering import default_inputs, gather, survey
from compas_ci.jobs.observe import BATCH, Observer, observing
from compas_ci.jobs.options import Progress
from compas_ci.jobs.shards import write_map_part
from compas_ci.jobs.specs import subject_generator
from compas_ci.languages.source import Source, Statement
from compas_ci.model.result import Terms
from compas_ci.model.slices import Slice
from compas_ci.planning.cover import greedy_cover
from compas_ci.spec.locate import spec_digest


@dataclass(frozen=True)
class Built:
    map: FeatureMap
    previous: FeatureMap | None
    inputs: int
    changed: bool
    warnings: tuple[str, ...]


class _Assembler:
    def __init__(self, attribution: Attribution, points: Points, previous: FeatureMap | None) -> None:
        self._attribution, self._points = attribution, points
        self._previous = Anchors(previous) if previous else None

    def _hits(self, key: str, statement: Statement, skipped: bool = False) -> int:
        return self._attribution.evidence.hits.get(self._points.of(key, statement, skipped), 0)

    def _route(self, hits: int, old: Route | None) -> Route:
        new = self._attribution.route(hits)
        return old if old and old != new and self._attribution.still_holds(old, new, hits) else new

    def entries(self, key: str, source: Source, name: str) -> tuple[Entry, ...]:
        statements, entries = source.functions[name], []
        known = self._previous.function(key, source, name)[0] if self._previous else {}
        for at, statement in enumerate(statements):
            old = known.get(statement)
            # A statement without code is wherever the next one with code is.
            hits = self._hits(key, next((s for s in statements[at:] if not s.is_silent), statement))
            route = self._route(hits, old.route if old else None)
            otherwise = None
            if statement.is_branch and (skipped := self._hits(key, statement, skipped=True)) != hits:
                otherwise = self._route(skipped, old.otherwise if old else None)
                if otherwise.by in (COMMON, UNREACHED) or otherwise.slices == route.slices:
                    otherwise = None
            entries.append(Entry(short(statement), route, otherwise))
        return tuple(entries)


def _value_facts(supply: Supply, attribution: Attribution) -> dict[str, ValueFacts]:
    logic = supply.generator.logic
    unsliced = attribution.evidence.by_slice().get((), 0) & attribution.evidence.fresh
    facts = {}
    for value, inputs in attribution.having.items():
        others = (v for v, theirs in attribution.having.items() if v != value and inputs & theirs == inputs)
        implied = [v for v in others if v not in logic.fixed.required and logic.implies(Slice((value,)), v)]
        share = (inputs & unsliced).bit_count() / max(unsliced.bit_count(), 1)
        facts[value] = ValueFacts(coarse(share), tuple(sorted(implied)))
    return facts


def _cover(attribution: Attribution, facts: dict[str, ValueFacts]) -> tuple[Terms, ...]:
    """A slice is credited only with inputs that it would yield: not with those whose rare values were forced."""
    evidence = attribution.evidence
    rare = {value for value, fact in facts.items() if not fact.share}
    forced = [(rare.intersection(terms), inputs & evidence.fresh) for terms, inputs in evidence.by_slice().items()]
    yields = {}
    for value, fact in facts.items():
        if not fact.is_usual:  # A value that nearly every input has would cover everything, and focus on nothing.
            own = {value, *fact.implies}
            yields[value] = attribution.having[value] & sum(inputs for values, inputs in forced if values <= own)
    return greedy_cover([hits & evidence.fresh for hits in evidence.hits.values()], yields)


def assemble(observer: Observer, evidence: Evidence, digest: str, previous: FeatureMap | None) -> FeatureMap:
    supply, layout = observer.supply, observer.points.layout
    attribution = Attribution(evidence, supply.generator.model.bit)
    assembler = _Assembler(attribution, observer.points, previous if previous and previous.spec == digest else None)
    files = {}
    for key in layout.files:
        if source := layout.source(key):
            files[key] = {name: assembler.entries(key, source, name) for name in source.functions}
    facts = _value_facts(supply, attribution)
    valid_hits = [hits & evidence.valid for hits in evidence.hits.values()]
    cover = _cover(attribution, facts)
    work = sum((hits & evidence.fresh).bit_count() for hits in valid_hits) / max(evidence.fresh.bit_count(), 1)
    return FeatureMap(supply.subject.name, digest, facts, cover, int(float(f"{work:.1g}")), files)


def _warnings(observer: Observer, evidence: Evidence) -> list[str]:
    layout = observer.points.layout
    found = [reason for chosen, reason in sorted(observer.supply.empty.items()) if len(chosen.required) == 1]
    found += [f"{key} does not parse, so it is not in the map." for key in layout.files if not layout.source(key)]
    refused = (evidence.fresh & ~evidence.accepted).bit_count() / max(evidence.fresh.bit_count(), 1)
    if refused > 0.05:
        found.append(f"The harness refused {refused:.0%} of the valid inputs; the spec may not fit the parser.")
    if observer.failed:
        found.append(f"{observer.failed} inputs crashed or hung. `compas run --disclose` looks for such inputs.")
    return found


def _prepare(config: Config, subject: Subject) -> tuple[Layout, Supply]:
    supply = Supply(subject, subject_generator(config, subject))
    build(subject, config.root, interpreter(config))
    return locate_head(config, subject), supply


def build_part(
    config: Config, subject: Subject, shard: tuple[int, int], out: Path, inputs: int | None, jobs: int | None
) -> Path:
    """One shard's stretch of the survey, written to `out` for `compas merge`."""
    layout, supply = _prepare(config, subject)
    inputs = inputs or default_inputs(len(supply.generator.model.values))
    recipes, (part, parts) = survey(supply, inputs), shard
    with observing(supply, layout, jobs or cores()) as observer:
        batches = -(-len(recipes) // BATCH)
        evidence = observer.observe(recipes[batches * (part - 1) // parts * BATCH : batches * part // parts * BATCH])
    return write_map_part(out, layout, shard, inputs, evidence)


def build_map(
    config: Config,
    subject: Subject,
    inputs: int | None = None,
    jobs: int | None = None,
    show: Progress = lambda *_: None,
    surveyed: Evidence | None = None,
) -> Built:
    """Writes `maps/<subject>.json`. `surveyed` is the first stage, if shards have done it."""
    layout, supply = _prepare(config, subject)
    path = config.map_path(subject)
    try:
        previous = read_map(path)
    except CompasError as error:
        if "Upgrade compas-ci" in str(error):
            raise
        previous = None
    with observing(supply, layout, jobs or cores()) as observer:
        evidence = gather(observer, inputs or default_inputs(len(supply.generator.model.values)), show, surveyed)
    found = assemble(observer, evidence, spec_digest(subject.spec, config.root), previous)
    text = to_text(found)
    if changed := previous is None or to_text(previous) != text:
        write_atomically(path, text)
    return Built(found, previous, len(evidence.recipes), changed, tuple(_warnings(observer, evidence)))
