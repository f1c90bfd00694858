"""Which values lead to one line."""

from collections.abc import Sequence
from dataclasses import dataclass

from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import COMMON, FeatureMap, Route
from compas_ci.planning.places import statement_at
from compas_ci.planning.routes import Located, Router


@dataclass(frozen=True)
class Why:
    subject: str
    file: str
    line: int
    text: str
    function: str = ""
    routes: tuple[Route, ...] = ()
    """None for a line that is no code."""
    exclusive: tuple[str, ...] = ()
    indirect: str = ""
    """How the routes were found, if the map does not have the statement itself."""
    examples: tuple[tuple[str, str], ...] = ()
    """For the values of the routes."""


def _examples(found: FeatureMap, routes: Sequence[Route]) -> tuple[tuple[str, str], ...]:
    named = (value for route in routes if route.by != COMMON for terms in route.slices for value in terms)
    known = {value: found.values[value].example for value in named if value in found.values}
    return tuple((value, example) for value, example in known.items() if example)


def explain(found: FeatureMap, layout: Layout, key: str, line: int) -> Why:
    source, statement = statement_at(layout, key, line)
    place = layout.subject.name, key, line, source.text(line)
    if statement is None:
        return Why(*place)
    anchors = Anchors(found)
    if entry := anchors.entry(key, source, statement):
        exclusive = tuple(sorted(found.exclusive_to(entry.route)))
        return Why(*place, statement.scope, (entry.route,), exclusive, examples=_examples(found, [entry.route]))
    ways = Router(anchors, layout).ways(Located(key, source, statement))
    routes = tuple(dict.fromkeys(ways.own))
    return Why(*place, statement.scope, routes, indirect=str(ways.why), examples=_examples(found, routes))
