"""Which statements ran, and which conditions were false, from the set of places whose code ran."""

from collections.abc import Iterable

from compas_ci.languages.compiled.statements import CompiledSource, CompiledStatement
from compas_ci.languages.source import BODY, OTHERWISE, Role

_LOOPS = ("for", "while")


class Flow:
    """Of one file, by the numbers of its statements."""

    def __init__(self, source: CompiledSource) -> None:
        statements = source.compiled
        self._after = [one.after.number if one.after else None for one in statements]
        self._taken: dict[int, set[int]] = {}
        """For each branch, the statements that show its condition was true."""
        self._not_taken: dict[int, set[int]] = {}
        self._shared: dict[int, int] = {}
        """For a case that shares its statements with the one before it, that one."""
        for one in statements:
            if one.is_branch:
                self._taken[one.number] = {inner.number for inner in one.block(BODY)}
                self._not_taken[one.number] = {inner.number for inner in one.block(OTHERWISE)}
        for one in statements:
            self._link(one)

    def _link(self, statement: CompiledStatement) -> None:
        before = statement.after
        if before and before.is_branch and before.form.startswith(_LOOPS) and before is not statement.parent:
            self._not_taken[before.number].add(statement.number)
        for case, following in zip(statement.inside, statement.inside[1:], strict=False):
            is_built_alike = isinstance(case, CompiledStatement) and case.is_compiled_with(statement)
            if case.role is Role.CASE and not case.inside and is_built_alike:
                self._shared[following.number] = case.number

    def ran(self, shown: Iterable[int]) -> set[int]:
        """Those that the trace shows, and those that lie on the only way to them."""
        found: set[int] = set()
        waiting = list(shown)
        for number in waiting:
            at: int | None = number
            while at is not None and at not in found:
                found.add(at)
                if at in self._shared:
                    waiting.append(self._shared[at])
                at = self._after[at]
        return found

    def skipped(self, ran: set[int]) -> list[int]:
        """An `if` without an `else` that one input takes both ways shows only as taken."""
        branches = ran.intersection(self._taken)
        return [one for one in branches if ran.isdisjoint(self._taken[one]) or not ran.isdisjoint(self._not_taken[one])]
