"""Records and streams in binary data of no known format."""

import gzip
import io
import struct
import wave
import zlib
from random import Random

import pytest

from compas_ci.samples.formats.outline import MOST_RECORDS
from compas_ci.samples.formats.pdf import Pdf
from compas_ci.samples.formats.records import Records
from compas_ci.samples.formats.streams import MOST_STREAMS


def der(tag, content):
    size = len(content)
    width = (size.bit_length() + 7) // 8
    return bytes([tag]) + (bytes([size]) if size < 128 else bytes([128 + width]) + size.to_bytes(width)) + content


def certificate(text):
    return der(0x30, der(2, b"\5") + der(0x30, der(6, b"\x55\4\3") + der(12, text)) + der(1, b"\xff"))


def chunk(tag, content):
    return tag + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def riff(text):
    return chunk(b"RIFF", b"DEMO" + chunk(b"LIST", b"INFO" + chunk(b"INAM", text)) + chunk(b"data", b"\1\2\3"))


def box(tag, content):
    return struct.pack(">I", len(content) + 8) + tag + content


def boxes(text):
    return box(b"ftyp", b"demo\0\0\0\1") + box(b"moov", box(b"name", text) + box(b"free", b"")) + box(b"mdat", b"\7")


def checked(function, order):
    def one(tag, content):
        return struct.pack(">I", len(content)) + tag + content + function(tag + content).to_bytes(4, order)

    return lambda text: b"\x8aOWN\r\n" + one(b"HEAD", b"\0\1") + one(b"TEXT", text) + one(b"STOP", b"")


def chain(form, header=b""):
    def made(text):
        values = (b"\1\2\3", text, b"\xfe" * 9, b"\x90\x91")
        return header + b"".join(struct.pack(form, 0x91 + at, len(value)) + value for at, value in enumerate(values))

    return made


def sealed(text):
    body = chain(">BH", b"OWN\x01")(text)
    return body + zlib.crc32(body).to_bytes(4, "little")


def varints(text):
    size = bytes([len(text)]) if len(text) < 128 else bytes([128 + len(text) % 128, len(text) // 128])
    return b"\x0a\3\xf1\xf2\xf3\x12" + size + text + b"\x1a\x81\1" + b"\xee" * 129


def lone_text(text):
    return b"\xca\xfe\xba\xbe\xee" + struct.pack("<H", len(text)) + text + b"\xff\xfe\xfd"


WRITERS = {
    "DER": certificate,
    "RIFF": riff,
    "boxes": boxes,
    "CRC-32": checked(zlib.crc32, "big"),
    "Adler": checked(zlib.adler32, "little"),
    "bytes": chain("BB"),
    "big-endian": chain(">HH", b"MAGIC\0\1"),
    "little-endian": chain("<BI", b"\xd0\xcf"),
    "checksum at the end": sealed,
    "varints": varints,
    "lone text": lone_text,
}


@pytest.mark.parametrize("new", [b"", b"odd", b"long" * 50])
@pytest.mark.parametrize("name", WRITERS)
def test_a_repaired_edit_is_what_the_writer_would_have_made(name, new):
    write = WRITERS[name]
    data = write(b"some words")
    at = data.index(b"words")
    assert Records(data).replace(at, at + 5, new) == write(b"some " + new)
    assert Records(data).replace(at + 5, at + 5, new) == write(b"some words" + new)
    assert Records(data).replace(at - 5, at - 5, new) == write(new + b"some words")


def test_an_empty_record_can_be_filled():
    data = certificate(b"")
    assert Records(data).replace(len(data) - 3, len(data) - 3, b"text") == certificate(b"text")


def test_a_sound_file_has_named_chunks():
    file = io.BytesIO()
    with wave.open(file, "wb") as made:
        made.setparams((1, 2, 8000, 0, "NONE", ""))
        made.writeframes(bytes(range(40)))
    structure = Records(file.getvalue())
    assert [structure.name_at(at) for at in (0, 20, 50)] == ["RIFF", "fmt", "data"]
    with wave.open(io.BytesIO(structure.replace(50, 60, b""))) as shorter:
        assert shorter.getnframes() == 15


@pytest.mark.parametrize(
    ("pack", "unpack"),
    [
        (zlib.compress, zlib.decompress),
        (gzip.compress, gzip.decompress),
        (lambda text: zlib.compress(text, wbits=-15), lambda packed: zlib.decompress(packed, -15)),
    ],
)
def test_streams_are_opened_and_packed_again(pack, unpack):
    write = WRITERS["CRC-32"]
    (bare,) = Records(pack(b"a text " * 9)).views()
    (inner,) = Records(write(pack(b"a text " * 9))).views()
    assert bare.data == inner.data == b"a text " * 9
    assert unpack(bare.put(b"other")) == b"other"
    assert inner.put(b"other") == write(bare.put(b"other"))


def test_an_edit_of_a_stored_stream_repairs_its_checksum():
    for wrapper in (15, 31):
        data = zlib.compress(b"a text", 0, wrapper)
        at = data.index(b"text")
        assert zlib.decompress(Records(data).replace(at, at + 4, b"word"), wrapper) == b"a word"


def test_noise_has_hardly_any_records():
    rng = Random(1)
    assert sum(bool(Records(rng.randbytes(500)).groups) for _ in range(200)) <= 20


def nested(depth):
    return der(0x30, nested(depth - 1)) if depth else b""


@pytest.mark.parametrize(
    "make",
    [
        lambda: bytes(1 << 20),
        lambda: b"\1" * (1 << 20),
        lambda: nested(400),
        lambda: zlib.compress(bytes(1 << 25)),
        lambda: zlib.compress(bytes(1 << 19)) * 500,
        lambda: b"\x89PNG\r\n\x1a\n" + b"\0\0\0\0IDAT\0\0\0\0" * 50_000,
        lambda: b"II*\0\x08\0\0\0\0\0\x08\0\0\0",
        lambda: b"%PDF-1.4 1 0 obj " + b"[(" * 50_000 + b" endobj",
        lambda: b"%PDF-1.4 endobj " + b"1 %" * 50_000,
    ],
)
def test_large_and_circular_data_stays_within_the_limits(make):
    data = make()
    structure = (Pdf if data.startswith(b"%PDF") else Records)(data)
    assert sum(map(len, structure.groups)) <= 2 * MOST_RECORDS and len(structure.tokens) <= 50_000
    views = structure.views()
    assert len(views) <= MOST_STREAMS and sum(len(view.data) for view in views) <= 5 << 20
    assert structure.replace(0, 1, b"ab").startswith(b"ab")
