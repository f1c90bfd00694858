"""From a slowdown to its finding: reduced, confirmed, named and placed."""

import contextlib
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from compas_ci.execution.costs import measure, yardstick
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import OK, failure_of
from compas_ci.findings.blame import Blame, ChangedCode
from compas_ci.findings.describing import takes
from compas_ci.findings.difference import show
from compas_ci.findings.examining import Found
from compas_ci.findings.identity import blame_id, finding_id
from compas_ci.findings.naming import still_present, written_in
from compas_ci.findings.needs import plainest
from compas_ci.findings.paring import needed_labels
from compas_ci.findings.pinpointing import Spot
from compas_ci.findings.previews import preview
from compas_ci.findings.pursuing import FIRST_LIMIT, Pursuer, Slowdown, Trouble
from compas_ci.findings.reduction import Budgeted, Spent, reduce_bytes
from compas_ci.inputs.shapes import Shape
from compas_ci.languages.source import Statement
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding, Place

_CALLS = 40
"""For reducing, and again for naming. The input is among the smallest that reach the change already."""
_SECONDS = 1.0
"""For each of the two."""
_SHOWN_PARTS = 3
_MOST_VALUES = 2
_ORDER = 10**12
"""A grown input is none of the run's numbered ones."""

Lines = Mapping[tuple[str, int], Statement]


