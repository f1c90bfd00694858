import io
import runpy
import struct
import zipfile
import zlib
from pathlib import Path

import pytest

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/zip/harness.py"))["read"]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:zip").model())


def inputs(generator, *terms, count=5):
    return [generator.make(Recipe(0, Slice.of(terms), index)).data for index in range(count)]


def members(generator, *terms):
    return [read(data)["members"][0] for data in inputs(generator, "entries=one_entry", "entry=file", *terms)]


def records(extra):
    while extra:
        header_id, size = struct.unpack("<HH", extra[:4])
        assert len(extra) >= 4 + size
        yield header_id, extra[4 : 4 + size]
        extra = extra[4 + size :]


@pytest.mark.parametrize(("name", "method"), [("stored", 0), ("deflate", 8), ("bzip2", 12), ("lzma", 14)])
def test_each_method_decompresses_after_decryption(generator, name, method):
    for member in members(generator, f"compression={name}", "encryption=traditional", "content=repetitive"):
        assert (member["compress_type"], member["flag_bits"] & 1, len(member["data"])) == (method, 1, 300)


def test_lzma_without_end_marker_gives_its_word_back(generator):
    for member in members(generator, "lzma=without_end_marker"):
        assert member["data"].isalpha()
        assert not member["flag_bits"] & 2


@pytest.mark.parametrize(("fields", "size"), [("both_sizes", 16), ("with_disk_number", 28), ("offset_only", 8)])
def test_a_zip64_record_holds_the_deferred_fields(generator, fields, size):
    for member in members(generator, f"zip64_fields={fields}", "prefix=concatenated"):
        assert len(dict(records(member["extra"]))[1]) == size
        assert len(member["data"]) == member["file_size"]


def test_a_data_descriptor_repeats_the_central_values(generator):
    for data in inputs(generator, "entries=one_entry", "data_descriptor=with_signature", "field_width=classic_fields"):
        member = read(data)["members"][0]
        assert member["flag_bits"] & 8
        assert struct.pack("<4s3L", b"PK\x07\x08", member["CRC"], member["compress_size"], member["file_size"]) in data


def test_a_unicode_path_has_the_checksum_of_the_name(generator):
    for member in members(generator, "file_name=name_with_unicode_path", "checksum_of_original!=stale"):
        checksum = zlib.crc32(member["orig_filename"].encode("cp437"))
        assert dict(records(member["extra"]))[0x7075][:5] == struct.pack("<BL", 1, checksum)


def test_the_comment_is_found_behind_a_zip64_end(generator):
    for data in inputs(generator, "archive_end.archive_comment=present", "zip64_end=all_deferred"):
        comment = read(data)["comment"]
        assert comment
        assert data.endswith(b"\xff" * 12 + struct.pack("<H", len(comment)) + comment)


def test_the_directory_can_be_in_reverse_order(generator):
    for data in inputs(generator, "directory_order=reverse_order"):
        offsets = [member["header_offset"] for member in read(data)["members"]]
        assert offsets == sorted(set(offsets), reverse=True)


def archive_of(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_the_harness_reads_but_does_not_extract_a_name_that_leaves_the_folder():
    result = read(archive_of({"../a": b"1", "b": b"22"}))
    assert [member["data"] for member in result["members"]] == [b"1", b"22"]
    assert result["extracted"]["out"] == {"b": 2}


def test_the_harness_refuses_more_than_its_limit():
    with pytest.raises(zipfile.LargeZipFile):
        read(archive_of({"a": bytes(2**20 + 1)}))
