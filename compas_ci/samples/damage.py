"""Making one given part of an input wrong, in the ways that parsers are hardened against."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from compas_ci.samples import entries
from compas_ci.samples.editing import edited_once
from compas_ci.samples.material import Draw
from compas_ci.samples.structure import Span, Structure

_KEPT_OF_A_SORT, _LONGEST_KEPT = 6, 300
_USUAL_VALUES = (b"null", b"1", b"[]", b"()", b"0", b"-1", b"1.5", b"true", b"a")
"""What most formats that have values take as one."""
_OUT_OF_RANGE = (
    b"0",
    b"0",
    b"-1",
    b"1",
    b"2",
    b"255",
    b"256",
    b"65536",
    b"4294967296",
    b"9" * 20,
    b"0.5",
)
_NUMBER = re.compile(rb"-?[0-9]{1,18}")
_HEADING = re.compile(rb"(?:^|[\r\n])([0-9]+)[ \t]+[0-9A-Za-z]")
_BY_ANY_EDIT = 0.25
"""The share of damage in text that knows nothing of keys and values."""


class Values:
    """The values that a format has, by sort, and those that each key had."""

    def __init__(self) -> None:
        self._sorts: dict[bytes, list[bytes]] = {}
        self._of_key: dict[bytes, bytes] = {}
        for value in _USUAL_VALUES:
            self._keep(value)

    def _keep(self, value: bytes) -> None:
        kept = self._sorts.setdefault(entries.sort_of(value), [])
        if len(kept) < _KEPT_OF_A_SORT and value not in kept:
            kept.append(value)

    def learn(self, text: bytes) -> None:
        for key, value in entries.entries(text):
            if len(value) <= _LONGEST_KEPT:
                self._keep(value)
                self._of_key[key] = value

    def any(self, draw: Draw) -> bytes:
        """Each sort is as likely as another."""
        return draw.one(_USUAL_VALUES if draw.chance(0.3) else draw.one(list(self._sorts.values())))

    def for_key(self, key: bytes, draw: Draw) -> bytes:
        return self._of_key[key] if key in self._of_key and draw.chance(0.5) else self.any(draw)

    def one_of_each(self) -> list[bytes]:
        """The shortest of each sort."""
        return [min(kept, key=len) for kept in self._sorts.values()]

    def wrappers(self) -> list[bytes]:
        """Those of them that hold a group."""
        return [value for value in self.one_of_each() if entries.inside(value, (0, len(value)))]


@dataclass(frozen=True)
class Entry:
    structure: Structure
    start: int
    """Of its key, or of its value if it has none."""
    value: Span
    values: Values
    draw: Draw

    @property
    def text(self) -> bytes:
        return self.structure.data[slice(*self.value)]

    def at(self, item: Span) -> "Entry":
        return Entry(self.structure, item[0], item, self.values, self.draw)

    def holding(self, new: bytes) -> bytes:
        is_glued = self.structure.data[self.value[0] - 1 : self.value[0]].isalnum() and new[:1].isalnum()
        return self.structure.replace(*self.value, b" " * is_glued + new)


def missing(entry: Entry) -> bytes:
    return entry.structure.replace(entry.start, entry.value[1], b"")


def _retyped(entry: Entry) -> bytes:
    return entry.holding(entry.values.any(entry.draw))


def emptied(entry: Entry) -> bytes:
    inside = entries.inside(entry.structure.data, entry.value)
    return entry.structure.replace(*inside, b"") if inside else entry.holding(entry.text.rstrip(b"0123456789")[:1])


def _resized(entry: Entry) -> bytes:
    """It has fewer items or characters, or more."""
    data = entry.structure.data
    draw = entry.draw
    start, end = entries.inside(data, entry.value) or entry.value
    items = entries.items(data, (start, end))
    if len(items) < 2 or draw.chance(0.15):
        at = start + draw.below(end - start)
        return entry.structure.replace(at, end, draw.one([b"", b"", data[at:end] * 2]))
    if draw.chance(0.7):
        return entry.structure.replace(draw.one([items[-1], items[1], draw.one(items)])[0], end, b"")
    return entry.structure.replace(end, end, data[items[-2][1] : items[-1][1]] * draw.one((1, 1, 2, 5)))


def _out_of_range(entry: Entry) -> bytes | None:
    numbers = list(_NUMBER.finditer(entry.structure.data, *entry.value))
    if not numbers:
        return None
    found = entry.draw.one(numbers)
    near = entry.draw.near_number()
    neighbour = int(found[0]) + entry.draw.one((-1, 1)) if near is None else near
    new = b"%d" % neighbour if entry.draw.chance(0.35) else entry.draw.one(_OUT_OF_RANGE)
    return entry.structure.replace(*found.span(), new)


def _doubled(entry: Entry) -> bytes:
    whole = entry.structure.data[entry.start : entry.value[1]]
    return entry.structure.replace(entry.start, entry.start, whole + b" ")


def inside_of(entry: Entry, wrapper: bytes, new: bytes) -> bytes | None:
    """The entry's value becomes the wrapper, with `new` for its first item."""
    inside = entries.inside(wrapper, (0, len(wrapper)))
    if not inside:
        return None
    start, end = next(iter(entries.items(wrapper, inside)), inside)
    keeps_rest = entries.inside(wrapper, (start, end)) is not None
    return entry.holding(wrapper[:start] + new + wrapper[end if keeps_rest else inside[1] :])


