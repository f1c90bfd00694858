"""Reads all of a TIFF or BigTIFF file with Pillow: every page, forwards and back, sub-images and all fields."""

import io
import tempfile
import warnings
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin, TiffImagePlugin

MOST_PIXELS = 1 << 16
MOST_PAGES = 16
LAYOUT_TAGS = {*range(256, 260), 262, 266, 273, 277, 278, 279, 284, 317, 320, *range(322, 326), 330, 338, 339, 347}
"""They describe how the pixels were stored, which a writer decides anew."""


def _plain(value: Any) -> Any:
    if isinstance(value, TiffImagePlugin.IFDRational):
        return {"numerator": value.numerator, "denominator": value.denominator}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _plain(item) for item in value]
    return value if isinstance(value, str | bytes | int | float | None) else str(value)


class _Stream(io.RawIOBase):
    """A file that is neither on disk nor a BytesIO, which Pillow hands to libtiff in another way."""

    def __init__(self, data: bytes) -> None:
        self._data = io.BytesIO(data)

    def read(self, size: int = -1) -> bytes:
        return self._data.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._data.seek(offset, whence)


def _pixels(image: Any) -> dict[str, Any]:
    fields = getattr(image, "tag_v2", {})  # A sub-image may be a JPEG.
    tile = [fields.get(tag, 1) for tag in (TiffImagePlugin.TILEWIDTH, TiffImagePlugin.TILELENGTH)]
    if any(isinstance(side, int) and side * side > MOST_PIXELS for side in tile):
        raise OSError(f"this harness reads tiles of at most {MOST_PIXELS} pixels")
    return {"pixels": image.tobytes(), "size": image.size, "mode": image.mode, "palette": image.getpalette(None)}


def _exif(image: Any) -> Any:
    exif = image.getexif()
    groups = [ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo]
    if ExifTags.IFD.Interop in exif.get_ifd(ExifTags.IFD.Exif):
        groups.append(ExifTags.IFD.Interop)
    return _plain({group.name: exif.get_ifd(group) for group in groups})


def _page(image: Any, number: int) -> dict[str, Any]:
    image.seek(number)
    return {
        "number": image.tell(),
        "info": _plain(image.info),
        "field_count": len(image.tag_v2),
        "fields": _plain(image.tag_v2.named()),
        "types": dict(image.tag_v2.tagtype),
        "exif": _exif(image),
        "photoshop": image.get_photoshop_blocks(),
        "iptc": _plain(IptcImagePlugin.getiptcinfo(image)),
        "children": [_pixels(child) for child in image.get_child_images()],
    } | _pixels(image)


def _contents(data: bytes) -> dict[str, Any]:
    image: Any
    with Image.open(io.BytesIO(data), formats=["TIFF"]) as image:
        if image.n_frames > MOST_PAGES:
            raise OSError(f"this harness reads at most {MOST_PAGES} pages")
        result: dict[str, Any] = {
            "legacy_fields": _plain(dict(image.tag)),
            "legacy_count": (len(image.tag), len(image.tag.to_v2())),
            "pages": [_page(image, number) for number in range(image.n_frames)],
        }
        if image.is_animated:
            image.seek(0)
            result["rewound"] = _pixels(image)
    stream: Any = _Stream(data)
    with Image.open(stream, formats=["TIFF"]) as image:
        result["streamed"] = _pixels(image)
    if result["pages"][0]["info"]["compression"] != "raw":
        # libtiff reads a real file by itself, through its descriptor.
        with tempfile.TemporaryFile() as file:
            file.write(data)
            with Image.open(file, formats=["TIFF"]) as image:
                result["from_disk"] = _pixels(image)
    return result


def read(data: bytes) -> dict[str, Any]:
    # Pillow's own limit also covers further pages and sub-images. It refuses at twice this number.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = _contents(data)
    finally:
        Image.MAX_IMAGE_PIXELS = limit
    return result | {"warnings": sorted({str(one.message) for one in caught if one.category is UserWarning})}


def rewrite(data: bytes) -> bytes:
    """Without compression: libtiff's encoders kill the process on some kinds of pixel that they do not support."""
    output = io.BytesIO()
    image: Any
    with warnings.catch_warnings(), Image.open(io.BytesIO(data), formats=["TIFF"]) as image:
        warnings.simplefilter("ignore")
        fields = {tag: value for tag, value in image.tag_v2.items() if tag not in LAYOUT_TAGS}
        is_big = data[2:4] in (b"+\0", b"\0+")
        image.save(output, "TIFF", save_all=image.is_animated, compression="raw", tiffinfo=fields, big_tiff=is_big)
    return output.getvalue()
