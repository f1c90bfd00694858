"""Files of the bundled formats, taken apart by their records. A second reader judges the repairs."""

import io
import zipfile
import zlib
from functools import cache
from random import Random

import pytest
from PIL import Image

from compas_ci.findings.paring import reduce_parts
from compas_ci.findings.previews import preview
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice
from compas_ci.samples import binary_edits, part_edits
from compas_ci.samples.cutting import cut
from compas_ci.samples.editing import edited
from compas_ci.samples.formats.spec_labels import told_mask, told_values
from compas_ci.samples.material import Draw, Material
from compas_ci.samples.structure import Structure
from tests.inputs.real_files import (
    FORMATS,
    is_accepted,
    read_archive,
    read_image,
    read_pdf,
    read_program,
    read_song,
)
from tests.support import Repo


def real(name):
    return FORMATS[name][0]()


def record(data, shape, number=0):
    return sorted({part for sort in cut(data).groups for part in sort if part.shape == shape})[number]


def rewritten(data, old, new):
    at = data.index(old)
    return cut(data).replace(at, at + len(old), new)


def opened(data):
    read_image(data)
    image = Image.open(io.BytesIO(data))
    image.load()
    return image


@cache
def generator(name):
    return resolve(f"builtin:{name}").generator()


def generated(name, count, *values):
    return [generator(name).make(Recipe(1, Slice(values), index)) for index in range(count)]


@pytest.mark.parametrize(
    ("name", "word", "expected"),
    [
        ("png", b"A title", "tEXt"),
        ("png", b"A maker", "tag 271 value"),
        ("gif", b"A comment", "comment"),
        ("jpeg", b"A comment", "COM"),
        ("tiff", b"A description", "ImageDescription value"),
        ("zip", b"The text", "entry"),
        ("mp3", b"A chapter", "TIT2"),
        ("elf", b".shstrtab", ".shstrtab"),
        ("pdf", b"A title", "/Title"),
        ("pdf", b"endobj", "object 1"),
    ],
)
def test_the_record_at_an_offset_has_a_name(name, word, expected):
    assert cut(real(name)).name_at(real(name).index(word)) == expected


@pytest.mark.parametrize("name", FORMATS)
def test_the_tokens_are_all_the_bytes_in_order(name):
    assert b"".join(real(name)[start:end] for start, end in cut(real(name)).tokens) == real(name)


@pytest.mark.parametrize("new", [b"B", b"A much longer one " * 9])
@pytest.mark.parametrize(
    ("name", "old", "read"),
    [
        ("png", b"title", lambda data: opened(data).text["Title"]),
        ("png", b"description", lambda data: opened(data).getexif()[270]),
        ("gif", b"comment", lambda data: opened(data).info["comment"].decode()),
        ("jpeg", b"description", lambda data: opened(data).getexif()[270]),
        ("tiff", b"escription", lambda data: opened(data).tag_v2[270]),
        ("zip", b"text", lambda data: read_archive(data)["a.txt"].decode()),
        ("zip", b"b/c", lambda data: " ".join(read_archive(data))),
        ("mp3", b"chapter", lambda data: read_song(data)["CHAP:one"].sub_frames["TIT2"].text[0]),
        ("elf", b"GLIBC", lambda data: read_program(data)[".dynstr"].decode()),
        ("pdf", b"title", lambda data: read_pdf(data).metadata.title),
        ("pdf", b"One", lambda data: read_pdf(data).pages[0].get_contents().get_data().decode()),
    ],
)
def test_a_text_of_another_size_is_read_back(name, old, read, new):
    new += b"___"  # A TIFF value of four bytes or fewer would have to move into its entry.
    assert read(rewritten(real(name), old, new)) == read(real(name)).replace(old.decode(), new.decode(), 1)


def test_a_view_is_packed_again():
    text, pixels = cut(real("png")).views()
    assert opened(text.put(b"Other words")).text["Comment"] == "Other words"
    assert set(opened(pixels.put(bytes(len(pixels.data)))).tobytes()) == {0}
    for view, name in zip(cut(real("zip")).views(), ("b/c.txt", "d"), strict=True):
        assert read_archive(view.put(b"new " * 99)) == read_archive(real("zip")) | {name: b"new " * 99}
    (content,) = cut(real("pdf")).views()
    assert read_pdf(content.put(b"q Q " * 99)).pages[1].get_contents().get_data() == b"q Q " * 99


def test_image_data_in_several_chunks_is_one_view():
    (made,) = generated("png", 1, "idat_split=several_chunks", "animation=still", "ancillary.free=absent")
    view = cut(made.data).views()[-1]
    assert opened(view.put(view.data)).tobytes() == opened(made.data).tobytes()


