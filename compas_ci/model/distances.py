"""How much text must stand around each site, and the cheap ways from one site down to another."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from random import Random

from compas_ci.model.grammar import Alt, Expr, Ref, Repeat
from compas_ci.model.shape import Shape

_STEP = 1 / 64
"""Of two ways with the same text, the one through fewer sites is the cheaper."""
_DETOUR = 24
"""In bytes: how much longer a way that is chosen by chance may get at each rule."""
_GREED = 3
"""Such a way need not be the best, so its search may head straight for the top."""


class Distances:
    def __init__(self, shape: Shape, sizes: Mapping[Expr, float], toll: Callable[[Expr, int], float]) -> None:
        """`toll(site, side)` is what a side of a choice costs beyond its text: infinity if it is ruled out."""
        self._shape = shape
        self._sizes = sizes
        self._toll = toll
        self._wholes: dict[Expr, list[tuple[Expr, int, float]]] = {site: [] for site in shape.order}
        self.context: dict[Expr, float] = {}
        """The least cost of all that an input with this site has outside it."""
        self.nearest: dict[Expr, tuple[Expr, int]] = {}
        """The whole above each site in such an input, and the site's position in it."""
        self._measure()

    def _parts(self, whole: Expr) -> Iterator[tuple[int, Expr, float]]:
        for at, part in enumerate(self._shape.below[whole]):
            size = self._sizes[part]
            if isinstance(whole, Alt):
                cost = self._toll(whole, at)
            elif isinstance(whole, Repeat):
                cost = math.inf if whole.high == 0 else self._toll(whole, 1) + max(whole.low - 1, 0) * size
            else:
                cost = self._sizes[whole] - size
            if size < math.inf and cost < math.inf:
                yield at, part, max(cost, 0) + _STEP

    def _measure(self) -> None:
        order = count()
        start = self._shape.grammar.start
        heap: list[tuple[float, int, Expr, Expr, int]] = [(0, next(order), start, start, 0)]
        while heap:
            cost, _, site, whole, position = heapq.heappop(heap)
            if site not in self.context:
                self.context[site] = cost
                self.nearest[site] = (whole, position)
                for at, part, step in self._parts(site):
                    self._wholes[part].append((site, at, step))
                    heapq.heappush(heap, (cost + step, next(order), part, site, at))

    def way(self, top: Expr, ends: Iterable[Expr], rng: Random | None = None) -> tuple[Expr, list[tuple[Expr, int]]]:
        """One of the `ends`, which `top` must lead to, and each whole from there up, with the position taken in it.

        It is the cheapest way, or with `rng` one that is not much dearer.
        """
        order = count()
        greed = _GREED if rng else 1

        def estimate(site: Expr) -> float:
            return greed * max(self.context[site] - self.context[top], 0)

        def noise() -> float:
            return _DETOUR * greed * rng.random() if rng else 0

        came: dict[Expr, tuple[Expr, int]] = {}
        starts = [(noise(), end) for end in ends if end in self.context]
        heap = sorted((cost + estimate(end), -next(order), cost, end, end, 0) for cost, end in starts)
        while top not in came:
            _, _, cost, site, part, position = heapq.heappop(heap)
            if site not in came:
                came[site] = (part, position)
                for whole, at, step in self._wholes[site]:
                    is_fork = isinstance(whole, Ref) and len(self._wholes[site]) > 1
                    total = cost + step + (noise() if is_fork else 0)
                    heapq.heappush(heap, (total + estimate(whole), -next(order), total, whole, site, at))
        steps = []
        while came[top][0] is not top:
            steps.append((top, came[top][1]))
            top = came[top][0]
        return top, steps[::-1]
