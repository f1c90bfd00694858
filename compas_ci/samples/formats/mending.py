"""One edit of an outlined input, with the patches that make its lengths, offsets and checksums right again.

A field that the edit itself touches is left as the edit wrote it, and one that was wrong before stays wrong.
"""

from compas_ci.samples.formats.outline import Digest, Length, Offset, Outline
from compas_ci.samples.structure import Part, Span

_LANDMARK = 48
"""Bytes by which the target of an offset is known again after it moved. The name in a ZIP header begins at 30."""


class Mending:
    """All positions are those before the edit, unless a method says otherwise."""

    def __init__(self, outline: Outline, start: int, end: int, new: bytes) -> None:
        self._outline = outline
        self._data = outline.data
        self._patches: dict[Span, bytes] = {}
        self.growths: dict[Span, int] = {}
        """Of the patches that differ in size from what they replace."""
        self._dropped: list[Span] = []
        old = self._data[start:end]
        is_repeat = new.startswith(old) and new != old and any(one[:2] == (start, end) for one in outline.records)
        self.start = end if is_repeat else start
        self.end = end
        self.new = new[len(old) :] if is_repeat else new
        self._growth = len(new) - len(old)
        # Bytes that are put in at a border could belong to either side.
        self._joins_next = False
        self._sibling: Part | None = None
        self._filled: Length | None = None
        if self.start == self.end:
            self._take_sides(start if is_repeat else None)

    def _is_record(self) -> bool:
        same_size = (one for one in self._outline.records if one.end - one.start == len(self.new))
        return self._outline.is_record(self.new) or any(self._data.startswith(self.new, one.start) for one in same_size)

    def _take_sides(self, repeated: int | None) -> None:
        """A record goes beside the one before it. Other bytes go into the content that starts here, or ends here."""
        at = self.start
        before = [one for one in self._outline.records if one.end == at and repeated in (None, one.start)]
        if before and (repeated is not None or self._is_record()):
            self._sibling = max(before)
            return
        lengths = self._outline.lengths
        self._joins_next = any(one.content[0] == at < one.content[1] for one in lengths)
        if not self._joins_next:
            innermost = max((one.content[0] for one in lengths if one.content[0] < at == one.content[1]), default=0)
            self._filled = next((one for one in lengths if one.content == (at, at) and one.field[0] >= innermost), None)

    def _shifted(self, at: int) -> int:
        if at < self.start or (at == self.start and (at < self.end or self._joins_next)):
            return at
        return at + self._growth if at >= self.end else min(at, self.start + len(self.new))

    def moved(self, at: int) -> int:
        """A position after the edit and the patches so far."""
        if not self.growths:
            return self._shifted(at)
        return self._shifted(at) + sum(growth for (_, end), growth in self.growths.items() if end <= at)

    def found(self, target: int, landmark: int = _LANDMARK) -> int | None:
        """Like `moved`, for bytes that the edit may have put elsewhere. None if they are gone."""
        if not self.start <= target < self.end:
            return self.moved(target)
        sought = self._data[target : min(target + landmark, self.end)]
        within = target - self.start
        within = within if self.new.startswith(sought, within) else self.new.find(sought)
        return None if within < 0 else self.moved(self.start) + within

    def touches(self, span: Span) -> bool:
        """Whether the edit overwrites a part of a field."""
        is_dropped = bool(self._dropped) and any(start <= span[0] < end for start, end in self._dropped)
        return is_dropped or (self.start < span[1] and span[0] < self.end)

    def patch(self, span: Span, new: bytes | None) -> None:
        if new is None or self.touches(span):
            return
        self._patches[span] = new
        self.growths.pop(span, None)
        if growth := len(new) - (span[1] - span[0]):
            self.growths[span] = growth

    def _is_within(self, span: Span) -> bool:
        """Whether the whole edit counts as a part of that range."""
        start, end = span
        return start <= self.start and self.end <= end and self._size(span) == end - start + self._growth

    def _mend_copies(self) -> None:
        for pair in self._outline.copies:
            for (start, end), other in (pair, pair[::-1]):
                if self._is_within((start, end)) and self._data[start:end] == self._data[slice(*other)]:
                    self.patch(other, self._data[start : self.start] + self.new + self._data[self.end : end])

    def _drop_listings(self) -> None:
        """Those in a row make one patch."""
        spans: list[Span] = []
        listings = () if self.new else self._outline.listings
        for start, end in sorted(entry for own, entry in listings if self.start <= own[0] and own[1] <= self.end):
            is_next = spans and spans[-1][1] == start
            spans.append((spans.pop()[0] if is_next else start, end))
        for span in spans:
            self.patch(span, b"")
        self._dropped = spans

    def _size(self, content: Span) -> int:
        start, end = content
        if self._sibling and self._sibling.start < start and end <= self._sibling.end:
            return end - start
        patched = sum(growth for span, growth in self.growths.items() if start <= span[0] and span[1] <= end)
        return self._shifted(end) - self._shifted(start) + patched

    def _is_filled(self, content: Span) -> bool:
        return self._filled is not None and content == self._filled.content

    def _mend_length(self, length: Length) -> None:
        size = len(self.new) if self._is_filled(length.content) else self._size(length.content)
        new = length.write(size) if size != length.content[1] - length.content[0] else None
        if new != self._data[slice(*length.field)]:
            self.patch(length.field, new)

    def mend_lengths(self) -> None:
        """The inner ones first, since a length may itself grow by a byte."""
        self._mend_copies()
        self._drop_listings()
        lengths = self._outline.lengths
        if not self.growths:
            around = (one for one in lengths if one.content[0] <= self.end and self.start <= one.content[1])
            lengths = list(around) if self._growth else []
        for length in sorted(lengths, key=lambda one: one.content[1] - one.content[0]):
            self._mend_length(length)

    def _mend_offset(self, offset: Offset) -> None:
        target = self.found(offset.target)
        if target is None:
            target = self.moved(offset.target)
        base = offset.base if offset.base <= self.start else self.moved(offset.base)
        if target - base != offset.target - offset.base:
            self.patch(offset.field, offset.write(target - base))

    def mend_offsets(self) -> None:
        for offset in self._outline.offsets:
            if offset.target >= self.start or self.growths:
                self._mend_offset(offset)

    def _is_stale(self, digest: Digest, changed: list[Span]) -> bool:
        start, end = digest.content
        is_swallowed = self.start <= start and end <= self.end and (start, end) != (self.start, self.end)
        if is_swallowed or not any(first <= end and start <= last for first, last in changed):
            return False
        old = self._data[slice(*digest.field)]
        return not self.touches(digest.field) and digest.compute(self._data[start:end]) == old

    def result(self) -> bytes:
        """With the checksums, of which the outer ones may cover the inner."""
        pieces = []
        done = 0
        for (start, end), new in sorted([((self.start, self.end), self.new), *self._patches.items()], key=_place):
            if start >= done:
                pieces += [self._data[done:start], new]
                done = end
        out = bytearray().join([*pieces, self._data[done:]])
        changed = [(self.start, self.end), *self._patches]
        for digest in sorted(self._outline.digests, key=lambda one: one.content[1] - one.content[0]):
            if self._is_stale(digest, changed):
                self._mend_digest(digest, out)
                changed.append(digest.field)
        return bytes(out)

    def _mend_digest(self, digest: Digest, out: bytearray) -> None:
        is_filled = self._is_filled(digest.content)
        start = self.start if is_filled else self.moved(digest.content[0])
        size = len(self.new) if is_filled else self._size(digest.content)
        value = digest.compute(bytes(out[start : start + size]))
        at = self.moved(digest.field[1] - 1) + 1 - (digest.field[1] - digest.field[0])
        if value is not None and at + len(value) <= len(out):
            out[at : at + len(value)] = value


def _place(patch: tuple[Span, bytes]) -> Span:
    return patch[0]


def mended(outline: Outline, start: int, end: int, new: bytes) -> bytes:
    mending = Mending(outline, start, end, new)
    mending.mend_lengths()
    mending.mend_offsets()
    return mending.result()
