"""Where in a reduced input its fault lies.

All that is left of such an input is needed, but most of it only to get the parser that far. The part at fault is one
whose loss or change leaves an input that both sides handle alike.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from compas_ci.samples.cutting import cut
from compas_ci.samples.formats.records import Records
from compas_ci.samples.structure import Span, Structure

_MOST_EDITS = 64
"""They run as one batch, and cost about a tenth of what reducing may."""
_MOST_PLACES = 2
"""A word that an input has more often points nowhere."""
_CLUE = re.compile(r"'([^']{2,})'|([A-Za-z][A-Za-z0-9]{2,})")
_LARGEST = 1 << 18
"""In bytes. Each edit is a copy of the input."""


class Cure(IntEnum):
    """What is left once an edit has ended the symptom, from the most telling down."""

    ACCEPTED_THROUGH_THE_CHANGE = 0
    ACCEPTED = 1
    REFUSED_THROUGH_THE_CHANGE = 2


Cures = Callable[[Sequence[bytes]], Sequence[Cure | None]]


@dataclass(frozen=True)
class Spot:
    start: int = 0
    end: int = 0
    is_sure: bool = False
    """No other record is as likely."""


def _clues(data: bytes, said: str) -> list[int]:
    """The offsets of the words that a failure's message or code has in common with the input."""
    offsets: list[int] = []
    for word in dict.fromkeys(quoted or plain for quoted, plain in _CLUE.findall(said)):
        text = word.encode("utf-8", "replace")
        if 0 < data.count(text) <= _MOST_PLACES:
            offsets += (found.start() for found in re.finditer(re.escape(text), data))
    return offsets


def _edits(structure: Structure) -> Iterator[tuple[Span, bytes]]:
    """Each part dropped; then, in binary data, the lowest bit of each field flipped that does not merely frame one."""
    for span in dict.fromkeys((part.start, part.end) for parts in structure.groups for part in parts):
        yield span, b""
    if not isinstance(structure, Records):
        return
    outline = structure.outline
    framing = {one.field for one in outline.lengths} | {one.field for one in outline.digests}
    names = {record.shape for record in outline.records}
    for start, end in structure.tokens:
        field = structure.data[start:end]
        if (start, end) not in framing and field not in names:
            yield (start, end), field[:-1] + bytes([field[-1] ^ 1])


def _are_in_one_record(structure: Structure, spans: Sequence[Span]) -> bool:
    start = min(span[0] for span in spans)
    end = max(span[1] for span in spans)
    return any(part.start <= start and end <= part.end for parts in structure.groups[:1] for part in parts)


def pinpoint(data: bytes, said: str, cures: Cures | None = None) -> Spot | None:
    """`said` is the failure's message and its last lines of code. Without `cures`, only those tell."""
    clues = _clues(data, said)
    guess = Spot(clues[0], clues[0] + 1) if clues else None
    if cures is None or len(data) > _LARGEST:
        return guess

    def lacks_clue(span: Span) -> bool:
        return not any(span[0] <= clue < span[1] for clue in clues)

    structure = cut(data)
    edits = sorted(_edits(structure), key=lambda edit: lacks_clue(edit[0]))[:_MOST_EDITS]
    answers = cures([structure.replace(*span, new) for span, new in edits])
    ranked: dict[tuple[Cure, bool], list[Span]] = {}
    for (span, _), cure in zip(edits, answers, strict=False):
        if cure is not None:
            ranked.setdefault((cure, lacks_clue(span)), []).append(span)
    if not ranked:
        return guess
    best = ranked[min(ranked)]
    start, end = min(best, key=lambda span: (span[1] - span[0], -span[0]))
    return Spot(start, end, _are_in_one_record(structure, best))
