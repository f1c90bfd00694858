"""An input for people: text as text, binary data record by record, and of a long one the part that matters."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from compas_ci.findings.pinpointing import Spot
from compas_ci.samples.cutting import cut
from compas_ci.samples.formats.pdf import is_pdf
from compas_ci.samples.formats.records import Records, format_of
from compas_ci.samples.structure import Part

_LONGEST_TEXT, _MOST_LINES = 400, 10
"""What fits a comment without scrolling."""
_LEAD, _LINES_BEFORE = 120, 3
"""Bytes and lines of text that are shown before the spot."""
_LONGEST_DUMP, _ROW = 96, 24
"""Bytes of binary data without records, and of one row."""
_MOST_RECORDS, _OF_A_RECORD, _OF_THE_FAULT = 6, 13, 40
"""Rows, and the bytes in each."""
_ODD = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f\udc80-\udcff]")
"""What text does not have: control characters, and bytes that are not UTF-8."""
_ODD_SHARE = 8
"""A damaged text has at most one such in so many characters, or else a few."""
_FEW = 2
_PACKED = re.compile(rb"(?<=stream\n).{16,}?(?=\r?\n?endstream)|(?<=stream\r\n).{16,}?(?=\r?\n?endstream)", re.DOTALL)
_REPEATED = re.compile(r"(.{1,8}?)\1{39,}", re.DOTALL)
_WORDS = re.compile(rb"[A-Za-z0-9][ !#-~]{3,}")
_SAME_BYTE = re.compile(r"(\w\w)(?: \1){7,}")
_SAME_CHARACTER = re.compile(r"(.)\1{15,}")
_UNPRINTABLE = re.compile(rb"[^ -~]")
_SNIFFED, _HEX_ROW = 4096, 16


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _is_text(data: bytes) -> bool:
    if format_of(data):
        return False
    start = _decoded(data[:_SNIFFED])
    return is_pdf(data) or len(_ODD.findall(start)) <= max(_FEW, len(start) // _ODD_SHARE)


def _character(one: str) -> str:
    if one.isprintable() or one in "\n\t":
        return one
    is_byte = "\udc80" <= one <= "\udcff"
    return f"«\\x{ord(one) & 0xFF:02x}»" if is_byte else f"«{one.encode('unicode_escape').decode()}»"


def _folded(found: re.Match[str]) -> str:
    return f"{found[1] * 3}«{len(found[0]) // len(found[1]):,} times in all»"


def _legible(data: bytes) -> str:
    return "".join(map(_character, _decoded(data)))


def _without_packed(data: bytes) -> bytes:
    """A PDF's binary streams are only counted."""
    return _PACKED.sub(lambda found: found[0] if _is_text(found[0]) else f"«{len(found[0]):,} bytes»".encode(), data)


def _fits(data: bytes) -> bool:
    return len(data) <= _LONGEST_TEXT and data.rstrip(b"\n").count(b"\n") < _MOST_LINES


def _window(data: bytes, spot: Spot) -> tuple[int, int]:
    """Whole lines around the spot where they are short, and else whole words."""
    start = max(spot.start - _LEAD, 0)
    lines = [found.end() for found in re.compile(rb"\n|\A").finditer(data, start, spot.start)]
    gap = re.compile(rb"\s").search(data, start, spot.start)
    start = lines[-_LINES_BEFORE:][0] if lines else gap.end() if gap else start
    end = min(start + _LONGEST_TEXT, len(data))
    ends = [
        found.end() for found in re.compile(rb"\n|\Z").finditer(data[start : end + 1]) if start + found.end() <= end
    ]
    last = start + ends[:_MOST_LINES][-1] if ends else data.rfind(b" ", start, end)
    return start, last if last >= min(spot.end, end) and last > start else end


def _text(data: bytes, spot: Spot | None) -> str:
    if len(data) <= _SNIFFED:
        folded = _REPEATED.sub(_folded, _decoded(data)).encode("utf-8", "surrogateescape")
        if _fits(folded):
            return _legible(_without_packed(folded))
    start, end = _window(data, spot or Spot())
    name = None
    if spot and is_pdf(data):
        structure = cut(data)
        name = structure.name_at(spot.start)
        for part in structure.groups[0] if structure.groups else ():
            if part.start <= spot.start < part.end and _fits(_without_packed(data[part.start : part.end])):
                start, end = part.start, part.end
    within = f", around {name}" if name else ""
    shown = _legible(_without_packed(data[start:end])).strip("\n")
    return f"«bytes {start:,} to {end:,} of {len(data):,}{within}»\n{shown}"


def _hex(data: bytes) -> str:
    return _SAME_BYTE.sub(lambda found: f"{found[1]}«{(len(found[0]) + 1) // 3} times»", data.hex(" "))


def _quoted(text: str) -> str:
    folded = _SAME_CHARACTER.sub(lambda found: f"{found[1]}«{len(found[0])} times»", text)
    return f'"{folded}"'