def profile_of(layout: Layout, lines: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    """Files and lines as a worker takes them."""
    profile: dict[str, list[int]] = {}
    for key, line in lines:
        if key in layout.files:
            profile.setdefault(os.path.realpath(layout.files[key]), []).append(line)
    return profile


def _part(shape: Shape) -> str:
    pattern = shape.pattern
    unit = show(pattern.opening, 40)[1:] + (f" … {show(pattern.closing, 20)[1:]}" if pattern.closing else "")
    return f"{pattern.way} {unit}" + (f" in {shape.holder}" if shape.holder else "")


def _preview(shape: Shape) -> str:
    data = shape.grown(_SHOWN_PARTS) or b""
    grown = shape.pattern.text(_SHOWN_PARTS)
    start = data.find(grown)
    return preview(data, lambda: Spot(start, start + len(grown), is_sure=True) if start >= 0 else None)


class SlowExaminer:
    def __init__(self, pursuer: Pursuer, code: ChangedCode, changed: Lines, aimed: Lines, disclose: bool) -> None:
        """`aimed` are the statements that stand in for changes which have no line in a function."""
        self._pursuer = pursuer
        self._supply = pursuer.supply
        self._layout = pursuer.head.layout
        self._code = code
        self._changed = {place: one for place, one in changed.items() if not one.at_import}
        self._aimed = aimed
        self._disclose = disclose

    def examine(self, seen: Slowdown) -> Found | None:
        """None if it does not show again."""
        is_shown = self._disclose or not seen.is_secret
        reduced = self._reduced(seen) if is_shown else seen.shape
        slow = self._pursuer.confirm(seen, reduced)
        if slow is None and reduced is not seen.shape:
            slow = self._pursuer.confirm(seen, seen.shape)
        return self._found(slow) if slow else None

    def _test(self, slow: Slowdown) -> Budgeted:
        """Whether an input of the middle size still costs the head about as much, with the same outcome."""
        wanted = slow.table.head[1]
        small = self._supply.case(slow.shape.grown(2) or b"", slow.shape.mask)

        def is_dear(data: bytes, mask: int) -> bool:
            cases = [small, self._supply.case(data, mask)]
            spent = measure(self._pursuer.head, cases, FIRST_LIMIT + 4 * wanted.seconds)[-1]
            if spent.status != wanted.status:
                return False
            return (
                2 * spent.memory > wanted.memory
                if slow.trouble == Trouble.MEMORY
                else 2 * spent.seconds > wanted.seconds
            )

        deadline = min(time.monotonic() + _SECONDS, self._pursuer.deadline)
        return Budgeted(is_dear, self._supply.options_mask, _CALLS, deadline)

    def _reduced(self, slow: Slowdown) -> Shape:
        shape = slow.shape
        around = shape.surroundings()
        if around is None:
            return shape
        text = shape.pattern.text(slow.table.counts[1])
        is_dear = self._test(slow)

        def pared(data: bytes, fails: Callable[[bytes], bool]) -> bytes:
            with contextlib.suppress(Spent):
                return b"" if not data or fails(b"") else reduce_bytes(data, fails)
            return data

        after = pared(around[1], lambda rest: is_dear(around[0] + text + rest, shape.mask))
        before = pared(around[0], lambda rest: is_dear(rest + text + after, shape.mask))
        return shape if (before, after) == around else shape.between(before, after)

    def _hottest(self, slow: Slowdown) -> tuple[str, Statement] | None:
        """Of the changed statements; if the input runs none, of those that stand in for the change."""
        shape = slow.shape
        case = self._supply.case(shape.grown(slow.table.counts[0]) or b"", shape.mask)
        profile = profile_of(self._layout, [*self._changed, *self._aimed])
        spent = measure(self._pursuer.head, [case], 10 * FIRST_LIMIT, profile=profile)[0]
        seconds: dict[tuple[str, int], float] = defaultdict(float)
        for (path, line), (_, took) in spent.lines.items():
            key = self._layout.keys[path]
            source = self._layout.source(key)
            for statement in source.at(line)[-1:] if source else ():
                seconds[key, statement.line] += took
        for lines in (self._changed, self._aimed):
            if ran := sorted(lines.keys() & seconds.keys()):
                place = max(ran, key=seconds.__getitem__)
                return place[0], lines[place]
        return None if spent.lines else self._caught(slow)

    def _caught(self, slow: Slowdown) -> tuple[str, Statement] | None:
        """Compiled code has no profile. It is stopped half way instead, and the deepest changed function taken."""
        case = self._supply.case(slow.shape.grown(slow.table.counts[-1]) or b"", slow.shape.mask)
        outcome = self._pursuer.head.run([case], timeout=slow.table.head[-1].seconds / 4)[0]
        for frame in reversed(failure_of(outcome, self._layout).frames):
            own = [one for (key, _), one in self._changed.items() if (key, one.scope) == (frame.file, frame.function)]
            if own:
                return frame.file, min(own, key=lambda one: abs(one.line - frame.line))
        return None

    def _blame(self, hottest: tuple[str, Statement] | None) -> Blame:
        """Timing can put either of two lines first, so it is all changes of the function."""
        function = (hottest[0], hottest[1].scope) if hottest else ()
        points = [point for point, mark in self._code.by_point.items() if mark[:2] == function or not hottest]
        return self._code.blame(points)

    def _features(self, slow: Slowdown) -> tuple[str, ...]:
        shape = slow.shape
        data = shape.grown(slow.table.counts[1]) or b""
        needed = needed_labels(self._supply, data, self._supply.stock.relabelled(data, shape.mask), self._test(slow))
        if not self._supply.has_spec:
            return needed
        generator = self._supply.generator
        values = shape.values or written_in(generator.model, shape.mask, shape.pattern.text(_SHOWN_PARTS))
        chosen = [value for value in dict.fromkeys(values) if value not in generator.logic.fixed.required]
        present = still_present(generator.model, chosen, data, self._supply.options_mask)
        return (*plainest(generator, list(present))[-_MOST_VALUES:], *needed)

    def _found(self, slow: Slowdown) -> Found:
        subject = self._layout.subject
        is_new = slow.trouble != Trouble.OLD
        is_withheld = slow.is_secret and not self._disclose
        hottest = self._hottest(slow) if is_new or not is_withheld else None
        blame = self._blame(hottest)
        cause = blame_id(subject, blame) if is_new else ""
        function = (hottest[0], hottest[1].scope) if hottest and is_new else ()
        name = finding_id(subject.name, Kind.SLOW if is_new else "slow on both sides", [*function, cause])
        finding = Finding(name, Kind.SLOW, is_new, Origin.MUTATED, order=_ORDER, sensitive=slow.is_secret)
        if is_withheld:
            return Found(finding, b"", is_withheld=True)
        shape = slow.shape
        data = shape.grown(slow.table.counts[-1]) or b""
        finding = replace(
            finding,
            origin=Origin.of(slow.table.base[-1].status != OK),
            features=self._features(slow),
            preview=_preview(shape),
            size=len(data),
            options=self._supply.options(shape.mask),
            cause=cause,
            part=_part(shape),
            growth=slow.table.growth(slow.trouble == Trouble.MEMORY, yardstick()),
        )
        finding = self._placed(_with_costs(finding, slow), hottest)
        stack = ((finding.place.file, finding.place.line),) if finding.place else ()
        return Found(finding, data, stack=stack, mask=shape.mask, blame=blame if is_new else None)

    def _placed(self, finding: Finding, hottest: tuple[str, Statement] | None) -> Finding:
        source = self._layout.source(hottest[0]) if hottest else None
        if not hottest or not source:
            return finding
        key, statement = hottest
        trace = f"{key}:{statement.line} in {statement.scope}: {source.text(statement.line):.160}"
        return replace(finding, place=Place(key, statement.line, statement.scope), trace=(trace,))


def _with_costs(finding: Finding, slow: Slowdown) -> Finding:
    curves = slow.curves
    of_memory = slow.trouble == Trouble.MEMORY
    base = takes(slow.table.base[-1], of_memory)
    head = takes(slow.table.head[-1], of_memory)
    if slow.trouble == Trouble.OLD or curves.is_worse_order:
        head += f", and grows like size^{curves.exponent(curves.head):.1f}"
    else:
        head += f", {curves.ratios[-1]:,.0f} times as much"
    return replace(finding, base=base, head=head)
