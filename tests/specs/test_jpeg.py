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
