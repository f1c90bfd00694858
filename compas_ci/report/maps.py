"""A map's answers as lines for a terminal."""

from collections.abc import Iterator

from compas_ci.featuremap.model import COMMON, MUTATED, SOME, VALUES, FeatureMap, Route
from compas_ci.mapping.fit import Fit
from compas_ci.mapping.overview import Overview
from compas_ci.mapping.why import Why
from compas_ci.model.result import Terms
from compas_ci.report.terminal import Line
from compas_ci.report.text import one_line, plural

_BAR = 20
_MOST_EXAMPLES = 12
_MOST_SLICES = 2
"""Of the cover. Each can fill three lines, and the report page has them all."""


def slice_list(slices: tuple[Terms, ...], word: str = "or") -> str:
    return f" {word} ".join(" + ".join(terms) or "the unsliced spec" for terms in slices)


def route_text(route: Route) -> str:
    best = f"; most often {slice_list(route.best)}" if route.best else ""
    if route.by == COMMON:
        return "every input" if route.rate == 100 else f"most inputs (about {route.rate}%)"
    if route.by == VALUES:
        rate = f"about {route.rate}%" if route.rate else "under 1%"
        return f"{slice_list(route.slices)} ({rate} of their inputs{best})"
    if route.by == SOME:
        return f"some valid inputs, of no single feature{best}"
    if route.by == MUTATED:
        return "only mutated inputs" + (f", of {slice_list((route.needs,))}" if route.needs else best)
    return "no input: it was not compiled" if route.left_out else "no input of the map"


def why_lines(answer: Why) -> Iterator[Line]:
    within = f" in {answer.function}" if answer.function else ""
    yield "title", f"{answer.subject}: {one_line(answer.file)}:{answer.line}{within}"
    yield "dim", f"  {one_line(answer.text)}"
    if not answer.routes:
        yield "", "  This line is no statement, so a change to it selects nothing."
    if answer.indirect:
        yield "", f"  Not in the map itself; taken as {answer.indirect}."
    for text in list(dict.fromkeys(map(route_text, answer.routes)))[:20]:
        yield "", f"  Reached by {text}."
    if answer.exclusive:
        yield "", f"  Exclusive to {', '.join(answer.exclusive)}."
    for value, example in answer.examples[:_MOST_EXAMPLES]:
        yield "dim", f"  {one_line(value)}, as in: {one_line(example)}"


def totals(found: FeatureMap, view: Overview) -> str:
    owners = sum(bool(rank.exclusive) for rank in view.ranking)
    return (
        f"{found.subject}: {view.reached:,} of {plural(view.statements, 'statement')} reached"
        f" ({view.common:,} by most inputs, {view.mutated:,} only by mutated ones);"
        f" {owners} of {plural(len(found.values), 'value')} have code of their own"
    )


def overview_lines(found: FeatureMap, view: Overview) -> Iterator[Line]:
    yield "title", totals(found, view)
    more = len(found.cover) - _MOST_SLICES
    rest = f", and {plural(more, 'more slice')}" if more > 0 else ""
    yield "", f"Cover: {slice_list(found.cover[:_MOST_SLICES], 'and')}{rest}"
    ranks = [rank for rank in view.ranking if rank.exclusive or rank.shared]
    width, top = max((len(rank.value) for rank in ranks), default=5), max([1, *(r.exclusive for r in ranks)])
    yield "dim", f"{'value':<{width}}  exclusive  shared  {'':<{_BAR}}  start reading at"
    for rank in ranks:
        bar = "█" * -(-_BAR * rank.exclusive // top)
        counts = f"{rank.exclusive:>9}  {rank.shared:>6}"
        yield "", f"{rank.value:<{width}}  {counts}  {bar:<{_BAR}}  {one_line(rank.function)}".rstrip()


def fit_lines(name: str, fit: Fit) -> Iterator[Line]:
    yield "title", f"{name}: the map knows {fit.percent}% of the statements ({fit.known:,} of {fit.total:,})"
    if not fit.same_spec:
        yield "warn", "  It was built with another version of the spec."
    for key in fit.changed:
        yield "warn", f"  It was built with another `{key}`, so its routes may be wrong; `compas map build` renews it."
    if fit.missing:
        yield "warn", f"  It was built with packages that cannot be imported here: {one_line(', '.join(fit.missing))}."
    yield from (("dim", f"  changed since: {one_line(function)}") for function in fit.stale[:10])
    if len(fit.stale) > 10:
        yield "dim", f"  and {plural(len(fit.stale) - 10, 'more function')}"
