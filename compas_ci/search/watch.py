"""What a run traces on the head: the changed statements, and the points that it aims at."""

from collections.abc import Iterable, Mapping, Set

from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import Outcome
from compas_ci.execution.points import Points
from compas_ci.execution.runner import Runner
from compas_ci.inputs.pool import Focus
from compas_ci.planning.selection import Aim, Selection
from compas_ci.search.decisions import Decisions
from compas_ci.search.extent import changed_functions
from compas_ci.search.functions import Functions

DIFFERING, USES_AN_ENTRY = -1, -2
"""Points that are no place in the code: the sides handle an input differently; it has a word of a changed table."""


def _chain(aim: Aim, points: Points) -> list[int]:
    source = points.layout.source(aim.key)
    if not source:
        return []
    chain = [points.of(aim.key, aim.statement, aim.skipped)]
    if not aim.needed:
        return chain
    statement = aim.statement
    while statement.enclosing:
        statement = statement.enclosing
        chain.append(points.of(aim.key, statement))
    return chain + [points.of(aim.key, first) for first in source.scopes[statement.scope][:1]]


class Watch:
    def __init__(self, head: Layout, selection: Selection) -> None:
        self.points = Points(head, head.files)
        keys = {key for key, _ in selection.changed} | {aim.key for aim in selection.aims}
        if not keys and head.subject.has_samples and head.subject.has_map:
            keys = set(head.files)  # With no line to aim at, anything new is worth following.
        self.files = {key: number for key, number in self.points.numbers.items() if key in keys}
        """The files to trace, with their numbers."""
        self.traces_imports = any(statement.at_import for statement in selection.changed.values())
        self.chains = {aim: chain for aim in selection.aims if (chain := _chain(aim, self.points))}
        """Each aim's point, then those of the statements that lead up to it, nearest first."""
        self.changed = {
            (key, line): self.points.of(key, statement)
            for (key, line), statement in selection.changed.items()
            if key in self.files
        }
        self._changed = set(self.changed.values())
        self.watched = self._changed.union(*self.chains.values())
        self.counts_hits = selection.counts_hits
        self._entries = list(selection.entries)
        self.functions = Functions(selection)
        self.extent = changed_functions(selection, head) if head.subject.fuzzer else frozenset()
        """The lines of a fuzzer's changed functions, if nothing else changed."""
        self.focus = Focus({chain[0] for chain in self.chains.values()}, self._around(self.chains))

    def _around(self, aims: Iterable[Aim]) -> set[int]:
        """The points of the functions that hold the aims."""
        points = set()
        for key, scope in {(aim.key, aim.statement.scope) for aim in aims}:
            source = self.points.layout.source(key)
            for statement in source.scopes[scope] if source else ():
                points |= {self.points.of(key, statement), self.points.of(key, statement, skipped=True)}
        return points

    def decisions(self, runner: Runner, rounds: int) -> Decisions:
        """Has the workers watch the changed functions. Loops count up to so many rounds."""
        head, *base = runner.workers
        sides = [head.watch(self.functions.on_head(head.layout))]
        sides += [worker.watch(self.functions.on_base(worker.layout)) for worker in base]
        return Decisions(sides, rounds)

    def traits(self, data: bytes, points: Set[int], differs: bool) -> set[int]:
        """The points that an input has beyond its trace."""
        uses = any(word in data for word in self._entries) and not self.focus.aimed.isdisjoint(points)
        return {point for point, has in ((DIFFERING, differs), (USES_AN_ENTRY, uses)) if has}

    def changes_reached(self, outcome: Outcome) -> set[int]:
        return self._changed & self.points.reached(outcome.arcs)

    def is_near(self, hits: Mapping[int, int]) -> bool:
        """Whether inputs have entered the function of every needed aim."""
        return all(any(map(hits.get, chain)) for aim, chain in self.chains.items() if aim.needed)

    def missed(self, hits: Mapping[int, int]) -> list[Aim]:
        """The needed aims that no input has reached. `hits` counts the inputs at each point."""
        return [aim for aim, chain in self.chains.items() if aim.needed and not hits.get(chain[0])]
