"""Which parts of some leads get a sweep, and in which order its steps come."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from compas_ci.inputs.leads import Lead, Spot, Window
from compas_ci.inputs.pool import Swept
from compas_ci.samples import damage, sweeps
from compas_ci.samples.material import Draw
from compas_ci.samples.spellings import Value

_MOST_VALUES = 8
"""Of one lead."""
_LEAST_WEIGHT = 2
"""A value below this is either none that the change reads, or cannot be told from others like it."""
_BEFORE_A_CYCLE = 4
"""So many steps are likelier to matter than a reference to the part itself."""


class _Step(NamedTuple):
    due: float
    key: tuple[Value, int]
    lead: Lead
    window: Window
    edit: Callable[[], bytes | None]


def _sweep(spot: Spot, values: Mapping[bool, damage.Values], draw: Draw) -> sweeps.Sweep:
    window = spot.window
    if not window.is_text:
        return (sweeps.of_record if spot.is_key else sweeps.of_field)(window.structure, draw.one(spot.spans))
    if spot.is_key:
        return sweeps.of_key(window.structure, draw.one(spot.spans), values[window.is_derived], draw)
    return sweeps.of_text(window.structure, spot.spans, values[window.is_derived], draw)


def _rank(spot: Spot) -> tuple[int, int, int]:
    """The widest and least ambiguous place. A record is known only in the whole of binary data."""
    start, end = spot.spans[0]
    has_records = spot.is_key and not spot.window.is_text and not spot.window.is_derived
    return start - end, len(spot.spans), 0 if has_records else len(spot.window.data)


def _steps(lead: Lead, values: Mapping[bool, damage.Values], draw: Draw) -> Iterator[_Step]:
    weights = {value: sum(spot.weight for spot in spots) for value, spots in lead.spots_by_value.items()}
    for value in sorted(weights, key=lambda value: -weights[value])[:_MOST_VALUES]:
        if weights[value] < _LEAST_WEIGHT:
            return
        # Around the innermost window, the spec itself computes all again.
        spots = lead.spots_by_value[value]
        inner = min(spots, key=_rank)
        edits = [(inner.window, edit) for edit in _sweep(inner, values, draw)]
        outer = spots[0]
        if outer.is_key and outer.window.is_text:
            cycles = sweeps.of_reference(outer.window.structure, draw.one(outer.spans), values[False], draw)
            edits[_BEFORE_A_CYCLE:_BEFORE_A_CYCLE] = [(outer.window, edit) for edit in cycles]
        for number, (window, edit) in enumerate(edits):
            yield _Step((number + 2) / weights[value], (value, number), lead, window, edit)


def swept(
    leads: Sequence[Lead], done: Swept, half: int, values: Mapping[bool, damage.Values], draw: Draw
) -> Iterator[tuple[Lead, bytes]]:
    """What the change reads most surely comes first. Two searches side by side each begin with their own `half`."""
    best = sorted(leads, key=lambda lead: lead.input.weight)
    steps = [step for lead in best for step in _steps(lead, values, draw)]
    for step in sorted(steps, key=lambda step: (step.key[1] % 2 != half, step.due)):
        content = None if step.key in done else step.edit()
        data = None if content is None else step.window.put(content)
        if data is not None and data != step.lead.input.data:
            done.add(step.key)
            yield step.lead, data
