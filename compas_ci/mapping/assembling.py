"""From the evidence of traced inputs to a map."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from compas_ci.execution.native.left_out import left_out
from compas_ci.execution.points import Points
from compas_ci.featuremap.anchor import Anchors, short
from compas_ci.featuremap.attribution import Attribution, coarse
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.model import COMMON, UNREACHED, Entry, FeatureMap, Route, ValueFacts
from compas_ci.featuremap.namesakes import Namesakes
from compas_ci.features.examples import shortest_examples
from compas_ci.features.logic import Logic
from compas_ci.inputs.supply import Supply
from compas_ci.languages.lookup import constants_of
from compas_ci.languages.source import Source, Statement
from compas_ci.mapping.cover import cover_of
from compas_ci.model.slices import Slice
from compas_ci.model.words import word_value


class _Entries:
    """Keeps each route of the previous map that still holds, so that a refresh changes few lines."""

    def __init__(self, attribution: Attribution, points: Points, previous: FeatureMap | None) -> None:
        self._attribution = attribution
        self._points = points
        self._namesakes = Namesakes(attribution.having)
        self._left_out = left_out(points.layout, points.keys)
        self._previous = Anchors(previous) if previous else None

    def of_function(self, key: str, source: Source, name: str, words: Mapping[int, set[str]]) -> tuple[Entry, ...]:
        """`words` has the values of the words that each line of the file tests for."""
        statements = source.functions[name]
        known = self._previous.function(key, source, name)[0] if self._previous else {}
        own = set[str]().union(*(words.get(line, ()) for one in statements for line in range(one.line, one.end + 1)))
        own |= self._namesakes.of(key, name)
        return tuple(self._entry(key, statements, at, known.get(one), own) for at, one in enumerate(statements))

    def _hits(self, key: str, statement: Statement, skipped: bool = False) -> int:
        return self._attribution.evidence.hits.get(self._points.of(key, statement, skipped), 0)

    def _route(self, hits: int, old: Route | None, words: Collection[str]) -> Route:
        new = self._attribution.route(hits, words)
        return old if old and old != new and not old.left_out and self._attribution.still_holds(old, new, hits) else new

    def _entry(
        self, key: str, statements: Sequence[Statement], at: int, old: Entry | None, words: Collection[str]
    ) -> Entry:
        statement = statements[at]
        if statement in self._left_out and not self._hits(key, statement):
            return Entry(short(statement), Route(left_out=True))
        # A statement without code is wherever the next one with code is.
        later = (statements[number] for number in range(at, len(statements)))
        hits = self._hits(key, statement) or self._hits(key, next((s for s in later if not s.is_silent), statement))
        route = self._route(hits, old.route if old else None, words)
        skipped = self._hits(key, statement, skipped=True) if statement.is_branch else hits
        if skipped == hits:
            return Entry(short(statement), route)
        otherwise = self._route(skipped, old.otherwise if old else None, words)
        says_more = otherwise.by not in (COMMON, UNREACHED) and otherwise.slices != route.slices
        return Entry(short(statement), route, otherwise if says_more else None)


def _implied(value: str, attribution: Attribution, logic: Logic) -> list[str]:
    inputs = attribution.having[value]
    always = (other for other, theirs in attribution.having.items() if other != value and inputs & theirs == inputs)
    return [other for other in always if other not in logic.fixed.required and logic.implies(Slice((value,)), other)]


def _value_facts(supply: Supply, attribution: Attribution) -> dict[str, ValueFacts]:
    logic = supply.generator.logic if supply.has_spec else None
    unsliced = attribution.evidence.by_slice().get((), 0) & attribution.evidence.fresh
    refused = supply.generator.habits.refused if logic else {}
    examples = shortest_examples(logic.model) if logic else {}
    facts = {}
    for value, inputs in attribution.having.items():
        implied = _implied(value, attribution, logic) if logic else []
        share = (inputs & unsliced).bit_count() / max(unsliced.bit_count(), 1)
        facts[value] = ValueFacts(coarse(share), tuple(sorted(implied)), refused.get(value, 0), examples.get(value, ""))
    return facts


def _words_by_line(key: str, path: Path) -> dict[int, set[str]]:
    words: dict[int, set[str]] = {}
    for constant in constants_of(key, path.read_bytes()):
        if constant.word and constant.is_telling:
            words.setdefault(constant.line, set()).add(word_value(constant.word))
    return words


def _cost(evidence: Evidence) -> int:
    """The points that a fresh input reaches, to one digit, so that it seldom changes."""
    total = sum((hits & evidence.fresh).bit_count() for hits in evidence.hits.values())
    return int(float(f"{total / max(evidence.fresh.bit_count(), 1):.1g}"))


def assemble(supply: Supply, points: Points, evidence: Evidence, spec: str, previous: FeatureMap | None) -> FeatureMap:
    """`spec` is the spec's digest."""
    attribution = supply.attribution(evidence)
    entries = _Entries(attribution, points, previous if previous and previous.spec == spec else None)
    files = {}
    for key in points.layout.files:
        if source := points.layout.source(key):
            words = {} if supply.has_spec else _words_by_line(key, points.layout.files[key])
            files[key] = {name: entries.of_function(key, source, name, words) for name in source.functions}
    facts = _value_facts(supply, attribution)
    return FeatureMap(supply.subject.name, spec, facts, cover_of(attribution, facts), _cost(evidence), files)
