"""A map must not publish an input that fails, and most of its inputs have not been through `rewrite` or `feed`."""

from collections.abc import Set
from dataclasses import replace

from compas_ci.featuremap.model import Entry, FeatureMap, Route
from compas_ci.mapping.observing import Observer
from compas_ci.mapping.seeds import is_careful
from compas_ci.model.slices import Recipe


def _witnesses(found: FeatureMap) -> set[str]:
    entries = (entry for functions in found.files.values() for function in functions.values() for entry in function)
    routes = (route for entry in entries for route in (entry.route, entry.otherwise) if route)
    return {witness for route in routes for witness in route.witnesses}


def _without(entry: Entry, failed: Set[str]) -> Entry:
    def cleared(route: Route) -> Route:
        return replace(route, witnesses=tuple(witness for witness in route.witnesses if witness not in failed))

    return Entry(entry.fingerprint, cleared(entry.route), entry.otherwise and cleared(entry.otherwise))


def vetted(found: FeatureMap, observer: Observer, previous: FeatureMap | None) -> FeatureMap:
    """Without the witnesses that crash or hang there. Those of the previous map are public already."""
    if not observer.supply.subject.companions:
        return found
    new = map(Recipe.parse, sorted(_witnesses(found) - (_witnesses(previous) if previous else set())))
    failed = set(map(str, observer.failing([recipe for recipe in new if not is_careful(recipe)])))
    if not failed:
        return found
    files = {
        key: {name: tuple(_without(entry, failed) for entry in entries) for name, entries in functions.items()}
        for key, functions in found.files.items()
    }
    return replace(found, files=files)
