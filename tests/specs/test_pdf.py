import hashlib
import io
import re
import runpy
from pathlib import Path

import pytest
from pypdf import PdfReader
from pypdf.errors import PdfReadError

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/pdf/harness.py"))["read"]

ONE_ATTACHMENT = ("navigation=attachments", "attachment_nodes=one_file", "file_parameters=described_file")


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:pdf").model())


def inputs(generator, *terms, count=3):
    return [generator.make(Recipe(0, Slice.of(terms), index)).data for index in range(count)]


def assert_checksums_hold(files):
    for data in files:
        (attachment,) = read(data, strict=True)["attachment_list"]
        assert attachment["size"] == len(attachment["content"])
        assert hashlib.md5(attachment["content"]).hexdigest().encode() in data


def attachment_files(generator, *terms):
    """Files whose only stream is an attachment."""
    only = ("kids=one_page", "page_content=blank_page", "catalog_part=no_part", "annotations=none_but_widgets")
    return inputs(generator, *ONE_ATTACHMENT, *only, "cross_reference=xref_table", *terms)


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("flate", b"/FlateDecode"),
        ("lzw", b"/LZWDecode"),
        ("run_length", b"/RunLengthDecode"),
        ("ascii_hex", b"/ASCIIHexDecode"),
        ("ascii85", b"/ASCII85Decode"),
    ],
)
@pytest.mark.parametrize("content", ["long_file", "zero_filled_file"])
def test_each_filter_gives_the_content_back(generator, value, name, content):
    files = attachment_files(generator, "coding=single_filter", f"filter={value}", f"file_content={content}")
    assert all(name in data for data in files)
    assert_checksums_hold(files)


@pytest.mark.parametrize(
    "predictor", ["tiff_predictor", "png_sub", "png_up", "png_average", "png_paeth", "png_optimum"]
)
def test_each_predictor_gives_the_content_back(generator, predictor):
    assert_checksums_hold(attachment_files(generator, f"predictor={predictor}", "file_content=long_file"))


def test_a_chain_is_undone_in_order(generator):
    assert_checksums_hold(attachment_files(generator, "coding=filter_chain"))


@pytest.mark.parametrize("form", ["xref_table", "xref_stream", "object_streams", "hybrid"])
def test_offsets_need_no_repair_after_an_update(generator, caplog, form):
    for data in inputs(generator, f"cross_reference={form}", "update=replaced_page", "page_content=simple_text"):
        assert data.count(b"startxref") > 1
        assert read(data)["pages"][0]["operations"]
        assert bool(PdfReader(io.BytesIO(data)).xref_objStm) == (form in ("object_streams", "hybrid"))
    assert not [record for record in caplog.records if record.name == "pypdf._reader"]


@pytest.mark.parametrize("cipher", ["rc4_40", "rc4_128", "crypt_filter", "identity_strings"])
def test_encrypted_files_open_with_either_password(generator, cipher):
    (data,) = inputs(generator, f"encryption={cipher}", "page_content=simple_text", count=1)
    result = read(data)
    assert re.fullmatch("[a-z]+", result["information"]["title"])
    assert b"BT" in [operator for _, operator in result["pages"][0]["operations"]]
    assert PdfReader(io.BytesIO(data)).decrypt("compas").name == "OWNER_PASSWORD"


def test_outline_items_are_linked_to_their_children(generator):
    for data in inputs(generator, "subitems=with_children"):
        children = [item for item in read(data)["outline"] if isinstance(item, list)]
        assert children[0][0][0]["title"] == "child"


def test_widgets_are_on_the_first_page(generator):
    for data in inputs(generator, "field_type=radio_group"):
        assert [0] in read(data)["form"]["pages"]


@pytest.mark.parametrize(("image", "size"), [("fax_image", (8, 3)), ("jpeg_image", (4, 3)), ("jpeg2000_image", (4, 3))])
def test_coded_images_decode(generator, image, size):
    for data in inputs(generator, f"image={image}", count=2):
        ((_, (_, found, pixels, _)),) = read(data)["pages"][0]["images"]
        assert found == size
        assert len(set(pixels)) == 1


def test_a_huge_image_is_refused(generator):
    (data,) = inputs(generator, "image=jpeg_image", "cross_reference=xref_table", count=1)
    with pytest.raises(PdfReadError, match="at most"):
        read(data.replace(b"/Subtype/Image/Height 3", b"/Height 999999999999999"))