def _wrapped(entry: Entry) -> bytes | None:
    """It stands inside another value: in a list, or behind a reference."""
    new = entry.text if entry.draw.chance(0.6) else entry.values.any(entry.draw)
    return inside_of(entry, entry.draw.one(entry.values.wrappers()), new)


def self_reference(entry: Entry) -> bytes | None:
    """Its first number becomes the one that heads the part in which it stands."""
    headings = _HEADING.findall(entry.structure.data, 0, entry.start)
    new = entry.text if b" " in entry.text and entry.draw.chance(0.7) else entry.values.any(entry.draw)
    return entry.holding(_NUMBER.sub(headings[-1], new, 1)) if headings and _NUMBER.search(new) else None


def _within(entry: Entry) -> bytes | None:
    """One of its items is wrong."""
    data = entry.structure.data
    inside = entries.inside(data, entry.value)
    items = entries.items(data, inside) if inside else []
    if not items:
        return None
    item = entry.draw.one([items[0], entry.draw.one(items), entry.draw.one(items)])
    return entry.draw.one(_OF_ENTRIES)(entry.at(item))


_WEIGHTS: dict[Callable[[Entry], bytes | None], int] = {
    missing: 4,
    _retyped: 8,
    emptied: 2,
    _resized: 4,
    _out_of_range: 3,
    _doubled: 1,
    _wrapped: 3,
    self_reference: 1,
    _within: 5,
}
"""A value has many other types, and is missing in one way only."""
_OF_ENTRIES = [damage for damage, weight in _WEIGHTS.items() for _ in range(weight)]


def in_text(structure: Structure, spot: Span, is_key: bool, values: Values, draw: Draw) -> bytes | None:
    """The spot is a key, a value, or an item of the value that is at fault."""
    data = structure.data
    if draw.chance(_BY_ANY_EDIT * (0.5 if is_key else 1.5)):
        return edited_once(structure, draw.at(spot))
    roll = draw.random()
    if roll < (0.85 if is_key else 0.3):
        value: Span | None = entries.value_after(data, spot[1])
    else:
        value = entries.enclosing(data, spot[0]) if draw.chance(0.5) else spot
    if not value:
        return None
    return draw.one(_OF_ENTRIES)(Entry(structure, min(spot[0], value[0]), value, values, draw))


def with_entry(structure: Structure, beside: Span, key: bytes, values: Values, draw: Draw) -> bytes:
    """An entry with this key comes before the one whose key stands at `beside`, and is written as that one is."""
    data = structure.data
    start, end = entries.value_after(data, beside[1])
    follows = data[end : end + 1] if data[end : end + 1] in (b",", b";", b"\n") else b" "
    quote = data[beside[0] - 1 : beside[0]] if data[beside[0] - 1 : beside[0]] in (b'"', b"'") else b""
    entry = key + (data[beside[1] : start] or b" ") + values.for_key(key, draw) + follows + quote
    return structure.replace(beside[0], beside[0], entry)


def in_binary(structure: Structure, spot: Span, draw: Draw) -> bytes | None:
    """Most often an edit of a field there; else the spot or its record is cut short or made longer."""
    if draw.chance(0.7):
        return edited_once(structure, draw.at(spot))
    records = structure.parts_around((spot[0], spot[0] + 1))
    start, end = draw.one(records).inside if records and draw.chance(0.7) else spot
    kept = draw.one([0, 1, end - start - 1, draw.below(min(end - start, 16)), draw.below(end - start)])
    if draw.chance(0.8):
        return structure.replace(min(start + max(kept, 0), end), end, b"")
    return structure.replace(end, end, draw.one([b"\0", b"\xff", structure.data[start:end][-4:]]) * draw.one((1, 2, 9)))
