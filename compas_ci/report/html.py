"""Maps and a result as one HTML page that needs no other file.

Jinja escapes what it writes. The map goes in as JSON, and the script only ever puts it into text
nodes. Should either fail, the page's policy lets no other script run and nothing be fetched.
"""

import base64
import hashlib
import json
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING, Any

from compas_ci.featuremap.model import Route
from compas_ci.model.result import SubjectResult
from compas_ci.report import affected, words
from compas_ci.report.evidence import frames
from compas_ci.report.maps import route_text
from compas_ci.report.page_model import RUN, MapView, Page, ways_in
from compas_ci.report.text import plural, visible

if TYPE_CHECKING:
    from jinja2 import Template

_SCRIPTS = ("memory.js", "model.js", "search.js", "overview.js", "source.js", "app.js")


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath("page", name).read_text("utf-8")


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _shown(value: Any) -> Any:
    """With control characters as escapes, so that none can hide or reorder the text around it."""
    if isinstance(value, list | tuple):
        return [_shown(item) for item in value]
    if isinstance(value, dict):
        return {visible(key): _shown(item) for key, item in value.items()}
    return visible(value) if type(value) is str else value


def _route(view: MapView, route: Route) -> dict[str, Any]:
    own = view.map.exclusive_to(route)
    return {
        "by": route.by,
        "leftOut": route.left_out,
        "text": "inputs of this run. The map does not know which features lead here"
        if route.by == RUN
        else route_text(route),
        "owner": next(iter(ways_in(view.map, route)), ""),
        "slices": route.slices,
        "own": sorted(own),
        "shared": sorted({value for terms in route.via for value in terms} - own),
    }


def _marks(ran: SubjectResult) -> list[tuple[str, int, str, str]]:
    """Each with its file, its line, its text, and the id of the finding that it leads to."""
    marks = [(line.file, line.line, "changed" if line.reached else "changed, not reached", "") for line in ran.changed]
    changed = {(line.file, line.line) for line in ran.changed}
    for finding in words.shown(ran):
        title = words.title(finding).lower()
        own = {(finding.place.file, finding.place.line)} if finding.place else set()
        on_the_way = changed.intersection((frame.file, frame.line) for frame in frames(finding)) - own
        marks += [(*place, title, finding.id) for place in own]
        marks += [(*place, f"leads to: {title}", finding.id) for place in sorted(on_the_way)]
    return marks


def _subject(name: str, view: MapView, ran: SubjectResult | None) -> dict[str, Any]:
    numbers: dict[Route, int] = {}
    files = []
    for file in view.files:
        functions = []
        for function in file.functions:
            spans = [(a, b, numbers.setdefault(r, len(numbers)) if r else -1) for a, b, r in function.statements]
            functions.append({"name": function.name, "line": function.line, "statements": spans})
        files.append({"path": file.path, "text": "\n".join(file.lines), "functions": functions})
    found = view.map
    return {
        "name": name,
        "files": files,
        "routes": [_route(view, route) for route in numbers],
        "ranking": [(rank.value, rank.exclusive, rank.shared, rank.function) for rank in view.overview.ranking],
        "values": [(value, facts.share) for value, facts in found.values.items()],
        "examples": [(value, facts.example) for value, facts in found.values.items() if facts.example],
        "parents": list(view.parents.items()),
        "cover": found.cover,
        "reading": [(ways, [(v.file, v.function, v.line) for v in visits]) for ways, visits in view.reading.items()],
        "marks": _marks(ran) if ran else [],
    }


@cache
def _template() -> "Template":
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    loader = FunctionLoader(_asset)
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, finalize=_shown, trim_blocks=True)
    return jinja.get_template("page.html")


def page(model: Page) -> str:
    ran = {subject.name: subject for subject in model.result.subjects} if model.result else {}
    subjects = _shown([_subject(name, one, ran.get(name)) for name, one in model.maps.items()])
    style, script = _asset("style.css"), "\n".join(map(_asset, _SCRIPTS))
    return _template().render(
        names=list(ran or model.maps),
        model=model,
        words=words,
        affected=affected,
        frames=frames,
        plural=plural,
        plain=str,
        data=json.dumps(subjects, separators=(",", ":")).replace("<", "\\u003c"),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; base-uri 'none'",
    )
