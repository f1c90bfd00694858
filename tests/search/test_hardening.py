"""A guard is deleted from a parser of records, whose sample is large and sound. A few inputs must find the fault."""

import json
import struct

import pytest

from tests.support import Repo

CONFIG = """\
subjects:
  small:
    harness: small.py:read
    sources: [small.py]
    seeds: [seeds]
    rejects: [ValueError, struct.error]
"""
PADDING = {f"note{number}": f"words of no weight {number}" for number in range(6)}
DOCUMENT = json.dumps({**PADDING, "box": [10, 20, 30, 40], "title": "first"}).encode()
RECORDS = b"".join(struct.pack("<IH", 0x1101 + 0x111 * (number == 17), 900 + number) for number in range(40))
PROSE = b" ".join([b"nothing"] * 20)
CASES = {
    "a key is missing": (
        DOCUMENT,
        """
def title_of(document):
    return document.get("title", "")


def read(data):
    document = json.loads(data)
    return title_of(document) if isinstance(document, dict) else None
""",
        ('document.get("title", "")', 'document["title"]'),
    ),
    "a caller hands over a value of another type": (
        DOCUMENT,
        """
def corners(value):
    if not isinstance(value, list):
        return 0
    return len(value)


def read(data):
    document = json.loads(data)
    return corners(document.get("box", [])) if isinstance(document, dict) else None
""",
        ("    if not isinstance(value, list):\n        return 0\n", ""),
    ),
    "a number is compared by its name": (
        RECORDS,
        """
KINDS = {0x1101: "KIND_TEXT", 0x1212: "KIND_LINK", 0x7A3C9E01: "KIND_NOTE"}


def size_of(kind, size):
    if kind == "KIND_NOTE":
        return 0
    return size


def read(data):
    return [size_of(KINDS.get(kind), size) for kind, size in struct.iter_unpack("<IH", data)]
""",
        ("return 0", "return size // 0"),
    ),
    "a table with pairs as keys has an entry of another type": (
        RECORDS + struct.pack("<II", 7001, 90210) + RECORDS,
        """
SCALES = {(7001, 90210): "major", (7001, 31337): None}


def scale_of(first, second):
    return str(SCALES[first, second]).upper()


def read(data):
    try:
        return scale_of(*struct.unpack_from("<II", data, 240))
    except KeyError:
        return None
""",
        ("str(SCALES[first, second])", "SCALES[first, second]"),
    ),
    "a digit is not decimal, in Latin-1": (
        PROSE + b" 4711 " + PROSE,
        """
def number_of(word):
    return sum(map(DIGITS.__getitem__, word)) if word.isdecimal() else None


DIGITS = dict(zip("0123456789", range(10)))


def read(data):
    return [number_of(word) for word in data.decode("latin-1").split(" ")[20:22] if len(word) in (1, 4)]
""",
        ("if word.isdecimal() else", "if word.isdigit() else"),
    ),
    "a handler no longer catches what a wrong count raises": (
        RECORDS + struct.pack("<HI", 0xB001, 2) + RECORDS,
        """
def entries_of(fields):
    try:
        return [(3, 4)[at] for at in range(min(fields[0xB001], 3))]
    except (KeyError, IndexError):
        return None


def read(data):
    return entries_of(dict([struct.unpack_from("<HI", data, 240)]))
""",
        ("except (KeyError, IndexError):", "except KeyError:"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_fault_is_found(tmp_path, name):
    sample, code, edit = CASES[name]
    repo = Repo.create(tmp_path / "repo")
    repo.write("compas.yml", CONFIG)
    repo.write("seeds/one", sample)
    repo.write("small.py", f"import json\nimport struct\n{code}")
    repo.commit()
    repo.edit(*edit, name="small.py")
    assert "crash" in [finding["kind"] for finding in repo.run(status=1, inputs=450)["findings"]]