def _dump(data: bytes) -> str:
    """In hexadecimal, but for runs of text."""
    pieces = []
    done = 0
    for found in _WORDS.finditer(data):
        pieces += [_hex(data[done : found.start()]), _quoted(found[0].decode())]
        done = found.end()
    return " ".join(filter(None, [*pieces, _hex(data[done:])]))


def _excerpt(data: bytes, start: int, end: int, room: int, at: int = 0) -> str:
    """Of a range; with as much before the offset `at` as after it."""
    first = max(start, min(at - room // 2, end - room))
    last = min(first + room, end)
    return "… " * (first > start) + _dump(data[first:last]) + " …" * (last < end)


def _flat(data: bytes, spot: Spot | None) -> str:
    start = max(0, min(spot.start - _LONGEST_DUMP // 2, len(data) - _LONGEST_DUMP)) if spot else 0
    end = min(start + _LONGEST_DUMP, len(data))
    rows = [""]
    for piece in re.findall(r'"[^"]*"|..«.*?»|\S+', _dump(data[start:end])):
        if rows[-1] and len(rows[-1]) + len(piece) > 3 * _ROW:
            rows.append("")
        rows[-1] = f"{rows[-1]} {piece}".lstrip()
    return "\n".join([f"«bytes {start:,} to {end:,} of {len(data):,}»"] * (end - start < len(data)) + rows)


def _with_rest(data: bytes, records: Sequence[Part], spot: Spot | None) -> list[Part]:
    """Also what follows the last record, where a damaged one ends up, and any other gap that has the spot."""
    parts = list(records)
    gaps = zip([0, *(one.end for one in records)], [*(one.start for one in records), len(data)], strict=True)
    for start, end in gaps:
        has_spot = spot is not None and start <= spot.start < end
        if has_spot or start + _FEW <= end == len(data):
            parts.append(Part(start, end, b"(other bytes)" if start else b"(header)", (start, end)))
    return sorted(parts)


def _fault_row(structure: Records, outer: Part, spot: Spot) -> tuple[str, str]:
    """The innermost record that holds the spot. Its framing is shown only if that is where the spot is."""
    holders = [one for one in structure.outline.records if one.start <= spot.start and spot.end <= one.end]
    inner = min(holders, key=lambda one: one.end - one.start, default=outer)
    is_framing = spot.end - spot.start < inner.end - inner.start and not inner.inside[0] <= spot.start < inner.inside[1]
    start, end = (inner.start, inner.end) if is_framing else inner.inside
    shown = _excerpt(structure.data, start, end, _OF_THE_FAULT, spot.start)
    for view in structure.views():
        if start <= view.span[0] and view.span[1] <= end and not is_framing:
            before = _excerpt(structure.data, start, view.span[0], _OF_A_RECORD)
            shown = f"{before} «unpacked» {_excerpt(view.data, 0, len(view.data), _OF_THE_FAULT)}".lstrip()
    names = dict.fromkeys(one.shape.decode("ascii", "replace") for one in (outer, inner))
    return " > ".join(names) + " «at fault»" * spot.is_sure, shown


def _records(structure: Records, spot: Spot | None) -> str:
    data = structure.data
    parts = _with_rest(data, structure.groups[0], spot)
    at = next((at for at, part in enumerate(parts) if spot and part.start <= spot.start < part.end), None)
    first = max(0, min((at or 0) - _MOST_RECORDS // 2, len(parts) - _MOST_RECORDS))
    last = min(first + _MOST_RECORDS, len(parts))
    rows = [
        _fault_row(structure, part, spot)
        if spot and number == at
        else (part.shape.decode("ascii", "replace"), _excerpt(data, *part.inside, _OF_A_RECORD))
        for number, part in enumerate(parts[first:last], first)
    ]
    width = max(len(name) for name, _ in rows)
    which = f" {first + 1} to {last} of {len(parts):,}" if len(rows) < len(parts) else ""
    title = f"«{(structure.format or '').upper()} records{which}»"
    lines = [title]
    for (name, shown), alike in groupby(rows):
        count = len(list(alike))
        lines.append(f"{name:<{width}}  {shown}".rstrip() + f"  «{count} such records»" * (count > 1))
    return "\n".join(lines)


def unabridged(data: bytes) -> str:
    """Text as text, and else in rows with their offsets."""
    if _is_text(data):
        return _legible(data)
    rows = ((at, data[at : at + _HEX_ROW]) for at in range(0, len(data), _HEX_ROW))
    width = 3 * _HEX_ROW
    return "\n".join(f"{at:06x}  {row.hex(' '):<{width}} {_UNPRINTABLE.sub(b'.', row).decode()}" for at, row in rows)


def preview(data: bytes, locate: Callable[[], Spot | None] = lambda: None) -> str:
    """Short, plain text stays as it is. What stands between « and » is ours. `locate` is called only at need."""
    if _is_text(data):
        return _legible(_without_packed(data)) if _fits(data) else _text(data, locate())
    structure = Records(data)
    if structure.format and structure.groups:
        return _records(structure, locate())
    return _flat(data, locate() if len(data) > _LONGEST_DUMP else None)
