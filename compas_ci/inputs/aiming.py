"""The edits of one search that go where the change reads: solutions of its comparisons, and damage."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from random import Random

from rapidfuzz.distance import Prefix

from compas_ci.execution.outcome import Operands
from compas_ci.execution.runner import Row
from compas_ci.generation.generator import Input
from compas_ci.inputs import sweeping
from compas_ci.inputs.leads import Lead
from compas_ci.inputs.pool import Pool
from compas_ci.inputs.solving import solutions
from compas_ci.inputs.supply import Supply
from compas_ci.samples import damage

Inspect = Callable[[Sequence[Input]], Sequence[Row]]
"""Runs inputs under close watch, on both sides."""

_INSPECTED = 8
"""At a time. Each costs about three ordinary inputs."""
_MOST_LEADS = 48
_SOLVED_AT_ONCE, _OF_ONE_WISH = 64, 4
_FIRST_CREDIT, _CREDIT_FOR_NEWS, _CREDIT_FOR_A_TURN = 48, 24, 6
"""In inputs. Solving gets more of a search only as long as it finds something."""
_BY_SOLVING = 0.15
"""The share of aimed edits that take up a wish again, at another of its places."""
_MOST_SWEPT = 60
"""In inputs of one search: half of the steps for five values."""
SMALL = 100
"""In bytes."""
_TRIES = 4


class Aimer:
    def __init__(
        self, supply: Supply, pool: Pool, inspect: Inspect, open_lines: Callable[[], Collection[int]], number: int
    ) -> None:
        """`open_lines` gives those with a condition that has not gone both ways. `number` is that of the search."""
        self._half = number % 2
        self._to_sweep = _MOST_SWEPT
        self._supply = supply
        self._pool = pool
        self._handy = supply.handy(pool.size_needed())
        self._inspect = inspect
        self._open_lines = open_lines
        self._leads: list[Lead] = []
        self._inspected: set[bytes] = set()
        self._values = {False: damage.Values(), True: damage.Values()}
        self._tried: Counter[tuple[object, int]] = Counter()
        self._parents: dict[bytes, bytes] = {}
        self._solved: set[bytes] = set()
        self._credit = _FIRST_CREDIT

    def note_parent(self, child: Input, parent: Input) -> None:
        self._parents[child.data] = parent.data

    def _moved(self, made: Input) -> int | None:
        parent = self._parents.get(made.data)
        return None if parent is None else Prefix.similarity(parent, made.data)

    def _new_leads(self, rng: Random) -> list[Lead]:
        """From the pool's news; at first, from the inputs that got furthest."""
        news = self._pool.take_unwatched()
        self._credit += _CREDIT_FOR_NEWS * sum(one.data in self._solved for one in news)
        if len(self._leads) < _INSPECTED:
            news = [*self._pool.frontier(_INSPECTED)[::-1], *news]
            news = [*(self._pool.any(rng) for _ in range(_INSPECTED)), *news]
        unseen = {one.data: one for one in reversed(news) if one.data not in self._inspected}
        chosen = sorted(unseen.values(), key=lambda one: one.weight // self._handy)[:_INSPECTED]
        self._inspected.update(one.data for one in chosen)
        rows = self._inspect(chosen) if chosen else ()
        leads = [Lead(one, row, self._supply, self._moved(one)) for one, row in zip(chosen, rows, strict=False)]
        leads = [lead for lead in leads if lead.operands or lead.spots]
        for window in (window for lead in leads for window in lead.windows if window.is_text):
            self._values[window.is_derived].learn(window.data)
        self._leads = [*leads, *self._leads][:_MOST_LEADS]
        self._parents.clear()
        return leads

    def _is_affordable(self, made: Input, rng: Random) -> bool:
        """Each gets about the same time, whatever its weight."""
        return made.weight * rng.random() <= self._handy

    def _solving(self, leads: Sequence[Lead], rng: Random) -> Iterator[Input]:
        """Conditions that have gone one way only come first, then the wishes that were tried least."""
        open_lines = self._open_lines()
        wishes = [
            (lead, operands) for lead in leads for operands in lead.operands if self._is_affordable(lead.input, rng)
        ]
        rng.shuffle(wishes)
        turns: Counter[tuple[object, int]] = Counter()

        def rank(wish: tuple[Lead, Operands]) -> tuple[bool, int]:
            key = wish[1][1:]
            turns[key] += 1
            return wish[1][2] not in open_lines, self._tried[key] + turns[key]

        draw = self._supply.stock.draw(rng)
        for lead, operands in sorted(wishes, key=rank):
            for data in islice(solutions(lead, operands, self._values, draw), _OF_ONE_WISH):
                if data not in self._solved and data != lead.input.data:
                    self._solved.add(data)
                    self._tried[operands[1:]] += 1
                    yield self._supply.stock.patched(lead.input, data)

    def _swept(self, leads: Sequence[Lead], most: int, rng: Random) -> list[Input]:
        """In a small input, any edit is near what the change reads."""
        stock = self._supply.stock
        worthy = [lead for lead in leads if lead.reaches_change and len(lead.input.data) > SMALL]
        worthy = [lead for lead in worthy if self._is_affordable(lead.input, rng)]
        steps = sweeping.swept(worthy, self._pool.swept, self._half, self._values, stock.draw(rng))
        children = [stock.patched(lead.input, data) for lead, data in islice(steps, min(most, self._to_sweep))]
        self._to_sweep -= len(children)
        return children

    def solved(self, most: int, rng: Random) -> list[Input]:
        """Looks closely at what is new in the pool, and returns inputs that should go otherwise from there."""
        leads = self._new_leads(rng) if self._pool else []
        self._credit += _CREDIT_FOR_A_TURN
        swept = self._swept(leads, most * 2 // 3, rng)
        children = list(islice(self._solving(leads, rng), min(most - len(swept), self._credit, _SOLVED_AT_ONCE)))
        self._credit -= len(children)
        return swept + children

    def _damaged(self, lead: Lead, rng: Random, kin: Callable[[], bytes]) -> bytes | None:
        draw = self._supply.stock.draw(rng, kin)
        if lead.operands and (not lead.spots or draw.chance(_BY_SOLVING)):
            return next(solutions(lead, draw.one(lead.operands), self._values, draw), None)
        spot = rng.choices(lead.spots, [spot.weight for spot in lead.spots])[0]
        window = spot.window
        span = draw.one(spot.spans)
        if window.is_text:
            content = damage.in_text(window.structure, span, spot.is_key, self._values[window.is_derived], draw)
        else:
            content = damage.in_binary(window.structure, span, draw)
        return None if content is None else window.put(content)

    def damaged(self, rng: Random, kin: Callable[[], bytes]) -> Input | None:
        """None if no lead shows a place."""
        for _ in range(_TRIES if self._leads else 0):
            lead = min(rng.choices(self._leads, k=2), key=lambda lead: not lead.reaches_change)
            data = self._damaged(lead, rng, kin) if self._is_affordable(lead.input, rng) else None
            if data is not None and data != lead.input.data:
                return self._supply.stock.patched(lead.input, data)
        return None
