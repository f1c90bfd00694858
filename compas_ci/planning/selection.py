"""Collecting what a change calls for into one plan, with a reason for everything in it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from compas_ci.featuremap.model import COMMON, MUTATED, SOME, VALUES, FeatureMap, Route
from compas_ci.languages.source import Statement
from compas_ci.model.enums import Mode
from compas_ci.model.result import Plan, Reason, Terms
from compas_ci.planning.routes import Ways

_MOST_ALSO = 24
_MOST_SEEDS = 200
_OFTEN = 10
"""In percent of all inputs. A line that so many reach needs no pairs of values."""


@dataclass(frozen=True)
class Aim:
    """A point of the head's code that the run should reach."""

    key: str
    statement: Statement
    skipped: bool = False
    """For a branch: its condition being false."""
    needed: bool = True
    """Whether missing it widens the run. An arm of a condition may be impossible."""


@dataclass
class Selection:
    """A plan as it is being made, and what the run needs beyond what is published."""

    map: FeatureMap | None
    changed: dict[tuple[str, int], Statement] = field(default_factory=dict)
    """The head's new and edited statements, by file and line."""
    aims: dict[Aim, None] = field(default_factory=dict)
    seeds: dict[str, None] = field(default_factory=dict)
    wants_mutants: bool = False
    counts_hits: bool = False
    """Every input is traced, so that each line's hits are exact."""
    fit: int | None = None
    _reasons: dict[tuple[str, str, str, tuple[Terms, ...]], set[int]] = field(default_factory=dict)
    _own: Counter[Terms] = field(default_factory=Counter)
    _also: Counter[Terms] = field(default_factory=Counter)

    def widen(self, mode: str, why: str, file: str = "", lines: Iterable[int] = ()) -> None:
        self._reasons.setdefault((why, mode, file, ()), set()).update(lines)

    def add(self, route: Route, why: str, file: str, line: int) -> None:
        self.support(route, 3)
        if route.by in (VALUES, SOME, MUTATED) and route.slices:
            # A guess from a few hits guides the run, but is no claim about a feature.
            is_guess = not route.needs and not route.via
            self.wants_mutants |= route.by == MUTATED
            if is_guess:
                mode = "cover" if route.by == SOME and route.rate >= _OFTEN else "all"
                self.widen(mode, f"{why}, which no single feature leads to", file, [line])
                return
            slices = tuple(self._in_context(terms) for terms in route.slices)
            if any(all(map(self._is_usual, terms)) for terms in slices):
                self.widen("cover", f"{why}, which no single feature leads to", file, [line])
                return
            self._own.update(slices)
            if len(slices) > 2 and not all(map(self._is_usual, shared := set(slices[0]).intersection(*slices))):
                # Many ways within one feature are that feature. They still get inputs of their own.
                self._own.update(slices := (tuple(sorted(shared)),))
            self._reasons.setdefault((why, "slices", file, slices), set()).add(line)
        elif route.by == COMMON:
            self.widen("cover", f"{why}, which most inputs pass", file, [line])
        else:
            self.wants_mutants |= route.by == MUTATED
            self.widen("all", f"{why}, which no slice of the map reached", file, [line])

    def follow(self, ways: Ways, file: str, line: int) -> None:
        for route in dict.fromkeys(ways.own):
            block = "the block around " if ways.is_by_block and route.by == COMMON else ""
            self.add(route, block + ways.why, file, line)
        for route in dict.fromkeys(ways.rare):
            self.support(route, 3)
            self.wants_mutants |= route.by == MUTATED
        for route in dict.fromkeys(ways.around):
            self.support(route)

    def support(self, route: Route, weight: int = 1) -> None:
        for terms in dict.fromkeys((*route.slices, *route.best)):
            self._also[terms] += weight
        for seed in route.seeds[:weight] if len(self.seeds) < _MOST_SEEDS or weight > 1 else ():
            self.seeds[seed] = None

    def _is_usual(self, value: str) -> bool:
        """A value that nearly every input has would hide the features inside it, and tell nothing."""
        return bool(self.map and value in self.map.values and self.map.values[value].is_usual)

    def _in_context(self, terms: Terms) -> Terms:
        """A detail is named with the feature that it is part of, as a frame's disposal with `animation`."""
        values = self.map.values if self.map else {}
        implied = {other for value in terms if value in values for other in values[value].implies} & values.keys()
        outer = {v for v in implied if values[v].share <= 50 and not v.endswith(("=present", "=absent"))}
        outermost = [v for v in outer if all(v in values[o].implies for o in outer.intersection(values[v].implies))]
        return tuple(sorted({*terms, *outermost}))

    @property
    def mode(self) -> str:
        return max((mode for _, mode, _, _ in self._reasons), key=list(Mode).index, default="none")

    @property
    def plan(self) -> Plan:
        reasons = [
            Reason(why, mode, file, tuple(sorted(lines)), slices)
            for (why, mode, file, slices), lines in self._reasons.items()
        ]
        mode, own = self.mode, [terms for terms, _ in self._own.most_common()]
        named = self._outermost(own)
        slices = list(named)
        if self.map and mode in ("cover", "all"):
            slices += self.map.cover
        if self.map and mode == "all":
            slices += [(value,) for value in self.map.values]
        also = [terms for terms in (*own, *(t for t, _ in self._also.most_common(_MOST_ALSO))) if terms not in named]
        return Plan(
            mode,
            tuple(dict.fromkeys(terms for terms in slices if terms)),
            tuple(dict.fromkeys(value for terms in named for value in terms)),
            tuple(dict.fromkeys(also)),
            tuple(reasons),
            self.fit,
        )

    def _outermost(self, slices: list[Terms]) -> dict[Terms, None]:
        """A slice inside another that is selected anyway adds inputs, but no feature worth naming."""
        values = self.map.values if self.map else {}
        full = {terms: {*terms}.union(*(values[v].implies for v in terms if v in values)) for terms in slices}
        counts = Counter(value for implied in full.values() for value in implied)
        by_rarest: dict[str, list[set[str]]] = {}
        for implied in filter(None, full.values()):
            by_rarest.setdefault(min(implied, key=counts.__getitem__), []).append(implied)
        return dict.fromkeys(
            terms for terms, ours in full.items() if not any(ours > o for v in ours for o in by_rarest.get(v, ()))
        )
