"""The inputs that are grown: for each traced point, the smallest that gets there by way of the change."""

from collections.abc import Set
from dataclasses import dataclass, field, replace

from compas_ci.generation.generator import Input
from compas_ci.inputs.pool import Focus
from compas_ci.model.derivation import NO_TREE

_LONGEST = 1 << 16
"""In bytes."""
_Key = tuple[bool, bool, int]
"""Whether the input misses the change's own points, whether it is refused, and a point."""


@dataclass
class Starts:
    """The same whatever the order of the inputs, but for their recipes."""

    smallest: dict[_Key, Input] = field(default_factory=dict)
    _seen: dict[int, int] = field(default_factory=dict)
    """The least size for each set of points, which spares most inputs a look at each."""

    def _keep(self, key: _Key, made: Input) -> None:
        holder = self.smallest.get(key)
        if holder is None or len(made.data) < len(holder.data):
            self.smallest[key] = made

    def offer(self, made: Input, points: Set[int], focus: Focus, accepted: bool) -> None:
        """The input must neither crash nor hang."""
        if not 0 < len(made.data) <= _LONGEST or (focus.around and focus.around.isdisjoint(points)):
            return
        path = hash((frozenset(points), accepted))
        if len(made.data) >= self._seen.get(path, _LONGEST + 1):
            return
        self._seen[path] = len(made.data)
        plain = replace(made, tree=NO_TREE)
        misses = focus.aimed.isdisjoint(points)
        for point in points:
            self._keep((misses, not accepted, point), plain)

    def add(self, other: "Starts") -> None:
        for key, made in other.smallest.items():
            self._keep(key, made)

    def ranked(self, focus: Focus) -> list[Input]:
        """Those for the change's own points first, then for its functions', then for the rest."""

        def rank(key: _Key) -> tuple[bool, bool, bool, bool, int]:
            misses, is_refused, point = key
            return misses, point not in focus.aimed, point not in focus.around, is_refused, point

        ordered = (self.smallest[key] for key in sorted(self.smallest, key=rank))
        return list({(made.data, made.mask): made for made in ordered}.values())
