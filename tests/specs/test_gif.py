"""What the GIF spec computes (tables, regions, LZW data) agrees with Pillow."""

import io
import runpy
from pathlib import Path

import pytest
from PIL import GifImagePlugin, Image

from compas_ci.generation.generator import Generator
from compas_ci.inputs.specs import resolve
from compas_ci.model.slices import Recipe, Slice

read = runpy.run_path(str(Path(__file__).parents[2] / "specs/gif/harness.py"))["read"]
ONE_WHOLE_IMAGE = "animation=still", "region=whole_screen"


@pytest.fixture(scope="module")
def files():
    generator = Generator(resolve("builtin:gif").model())
    return lambda *values, count=10: [generator.make(Recipe(0, Slice.of(values), at)).data for at in range(count)]


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("method", ["longest_matches", "literals_only", "frequent_clears", "no_first_clear"])
def test_lzw_data_decodes_to_the_drawn_pattern(files, method, size):
    values = f"lzw={method}", f"size={size}", "pixels=repeating", "interlace=sequential"
    for data in files(*ONE_WHOLE_IMAGE, *values, count=6):
        pixels = Image.open(io.BytesIO(data)).tobytes()
        assert pixels == (pixels[:3] * len(pixels))[: len(pixels)]


def test_indices_stay_in_the_local_table(files):
    for data in files(*ONE_WHOLE_IMAGE, "local_size=few_colors", "local_kind=any_colors", "transparency=transparent"):
        image = Image.open(io.BytesIO(data))
        colors = len(image.getpalette()) // 3
        assert colors in (4, 8, 16)
        assert max(image.tobytes()) < colors


def test_frames_stay_on_the_screen(files):
    for data in files("animation=animated", "global_kind=any_colors", "local_kind!=identity", count=20):
        result = read(data)
        screen = int.from_bytes(data[6:8], "little"), int.from_bytes(data[8:10], "little")
        assert 2 <= result["frame_count"] <= 4
        assert {frame["size"] for frame in result["rgb_always"]} == {screen}


@pytest.mark.parametrize(("name", "method"), [("keep", 1), ("background", 2), ("previous", 3)])
def test_control_flags_are_packed(files, name, method):
    values = f"disposal={name}", "transparency=transparent", "other_block!=text_block"
    for data in files(*ONE_WHOLE_IMAGE, *values, count=4):
        image = Image.open(io.BytesIO(data))
        assert image.disposal_method == method
        assert "transparency" in image.info


def test_the_harness_refuses_a_huge_screen_and_restores_pillows_settings(files):
    data = files("animation=still", count=1)[0]
    before = GifImagePlugin.LOADING_STRATEGY, Image.MAX_IMAGE_PIXELS
    read(data)
    with pytest.raises(Image.DecompressionBombError):
        read(data[:6] + b"\x00\x10\x00\x10" + data[10:])
    assert before == (GifImagePlugin.LOADING_STRATEGY, Image.MAX_IMAGE_PIXELS)
