import runpy
from pathlib import Path

import pytest

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/tiff/harness.py"))["read"]
READABLE = ["any_bigtiff_order!=big_mm", "any_spare_plane!=uncompressed"]
ONE_UPRIGHT_PAGE = ["further_pages=single_page", "metadata.orientation=absent", "embedded!=xmp"]


@pytest.fixture(scope="module")
def generator():
    return Generator(resolve("builtin:tiff").model())


def files(generator, *terms):
    return [read(generator.make(Recipe(0, Slice.of([*terms, *READABLE]), index)).data) for index in range(4)]


def pages(generator, *terms):
    return [file["pages"][0] for file in files(generator, *ONE_UPRIGHT_PAGE, *terms)]


def rows(page):
    length = len(page["pixels"]) // page["size"][1]
    return [page["pixels"][at : at + length] for at in range(0, len(page["pixels"]), length)]


@pytest.mark.parametrize(
    ("value", "mode"),
    [("color=bilevel", "1"), ("color=cmyk", "CMYK"), ("color=lab", "LAB"), ("grey=float_grey", "F")],
)
def test_colours_have_their_modes(generator, value, mode):
    assert {page["mode"] for page in pages(generator, value)} == {mode}


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("any_compression=uncompressed", "raw"),
        ("any_compression=packbits", "packbits"),
        ("dictionary_compression=lzw", "tiff_lzw"),
        ("dictionary_compression=deflate", "tiff_adobe_deflate"),
        ("dictionary_compression=xz", "lzma"),
        ("dictionary_compression=zstandard", "zstd"),
    ],
)
def test_every_third_row_decodes_to_zeros(generator, value, name):
    for page in pages(generator, value, "cmyk_samples=cmyk_32", "size=one_tile", "storage=tiles"):
        assert page["info"]["compression"] == name
        assert [any(row) for row in rows(page)] == [row % 3 != 2 for row in range(16)]


@pytest.mark.parametrize(
    "value", ["bilevel_compression=modified_huffman", "t4_coding=two_dimensional", "bilevel_compression=group_4"]
)
def test_fax_rows_decode_in_equal_pairs(generator, value):
    for page in pages(generator, value, "size=one_tile", "storage=tiles"):
        assert rows(page)[::2] == rows(page)[1::2]
        assert len(set(rows(page))) > 4


@pytest.mark.parametrize("container", ["classic=little_endian", "classic=big_endian", "container=bigtiff"])
def test_offsets_lead_to_nested_directories_and_further_pages(generator, container):
    for page in pages(generator, container, "exif_fields.interoperability=present"):
        assert page["exif"]["Interop"] == {1: "R98"}
    for file in files(generator, container, "further_pages=multi_page"):
        assert len(file["pages"]) in (2, 3)


def test_sub_images_are_found(generator):
    for page in pages(generator, "sub_ifds.second_sub_ifd=present"):
        assert [child["size"] for child in page["children"]] == [(1, 1), (1, 1)]
