"""Reading the format of conftest.py."""

import re
import zlib

_RECORD = re.compile(rb"\(([^()|]*)\|([0-9a-f]{8})\)")


def sealed_pairs(data):
    """The contents of the records whose checksum is right."""
    return [pair for pair, crc in _RECORD.findall(data) if zlib.crc32(pair) == int(crc, 16)]


def is_sealed(data):
    return len(sealed_pairs(data)) == data.count(b"(") == data.count(b")") > 0
