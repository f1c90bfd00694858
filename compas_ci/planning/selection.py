"""Collecting what a change calls for into one plan, with a reason for everything in it."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from compas_ci.featuremap.model import COMMON, MUTATED, SOME, VALUES, FeatureMap, Route
from compas_ci.languages.source import BODY, Statement
from compas_ci.model.enums import Mode
from compas_ci.model.result import FOR_MANY, FOR_MOST, FOR_NONE, NOT_COMPILED, Plan, Reason, Terms
from compas_ci.planning.routes import Ways

NO_MAP_YET = "there is no map yet (`compas map build` writes one)"
_MOST_ALSO = 24
"""The slices next to a change share a small part of the inputs, and more would each get too few."""
_MOST_WITNESSES = 200
"""Each is rebuilt and run first. Beyond these, only the routes to the change itself add any."""
_NEAR_WEIGHT = 1
_OWN_WEIGHT = 3
"""A route to the change itself outweighs two to the code near it, and brings all of its witnesses."""
_FEW_SLICES = 2
"""Up to so many ways to one line are each named."""
_FEATURE_SHARE = 50
"""In percent of all inputs. A value that more have is the normal case, and no context worth naming."""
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


@dataclass(frozen=True)
class Deletion:
    """Statements that are gone from a function to which nothing was added."""

    next_to: Statement | None
    """The head's statement that stands in for them. None if their function is gone too."""
    is_dead: bool = False
    """The map says that no input got to one of them."""


