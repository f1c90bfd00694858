"""Edits that only text has: white space, odd characters, numbers in digits, case, and the starts of lines."""

import re
from collections.abc import Callable

from compas_ci.samples.cutting import as_text
from compas_ci.samples.material import Draw
from compas_ci.samples.text import Text

TextEdit = Callable[[Text, Draw], bytes | None]
_SPACES = [b" ", b" ", b"\n", b"\n", b"\t", b"  ", b"    ", b"\n\n", b"\r\n", b"\r", b"\n ", b" \n", b"\\\n", b"\f"]
_ODD = [
    character.encode()
    for character in "\0\x01\x0b\x0c\x1b\x1c\x7f\x80\x85\xa0\xad\u2003\u2028\u3000\u200b\ufeff\ufffd\uffff"
    "éßİıſ\u212a\u0301²½٣５中“—€\U0001f600\U0010ffff"
]
"""What Python's `isspace`, `isdigit`, `splitlines`, `lower` and `upper` treat otherwise than formats do."""
_NUMBERS = (
    b"0 1 -1 2 7 8 9 10 12 13 24 31 32 59 60 61 99 100 127 128 255 256 999 1000 9999 10000 65535 65536 2147483648"
    b" 4294967295 4294967296 18446744073709551616 -0 +1 00 01 08 0.0 1.5 .5 1. 1e3 1E+3 1e-3 1e999 0x1F 0o7 0b1 1_0"
    b" d800 DFFF 10FFFF 110000 55296 1114112 FFFFFFFF"
).split()  # fmt: skip
"""Boundaries of dates, integers and Unicode, and the ways to write a number."""
_DIGITS = re.compile(rb"[0-9]+")
_HEX_DIGITS = re.compile(rb"[0-9a-fA-F]{2,}")
_LONGEST_COUNTED = 30
"""Digits. `int` refuses thousands."""
_LEAD = re.compile(rb"[^A-Za-z\r\n]{0,8}")


def _put(text: Text, draw: Draw, new: bytes) -> bytes:
    """Between two tokens, at either end of a part or of the input, or in place of a token."""
    roll = draw.random()
    if roll < 0.25:
        return text.replace(*draw.token(text), new)
    if roll < 0.7:
        ends = draw.token(text)
    elif roll < 0.9:
        ends = draw.part(text).inside
    else:
        ends = 0, len(text.data)
    at = draw.one(ends)
    return text.replace(at, at, new)


def space(text: Text, draw: Draw) -> bytes:
    return _put(text, draw, draw.one(_SPACES))


def odd_character(text: Text, draw: Draw) -> bytes:
    return _put(text, draw, draw.one(_ODD))


def sign(text: Text, draw: Draw) -> bytes:
    return _put(text, draw, draw.sign())


def drop_token(text: Text, draw: Draw) -> bytes:
    return text.replace(*draw.token(text), b"")


def within_token(text: Text, draw: Draw) -> bytes:
    """One character of a token is dropped, doubled or replaced, or something comes before it."""
    start, end = draw.token(text)
    at = start + draw.below(end - start)
    old = text.data[at : at + 1]
    letter = bytes([draw.one(b"0179aefguxzAEFUZ")])
    return text.replace(at, at + 1, draw.one([b"", b"", old * 2, letter, letter + old, draw.word() + old]))


def number(text: Text, draw: Draw) -> bytes:
    pattern = _DIGITS if draw.chance(0.8) else _HEX_DIGITS
    found = pattern.search(text.data, draw.token(text)[0]) or pattern.search(text.data)
    near = draw.near_number()
    new = draw.one(_NUMBERS) if near is None else draw.one([b"%d", b"%d", b"%x"]) % near
    if not found or draw.chance(0.15):
        return _put(text, draw, new)
    old = found[0]
    if old.isdigit() and len(old) < _LONGEST_COUNTED and draw.chance(0.3):
        new = draw.one([b"%d" % (int(old) + 1), b"%d" % (int(old) - 1), b"-" + old, b"9" * len(old), b"0" * len(old)])
    # Many a number has a fixed width.
    return text.replace(*found.span(), new.zfill(len(old)) if draw.chance(0.5) else new)


def other_case(text: Text, draw: Draw) -> bytes:
    start, end = draw.run(text)
    return text.replace(start, end, draw.one([bytes.upper, bytes.lower, bytes.title])(text.data[start:end]))


def relead(text: Text, draw: Draw) -> bytes | None:
    """Some lines in a row get other indentation, or the marks that another line starts with."""
    if not text.lines:
        return None
    first = draw.below(len(text.lines))
    lines = text.lines[first : first + draw.one((1, 1, 2, 3, len(text.lines)))]
    donor = as_text(draw.donor(text.data))
    marks = _LEAD.match(donor.data, draw.one(donor.lines).start) if donor.lines else None
    lead = marks[0] if marks and draw.chance(0.5) else draw.one([b"", b" ", b"  ", b"   ", b"    ", b"\t"])
    keeps_indentation = bool(lead) and draw.chance(0.7)
    rests = [text.data[line.start if keeps_indentation else line.inside[0] : line.end] for line in lines]
    follower = b" " * len(lead) if draw.chance(0.3) else lead
    return text.replace(lines[0].start, lines[-1].end, lead + follower.join(rests))


def add_line(text: Text, draw: Draw) -> bytes:
    """Another input, one of its lines, or a word comes in on a line of its own."""
    donor = as_text(draw.donor(text.data))
    line = draw.one(donor.lines) if donor.lines else None
    new = draw.one([donor.data, donor.data[line.start : line.end] if line else b"", draw.word()])
    at = draw.one([*(line.start for line in text.lines), len(text.data)])
    before = b"\n" if at and not text.data[:at].endswith(b"\n") else b""
    after = b"" if new.endswith(b"\n") else draw.one([b"\n", b"\n", b"\n\n", b""])
    return text.replace(at, at, before + new + after)


def replace_everywhere(text: Text, draw: Draw) -> bytes | None:
    """Line ends, quotes and names must often change together."""
    if draw.chance(0.3):
        return text.data.replace(b"\n", draw.one([b"\r\n", b"\r", b"\n\n"]))
    old = text.data[slice(*draw.token(text))]
    return text.data.replace(old, draw.one([draw.word(), draw.sign(), draw.one(_ODD), old * 2, b""])) if old else None


TEXT_EDITS: dict[TextEdit, int] = {
    space: 5,
    odd_character: 4,
    sign: 4,
    drop_token: 5,
    within_token: 4,
    number: 4,
    other_case: 1,
    relead: 3,
    add_line: 4,
    replace_everywhere: 2,
}
"""With weights: together a little less than the edits of parts."""
