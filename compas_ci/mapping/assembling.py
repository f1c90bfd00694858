"""From the evidence of traced inputs to a map."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from compas_ci.execution.native.left_out import left_out
from compas_ci.execution.points import Points
from compas_ci.featuremap.anchor import Anchors, short
from compas_ci.featuremap.attribution import Attribution, coarse
from compas_ci.featuremap.model import COMMON, UNREACHED, Entry, FeatureMap, Route, ValueFacts
from compas_ci.featuremap.namesakes import Namesakes
from compas_ci.features.examples import shortest_examples
from compas_ci.features.logic import Logic
from compas_ci.inputs.supply import Supply
from compas_ci.languages.lookup import constants_of
from compas_ci.languages.source import Source, Statement
from compas_ci.mapping.explaining import Explainer
from compas_ci.model.result import Terms
from compas_ci.model.slices import Slice
from compas_ci.model.words import word_value


class _Entries:
    """Keeps each route of the previous map that still holds, so that a refresh changes few lines."""

    def __init__(self, explainer: Explainer, points: Points, previous: FeatureMap | None) -> None:
        self._explainer = explainer
        self._points = points
        self._namesakes = Namesakes(explainer.whole.having)
        self._left_out = left_out(points.layout, points.keys)
        self._previous = Anchors(previous) if previous else None

    def of_function(self, key: str, source: Source, name: str, words: Mapping[int, set[str]]) -> tuple[Entry, ...]:
        """`words` has the values of the words that each line of the file tests for."""
        statements = source.functions[name]
        known = self._previous.function(key, source, name)[0] if self._previous else {}
        own = set[str]().union(*(words.get(line, ()) for one in statements for line in range(one.line, one.end + 1)))
        own |= self._namesakes.of(key, name)
        return tuple(self._entry(key, statements, at, known.get(one), own) for at, one in enumerate(statements))

    def _is_reached(self, key: str, statement: Statement) -> bool:
        return bool(self._explainer.of(self._points.of(key, statement))[1])

    def _route(self, point: int, old: Route | None, words: Collection[str]) -> Route:
        attribution, hits = self._explainer.of(point)
        new = attribution.route(hits, words)
        return old if old and old != new and not old.left_out and attribution.still_holds(old, new, hits) else new

    def _entry(
        self, key: str, statements: Sequence[Statement], at: int, old: Entry | None, words: Collection[str]
    ) -> Entry:
        statement = shown = statements[at]
        if not self._is_reached(key, statement):
            if statement in self._left_out:
                return Entry(short(statement), Route(left_out=True))
            # A statement without code is wherever the next one with code is.
            later = (statements[number] for number in range(at, len(statements)))
            shown = next((one for one in later if not one.is_silent), statement)
        point = self._points.of(key, shown)
        route = self._route(point, old.route if old else None, words)
        skipped = self._points.of(key, statement, skipped=True)
        if not statement.is_branch or self._explainer.of(skipped) == self._explainer.of(point):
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
    unsliced = attribution.drawn.get((), 0)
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


def assemble(
    supply: Supply,
    points: Points,
    explainer: Explainer,
    spec: str,
    cover: tuple[Terms, ...],
    previous: FeatureMap | None,
) -> FeatureMap:
    """`spec` is the spec's digest, and that of the `previous` map."""
    entries = _Entries(explainer, points, previous)
    files = {}
    for key in points.layout.files:
        if source := points.layout.source(key):
            words = {} if supply.has_spec else _words_by_line(key, points.layout.files[key])
            files[key] = {name: entries.of_function(key, source, name, words) for name in source.functions}
    facts = _value_facts(supply, explainer.whole)
    return FeatureMap(supply.subject.name, spec, facts, cover, explainer.evidence.cost, files)
