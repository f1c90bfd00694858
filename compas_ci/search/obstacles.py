"""Why no input reached a changed statement."""

from collections.abc import Sequence

from compas_ci.languages.source import BODY, OTHERWISE, Role, Source, Statement
from compas_ci.model.result import Condition, FunctionRun, Obstacle
from compas_ci.planning.callers import Callers, plain_name
from compas_ci.search.tally import Tally
from compas_ci.search.watch import Watch

_LONGEST_TEXT = 80


def _leaves(statement: Statement) -> bool:
    return any(one.role is Role.EXIT for one in statement.descendants())


class Obstacles:
    def __init__(self, watch: Watch, tally: Tally, functions: Sequence[FunctionRun]) -> None:
        self._points = watch.points
        self._marks = tally.marks
        self._one_sided = [(run.file, condition) for run in functions for condition in run.one_sided]
        self._callers = Callers(watch.points.layout)

    def _ran(self, key: str, statement: Statement) -> bool:
        return self._points.of(key, statement) in self._marks

    def _gate(self, key: str, statement: Statement) -> tuple[Statement, bool] | None:
        """The branch at which the inputs turned off, and the way that leads on from there."""
        while statement.parent:
            earlier = [one for one in statement.parent.block(statement.arm) if one.number < statement.number]
            last = next((one for one in reversed(earlier) if self._ran(key, one)), None)
            if last:
                return (last, False) if last.is_branch and _leaves(last) else None
            outer = statement.enclosing
            if not outer:
                break
            if self._ran(key, outer):
                return (
                    (outer, statement.arm == BODY) if outer.is_branch and statement.arm in (BODY, OTHERWISE) else None
                )
            statement = outer
        return None

    def _condition(self, key: str, source: Source, branch: Statement, way: bool) -> Condition:
        """Of an `and` or an `or`, the last part that was tested."""
        parts = [one for file, one in self._one_sided if file == key and branch.line <= one.line <= branch.end]
        fitting = [one for one in parts if one.never == way]
        if fitting or parts:
            return (fitting or parts)[-1]
        return Condition(branch.line, source.text(branch.line).rstrip(":{ ")[:_LONGEST_TEXT], way)

    def of(self, key: str, statement: Statement) -> Obstacle | None:
        """None if nothing useful can be said, as when an exception never came."""
        source = self._points.layout.source(key)
        if not source or statement.at_import:
            return None
        if not any(self._ran(key, one) for one in source.scopes[statement.scope]):
            definition = source.definitions[statement.scope]
            caller = "" if source.language.is_compiled else self._callers.nearest_public(definition)
            return Obstacle(uncalled=plain_name(statement.scope), caller=caller)
        gate = self._gate(key, statement)
        if not gate:
            return None
        branch, way = gate
        option = self._callers.setting(source, branch)
        condition = self._condition(key, source, branch, way)
        is_to_blame = option in condition.text and option not in self._points.layout.subject.options
        return Obstacle(condition=condition, option=option if is_to_blame else "")
