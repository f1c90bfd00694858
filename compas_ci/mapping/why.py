"""Which values lead to one line."""

from dataclasses import dataclass

from compas_ci.execution.layout import Layout
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.model import FeatureMap, Route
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


def explain(found: FeatureMap, layout: Layout, key: str, line: int) -> Why:
    source, statement = statement_at(layout, key, line)
    place = layout.subject.name, key, line, source.text(line)
    if statement is None:
        return Why(*place)
    anchors = Anchors(found)
    if entry := anchors.entry(key, source, statement):
        return Why(*place, statement.scope, (entry.route,), exclusive=tuple(sorted(found.exclusive_to(entry.route))))
    ways = Router(anchors, layout).ways(Located(key, source, statement))
    return Why(*place, statement.scope, tuple(dict.fromkeys(ways.own)), indirect=str(ways.why))
