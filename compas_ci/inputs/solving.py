"""Putting a value that the code wanted where the value that it saw came from."""

from collections.abc import Iterator
from functools import lru_cache

from compas_ci.execution.outcome import Operands
from compas_ci.inputs.leads import Lead, Window
from compas_ci.languages.python.patterns import pattern_words
from compas_ci.samples import damage, entries
from compas_ci.samples.material import Draw
from compas_ci.samples.spellings import Value, places, spelt_like
from compas_ci.samples.structure import Span

_PLACES = 3
"""So many of the places that have the seen value are tried at a time."""
_SPELLINGS = 3
"""The widest first: a number that stands in four bytes stands in the last two of them as well."""


def _some(spans: list[Span], draw: Draw) -> list[Span]:
    return spans if len(spans) <= _PLACES else [draw.one(spans) for _ in range(_PLACES)]


@lru_cache(maxsize=256)
def _matches(pattern: str) -> list[bytes]:
    return [word.encode("utf-8", "surrogatepass") for word, _ in pattern_words(pattern, verbose=False)]


def _replaced(lead: Lead, window: Window, seen: Value, wanted: Value, draw: Draw) -> Iterator[tuple[Span, bytes]]:
    found = places(window.data, seen, window.is_text)
    spelt = [(new, spans) for spelling, spans in found for new in spelt_like(spelling, seen, wanted)]
    nearest = [(new, near) for new, spans in spelt if (near := lead.near(window, spans))]
    for new, spans in [*nearest, *spelt][:_SPELLINGS]:
        yield from ((span, new) for span in _some(spans, draw))


def _both(lead: Lead, window: Window, seen: tuple[int, ...], wanted: tuple[int, ...], draw: Draw) -> Iterator[bytes]:
    """The second term is taken to stand next to the first."""
    seconds = dict(places(window.data, seen[1], window.is_text))
    for spelling, spans in places(window.data, seen[0], window.is_text):
        new = [spelling(value) for value in wanted]
        for span in _some(lead.near(window, spans) or spans, draw):
            others = [other for other in seconds.get(spelling, ()) if other[0] >= span[1] or other[1] <= span[0]]
            if others and new[0] is not None and new[1] is not None:
                other = min(others, key=lambda other: abs(other[0] - span[1]))
                (first, one), (second, two) = sorted([(span, new[0]), (other, new[1])])
                yield window.structure.replace(first[0], second[1], one + window.data[first[1] : second[0]] + two)


def _in_window(lead: Lead, window: Window, operands: Operands, values: damage.Values, draw: Draw) -> Iterator[bytes]:
    seen, wanted, _ = operands
    structure = window.structure
    if isinstance(seen, tuple) or isinstance(wanted, tuple):
        if isinstance(seen, tuple) and isinstance(wanted, tuple):
            yield from _both(lead, window, seen, wanted, draw)
    elif isinstance(wanted, str):
        matches = _matches(wanted)
        for span, _ in _replaced(lead, window, seen, seen, draw) if matches else ():
            end = draw.one([span[0], span[1], entries.value_at(window.data, span[0])[1]])
            # The last two are matches of the whole pattern.
            yield structure.replace(span[0], end, draw.one(matches[-2:] if draw.chance(0.6) else matches))
    elif seen == b"" and isinstance(wanted, bytes) and window is lead.windows[0]:
        yield window.data + wanted
    elif type(seen) is type(wanted):
        for span, new in _replaced(lead, window, seen, wanted, draw):
            yield structure.replace(*span, new)
            if window.is_text and isinstance(wanted, bytes) and len(new) > 1 and new not in window.data:
                yield damage.with_entry(structure, span, new, values, draw)


def solutions(lead: Lead, operands: Operands, values: dict[bool, damage.Values], draw: Draw) -> Iterator[bytes]:
    """Whole inputs. `values` are by whether a window is derived."""
    first = draw.below(len(lead.windows))
    windows = [*lead.windows[first:], *lead.windows[:first]]
    if isinstance(operands[0], int):  # Any part has a small number somewhere.
        windows.sort(key=lambda window: not lead.has_regions(window))
    for window in windows:
        for content in _in_window(lead, window, operands, values[window.is_derived], draw):
            data = window.put(content)
            if data is not None:
                yield data
