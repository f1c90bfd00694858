"""Reads all of a GIF file with Pillow: every frame and its metadata, under each loading strategy."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PIL import GifImagePlugin, Image, ImageSequence

MOST_PIXELS = 1 << 16
MOST_FRAMES = 64


@contextmanager
def _opened(data: bytes, strategy: GifImagePlugin.LoadingStrategy) -> Iterator[Any]:
    """Any frame can enlarge the image, so the limit on pixels is left to Pillow's own check."""
    before = GifImagePlugin.LOADING_STRATEGY, Image.MAX_IMAGE_PIXELS
    # Pillow refuses an image at twice its limit.
    GifImagePlugin.LOADING_STRATEGY, Image.MAX_IMAGE_PIXELS = strategy, MOST_PIXELS // 2
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(io.BytesIO(data), formats=["GIF"]) as image:
                yield image
    finally:
        GifImagePlugin.LOADING_STRATEGY, Image.MAX_IMAGE_PIXELS = before


def _frame(image: Any) -> dict[str, Any]:
    image.load()  # The mode is final only after this.
    return {
        "pixels": image.tobytes(),
        "number": image.tell(),
        "mode": image.mode,
        "size": image.size,
        "palette": bytes(image.getpalette(None) or ()),
        "disposal": image.disposal_method,
        "region": image.dispose_extent,
        "info": dict(image.info),
    }


def read(data: bytes) -> dict[str, Any]:
    with _opened(data, GifImagePlugin.LOADING_STRATEGY) as image:
        result = {"animated": image.is_animated, "frame_count": image.n_frames}
        if image.n_frames > MOST_FRAMES:
            raise OSError(f"this harness reads at most {MOST_FRAMES} frames")
        image.seek(image.n_frames - 1)
        result["last"] = _frame(image)
        image.seek(0)
        result["rewound"] = _frame(image)
    for strategy in GifImagePlugin.LoadingStrategy:
        with _opened(data, strategy) as image:
            result[strategy.name.lower()] = [_frame(frame) for frame in ImageSequence.Iterator(image)]
    return result


def rewrite(data: bytes) -> bytes:
    output = io.BytesIO()
    with _opened(data, GifImagePlugin.LOADING_STRATEGY) as image:
        disposals = [frame.disposal_method for frame in ImageSequence.Iterator(image)]
        image.seek(0)
        image.save(output, "GIF", save_all=True, disposal=disposals if len(set(disposals)) > 1 else disposals[0])
    return output.getvalue()
