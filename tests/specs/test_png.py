"""What the PNG spec computes (order, sequence numbers, regions, pixels) agrees with the standard and with Pillow."""

import io
import runpy
import struct
import zlib
from pathlib import Path

import pytest
from PIL import Image

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/png/harness.py"))["read"]


@pytest.fixture(scope="module")
def files():
    generator = Generator(resolve("builtin:png").model())
    return lambda *values, count=12: [generator.make(Recipe(0, Slice.of(values), at)).data for at in range(count)]


def chunks(data):
    found, at = [], 8
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4], "big")
        assert data[end : end + 4] == struct.pack(">I", zlib.crc32(data[at + 4 : end]))
        found.append((data[at + 4 : at + 8], data[at + 8 : end]))
        at = end + 4
    return found


@pytest.mark.parametrize("animation", ["still", "animated"])
def test_color_and_animation_are_independent(files, animation):
    for data in files("color=palette", f"animation={animation}", "frame_interlace!=adam7"):
        result = read(data)
        assert result["frames"][0]["mode"] == "P"
        assert (result["mime_type"] == "image/apng") == (animation == "animated")


def test_chunks_are_in_a_legal_order(files):
    for data in files(count=60):
        kinds = [kind for kind, _ in chunks(data)]
        first = kinds.index(b"IDAT")
        assert (kinds[0], kinds[-1]) == (b"IHDR", b"IEND")
        assert set(kinds[first : first + kinds.count(b"IDAT")]) == {b"IDAT"}
        assert not {b"PLTE", b"tRNS", b"bKGD", b"pHYs", b"acTL", b"gAMA", b"iCCP"} & set(kinds[first:])
        if b"PLTE" in kinds:
            palette = kinds.index(b"PLTE")
            assert not {b"tRNS", b"bKGD", b"hIST"} & set(kinds[:palette])
            assert not {b"gAMA", b"cHRM", b"sBIT", b"sRGB", b"iCCP", b"cICP"} & set(kinds[palette:])


def test_frames_are_counted_numbered_and_inside_the_canvas(files):
    for data in files("animation=animated", count=30):
        found = chunks(data)
        width, height = struct.unpack(">2I", found[0][1][:8])
        numbers = [int.from_bytes(body[:4], "big") for kind, body in found if kind in (b"fcTL", b"fdAT")]
        regions = [struct.unpack(">4I", body[4:20]) for kind, body in found if kind == b"fcTL"]
        assert numbers == list(range(len(numbers)))
        assert dict(found)[b"acTL"][:4] == struct.pack(">I", len(regions))
        assert all(x < x + across <= width and y < y + down <= height for across, down, x, y in regions)


@pytest.mark.parametrize("interlace", ["sequential", "adam7"])
@pytest.mark.parametrize("method", ["sub", "up", "average", "paeth", "by_row"])
def test_filtered_indices_stay_in_the_palette(files, method, interlace):
    for data in files("color=palette", "palette_size=some_colors", f"filter={method}", f"interlace={interlace}"):
        image = Image.open(io.BytesIO(data))
        assert image.info.get("interlace", 0) == (interlace == "adam7")
        assert max(image.tobytes()) < len(dict(chunks(data))[b"PLTE"]) // 3


def image_stream(data):
    return b"".join(body for kind, body in chunks(data) if kind == b"IDAT")


@pytest.mark.parametrize("texture", ["noise", "flat", "repeating"])
@pytest.mark.parametrize("codes", ["even_lengths", "longest_codes"])
def test_zlib_reads_the_dynamic_codes(files, codes, texture):
    values = f"dynamic_codes={codes}", f"texture={texture}", "animation=still"
    for data in files(*values) + files(*values, "size=large", count=3):
        stream = image_stream(data)
        assert stream[2] & 7 == 0b101  # The last block, of type 2.
        assert zlib.decompress(stream, wbits=0)
        assert read(data)["frames"]


@pytest.mark.parametrize("compression", ["fixed_codes", "dynamic_codes"])
def test_bytes_that_repeat_are_referred_to(files, compression):
    values = "texture=repeating", "size=large", "color=truecolor", "animation=still", "interlace=sequential"
    for data in files(*values, f"compression={compression}", "filter=unfiltered", "filter!=by_row", count=3):
        assert len(image_stream(data)) < 33 * 31


@pytest.mark.parametrize(("method", "number"), [("sub", 1), ("up", 2), ("average", 3), ("paeth", 4)])
def test_a_row_has_a_filter_only_if_the_labels_say_so(files, method, number):
    def filters(term):
        for data in files(term, "size=whole_blocks", "interlace=sequential", "animation=still"):
            rows = zlib.decompress(image_stream(data))
            yield rows[:: len(rows) // 8]

    assert all(number in used for used in filters(f"filter={method}"))
    assert not any(number in used for used in filters(f"filter!={method}"))


def test_the_transparent_color_is_used(files):
    values = "truecolor.rgb_key=present", "truecolor_depth=eight_bits", "size=small", "interlace=sequential"
    for data in files(*values):
        image = Image.open(io.BytesIO(data))
        assert image.getpixel((0, 1)) == image.info["transparency"]


def test_the_harness_refuses_a_huge_header(files):
    data = files(count=1)[0]
    header = b"IHDR" + struct.pack(">2I", 4000, 4000) + data[24:29]
    with pytest.raises(OSError, match="at most"):
        read(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