@dataclass
class Selection:
    """A plan as it is being made, and what the run needs beyond what is published."""

    map: FeatureMap | None
    changed: dict[tuple[str, int], Statement] = field(default_factory=dict)
    """The head's new and edited statements, by file and line."""
    definitions: dict[tuple[str, int], list[Aim]] = field(default_factory=dict)
    """Changed macros, types and tables. They have no code, so each is reached where one of its users is."""
    deleted: dict[tuple[str, int], Deletion] = field(default_factory=dict)
    removed: list[tuple[str, str, Statement]] = field(default_factory=list)
    """The base's statements that are gone or edited, each with its file's key on the head and on the base."""
    entries: dict[bytes, None] = field(default_factory=dict)
    """The words of the edited entries of tables and branches of patterns."""
    aims: dict[Aim, None] = field(default_factory=dict)
    witnesses: dict[str, None] = field(default_factory=dict)
    """Recipes of inputs that are known to reach rare lines."""
    named: dict[str, None] = field(default_factory=dict)
    """The values that an edit of the grammar selects."""
    former_inputs: Callable[[], list[bytes]] = list
    """Draws from the base's grammar, since the head's lacks what the change takes away. That may run its Python."""
    adds_declarations: bool = False
    """Some new or edited statement has no code, and so may be in none of the above."""
    wants_mutants: bool = False
    counts_hits: bool = False
    """Every input is traced, so that each line's hits are exact."""
    statements: int = 0
    """How many the changed files' functions have."""
    _known: int = 0
    _reasons: dict[tuple[str, Mode, str, tuple[Terms, ...]], set[int]] = field(default_factory=dict)
    _lost: dict[tuple[str, str], set[int]] = field(default_factory=dict)
    """Lines to which the map knows no way. The run widens by itself if it misses them."""
    _own: Counter[Terms] = field(default_factory=Counter)
    _also: Counter[Terms] = field(default_factory=Counter)

    def widen(self, mode: Mode, why: str, file: str = "", lines: Iterable[int] = ()) -> None:
        self._reasons.setdefault((why, mode, file, ()), set()).update(lines)

    def name(self, value: str, why: str, file: str, lines: Iterable[int]) -> None:
        """Selects a value for a change to the grammar, whatever the map knows of it."""
        self.named[value] = None
        self._reasons.setdefault((why, Mode.SLICES, file, ((value,),)), set()).update(lines)

    def support_values(self, values: Iterable[str]) -> None:
        self._also.update({(value,): _OWN_WEIGHT for value in values})

    def suspect(self, key: str, line: int, statement: Statement) -> None:
        """Has the run reach a statement, and report whether it did."""
        self.changed[key, line] = statement
        if not statement.at_import:
            self.aims[Aim(key, statement)] = None

    def edit(self, key: str, line: int, statement: Statement) -> None:
        """Likewise for an edited statement. Of a condition, both arms are worth taking."""
        self.suspect(key, line, statement)
        if statement.is_branch and not statement.at_import:
            self.aims[Aim(key, statement, skipped=True, needed=False)] = None
            for first in statement.block(BODY)[:1]:
                self.aim_near(key, first)

    def delete(self, key: str, line: int, deletion: Deletion) -> None:
        """Has the run reach the place of deleted statements, and report whether it did."""
        if deletion.is_dead or (key, line) not in self.deleted:
            self.deleted[key, line] = deletion
        if deletion.next_to:
            self.aims[Aim(key, deletion.next_to)] = None

    def aim_near(self, key: str, statement: Statement) -> Aim:
        """Aims at a statement that the change acts through, but that the run may miss."""
        aim = Aim(key, statement, needed=False)
        self.aims[aim] = None
        return aim

    def count_fit(self, known: int, total: int) -> None:
        """Of a changed file's `total` statements, the map knows `known`."""
        self._known += known
        self.statements += total

    @property
    def fit(self) -> int | None:
        return 100 * self._known // self.statements if self.statements else None

    def add(self, route: Route, why: str, file: str, line: int) -> None:
        self.support(route, _OWN_WEIGHT)
        self.wants_mutants |= route.by == MUTATED
        if route.by == COMMON:
            self.widen(Mode.COVER, why + FOR_MOST, file, [line])
        elif route.left_out:
            self.widen(Mode.ALL, why + NOT_COMPILED, file, [line])
        elif route.by not in (VALUES, SOME, MUTATED) or not route.slices:
            self._lost.setdefault((why + FOR_NONE, file), set()).add(line)
        elif not route.needs and not route.via:
            # A guess from a few hits guides the run, but is no claim about a feature.
            why += FOR_MANY
            if route.by == SOME and route.rate >= _OFTEN:
                self.widen(Mode.COVER, why, file, [line])
            else:
                self._lost.setdefault((why, file), set()).add(line)
        else:
            self._add_slices(tuple(map(self._in_context, route.slices)), why, file, line)

    def _add_slices(self, slices: tuple[Terms, ...], why: str, file: str, line: int) -> None:
        if any(all(map(self._is_usual, terms)) for terms in slices):
            self.widen(Mode.COVER, why + FOR_MANY, file, [line])
            return
        self._own.update(slices)
        shared = set(slices[0]).intersection(*slices)
        if len(slices) > _FEW_SLICES and not all(map(self._is_usual, shared)):
            # Many ways within one feature are that feature. They still get inputs of their own.
            slices = (tuple(sorted(shared)),)
            self._own.update(slices)
        self._reasons.setdefault((why, Mode.SLICES, file, slices), set()).add(line)

    def follow(self, ways: Ways, file: str, line: int) -> None:
        for route in dict.fromkeys(ways.own):
            lead = "the code around " if ways.is_by_block and route.by == COMMON else ""
            self.add(route, lead + ways.why, file, line)
        for route in dict.fromkeys(ways.rare):
            self.support(route, _OWN_WEIGHT)
            self.wants_mutants |= route.by == MUTATED
        for route in dict.fromkeys(ways.around):
            self.support(route)

    def support(self, route: Route, weight: int = _NEAR_WEIGHT) -> None:
        for terms in dict.fromkeys((*route.slices, *route.best)):
            self._also[terms] += weight
        if weight > _NEAR_WEIGHT or len(self.witnesses) < _MOST_WITNESSES:
            self.witnesses.update(dict.fromkeys(route.witnesses[:weight]))

    def _is_usual(self, value: str) -> bool:
        """A value that nearly every input has would hide the features inside it, and tell nothing."""
        return bool(self.map and value in self.map.values and self.map.values[value].is_usual)

    def _in_context(self, terms: Terms) -> Terms:
        """A detail is named with the feature that it is part of, as a frame's disposal with `animation`."""
        values = self.map.values if self.map else {}
        implied = {other for value in terms if value in values for other in values[value].implies} & values.keys()
        outer = {v for v in implied if values[v].share <= _FEATURE_SHARE and not v.endswith(("=present", "=absent"))}
        outermost = [v for v in outer if all(v in values[o].implies for o in outer.intersection(values[v].implies))]
        return tuple(sorted({*terms, *outermost}))

    @property
    def mode(self) -> Mode:
        otherwise = Mode.ALL if self._lost else Mode.NONE
        mode = max((mode for _, mode, _, _ in self._reasons), key=list(Mode).index, default=Mode.NONE)
        return otherwise if mode == Mode.NONE else mode

    @property
    def plan(self) -> Plan:
        reasons = [
            Reason(why, mode, file, tuple(sorted(lines)), slices)
            for (why, mode, file, slices), lines in self._reasons.items()
        ]
        mode = self.mode
        reasons += [Reason(why, mode, file, tuple(sorted(lines))) for (why, file), lines in self._lost.items()]
        own = [terms for terms, _ in self._own.most_common()]
        named = dict.fromkeys((value,) for value in self.named) | self._outermost(own)
        slices = list(named)
        if self.map and mode in (Mode.COVER, Mode.ALL):
            slices += self.map.cover
        if self.map and mode == Mode.ALL:
            slices += [(value,) for value in self.map.values]
        near = [terms for terms, _ in self._also.most_common(_MOST_ALSO)]
        also = [terms for terms in (*own, *near) if terms not in named]
        return Plan(
            mode=mode,
            slices=tuple(dict.fromkeys(terms for terms in slices if terms)),
            features=tuple(dict.fromkeys(value for terms in named for value in terms)),
            also=tuple(dict.fromkeys(also)),
            reasons=tuple(reasons),
            fit=self.fit,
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
