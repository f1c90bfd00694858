"""Edits of a protocol's input that has no derivation. They go to a message itself, never to the line that spells it."""

from compas_ci.model.messages import as_lines, from_lines, with_message
from compas_ci.samples.editing import edited
from compas_ci.samples.material import Draw

_INSIDE = 0.75
"""The share of edits that damage one message. The others drop, repeat or swap messages."""


def edited_sequence(data: bytes, draw: Draw) -> bytes:
    messages = from_lines(data) or [b""]
    at = draw.below(len(messages))
    if len(messages) == 1 or draw.chance(_INSIDE):
        return with_message(messages, at, edited(messages[at], draw))
    other = (at + 1 + draw.below(len(messages) - 1)) % len(messages)
    dropped = messages[:at] + messages[at + 1 :]
    repeated = [*messages[:other], messages[at], *messages[other:]]
    swapped = [messages[{at: other, other: at}.get(place, place)] for place in range(len(messages))]
    return as_lines(draw.one([dropped, repeated, swapped]))
