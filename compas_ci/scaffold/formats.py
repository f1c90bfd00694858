"""Guessing which bundled format a package reads. To mention a format is not to parse it."""

import re
from pathlib import Path

from compas_ci.languages.python import outline
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.package import files_of

_NAMED_AFTER = r"(py|lib|tiny|mini|micro|fast|simple|pure)?_?{}_?(\d\w*|i|lib|kit|tools|file|parser?|reader)?"
"""`tomli` and `pyelftools`, but not `zipcodes` or `shelf`."""
_INNER_WORDS = {
    "elf": ("e_shoff", "e_phoff"),
    "gif": ("GIF8[79]a", "colou?r.?table|graphic.?control"),
    "html": ("doctype", "start_?tag", "charref|rcdata"),
    "jpeg": (r"\bDQT\b", r"\bDHT\b"),
    "mp3": ("ID3v2", "bitrate", "syn(ch?)safe|unsynch"),
    "pdf": ("startxref", "endobj"),
    "png": ("IHDR", "IDAT"),
    "tiff": ("Strip_?Offsets", r"\bIFD\b"),
    "toml": ("toml", "inline.?table"),
    "zip": ("central.?dir", "local.?file.?header"),
}
"""Parts of each format that only code which takes it apart has reason to name, all of them."""


def bundled_formats(package: Path) -> list[Guess[str]]:
    return formats_in(package.stem, "\n".join(map(outline.text, files_of(package))))


def formats_in(package: str, code: str) -> list[Guess[str]]:
    """Those that there is evidence for. The package's name outweighs its code."""
    for name in _INNER_WORDS:
        if re.fullmatch(_NAMED_AFTER.format(name), package.lower()):
            return [Guess(name, f"the package is named `{package}`")]
    found = []
    for name, patterns in _INNER_WORDS.items():
        matches = [re.search(pattern, code, re.IGNORECASE) for pattern in patterns]
        if all(matches):
            words = " and ".join(f"`{match[0]}`" for match in matches if match)
            found.append(Guess(name, f"the code names its parts {words}"))
    return found
