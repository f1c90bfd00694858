"""From the comparisons that the compiler's hooks recorded to what the watched functions saw and wanted."""

from collections import Counter
from collections.abc import Iterator

from compas_ci.execution.layout import Layout
from compas_ci.execution.native.lines import Code
from compas_ci.execution.native.records import COMPARISON
from compas_ci.execution.outcome import Operands, Outcome
from compas_ci.execution.worker.instruments import Watched
from compas_ci.execution.worker.wishing import NAMED, NEARBY, shown

_MOST_OF_A_LINE, _MOST = 80, 400
"""A `switch` wants each of its cases."""
_LEAST_TELLING = 2
"""A flag or a count of 0 or 1 stands everywhere in an input."""

Value = bytes | int


def _wishes(first: Value, second: Value, is_constant: bool) -> Iterator[tuple[Value, Value]]:
    """The hooks do not tell `==` from `<`, so a number's neighbours are wanted too."""
    for seen, wanted in [(first, second)] if is_constant else [(first, second), (second, first)]:
        yield seen, wanted
        if isinstance(wanted, int):
            yield from ((seen, near) for near in (wanted + 1, wanted - 1) if near >= 0 and near != seen)


class Comparisons:
    def __init__(self, code: Code, layout: Layout, watched: Watched) -> None:
        self._code = code
        self._is_changed: dict[tuple[str, int], bool] = {}
        """For each line of the watched functions."""
        for path, (heads, changed) in watched.items():
            source = layout.source(layout.keys[path])
            for scope, definition in source.definitions.items() if source else ():
                for statement in source.scopes.get(scope, ()) if source and definition.line in heads else ():
                    lines = range(statement.line, statement.end + 1)
                    self._is_changed |= {(path, line): statement.line in changed for line in lines}

    def _entries(self, packed: bytes) -> Iterator[tuple[tuple[str, int], Value, Value, bool]]:
        for site, width, is_constant, first_size, second_size, first, second in COMPARISON.iter_unpack(packed):
            line = self._code.caller(site)
            if line and line in self._is_changed:
                if width:
                    yield line, int.from_bytes(first[:8], "little"), int.from_bytes(second[:8], "little"), is_constant
                else:
                    yield line, first[:first_size], second[:second_size], False

    def added(self, outcome: Outcome, packed: bytes) -> Outcome:
        operands: dict[Operands, None] = {}
        reads: dict[Value, int] = {}
        compared: dict[int, str] = {}
        counts = Counter[int]()
        for place, first, second, is_constant in self._entries(packed):
            line = place[1]
            compared[line] = f"{shown(first)} with {shown(second)}"
            if isinstance(first, bytes) or first >= _LEAST_TELLING:
                reads[first] = max(reads.get(first, 0), NAMED if self._is_changed[place] else NEARBY)
            for seen, wanted in _wishes(first, second, is_constant):
                if counts[line] < _MOST_OF_A_LINE and len(operands) < _MOST and (seen, wanted, line) not in operands:
                    operands[seen, wanted, line] = None
                    counts[line] += 1
        return outcome._replace(
            operands=(*outcome.operands, *operands),
            reads=(*outcome.reads, *list(reads.items())[:_MOST]),
            compared=(*outcome.compared, *compared.items()),
        )
