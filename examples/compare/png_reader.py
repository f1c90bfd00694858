"""A PNG file's default image through Pillow, as the data that read_png.c prints."""

import io

from PIL import Image


def with_pillow(data: bytes) -> dict:
    with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        pixels = image.convert("RGBA").tobytes()
        return {"width": image.width, "height": image.height, "rgba": pixels.hex(" ", 4).split()}
