"""Edits of any structure: parts are dropped, emptied, repeated, reordered, nested, exchanged and spliced.

Each returns the edited input, or None if it finds no place.
"""

from collections.abc import Callable

from compas_ci.samples.cutting import as_binary, as_text
from compas_ci.samples.material import Draw
from compas_ci.samples.structure import Part, Structure
from compas_ci.samples.text import Text

Edit = Callable[[Structure, Draw], bytes | None]
_COPIES = (2, 2, 2, 2, 3, 3, 4, 7, 11, 24)
"""Mostly few. Far more would only run both sides into Python's limit on recursion, each at another depth."""
_DONORS = 8
"""So many are tried for one that fits."""


def _text(structure: Structure, part: Part) -> bytes:
    return structure.data[part.start : part.end]


def _donor(structure: Structure, draw: Draw) -> Structure:
    data = draw.donor(structure.data)
    return as_text(data) if isinstance(structure, Text) else as_binary(data)


def _of_shape(structure: Structure, shape: bytes) -> list[Part]:
    return [part for parts in structure.groups for part in parts if part.shape == shape]


def drop(structure: Structure, draw: Draw) -> bytes:
    part = draw.part(structure)
    return structure.replace(part.start, part.end, b"")


def empty(structure: Structure, draw: Draw) -> bytes:
    return structure.replace(*draw.part(structure).inside, b"")


def unwrap(structure: Structure, draw: Draw) -> bytes:
    part = draw.part(structure)
    return structure.replace(part.start, part.end, structure.data[slice(*part.inside)])


def excerpt(structure: Structure, draw: Draw) -> bytes:
    """Keeps one part, or all from one part to another: the way from a large sample to a small input."""
    first = draw.part(structure)
    last = draw.part(structure) if draw.chance(0.5) else first
    return structure.data[min(first.start, last.start) : max(first.end, last.end)]


def cut_short(structure: Structure, draw: Draw) -> bytes:
    """The input ends early, or starts late."""
    at = draw.border(structure) if draw.chance(0.8) else draw.below(len(structure.data))
    return structure.data[:at] if draw.chance(0.75) else structure.data[at:]


def repeat(structure: Structure, draw: Draw) -> bytes:
    part = draw.part(structure)
    return structure.replace(part.start, part.end, _text(structure, part) * draw.one(_COPIES))


def copy(structure: Structure, draw: Draw) -> bytes:
    """A part stands a second time, beside or in place of another."""
    part = draw.part(structure)
    target = draw.one(_of_shape(structure, part.shape) or [draw.part(structure)])
    start, end = draw.one([(target.start, target.start), (target.end, target.end), (target.start, target.end)])
    return structure.replace(start, end, _text(structure, part))


def reorder(structure: Structure, draw: Draw) -> bytes | None:
    part = draw.part(structure)
    first, second = sorted([part, draw.one(_of_shape(structure, part.shape) or [draw.part(structure)])])
    if first.end > second.start:
        return None
    between = structure.data[first.end : second.start]
    return structure.replace(first.start, second.end, _text(structure, second) + between + _text(structure, first))


def nest(structure: Structure, draw: Draw) -> bytes:
    """A part goes inside itself, or between the delimiters of another."""
    part = draw.part(structure)
    home = structure if draw.chance(0.4) else _donor(structure, draw)
    outer = part if home is structure and draw.chance(0.5) else draw.part(home)
    opening = home.data[outer.start : outer.inside[0]]
    closing = home.data[outer.inside[1] : outer.end]
    depth = draw.one((1, 1, 1, 2, 3))
    return structure.replace(part.start, part.end, opening * depth + _text(structure, part) + closing * depth)


def _setting(structure: Structure, part: Part) -> bytes:
    """The sign or letter that leads up to a part."""
    return structure.data[max(part.start - 4, 0) : part.start].rstrip(b" \t")[-1:]


def exchange(structure: Structure, draw: Draw) -> bytes | None:
    """A part gives way to another input's, which the parser takes in such a place: after the same sign."""
    part = draw.part(structure)
    setting = _setting(structure, part)
    for _ in range(_DONORS):
        donor = _donor(structure, draw)
        if setting in donor.data and donor.groups:
            fitting = [other for other in draw.one(donor.groups) if _setting(donor, other) == setting]
            if fitting:
                return structure.replace(part.start, part.end, _text(donor, draw.one(fitting)))
    return None


def refill(structure: Structure, draw: Draw) -> bytes:
    """A part gets the content of another input's part of its shape, or else of any."""
    part = draw.part(structure)
    donor = _donor(structure, draw)
    other = draw.one(_of_shape(donor, part.shape) or [draw.part(donor)])
    return structure.replace(*part.inside, donor.data[slice(*other.inside)])


def graft(structure: Structure, draw: Draw) -> bytes:
    """Another input, or a part of it, comes in beside or in place of a part."""
    part = draw.part(structure)
    donor = _donor(structure, draw)
    new = donor.data if draw.chance(0.3) else _text(donor, draw.part(donor))
    places = [(at, at) for at in (part.start, part.end, *part.inside)]
    return structure.replace(*draw.one([*places, (part.start, part.end), part.inside]), new)


def splice(structure: Structure, draw: Draw) -> bytes | None:
    """Goes on as another input does, from a token that both have."""
    data = structure.data
    start, end = draw.token(structure)
    for _ in range(_DONORS):
        donor = draw.donor(data)
        at = donor.find(data[start:end], draw.below(len(donor)))
        if at >= 0:
            return data[:start] + donor[at:] if draw.chance(0.5) else donor[:at] + data[start:]
    return None


def insert_word(structure: Structure, draw: Draw) -> bytes:
    at = draw.border(structure)
    return structure.replace(at, at, draw.word() + draw.word() if draw.chance(0.2) else draw.word())


def replace_by_word(structure: Structure, draw: Draw) -> bytes:
    span = draw.token(structure) if draw.chance(0.7) else draw.part(structure).inside
    return structure.replace(*span, draw.word())


PART_EDITS: dict[Edit, int] = {
    drop: 6,
    empty: 2,
    unwrap: 1,
    excerpt: 2,
    cut_short: 4,
    repeat: 3,
    copy: 2,
    reorder: 2,
    nest: 3,
    exchange: 4,
    refill: 3,
    graft: 6,
    splice: 4,
    insert_word: 9,
    replace_by_word: 6,
}
"""With weights. Those that shrink an input balance those that grow it, and the dictionary gets the most."""