def test_ordinary_edits_reach_packed_content():
    draw = Draw(Material(words=[b"MARK"]), Random(1))
    children = (edited(real("zip"), draw) for _ in range(400))
    contents = [read_archive(child).get("b/c.txt", b"") for child in children if is_accepted("zip", child)]
    assert any(b"MARK" in content for content in contents)


def test_a_dropped_entry_leaves_the_directory():
    entry = record(real("zip"), b"entry", 1)
    shorter = cut(real("zip")).replace(entry.start, entry.end, b"")
    assert list(read_archive(shorter)) == ["a.txt", "d"]
    assert shorter[-23:-19] == b"\2\0\2\0"


def test_entries_are_found_again_after_they_changed_places():
    first, second = (record(real("zip"), b"entry", number) for number in (0, 1))
    swapped = real("zip")[second.start : second.end] + real("zip")[first.start : first.end]
    assert read_archive(cut(real("zip")).replace(first.start, second.end, swapped)) == read_archive(real("zip"))


def test_an_empty_entry_can_be_filled():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as made:
        made.writestr("packed", "", zipfile.ZIP_DEFLATED)
    assert read_archive(cut(file.getvalue()).views()[0].put(b"text")) == {"packed": b"text"}


def test_a_repeated_frame_stands_beside_the_first():
    frame = record(real("mp3"), b"TPE1")
    text = real("mp3")[frame.start : frame.end]
    for edit in ((frame.start, frame.end, text * 2), (frame.end, frame.end, text), (frame.start, frame.start, text)):
        longer = cut(real("mp3")).replace(*edit)
        assert text * 2 in longer and read_song(longer).size == read_song(real("mp3")).size + len(text)


def test_a_wrong_checksum_stays_wrong_and_an_edited_length_stays_as_edited():
    chunk = record(real("png"), b"tEXt")
    broken = cut(real("png")).replace(chunk.end - 4, chunk.end, b"ZZZZ")
    assert b"A tttleZZZZ" in rewritten(broken, b"title", b"tttle")
    assert cut(real("png")).replace(chunk.start, chunk.start + 4, b"\0\0\0\1")[chunk.start :].startswith(b"\0\0\0\1")


def test_the_groups_of_a_pdf_are_its_own():
    data = b"%PDF-1.4\n1 0 obj\n<</A[1 2 0 R (a>>\\))]/B<</C<ff>>>>>\nendobj\n"
    found = {(part.shape, data[slice(*part.inside)]) for sort in cut(data).groups for part in sort}
    assert {(b"/A", b"[1 2 0 R (a>>\\))]"), (b"element", b"2 0 R"), (b"string", b"a>>\\)"), (b"<<", b"/C<ff>")} <= found
    assert [data[slice(*span)] for span in cut(data).tokens][9:13] == [b"<<", b"/A", b"[", b"1"]


def test_a_dropped_object_is_free():
    info = record(real("pdf"), b"obj")
    reader = read_pdf(cut(real("pdf")).replace(info.start, info.end, b""))
    assert len(reader.pages) == 2 and reader.xref_free_entry[1][1]


@pytest.mark.parametrize(
    "values",
    [
        ("cross_reference=xref_table", "revisions=incremental_update", "length=indirect_length"),
        ("cross_reference=xref_stream", "revisions=incremental_update"),
        ("cross_reference=object_streams",),
    ],
)
def test_cross_references_of_other_kinds_are_repaired(values):
    valid = [made.data for made in generated("pdf", 10, "document=ordinary", *values) if is_accepted("pdf", made.data)]
    longer = [rewritten(data, b"obj", b"obj" + b" " * 900) for data in valid]
    # A predictor inside a chain of filters is beyond us.
    assert len(valid) >= 3 and sum(is_accepted("pdf", data) for data in longer) >= len(valid) - 1
    assert not any(is_accepted("pdf", data.replace(b"obj", b"obj" + b" " * 900, 1)) for data in valid)


def test_the_index_of_an_object_stream_is_repaired():
    files = (made.data for made in generated("pdf", 12, "document=ordinary", "cross_reference=object_streams"))
    views = [view for data in files if is_accepted("pdf", data) for view in cut(data).views()]
    longer = [view.put(view.data.replace(b"<<", b"<</Added 1 ", 1)) for view in views if b"/Catalog" in view.data]
    assert longer and all(read_pdf(data).root_object["/Type"] == "/Catalog" for data in longer)


class Unrepaired(Structure):
    def __init__(self, structure):
        super().__init__(structure.data)
        self.tokens = structure.tokens
        self.groups = structure.groups


SIZE_EDITS = [part_edits.drop, part_edits.repeat, part_edits.copy, part_edits.insert_word, binary_edits.resize]


