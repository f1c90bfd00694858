"""The usual ways in which one part of an input is wrong, each once and the likeliest first.

Random damage takes some hundred inputs to try them all, and a slow parser gets no more than that in a whole run.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal

from compas_ci.samples import damage, entries
from compas_ci.samples.material import Draw
from compas_ci.samples.structure import Part, Span, Structure

Sweep = Sequence[Callable[[], bytes | None]]
"""Each gives the whole of a structure's data after one edit, or None if that edit does not apply."""
_NUMBERS = (b"0", b"-1", b"9", b"9" * 20)
"""None of them is a size that the parser would spend seconds to fill."""
_ODD_CHARACTERS = (b"z", b" ", "²".encode(), b"\xff")
"""No digit in any base, a break, a digit that is not decimal, and no text at all."""
_FIRST_SORTS = 4
"""Null, a number, a list and a string."""
_MOST_COPIES = 4
_FIRST_FIELDS = 4
_SMALL_NUMBERS = (0, 2, 1, -1, 7, 5, 3, 4, 11)
"""For a count, and for the type of a value, which most formats number from one."""
_RECORD_SIZES = (0, 1, 2, 4)


def _shortened(structure: Structure, span: Span, by: int) -> bytes | None:
    start, end = span
    return structure.replace(end - by, end, b"") if 0 < by <= end - start else None


def _cuts(structure: Structure, span: Span) -> Sweep:
    size = span[1] - span[0]
    return [partial(_shortened, structure, span, by) for by in (1, 2, size // 2, size - 1, 3)]


def _of_entry(entry: damage.Entry) -> Iterator[Callable[[], bytes | None]]:
    structure = entry.structure
    sorts = entry.values.one_of_each()
    inside = entries.inside(structure.data, entry.value)
    items = entries.items(structure.data, inside) if inside else []
    yield partial(damage.missing, entry)
    yield partial(damage.emptied, entry)
    yield partial(entry.holding, sorts[0])
    yield lambda: structure.replace(*items[-1], b"") if items else None
    yield from (partial(entry.holding, number) for number in _NUMBERS if entry.text.strip(b"-.").isdigit())
    yield from (partial(entry.holding, value) for value in sorts[1:_FIRST_SORTS])
    yield from (partial(damage.inside_of, entry, wrapper, entry.text) for wrapper in entry.values.wrappers()[::-1])
    yield lambda: structure.replace(items[0][1], items[-1][1], b"") if len(items) > 2 else None
    yield from (partial(entry.holding, value) for value in sorts[_FIRST_SORTS:])
    yield lambda: structure.replace(items[-1][1], items[-1][1], b" " + entry.at(items[-1]).text) if items else None
    for item in dict.fromkeys(items[:1] + items[-1:]):
        yield from (partial(entry.at(item).holding, value) for value in sorts[:_FIRST_SORTS])
    for first in map(entry.at, items[:1]):
        yield from (partial(damage.inside_of, first, wrapper, first.text) for wrapper in entry.values.wrappers()[::-1])
    yield from _cuts(structure, inside or entry.value)[:3]


def _entry(structure: Structure, key: Span, values: damage.Values, draw: Draw) -> damage.Entry:
    return damage.Entry(structure, key[0], entries.value_after(structure.data, key[1]), values, draw)


def of_key(structure: Structure, key: Span, values: damage.Values, draw: Draw) -> Sweep:
    """In text: the key's entry is missing or empty, has each other type, stands inside another value, and so on."""
    return list(_of_entry(_entry(structure, key, values, draw)))


def of_reference(structure: Structure, key: Span, values: damage.Values, draw: Draw) -> Sweep:
    """In text whose parts have numbers: the key's entry refers to the part in which it stands."""
    entry = _entry(structure, key, values, draw)
    return [partial(damage.self_reference, entry)] if b" " in entry.text else []


def _everywhere(structure: Structure, spans: Sequence[Span], new: bytes) -> bytes:
    """A name may have to agree with itself, as in the two tags of an element."""
    data = structure.data
    start = spans[0][0]
    end = spans[-1][1]
    return structure.replace(start, end, data[start:end].replace(data[slice(*spans[0])], new))


def of_text(structure: Structure, spans: Sequence[Span], values: damage.Values, draw: Draw) -> Sweep:
    """A value that stands at these places is too short or has an odd character; then as for a key."""
    span = draw.one(spans)
    text = structure.data[slice(*span)]
    copies = spans if len(spans) <= _MOST_COPIES else [span]
    spoilt = [text[:-1], text[:-2], b"", text[: len(text) // 2], text[:1]]
    spoilt += [text[:at] + odd + text[at + 1 :] for at in (len(text) // 2, 0) for odd in _ODD_CHARACTERS]
    entry = damage.Entry(structure, span[0], span, values, draw)
    return [*(partial(_everywhere, structure, copies, new) for new in spoilt), *_of_entry(entry)]


def _record_around(structure: Structure, span: Span) -> Part | None:
    return min(structure.parts_around(span), key=lambda part: part.end - part.start, default=None)


def of_field(structure: Structure, span: Span) -> Sweep:
    """In binary data: the field is at its limits, or the record around it is too short, too long, or missing."""
    start, end = span
    width = end - start
    record = _record_around(structure, span)
    first, last = record.inside if record else (0, len(structure.data))
    field = structure.data[start:end]
    limits = [bytes(width), b"\xff" * width, field[:-1] + bytes([field[-1] ^ 1]), bytes([field[0] ^ 1]) + field[1:]]
    sweep: list[Callable[[], bytes | None]] = [partial(structure.replace, start, end, new) for new in limits]
    sweep += _cuts(structure, span)[:2]
    sweep += [partial(_shortened, structure, (first, last), by) for by in (1, last - start, last - end)]
    sweep += [partial(_shortened, structure, (first, last), last - first - size) for size in _RECORD_SIZES]
    sweep.append(partial(structure.replace, last, last, b"\0"))
    if record:
        sweep.insert(2, partial(structure.replace, record.start, record.end, b""))
    return sweep


def of_record(structure: Structure, key: Span) -> Sweep:
    """In binary data: the record that a key names is missing, or a field of it has another small value."""
    record = _record_around(structure, key)
    if not record:
        return of_field(structure, key)
    fields = [span for span in structure.tokens if key[1] <= span[0] and span[1] <= record.end][:_FIRST_FIELDS]
    sweep = [partial(structure.replace, record.start, record.end, b"")]
    sweep += [partial(_set, structure, field, number) for number in _SMALL_NUMBERS for field in fields]
    return sweep


def _set(structure: Structure, span: Span, number: int) -> bytes:
    """In the byte order in which the field is the smaller number."""
    old = structure.data[slice(*span)]
    order: Literal["big", "little"] = "big" if old <= old[::-1] else "little"
    return structure.replace(*span, (number % 256 ** len(old)).to_bytes(len(old), order))
