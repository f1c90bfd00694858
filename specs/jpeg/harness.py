"""Reads all of a JPEG or MPO file with Pillow: every picture, thumbnails, a scaled draft and all metadata."""

import io
import pickle
import warnings
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin, JpegImagePlugin, MpoImagePlugin, TiffImagePlugin

MOST_PIXELS = 1 << 16
MOST_FRAMES = 16
LOSSLESS_FRAME = b"\xff\xc3"


def _plain(value: Any) -> Any:
    if isinstance(value, TiffImagePlugin.IFDRational):
        return {"numerator": value.numerator, "denominator": value.denominator}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | bytes | int | float | None) else str(value)


def _open(data: bytes) -> Any:
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    if getattr(image, "n_frames", 1) > MOST_FRAMES:
        raise OSError(f"this harness reads at most {MOST_FRAMES} pictures")
    return image


def _pixels(image: Any) -> dict[str, Any]:
    return {"size": image.size, "mode": image.mode, "pixels": image.tobytes()}


def _exif(image: Any) -> Any:
    exif = image.getexif()
    groups = [ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo, ExifTags.IFD.IFD1]
    if ExifTags.IFD.Exif in exif and exif.get_ifd(ExifTags.IFD.Exif):
        groups += [ExifTags.IFD.Interop, ExifTags.IFD.MakerNote]
    found = {group.name: exif.get_ifd(group) for group in groups}
    return _plain(found | {"IFD0": dict(exif), "merged": image._getexif()})


def _frame(image: Any, number: int) -> dict[str, Any]:
    image.seek(number)
    return {
        "number": image.tell(),
        "info": _plain(image.info),
        "segments": list(image.applist),
        "components": list(image.layer),
        "sampling": JpegImagePlugin.get_sampling(image),
        "quantization": image.quantization,
        "exif": _exif(image),
        "iptc": _plain(IptcImagePlugin.getiptcinfo(image)),
        # Pillow gives a picture without Exif that of the one before, whose thumbnail it then cannot find.
        "thumbnails": [_pixels(child) for child in image.get_child_images()] if "exif" in image.info else [],
    } | _pixels(image)


def _contents(data: bytes) -> dict[str, Any]:
    with _open(data) as image:
        result = {
            "format": image.format,
            "index": _plain(image._getmp()),
            "frames": [_frame(image, number) for number in range(getattr(image, "n_frames", 1))],
            "pickled_components": pickle.loads(pickle.dumps(image)).layer,
        }
    if result["format"] == "MPO":
        with MpoImagePlugin.MpoImageFile(io.BytesIO(data)) as image:
            image.seek(image.n_frames - 1)
            image.seek(0)
            result["rewound"] = _pixels(image)
    with _open(data) as image:
        # Pillow cannot load a scaled draft of a lossless frame.
        if LOSSLESS_FRAME not in data:
            result["draft_box"] = image.draft("L", (max(image.width // 2, 1), max(image.height // 2, 1)))
            result["draft"] = _pixels(image)
    return result


def read(data: bytes) -> dict[str, Any]:
    # Pillow's own limit also covers thumbnails and further pictures. It refuses at twice this number.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS // 2
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = _contents(data)
    finally:
        Image.MAX_IMAGE_PIXELS = limit
    return result | {"warnings": sorted({str(one.message) for one in caught if one.category is UserWarning})}


def rewrite(data: bytes) -> bytes:
    output = io.BytesIO()
    with warnings.catch_warnings(), _open(data) as image:
        warnings.simplefilter("ignore")
        kept = {key: image.info[key] for key in ("dpi", "icc_profile", "xmp", "progressive") if key in image.info}
        if "exif" in image.info:
            kept["exif"] = image.getexif()
        if image.format == "MPO":
            image.save(output, "MPO", save_all=True, **kept)
        else:
            image.save(output, "JPEG", quality="keep", **kept)
    return output.getvalue()
