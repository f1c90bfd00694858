"""Reducing and naming for an input that has no derivation, by the parts that its bytes show."""

import contextlib
import re
from collections.abc import Callable, Iterator
from functools import partial

from compas_ci.findings.reduction import Spent, Test
from compas_ci.inputs.supply import Supply
from compas_ci.samples.cutting import cut, has_known_records
from compas_ci.samples.labels import Labels
from compas_ci.samples.structure import Part, Structure, View

_SMALL = 24
"""In bytes. Cutting ranges of bytes gets there as quickly."""
_MOST_VIEWS = 4
"""Compressed parts whose content is reduced. Each takes calls of its own."""
_MOST_TRIED, _MOST_NAMED = 12, 3
"""Words. A reduced input needs nearly all that it has, and the longest say the most."""


def _parts(structure: Structure) -> set[Part]:
    return {part for parts in structure.groups for part in parts}


def _smaller(structure: Structure) -> Iterator[bytes]:
    """With one part alone, without it, or without what wraps it; the greatest gain first."""
    data = structure.data
    edits: list[tuple[int, int, int, bytes]] = []
    for part in _parts(structure):
        size = part.end - part.start
        content = data[slice(*part.inside)]
        edits.append((size, 0, len(data), data[part.start : part.end]))
        edits.append((len(data) - size, part.start, part.end, b""))
        edits.append((len(data) - len(content), *part.inside, b""))
        edits.append((len(data) - size + len(content), part.start, part.end, content))
    for left, start, end, new in sorted(edits):
        if left < len(data) and (end - start < len(data) or 2 * left > len(data)):
            yield structure.replace(start, end, new)


def _without_runs(data: bytes, fails: Callable[[bytes], bool], sort: int) -> Iterator[bytes]:
    """Drops runs of one sort of part: halves, then quarters... Yields each smaller input that still fails."""
    width = len(data)
    while width:
        end = len(data)
        while sort < len(groups := cut(data).groups) and (parts := sorted(p for p in groups[sort] if p.end <= end)):
            width = min(width, max(len(groups[sort]) // 2, 1))
            run = parts[-width:]
            shorter = cut(data).replace(run[0].start, max(part.end for part in run), b"")
            if len(shorter) < len(data) and fails(shorter):
                data = shorter
                yield data
            end = min(run[0].start, end - 1)
        width //= 2


def _outer_first(part: Part) -> tuple[int, int]:
    return part.start, -part.end


def _without_each(data: bytes, fails: Callable[[bytes], bool]) -> Iterator[bytes]:
    """One pass over the records: each is dropped, or else loses all its content, or the second half again and again."""
    done = (-1, 0)
    while waiting := [part for part in _parts(cut(data)) if _outer_first(part) > done]:
        part = min(waiting, key=_outer_first)
        start, end = part.inside
        spans = [(part.start, part.end), (start, end), ((start + end) // 2, end)]
        shorter_ones = (cut(data).replace(*span, b"") for span in spans)
        found = next((shorter for shorter in shorter_ones if len(shorter) < len(data) and fails(shorter)), None)
        if found is None:
            done = _outer_first(part)
        else:
            data = found
            done = (part.start, -len(data) - 1)
            yield data


def _with_less_packed(data: bytes, fails: Callable[[bytes], bool]) -> Iterator[bytes]:
    for number in range(_MOST_VIEWS):
        for view in cut(data).views()[number : number + 1]:
            content = _reduced(view.data, partial(_fails_inside, view, fails), opens=False)
            if content != view.data and len(shorter := view.put(content)) < len(data):
                data = shorter
                yield data


def _fails_inside(view: View, fails: Callable[[bytes], bool], content: bytes) -> bool:
    return fails(view.put(content))


def reduce_parts(data: bytes, fails: Callable[[bytes], bool]) -> bytes:
    """Lengths and checksums stay right, where the structure knows of them."""
    return _reduced(data, fails, opens=True)


def _reduced(data: bytes, fails: Callable[[bytes], bool], opens: bool) -> bytes:
    """If it `opens` compressed parts, it does not open those inside them."""
    with contextlib.suppress(Spent):
        if len(data) > _SMALL:
            for shorter in _without_runs(data, fails, sort=0):
                data = shorter
        if has_known_records(data):
            for shorter in _without_each(data, fails):
                data = shorter
        for shorter in _with_less_packed(data, fails) if opens else ():
            data = shorter
        while len(data) > _SMALL and not has_known_records(data):
            shorter_ones = (shorter for shorter in _smaller(cut(data)) if len(shorter) < len(data))
            found = next(filter(fails, shorter_ones), None)
            if found is None:
                break
            data = found
    return data


def _needed_words(labels: Labels, data: bytes, mask: int, fails: Test) -> Iterator[str]:
    words = {value: labels.words[value] for value in labels.labels(mask & labels.words_mask)}
    named: list[bytes] = []
    for value in sorted(words, key=lambda value: -len(words[value]))[:_MOST_TRIED]:
        word = words[value]
        if len(named) == _MOST_NAMED or any(word in longer for longer in named):
            continue
        rivals = (re.sub(re.escape(word), other, data, flags=re.IGNORECASE) for other in (b"", b"z" * len(word), b" "))
        if not any(fails(rival, mask) for rival in rivals):
            named.append(word)
            yield value


def needed_labels(supply: Supply, data: bytes, mask: int, fails: Test) -> tuple[str, ...]:
    """The options and the words without which the input did not fail. Where it came from is no cause."""
    needed = []
    with contextlib.suppress(Spent):
        for bits in supply.stock.options:
            rivals = (mask & ~sum(bits) | bit for bit in bits if not bit & mask)
            if mask & sum(bits) and not any(fails(data, rival) for rival in rivals):
                needed += supply.model.labels(mask & sum(bits))
        if isinstance(supply.model, Labels):
            for value in _needed_words(supply.model, data, mask, fails):
                needed.append(value)
    return tuple(sorted(needed))
