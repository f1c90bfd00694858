"""The values of a bundled spec that a file shows in its headers and in the names of its records.

A spec has many more, about choices that the bytes do not tell. A file gets none of those.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from compas_ci.features.model import Values
from compas_ci.samples.formats.outline import Order
from compas_ci.samples.formats.pdf import Pdf, is_pdf
from compas_ci.samples.formats.records import Records
from compas_ci.spec.locate import BUILTIN

K = TypeVar("K")


class _File:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.records = Records(data).outline.records
        self.names = {one.shape.decode() for one in self.records}

    def contents(self, name: str) -> list[bytes]:
        return [self.data[slice(*one.inside)] for one in self.records if one.shape.decode() == name]

    def wholes(self, name: str) -> list[bytes]:
        return [self.data[one.start : one.end] for one in self.records if one.shape.decode() == name]

    def having(self, values: Mapping[str, str]) -> Iterator[str]:
        """`values` has those that a record of each name shows."""
        return (value for name, some in values.items() if name in self.names for value in some.split())

    def options(self, features: Mapping[str, str]) -> Iterator[str]:
        return (_option(feature, name in self.names) for name, feature in features.items())


def _option(feature: str, is_there: object) -> str:
    return f"{feature}={'present' if is_there else 'absent'}"


def _side(feature: str, sides: Mapping[K, str], key: K) -> str:
    """A key that is not listed gives a value that no spec has."""
    return f"{feature}={sides.get(key)}"


def _png(file: _File) -> Iterator[str]:
    depths = {1: "one_bit", 2: "two_bits", 4: "four_bits", 8: "eight_bits", 16: "sixteen_bits"}
    colors = {0: "grey", 2: "truecolor", 3: "palette", 4: "grey_alpha", 6: "truecolor_alpha"}
    is_animated = "acTL" in file.names
    yield "animation=animated" if is_animated else "animation=still"
    for header in (one for one in file.contents("IHDR") if len(one) == 13):
        color = colors.get(header[9])
        yield f"color={color}"
        yield _side(f"{color}_depth", depths, header[8])
        if not is_animated:
            yield _side("interlace", {0: "sequential", 1: "adam7"}, header[12])
        keys = {"grey": "grey.grey_key", "truecolor": "truecolor.rgb_key", "palette": "palette.alphas"}
        yield _option(keys.get(color or "", ""), "tRNS" in file.names)
    ancillary = {"cHRM": "chromaticities", "eXIf": "exif", "gAMA": "gamma", "pHYs": "physical_size", "tIME": "time"}
    yield from file.options({name: f"ancillary.{feature}" for name, feature in ancillary.items()})
    texts = {"tEXt": "text", "zTXt": "compressed_text", "iTXt": "international_text"}
    for name, side in texts.items():
        for text in file.contents(name):
            is_metadata = text.startswith((b"XML:com.adobe.xmp\0", b"Raw profile type exif\0"))
            yield f"free_chunk={'embedded_metadata' if is_metadata else side}"
    for control in (one for one in file.contents("fcTL") if len(one) == 26):
        yield _side("dispose", {0: "keep", 1: "background", 2: "previous"}, control[24])
        yield _side("blend", {0: "source", 1: "over"}, control[25])


def _gif(file: _File) -> Iterator[str]:
    images = file.wholes("image")
    is_new = file.data.startswith(b"GIF89a")
    yield "version=gif89a" if is_new else "version=gif87a"
    yield "global_table=global_colors" if "global colors" in file.names else "global_table=no_table"
    if is_new and images:
        yield "animation=animated" if len(images) > 1 else "animation=still"
    for image in images:
        yield "interlace=interlaced" if image[9] & 0x40 else "interlace=sequential"
        yield "local_table=local_colors" if image[9] & 0x80 else "local_table=no_table"
    for control in (one for one in file.contents("graphic control") if len(one) == 5):
        yield _side("disposal", {0: "unspecified", 1: "keep", 2: "background", 3: "previous"}, control[1] >> 2 & 7)
        yield "transparency=transparent" if control[1] & 1 else "transparency=opaque"
    yield from file.having({"comment": "special_block=comment", "plain text": "other_block=text_block"})


def _jpeg(file: _File) -> Iterator[str]:
    frame = next((one for one in file.records if one.shape.startswith(b"SOF")), None)
    processes = {
        "SOF0": "coding=dct process=baseline",
        "SOF1": "coding=dct process=extended",
        "SOF2": "coding=dct process=progressive",
        "SOF3": "coding=lossless",
        "SOF9": "coding=dct process=arithmetic arithmetic_process=arithmetic_sequential",
        "SOF10": "coding=dct process=arithmetic arithmetic_process=arithmetic_progressive",
    }
    if frame:
        yield from processes.get(frame.shape.decode(), "").split()
        if frame.shape != b"SOF3" and file.data.startswith(b"\1", frame.inside[0] + 5):
            yield "color=grey"
    yield from file.having({"COM": "misc=comment"})
    has_several = any(one.startswith(b"MPF\0") for one in file.contents("APP2"))
    yield "file=multi_picture" if has_several else "file=single_picture"
    marks = {"exif": ("APP1", b"Exif\0"), "xmp": ("APP1", b"http://ns.adobe.com/xap"), "photoshop": ("APP13", b"Photo")}
    for feature, (name, mark) in marks.items() if not has_several else ():
        yield _option(f"metadata.{feature}", any(one.startswith(mark) for one in file.contents(name)))


def _tiff(file: _File) -> Iterator[str]:
    order: Order = "little" if file.data.startswith(b"II") else "big"
    is_big = b"+" in file.data[2:4]
    yield from ["container=bigtiff"] if is_big else ["container=classic", f"classic={order}_endian"]
    yield from file.having({"TileOffsets": "storage=tiles", "SubIFDs": "directories=sub_ifds"})
    methods = {
        3: "bilevel_compression=group_3",
        4: "bilevel_compression=group_4",
        5: "dictionary_compression=lzw",
        6: "image=old_style_jpeg",
        8: "dictionary_compression=deflate",
        32946: "dictionary_compression=legacy_deflate",
        34925: "dictionary_compression=xz",
        50000: "dictionary_compression=zstandard",
    }
    for value in file.contents("Compression"):
        yield methods.get(int.from_bytes(value[:2], order), "")
    for value in file.contents("PhotometricInterpretation"):
        yield _side("color", {2: "rgb", 3: "palette", 5: "cmyk", 8: "lab"}, int.from_bytes(value[:2], order))


def _zip(file: _File) -> Iterator[str]:
    for entry in file.wholes("directory entry"):
        flags = int.from_bytes(entry[8:10], "little")
        name = entry[46 : 46 + int.from_bytes(entry[28:30], "little")]
        is_link = entry[5] == 3 and entry[41] >> 4 == 0xA
        yield "entry=symbolic_link" if is_link else "entry=directory" if name.endswith(b"/") else "entry=file"
        if not is_link and not name.endswith(b"/"):
            yield _side("compression", {0: "stored", 8: "deflate", 12: "bzip2", 14: "lzma"}, entry[10])
            yield "encryption=traditional" if flags & 1 else "encryption=unencrypted"
            yield "" if flags & 8 else "data_descriptor=no_descriptor"
    yield "end_record=zip64_end" if "ZIP64 end of directory" in file.names else "end_record=classic_end"
    yield _option("archive_end.archive_comment", any(file.contents("end of directory")))


def _mp3(file: _File) -> Iterator[str]:
    tags = [one.shape.decode() for one in file.records if one.shape.startswith(b"ID3v2.")]
    sides = {(): "no_id3v2", ("ID3v2.2",): "id3v2_2", ("ID3v2.3",): "id3v2_3", ("ID3v2.4",): "id3v2_4"}
    yield "leading_tag=two_tags" if len(tags) > 1 else _side("leading_tag", sides, tuple(tags))
    frames = {
        "APIC": "text_frame=picture",
        "COMM": "text_frame=comment",
        "GEOB": "text_frame=encapsulated_object",
        "SYLT": "text_frame=synchronised_lyrics",
        "TXXX": "text_frame=user_text",
        "USLT": "text_frame=lyrics",
        "WXXX": "text_frame=user_url",
        "POPM": "binary_kind=popularimeter",
        "PRIV": "v23_binary_kind=private",
        "UFID": "binary_kind=unique_identifier",
        "CHAP": "chapter_kind=chapter",
        "CTOC": "chapter_kind=table_of_contents",
    }
    yield from file.having(frames)
    audio = file.wholes("audio frame")
    if len(audio) > 1:
        yield _side("channel_mode", {0: "stereo", 1: "joint_stereo", 2: "dual_channel", 3: "mono"}, audio[0][3] >> 6)
        if audio[0][1] & 6 == 2:  # Layer 3.
            yield "protection=no_crc" if audio[0][1] & 1 else "protection=crc"


def _elf(file: _File) -> Iterator[str]:
    header = file.data[:20].ljust(20, b"\0")
    machines = {3: "i386", 8: "mips", 20: "powerpc", 21: "powerpc64", 22: "s390x", 40: "arm", 43: "sparc64"}
    machines |= {62: "x86_64", 183: "aarch64", 243: "riscv", 247: "bpf", 258: "loongarch"}
    machine = machines.get(int.from_bytes(header[18:], "big" if header[5] == 2 else "little"))
    yield f"architecture={machine}"
    # The spec has these choices only for the machines that leave them open.
    if machine in ("x86_64", "mips", "riscv"):
        yield _side("elf_class", {1: "elf32", 2: "elf64"}, header[4])
    if machine in ("arm", "aarch64", "mips", "powerpc64", "bpf"):
        yield _side("byte_order", {1: "little", 2: "big"}, header[5])
    yield from file.having({".dynsym": "symtab=dynamic", ".gnu_debuglink": "section=debug_link"})
    if ".dynsym" in file.names:
        hashes = {(True, True): "both_hashes", (True, False): "gnu_hash", (False, True): "sysv_hash"}
        yield _side("hash_tables", hashes, (".gnu.hash" in file.names, ".hash" in file.names))


_PDF_WORDS = {
    rb"/FlateDecode": "filter=flate",
    rb"/LZWDecode": "filter=lzw",
    rb"/ASCII85Decode": "filter=ascii85",
    rb"/ASCIIHexDecode": "filter=ascii_hex",
    rb"/RunLengthDecode": "filter=run_length",
    rb"/Encrypt\b": "special=encrypted",
    rb"/AcroForm\b": "catalog_part=form",
    rb"/PageLabels\b": "catalog_part=page_labels",
    rb"/EmbeddedFiles\b": "navigation=attachments",
    rb"/Subtype\s*/Link\b": "annotation=link",
    rb"/Subtype\s*/Type3\b": "simple_font=type3_font",
    rb"/Subtype\s*/Type0\b": "page_content=composite_text",
    rb"/CCITTFaxDecode": "image=fax_image",
    rb"/JPXDecode": "image=jpeg2000_image",
}


def _pdf(data: bytes) -> Iterator[str]:
    """From the dictionaries, also those inside object streams."""
    pdf = Pdf(data)
    hidden = [one.content for one in pdf.streams if b"/ObjStm" in data[slice(*one.dictionary)]]
    text = b"".join([pdf.syntax, *(view.data for view in (pdf.views() if hidden else ()) if view.span in hidden)])
    yield from (value for pattern, value in _PDF_WORDS.items() if re.search(pattern, text))
    kinds = {b"/XRefStm": "hybrid", b"/ObjStm": "object_streams", b"/XRef": "xref_stream", b"xref": "xref_table"}
    yield f"cross_reference={next((side for word, side in kinds.items() if word in text), None)}"
    is_updated = text.count(b"startxref") > 1 + (b"/Linearized" in text) + (b"/XRefStm" in text)
    yield "revisions=incremental_update" if is_updated else "revisions=one_revision"


_HTML_WORDS = {
    rb"(?s)\A(?!.*xmlns).*?<!doctype\s+html\s*>": "document=html5",
    rb"//DTD HTML 4": "document=html4",
    rb"//DTD XHTML": "document=xhtml",
    rb"<pre[\s>]": "block=preformatted",
    rb"<svg[\s>]": "foreign_element=svg",
    rb"<math[\s>]": "foreign_element=mathml",
    rb"<template[\s>]": "normal_element=template",
    rb"<iframe[\s>]": "raw_element=iframe",
    rb"<textarea[\s>]": "raw_element=textarea",
    rb"<noscript[\s>]": "metadata=noscript",
}


def _html(data: bytes) -> Iterator[str]:
    return (value for pattern, value in _HTML_WORDS.items() if re.search(pattern, data, re.IGNORECASE))


_TELLERS: dict[str, Callable[[_File], Iterator[str]]] = {
    "png": _png,
    "gif": _gif,
    "jpeg": _jpeg,
    "tiff": _tiff,
    "zip": _zip,
    "mp3": _mp3,
    "elf": _elf,
}


def told_values(spec: str, data: bytes) -> set[str]:
    """`spec` is a name such as `builtin:png`. The set may have strings that are no values."""
    name = spec.removeprefix(BUILTIN)
    if name == "html":
        return set(_html(data))
    if name == "pdf":
        return set(_pdf(data)) if is_pdf(data) else set()
    return set(_TELLERS[name](_File(data))) if Records(data).format == name else set()


def told_mask(model: Values, data: bytes) -> int:
    """For any other spec than a bundled one, no value."""
    return model.mask(told_values(model.name, data) & model.bit.keys()) if model.name.startswith(BUILTIN) else 0
