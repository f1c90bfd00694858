"""Fixes of libraries with a bundled spec, chosen before any tool ran on them. The choice is model-labelled.

Each library has a window, and every commit in it counts that fixes or hardens the reading code among a bundled
subject's sources. Nobody checked that the harness can see it. Left out are new types and options, changed limits,
fixes that need another program, and commits that cite a fuzzer, a crash test or a security advisory.

    pypdf       June to December 2025, the commits marked ROB or BUG
    Pillow      April 2025 to August 2026
    Mutagen     January 2019 to June 2026
    pyelftools  January 2024 to May 2026
"""

from benchmarks.fixes.cases import Case


def _of(library: str, subject: str, titles: dict[str, str]) -> list[Case]:
    return [Case(library, commit, title, subject=subject) for commit, title in titles.items()]


_PDF = {
    "3a82cd33": "Flate data that gives nothing",
    "98f9f621": "an early end in run-length data",
    "0b7346a0": "a choice field without options",
    "82faf984": "space in the end mark of ASCII85",
    "b751ca2d": "an empty array as an image's mode",
    "623a7003": "a stream of length zero",
    "2b2eca26": "damaged cross-reference tables",
    "b6fff56b": "UTF-16 titles of destinations",
    "e1b3b42b": "an empty date",
    "1b3177b4": "a go-to action without a destination",
    "bfe7178e": "an empty list of decoding parameters",
    "24c095b6": "corners of image extraction",
    "442e8d50": "a line end after run-length data",
    "ffd406a8": "a string of odd length in a character map",
    "ed645ca0": "stray bytes after Flate data",
    "0c4e3d87": "creators in a bag",
    "61d04c4e": "a null tree of destinations",
    "a5845a55": "null differences of an encoding",
}
_PNG = {
    "8bbb9ecc7": "short gAMA and cHRM chunks",
    "f82a8163d": "an unknown mode in IHDR",
    "dfd24ba61": "transparency in bilevel images",
}
_JPEG = {"53711df91": "an MPO with too few entries", "9ba1029d5": "MPO frames of different sizes"}
_TIFF = {
    "aa75794d7": "a tag's offset that is too large",
    "be0b7eebe": "a rational as a float",
    "84cb30d7a": "extra samples in separate planes",
    "07c180b21": "equal sample formats other than 1",
    "67c0767b6": "short Photoshop blocks",
    "cb077a16c": "XMP of the type UNDEFINED",
}
_GIF = {"d8afcb762": "the palette of a grey frame"}
_MP3 = {
    "d7fd34a": "ID3v1.0 and ID3v1.1",
    "cc18b4b": "the size of an extended header",
    "c305ad8": "a genre of digits that are no decimals",
    "bbbc9f1": "an extended header of negative size",
    "eb56beb": "a whole date in TYER",
    "0782562": "frame headers in the score",
    "3d6b405": "a crash in the handling of frames",
    "c4766b5": "TYER, TDAT and TIME as TDRC",
}
_ELF = {
    "043175e": "the number of dynamic symbols",
    "9e6f729": "a damaged header",
    "124f2ad": "hash sections of length zero",
    "3b512c4": "a dynamic section without strings",
    "6504945": "the link of a version table",
    "a916fe5": "a note without a name",
    "2e70218": "foreign notes with GNU's numbers",
    "b41f577": "the type of a dynamic section's link",
    "9257a0f": "damaged counts and links in the header",
    "c359508": "an overrun in property notes",
    "c04e8fa": "notes aligned to eight bytes",
}

READING = (
    *_of("pypdf", "pdf", _PDF),
    *_of("pillow", "png", _PNG),
    *_of("pillow", "jpeg", _JPEG),
    *_of("pillow", "tiff", _TIFF),
    *_of("pillow", "gif", _GIF),
    *_of("mutagen", "mp3", _MP3),
    *_of("pyelftools", "elf", _ELF),
)
