import re
import runpy
from pathlib import Path

import pytest

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/jpeg/harness.py"))["read"]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:jpeg").model())


def inputs(generator, *terms):
    terms = Slice.of([*terms, "any_precision!=twelve_bits"])
    return [generator.make(Recipe(0, terms, index)).data for index in range(5)]


def pictures(generator, *terms):
    return [read(data)["frames"][0] for data in inputs(generator, *terms)]


@pytest.mark.parametrize(("color", "mode"), [("grey", "L"), ("ycbcr", "RGB"), ("rgb", "RGB"), ("ycck", "CMYK")])
def test_colours_have_their_modes(generator, color, mode):
    assert {picture["mode"] for picture in pictures(generator, f"color={color}")} == {mode}


@pytest.mark.parametrize(("process", "flag"), [("baseline", None), ("extended", None), ("progressive", 1)])
def test_only_progressive_frames_are_progressive(generator, process, flag):
    assert {picture["info"].get("progressive") for picture in pictures(generator, f"process={process}")} == {flag}


def test_restart_markers_count_up_between_units(generator):
    terms = ["color=rgb", "size=partial_blocks", "process=baseline", "restarts=every_unit", "interleaving=interleaved"]
    for data in inputs(generator, "file=single_picture", *terms):
        scan = data[data.rindex(b"\xff\xda\x00\x0c\x03R") :]
        assert scan.index(b"\xff\xd0") < scan.index(b"\xff\xd1") < scan.index(b"\xff\xd2")


def ac_scan(data, approximation):
    """The bits of a grey picture's scan, and the codes of the table before it."""
    header = re.search(rb"\xff\xda\x00\x08\x01.\x00\x01\x3f" + approximation, data, re.DOTALL)
    coded = re.match(rb"([^\xff]|\xff\x00)*", data[header.end() :])[0].replace(b"\xff\x00", b"\xff")
    counts, symbols = re.findall(rb"\x10([\0-\7]{16})(\x00\x01\x02\x03\x10\x11\xf0)", data[: header.start()])[-1]
    lengths = [length for length, count in enumerate(counts, 1) for _ in range(count)]
    starts = [sum(1 << (16 - other) for other in lengths[:at]) for at in range(len(lengths))]
    codes = {f"{start:016b}"[:length]: symbol for start, length, symbol in zip(starts, lengths, symbols, strict=True)}
    return iter("".join(f"{byte:08b}" for byte in coded)), codes


def decode_ac(bits, codes, blocks, refines):
    """After T.81, G.1.2. Each block is the set of its places that are not zero. Returns the symbols read."""
    seen = set()
    ended = 0
    for block in blocks:
        at = 1
        while at < 64 and not ended:
            code = next(bits)
            while code not in codes:
                code += next(bits)
            seen.add(codes[code])
            zeros, size = divmod(codes[code], 16)
            if not size and zeros < 15:
                ended = int("1" + "".join(next(bits) for _ in range(zeros)), 2)
                break
            for _ in range(size):
                next(bits)
            while zeros or at in block:
                zeros -= at not in block
                assert at not in block or next(bits) == "1"
                at += 1
            block |= {at} if size else set()
            at += 1
        if ended:
            assert all(next(bits) == "1" for place in block if refines and place >= at)
            ended -= 1
    assert not ended and re.fullmatch("1{0,7}", "".join(bits))
    return seen


@pytest.mark.parametrize(
    ("name", "symbol"), [("corrections_only", 0), ("new_coefficients", 1), ("end_of_band_runs", 16)]
)
def test_a_refinement_scan_ends_with_its_last_block(generator, name, symbol):
    terms = ["color=grey", "size=partial_blocks", "file=single_picture", "between_scans=nothing"]
    for data in inputs(generator, f"refinement={name}", "progressive.restart_interval=absent", *terms):
        width, height = read(data)["frames"][0]["size"]
        blocks = [set() for _ in range(-(-width // 8) * -(-height // 8))]
        decode_ac(*ac_scan(data, rb"\x01"), blocks, refines=False)
        assert symbol in decode_ac(*ac_scan(data, rb"\x10"), blocks, refines=True)


def test_profile_chunks_join_to_a_whole_profile(generator):
    for picture in pictures(generator, "profile_chunks=out_of_order"):
        profile = picture["info"]["icc_profile"]
        assert (int.from_bytes(profile[:4], "big"), profile[36:40]) == (len(profile), b"acsp")


@pytest.mark.parametrize("order", ["little_endian", "big_endian"])
def test_exif_offsets_lead_to_directories_and_the_thumbnail(generator, order):
    terms = [f"byte_order={order}", "exif_fields.interoperability=present", "exif_thumbnail=jpeg_thumbnail"]
    for picture in pictures(generator, *terms):
        assert picture["exif"]["Interop"] == {1: "R98"}
        assert len(picture["thumbnails"]) == 1


def test_maker_notes_are_understood(generator):
    assert {one["exif"]["MakerNote"][0x1000] for one in pictures(generator, "camera=fujifilm")} == {"NORMAL "}
    notes = [one["exif"]["MakerNote"] for one in pictures(generator, "camera=nintendo")]
    assert {note[0x1101]["ModelID"] for note in notes} == {b"3DS1"}


def test_the_picture_index_adds_up_to_the_file(generator):
    for data in inputs(generator, "further_pictures.further_picture=present", "xmp_property!=gain_map"):
        result = read(data)
        sizes = [entry["Size"] for entry in result["index"][0xB002]]
        assert (result["format"], len(result["frames"]), sum(sizes)) == ("MPO", len(sizes), len(data))


def test_the_harness_refuses_a_huge_frame(generator):
    data = inputs(generator, "process=progressive", "size=one_block", "file=single_picture")[0]
    with pytest.raises(Exception, match="exceeds limit"):
        read(data.replace(b"\x08\x00\x08\x00\x08", b"\x08\x10\x00\x10\x00"))
