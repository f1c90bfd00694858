import runpy
import struct
import zlib
from pathlib import Path

import pytest

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/mp3/harness.py"))["read"]

PLAIN_FILE = ("audio=layer_3", "trailer=no_trailer", "gap=no_gap")
READABLE_FLAGS = [f"v{version}_flagged!=v{version}_{flag}" for version in (23, 24) for flag in ("grouped", "encrypted")]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:mp3").model())


def inputs(generator, *terms, count=5):
    return [generator.make(Recipe(0, Slice.of([*PLAIN_FILE, *terms]), index)).data for index in range(count)]


@pytest.mark.parametrize(("name", "version"), [("mpeg_1", 1), ("mpeg_2", 2), ("mpeg_2_5", 2.5)])
@pytest.mark.parametrize(("mode", "channels"), [("mono", 1), ("joint_stereo", 2)])
def test_frames_follow_one_another(generator, name, version, mode, channels):
    terms = [f"layer_3_version={name}", f"channel_mode={mode}", "padding_slot=every_other_frame"]
    for data in inputs(generator, *terms, "first_frame=no_header", "leading_tag=no_id3v2"):
        stream = read(data)["stream"]
        assert (stream["version"], stream["channels"], stream["sketchy"]) == (version, channels, False)


@pytest.mark.parametrize(("name", "mode"), [("lame_cbr", 1), ("lame_vbr", 2), ("lame_abr", 3)])
def test_a_lame_tag_has_its_mode_and_the_length_of_the_stream(generator, name, mode):
    for data in inputs(generator, f"lame={name}", "leading_tag=no_id3v2"):
        stream = read(data)["stream"]
        assert stream["bitrate_mode"] == mode
        assert stream["encoder_info"].startswith("LAME 3.")
        assert data.count(struct.pack(">I", len(data)), 0, 192) >= 2


def test_a_vbri_header_is_found(generator):
    for data in inputs(generator, "vbri_entry_size=four_bytes", "leading_tag=no_id3v2"):
        assert read(data)["stream"]["encoder_info"] == "FhG"


@pytest.mark.parametrize("minor", [2, 3, 4])
def test_a_picture_survives_unsynchronisation(generator, minor):
    terms = [f"leading_tag=id3v2_{minor}", "unsynchronisation=unsynchronised", "text_frame=picture"]
    for data in inputs(generator, *terms, *READABLE_FLAGS, "v23_content!=v23_chapter", "v24_content!=v24_chapter"):
        tags = read(data)["tags"]
        assert (tags["version"], tags["flags"][0]) == ((2, minor, 0), True)
        pictures = [frame for frame in tags["stored"].values() if frame["id"] == "APIC"]
        assert pictures
        assert all(frame["mime"] in ("PNG", "JPG", "-->", "image/png", "image/jpeg") for frame in pictures)


@pytest.mark.parametrize("minor", [3, 4])
def test_compressed_frames_are_read(generator, minor):
    terms = [f"leading_tag=id3v2_{minor}", f"v2{minor}_flags!=unflagged", "string!=empty_string"]
    for data in inputs(generator, *terms, f"v2{minor}_flagged=v2{minor}_compressed", "binary_kind!=unknown_frame"):
        assert b"x\x9c" in data
        tags = read(data)["tags"]
        assert tags["stored"] or tags["unknown"]


def test_the_extended_header_has_the_crc_of_the_frames(generator):
    terms = ["leading_tag=id3v2_3", "v23_extension=extended_header_with_crc", "unsynchronisation=synchronised"]
    for data in inputs(generator, *terms):
        padding, crc = struct.unpack_from(">II", data, 16)
        assert zlib.crc32(data[24 : read(data)["tags"]["size"] - padding]) == crc


def test_the_footer_repeats_the_header(generator):
    for data in inputs(generator, "id3v2_4=with_footer"):
        assert data[read(data)["tags"]["size"] :].startswith(b"3DI" + data[3:10])
