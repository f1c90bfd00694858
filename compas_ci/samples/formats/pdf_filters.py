"""The filters and predictors of PDF's streams, both ways. Packing need not make anything small."""

import base64
import binascii
from collections.abc import Callable
from typing import NamedTuple

from compas_ci.samples.formats.outline import Convert
from compas_ci.samples.formats.streams import LONGEST_CONTENT, deflate, inflate

_LONGEST_SLOW = 1 << 16
"""In bytes, of what a filter in plain Python takes."""
_CLEAR, _END = 256, 257
_LITERALS = 250
"""Between two clear codes. With so few, every code has nine bits."""
_RUN = 128
_TIFF_PREDICTOR, _PNG_PREDICTORS = 2, 10


def _from_hex(packed: bytes) -> bytes | None:
    digits = b"".join(packed.partition(b">")[0].split())
    try:
        return binascii.unhexlify(digits + b"0" * (len(digits) % 2))
    except ValueError:
        return None


def _from_ascii85(packed: bytes) -> bytes | None:
    try:
        return base64.a85decode(packed.partition(b"~>")[0], ignorechars=b" \t\n\r\f\0")
    except ValueError:
        return None


def _from_runs(packed: bytes) -> bytes | None:
    content = bytearray()
    at = 0
    while at < len(packed) and packed[at] != _RUN:
        count = packed[at]
        end = at + 2 + (count if count < _RUN else 0)
        content += packed[at + 1 : end] * (1 if count < _RUN else 257 - count)
        at = end
    return bytes(content) if len(content) <= LONGEST_CONTENT else None


def _to_runs(content: bytes) -> bytes:
    runs = (content[at : at + _RUN] for at in range(0, len(content), _RUN))
    return b"".join(bytes([len(run) - 1]) + run for run in runs) + bytes([_RUN])


def _from_lzw(packed: bytes) -> bytes | None:
    bits = f"{int.from_bytes(packed):0{8 * len(packed)}b}"
    table = [bytes([byte]) for byte in range(_CLEAR)] + [b"", b""]
    content = bytearray()
    last = b""
    at = 0
    while len(content) <= LONGEST_CONTENT:
        end = at + min((len(table) + 1).bit_length(), 12)
        code = int(bits[at:end], 2) if end <= len(bits) else _END
        at = end
        if code == _END:
            return bytes(content)
        if code == _CLEAR:
            del table[_END + 1 :]
        elif code >= len(table) + bool(last):
            return None
        elif last:
            table.append(last + (table[code] if code < len(table) else last)[:1])
        last = table[code]
        content += last
    return None


def _to_lzw(content: bytes) -> bytes:
    codes = [code for at in range(0, len(content), _LITERALS) for code in (_CLEAR, *content[at : at + _LITERALS])]
    bits = "".join(f"{code:09b}" for code in (*codes, _END))
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def _if_short(decode: Convert) -> Convert:
    return lambda packed: decode(packed) if len(packed) <= _LONGEST_SLOW else None


CODECS: dict[bytes, tuple[Convert, Callable[[bytes], bytes]]] = {
    b"FlateDecode": (inflate, deflate),
    b"ASCIIHexDecode": (_from_hex, lambda content: binascii.hexlify(content) + b">"),
    b"ASCII85Decode": (_if_short(_from_ascii85), lambda content: base64.a85encode(content) + b"~>"),
    b"RunLengthDecode": (_if_short(_from_runs), _to_runs),
    b"LZWDecode": (_if_short(_from_lzw), _to_lzw),
}


def _guess(kind: int, left: int, up: int, corner: int) -> int:
    """What one of PNG's filters expects of a byte."""
    if kind < 4:
        return (0, left, up, (left + up) // 2)[kind]
    return min((left, up, corner), key=lambda near: abs(left + up - corner - near))


class Predictor(NamedTuple):
    """For samples of eight bits."""

    number: int
    colors: int
    columns: int

    def _rows(self, content: bytes, lead: int = 0) -> list[bytes]:
        width = max(self.colors * self.columns, 1) + lead
        return [content[at : at + width] for at in range(0, len(content), width)]

    def undone(self, content: bytes) -> bytes:
        if self.number < _TIFF_PREDICTOR:
            return content
        lead = int(self.number >= _PNG_PREDICTORS)
        rows: list[bytearray] = []
        for coded in self._rows(content, lead):
            kind = coded[0] if lead else 1
            row = bytearray(coded[lead:])
            above = rows[-1] if rows else bytes(len(row))
            for at in range(len(row) if kind else 0):
                back = at - self.colors
                left, corner = (row[back], above[back]) if back >= 0 else (0, 0)
                row[at] = (row[at] + _guess(kind, left, above[at], corner)) % 256
            rows.append(row)
        return b"".join(rows)

    def applied(self, content: bytes) -> bytes:
        if self.number < _TIFF_PREDICTOR:
            return content
        if self.number >= _PNG_PREDICTORS:
            return b"".join(b"\0" + row for row in self._rows(content))
        pairs = (zip(row, bytes(min(self.colors, len(row))) + row, strict=False) for row in self._rows(content))
        return bytes((byte - left) % 256 for row in pairs for byte, left in row)
