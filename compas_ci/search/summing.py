"""What a search measured, in the terms of a result: the changed lines, and the inputs of each slice."""

from collections import Counter
from collections.abc import Iterable, Sequence

from compas_ci.execution.client import Worker
from compas_ci.execution.native.left_out import left_out
from compas_ci.featuremap.attribution import Attribution
from compas_ci.findings.examining import Found
from compas_ci.model.result import ChangedLine, FunctionRun, SliceRun, Terms
from compas_ci.planning.selection import Selection
from compas_ci.search.campaign import Searched
from compas_ci.search.obstacles import Obstacles
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch


def _nearest(chain: Sequence[int], attribution: Attribution) -> Terms:
    """The values of the inputs that came closest."""
    evidence = attribution.evidence
    for point in chain:
        if hits := evidence.hits.get(point, 0) & evidence.fresh:
            return attribution.shared(hits, evidence.fresh)[0]
    return ()


def changed_lines(
    selection: Selection,
    watch: Watch,
    searched: Searched,
    head: Worker,
    found: Sequence[Found],
    functions: Sequence[FunctionRun],
) -> tuple[ChangedLine, ...]:
    imported = set[int]().union(*map(watch.points.reached, head.import_arcs))
    chains = {aim.statement: chain for aim, chain in watch.chains.items() if aim.needed}
    layout = watch.points.layout
    keys = {key for key, _ in selection.changed if key in watch.files}
    uncompiled = {watch.points.of(key, one) for key in keys for one in left_out(layout, [key])}
    obstacles = Obstacles(watch, searched.tally, functions)
    lines = []
    for (key, line), statement in sorted(selection.changed.items()):
        point = watch.changed.get((key, line), -1)
        reached = point in imported or searched.tally.reached[point] > 0
        spots = {(key, at) for at in range(statement.line, statement.end + 1)}
        failed = next((one.finding.id for one in found if not spots.isdisjoint(one.stack)), None)
        nearest = () if reached else _nearest(chains.get(statement, ()), searched.attribution)
        hits = searched.own.reached[point]
        if reached or failed or point not in uncompiled:
            obstacle = None if reached or failed else obstacles.of(key, statement)
            ran = reached or bool(failed)
            lines.append(ChangedLine(key, line, ran, nearest=nearest, hits=hits, finding=failed, obstacle=obstacle))
        else:
            lines.append(ChangedLine(key, line, reached=False, left_out=True))
    for (key, line), users in selection.definitions.items():
        points = [watch.points.of(user.key, user.statement) for user in users]
        reached = any(searched.tally.reached[point] for point in points)
        lines.append(ChangedLine(key, line, reached, hits=max(searched.own.reached[point] for point in points)))
    return tuple(sorted(lines, key=lambda line: (line.file, line.line)))


def joined_runs(runs: Iterable[SliceRun]) -> tuple[SliceRun, ...]:
    """One for each slice, the busiest first."""
    inputs: Counter[Terms] = Counter()
    mutated: Counter[Terms] = Counter()
    for run in runs:
        inputs[run.slice] += run.inputs
        mutated[run.slice] += run.mutated
    slices = sorted(inputs, key=lambda terms: (-inputs[terms], terms))
    return tuple(SliceRun(terms, inputs[terms], mutated[terms]) for terms in slices)


def slice_runs(tally: Tally) -> tuple[SliceRun, ...]:
    return joined_runs(
        SliceRun(tuple(sorted(chosen.terms)), count, count if mutated else 0)
        for (chosen, mutated), count in tally.ran.items()
    )
