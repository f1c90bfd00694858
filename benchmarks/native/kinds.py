"""What a change in one handler selects, and what a planted fault of each kind comes out as."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from benchmarks.native.subjects import SPEC, Edit, Scratch
from compas_ci.model.result import Finding


@dataclass(frozen=True)
class Case:
    title: str
    edits: tuple[Edit, ...]
    feature: str
    """A part of the name of one that must be selected."""
    findings: tuple[str, ...]
    """The kinds of all findings but slight ones; for a crash, the fault and its function."""


def _stb(old: str, new: str, after: str = "") -> Edit:
    return Edit("src/stb_image.h", old, new, after)


def _libpng(chunk: str, old: str, new: str) -> Edit:
    return Edit("src/pngrutil.c", old, new, f"\npng_handle_{chunk}(")


def _rust(old: str, new: str) -> Edit:
    return Edit("png/src/decoder/stream.rs", old, new, "fn parse_phys(")


_STB_KEY = _stb("++k) tc16[k] =", "++k) (tc16 + 3)[k] =")
_STB_PASSES = _stb("a->s->img_y, out_bytes, 0", "a->s->img_y - 1, out_bytes, 1", "// de-interlacing")
_LIBPNG_TIME = _libpng("tIME", "= buf[6]", "= *(buf + length)")
_LIBPNG_SIZE = _libpng("pHYs", "= buf[8]", "= *(buf + length)")
_IN_CHUNKS = "stack-buffer-overflow in stbi__parse_png_file"
_IN_TIME = "stack-buffer-overflow in png_handle_tIME"

CASES = {
    "stb-png": (
        Case("overflow", (_STB_KEY,), "key", (_IN_CHUNKS,)),
        Case(
            "signed overflow",
            (_stb("palette[i*4+3] = stbi__get8(s)", "palette[i*4+3] = stbi__get8(s) * 0x1000001"),),
            "alphas",
            ("signed-integer-overflow in stbi__parse_png_file",),
        ),
        Case("refusal", (_stb("c.length > pal_len", "c.length >= pal_len"),), "alphas", ("rejected",)),
        Case("wrong pixels", (_stb("palette[i*4+3] = 255", "palette[i*4+3] = 254"),), "palette", ("changed",)),
        Case(
            "two overflows",
            (_STB_KEY, _STB_PASSES),
            "adam7",
            (_IN_CHUNKS, "heap-buffer-overflow in stbi__create_png_image"),
        ),
    ),
    "libpng": (
        Case("overflow", (_LIBPNG_TIME,), "time", (_IN_TIME,)),
        Case(
            "signed overflow",
            (_libpng("oFFs", "png_get_int_32(buf)", "png_get_int_32(buf) * 2 / 2"),),
            "image_offset",
            ("signed-integer-overflow in png_handle_oFFs",),
        ),
        Case(
            "refusal",
            (_libpng("PLTE", "length / 3;", 'length / 3; if (num > 16) png_error(png_ptr, "long");'),),
            "palette",
            ("rejected",),
        ),
        Case("wrong pixels", (_libpng("PLTE", "green = buf[1]", "green = buf[0]"),), "palette", ("changed",)),
        Case(
            "two overflows",
            (_LIBPNG_TIME, _LIBPNG_SIZE),
            "physical_size",
            (_IN_TIME, "stack-buffer-overflow in png_handle_pHYs"),
        ),
    ),
    "rust": (
        Case(
            "panic",
            (_rust("let unit = buf.read_be()?", "let unit = buf[1]"),),
            "physical_size",
            ("panic in StreamingDecoder.parse_phys",),
        ),
    ),
    "pillow": (
        Case(
            "overflow",
            (Edit("src/libImaging/GifDecode.c", "[--context->bufferindex] = context->lastdata", "[GIFBUFFER] = 0"),),
            "lzw",
            ("index-out-of-bounds in ImagingGifDecode",),
        ),
        Case(
            "wrong pixels",
            (Edit("src/libImaging/GifDecode.c", "state->state = 1", "state->state = 2", "c == context->clear"),),
            "lzw",
            ("changed",),
        ),
    ),
}


def _told(finding: Finding) -> str:
    if finding.kind.is_failure and finding.place:
        return f"{finding.head.partition(':')[0]} in {finding.place.function}"
    return str(finding.kind)


def rows(name: str, scratch: Scratch, titles: Collection[str]) -> Iterator[list[str]]:
    scratch.mapped(SPEC)
    for case in (case for case in CASES[name] if not titles or case.title in titles):
        scratch.plant(*case.edits)
        result = scratch.run(SPEC)
        features = result.plan.features
        told = sorted(_told(one) for one in result.findings if one.new and not one.is_slight)
        is_right = told == sorted(case.findings) and any(case.feature in feature for feature in features)
        yield [name, case.title, ", ".join(features), ", ".join(told), "yes" if is_right else "no"]
