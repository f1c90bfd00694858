"""A file of each format from a well-known writer, and a reader that raises if anything in it is amiss."""

import io
import logging
import shutil
import warnings
import zipfile
from functools import cache
from pathlib import Path

import pypdf
from elftools.elf.elffile import ELFFile
from mutagen import id3, mp3
from PIL import Image, ImageSequence, PngImagePlugin
from pypdf.generic import ContentStream


def picture(mode="RGB", size=(12, 9)):
    return Image.frombytes("RGB", size, bytes(at * 7 % 251 for at in range(3 * size[0] * size[1]))).convert(mode)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def exif():
    fields = Image.Exif()
    fields[270] = "A description"
    fields[271] = "A maker"
    fields[274] = 1
    return fields


def png():
    texts = PngImagePlugin.PngInfo()
    texts.add_text("Title", "A title")
    texts.add_text("Comment", "A packed comment", zip=True)
    return saved(picture("P").quantize(8), "PNG", pnginfo=texts, transparency=1, dpi=(72, 72), exif=exif())


def gif():
    frames = [picture().quantize(8), picture().rotate(180).quantize(4)]
    return saved(frames[0], "GIF", save_all=True, append_images=frames[1:], loop=0, duration=50, comment=b"A comment")


def jpeg():
    return saved(picture(), "JPEG", exif=exif(), comment=b"A comment", dpi=(72, 72), optimize=True)


def tiff():
    return saved(picture(), "TIFF", compression="tiff_adobe_deflate", description="A description", dpi=(72, 72))


def archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as made:
        made.comment = b"A comment"
        for name, method in (
            ("a.txt", zipfile.ZIP_STORED),
            ("b/c.txt", zipfile.ZIP_DEFLATED),
            ("d", zipfile.ZIP_BZIP2),
        ):
            made.writestr(zipfile.ZipInfo(name), f"The text of {name}\n" * 3, method)
    return file.getvalue()


def song():
    file = io.BytesIO((b"\xff\xfb\x10\x00" + bytes(100)) * 6)
    tags = id3.ID3()
    tags.add(id3.TIT2(encoding=3, text="A title"))
    tags.add(id3.TPE1(encoding=0, text="An artist"))
    tags.add(id3.COMM(encoding=0, lang="eng", text="A comment"))
    tags.add(id3.CHAP(element_id="one", end_time=5, sub_frames=[id3.TIT2(encoding=0, text="A chapter")]))
    tags.save(file, padding=lambda _: 16)
    return file.getvalue()


def program():
    return Path(shutil.which("true")).read_bytes()


def pdf():
    writer = pypdf.PdfWriter()
    for text in (b"One", b"Two"):
        page = writer.add_blank_page(200, 100)
        content = ContentStream(None, writer)
        content.set_data(b"BT 10 10 Td (%s) Tj ET" % text)
        page.replace_contents(content)
    page.compress_content_streams()
    writer.add_metadata({"/Title": "A title"})
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


def read_image(data):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Image.open(io.BytesIO(data)).verify()
        image = Image.open(io.BytesIO(data))
        assert image.width * image.height < 10_000
        for frame in ImageSequence.Iterator(image):
            frame.load()
            dict(frame.getexif())


def read_archive(data):
    with zipfile.ZipFile(io.BytesIO(data)) as opened:
        return {one.filename: opened.read(one) for one in opened.infolist()}


def read_song(data):
    """Mutagen passes over what it cannot read, so the tag must also end where the sound begins."""
    opened = mp3.MP3(io.BytesIO(data))
    assert opened.tags is None or (not opened.tags.unknown_frames and data[opened.tags.size] == 0xFF)
    return opened.tags


def read_program(data):
    sections = list(ELFFile(io.BytesIO(data)).iter_sections())
    assert all(section.name.startswith(".") for section in sections[1:])
    return {section.name: data[section["sh_offset"] :][: section["sh_size"]] for section in sections}


class _Complaints(logging.Handler):
    def emit(self, record):
        raise ValueError(record.getMessage())


def read_pdf(data):
    """pypdf mends wrong offsets and lengths with a warning, which counts as a refusal here."""
    handler = _Complaints()
    logging.getLogger("pypdf").addHandler(handler)
    try:
        reader = pypdf.PdfReader(io.BytesIO(data), strict=True)
        for generation, numbers in list(reader.xref.items()):
            for number in list(numbers):
                if not reader.xref_free_entry.get(generation, {}).get(number):
                    reader.get_object(pypdf.generic.IndirectObject(number, generation, reader))
        for number in list(reader.xref_objStm):
            reader.get_object(number)
        return reader
    finally:
        logging.getLogger("pypdf").removeHandler(handler)


FORMATS = {
    "png": (cache(png), read_image),
    "gif": (cache(gif), read_image),
    "jpeg": (cache(jpeg), read_image),
    "tiff": (cache(tiff), read_image),
    "zip": (cache(archive), read_archive),
    "mp3": (cache(song), read_song),
    "elf": (cache(program), read_program),
    "pdf": (cache(pdf), read_pdf),
}


def is_accepted(name, data):
    try:
        FORMATS[name][1](data)
    except Exception:
        return False
    return True
