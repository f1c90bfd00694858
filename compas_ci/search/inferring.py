"""Which points an input reached: by its trace or, since tracing doubles its cost, by the decisions that it logged."""

from collections.abc import Hashable, Sequence, Set
from typing import NamedTuple

from compas_ci.execution.outcome import HANG
from compas_ci.execution.runner import Row, Runner
from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Pool, Way
from compas_ci.inputs.supply import Supply
from compas_ci.search.decisions import Decisions, Path
from compas_ci.search.watch import Watch


class Course(NamedTuple):
    """What one input did."""

    points: Set[int]
    way: Way
    paths: Sequence[Path]
    is_traced: bool


class Courses:
    def __init__(self, supply: Supply, watch: Watch, runner: Runner, decisions: Decisions, pool: Pool) -> None:
        self._supply = supply
        self._watch = watch
        self._runner = runner
        self._decisions = decisions
        self._inferred = pool.inferred
        self._followed = watch.focus.around | watch.watched

    def _key(self, row: Row, course: Course) -> Hashable:
        return row[0].status, frozenset(course.way.arms), frozenset(path.function for path in course.paths)

    def _course(self, row: Row) -> Course:
        way, paths = self._decisions.of(row)
        return Course(self._watch.points.reached(row[0].arcs), way, paths, is_traced=True)

    def traced(self, row: Row) -> Course:
        course = self._course(row)
        if row[0].status != HANG:
            self._inferred.setdefault(self._key(row, course), course.points & self._followed)
        return course

    def untraced(self, ran: Sequence[tuple[Input, Row]], deadline: float) -> list[Course]:
        """The first input to go some way runs again on the head, with a trace. It stands for those that follow."""
        courses = [self._course(row) for _, row in ran]
        keys = [self._key(row, course) for (_, row), course in zip(ran, courses, strict=True)]
        firsts: dict[Hashable, int] = {}
        for at, (_, row) in enumerate(ran):
            if keys[at] not in self._inferred and row[0].status != HANG:
                firsts.setdefault(keys[at], at)
        cases = self._supply.cases((ran[at][0] for at in firsts.values()), traced=True)
        head = self._runner.workers[0]
        limit = self._runner.brief_for(head, cases)
        outcomes = self._runner.ask_one(head, cases, timeout=limit, deadline=deadline) if cases else []
        traces: dict[int, Set[int]] = {}
        for (key, at), outcome in zip(firsts.items(), outcomes, strict=False):
            traces[at] = self._watch.points.reached(outcome.arcs)
            self._inferred[key] = traces[at] & self._followed
        return [
            course._replace(points=traces.get(at) or self._inferred.get(key, frozenset()), is_traced=at in traces)
            for at, (key, course) in enumerate(zip(keys, courses, strict=True))
        ]
