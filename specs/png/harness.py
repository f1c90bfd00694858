"""Reads all of a PNG or APNG file with Pillow: every frame, forwards and back, and all metadata."""

import io
import warnings
from typing import Any

from PIL import Image, PngImagePlugin

MOST_PIXELS = 1 << 16
MOST_FRAMES = 64


def _plain(value: Any) -> Any:
    if isinstance(value, PngImagePlugin.iTXt):
        return {"text": str(value), "language": value.lang, "keyword": value.tkey}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | bytes | int | float | None) else str(value)


def _open(data: bytes) -> Any:
    image = Image.open(io.BytesIO(data), formats=["PNG"])
    if image.width * image.height > MOST_PIXELS or getattr(image, "n_frames", 1) > MOST_FRAMES:
        raise OSError(f"this harness reads at most {MOST_FRAMES} frames of {MOST_PIXELS} pixels")
    return image


def _frame(image: Any, number: int) -> dict[str, Any]:
    image.seek(number)
    return {
        "pixels": image.tobytes(),
        "number": image.tell(),
        "mode": image.mode,
        "palette": image.getpalette(None),
        "info": _plain(image.info),
    }


def _contents(data: bytes) -> dict[str, Any]:
    with _open(data) as image:
        image.verify()
    with _open(data) as image:
        result = {
            "size": image.size,
            "mime_type": image.get_format_mimetype(),
            "animated": image.is_animated,
            "default_image": image.default_image,
            "header_info": _plain(image.info),
            "frames": [_frame(image, number) for number in range(image.n_frames)],
            "private_chunks": _plain(image.private_chunks),
        }
        if image.is_animated:
            result["rewound"] = _frame(image, 0)
    # Asked of an image that is not loaded yet, these have to find the chunks behind the pixels themselves.
    with _open(data) as image:
        result["text"] = _plain(image.text)
    with _open(data) as image:
        result["exif"] = _plain(dict(image.getexif()))
        result["merged_exif"] = _plain(image._getexif())
    return result


def read(data: bytes) -> dict[str, Any]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = _contents(data)
    return result | {"warnings": sorted({str(one.message) for one in caught if one.category is UserWarning})}


def rewrite(data: bytes) -> bytes:
    output = io.BytesIO()
    with warnings.catch_warnings(), _open(data) as image:
        warnings.simplefilter("ignore")
        chunks = PngImagePlugin.PngInfo()
        for key, text in image.text.items():
            chunks.add_text(key, text, zip=len(text) % 2 == 1)
        for kind, body, *is_late in image.private_chunks:
            chunks.add(kind, body, bool(is_late))
        image.seek(0)
        kept = {key: image.info[key] for key in ("dpi", "exif") if key in image.info}
        image.save(output, "PNG", save_all=image.is_animated, pnginfo=chunks, **kept)
    return output.getvalue()