def accepted_shares(name, count):
    """Of the same edits, repaired and not. docs/figures.md has them for a `count` of 500."""
    shares = []
    for structure in (cut(real(name)), Unrepaired(cut(real(name)))):
        draws = (Draw(Material(words=[b"word", b" ", b"0"]), Random(seed)) for seed in range(count))
        children = [draw.one(SIZE_EDITS)(structure, draw) for draw in draws]
        shares.append(sum(is_accepted(name, child) for child in children) / count)
    return shares


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"gif", "jpeg"}))
def test_more_edits_are_accepted_with_repair(name):
    """Pillow skips stray bytes between the records of GIF and JPEG, so it does not tell there."""
    repaired, unrepaired = accepted_shares(name, 30 if name == "elf" else 100)
    assert repaired > unrepaired


@pytest.mark.parametrize("name", FORMATS)
def test_any_edit_of_a_damaged_file_gives_bytes(name):
    starts = [made.data for made in generated(name, 12) if len(made.data) < 4000]
    draw = Draw(Material(donors=starts), Random(1))
    for data in starts:
        for _ in range(12):
            data = edited(data, draw)
            structure = cut(data)
            assert all(0 <= part.start <= part.end <= len(data) for sort in structure.groups for part in sort)
            assert isinstance(preview(data), str)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("png", "color=palette palette.alphas=present free_chunk=compressed_text ancillary.gamma=absent"),
        ("gif", "animation=animated special_block=comment version=gif89a"),
        ("jpeg", "process=baseline metadata.exif=present misc=comment"),
        ("tiff", "color=rgb dictionary_compression=deflate classic=little_endian"),
        ("zip", "compression=stored compression=bzip2 archive_end.archive_comment=present"),
        ("mp3", "leading_tag=id3v2_4 chapter_kind=chapter channel_mode=stereo"),
        ("elf", "symtab=dynamic"),
        ("pdf", "cross_reference=xref_table filter=flate revisions=one_revision"),
    ],
)
def test_a_file_gets_the_labels_that_it_shows(name, expected):
    model = generator(name).model
    assert set(expected.split()) <= set(model.labels(told_mask(model, real(name))))
    assert told_mask(model, b"other data") == 0
    usual = {"zip": ["archive=ordinary"], "pdf": ["document=ordinary"], "elf": ["target=any_machine"]}
    pairs = [(told_mask(model, made.data), made.mask) for made in generated(name, 20, *usual.get(name, ()))]
    assert sum((told & ~true).bit_count() for told, true in pairs) <= 0.05 * sum(told.bit_count() for told, _ in pairs)


def test_reducing_drops_whole_records():
    def fails(data):
        return is_accepted("png", data) and "transparency" in opened(data).info

    rows = preview(reduce_parts(real("png"), fails)).splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["IHDR", "tRNS", "IDAT", "IEND"]


def test_reducing_goes_into_packed_content():
    def fails(data):
        return is_accepted("zip", data) and any(b"of b/c" in text for text in read_archive(data).values())

    (text,) = read_archive(reduce_parts(real("zip"), fails)).values()
    assert len(text) <= 24


def test_a_reduced_pdf_keeps_its_cross_references():
    def fails(data):
        return is_accepted("pdf", data) and b"/MediaBox" in data

    assert len(reduce_parts(real("pdf"), fails)) < len(real("pdf")) / 2


def test_a_page_gets_the_labels_that_it_shows():
    page = b"<!DOCTYPE html><PRE>a</PRE><svg></svg>"
    assert told_values("builtin:html", page) == {"document=html5", "block=preformatted", "foreign_element=svg"}


CHUNK_READER = """\
import zlib


def read(data):
    at = 8
    chunks = {}
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4], "big")
        if zlib.crc32(data[at + 4 : end]).to_bytes(4, "big") != data[end : end + 4]:
            raise ValueError("checksum")
        chunks[data[at + 4 : at + 8]] = data[at + 8 : end]
        at = end + 4
    if b"prIv" in chunks:
        return len(chunks[b"prIv"])
"""


def test_a_run_edits_a_seed_behind_its_checksums(tmp_path):
    """Only the seed has this chunk, so no input of the spec can show the fault."""
    repo = Repo.create(tmp_path / "repo")
    last = record(real("png"), b"IEND").start
    repo.write("seeds/one.png", real("png")[:last] + b"\0\0\0\4prIvtext" + zlib.crc32(b"prIvtext").to_bytes(4))
    repo.write("reader.py", CHUNK_READER)
    subject = "spec: builtin:png, seeds: [seeds], harness: 'reader.py:read', sources: [reader.py]"
    repo.write("compas.yml", f"subjects:\n  chunks: {{{subject}, rejects: [ValueError]}}\n")
    repo.commit()
    repo.edit('return len(chunks[b"prIv"])', 'return len(chunks[b"prIv"]) + 0 * chunks[b"prIv"][3]', "reader.py")
    finding = repo.run(status=1, inputs=1500)["findings"][0]
    assert finding["kind"] == "crash" and finding["size"] == 8 + 12
    assert finding["preview"].splitlines()[1] == "prIv «at fault»"
