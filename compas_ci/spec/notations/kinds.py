"""Which notation a file is in, and which other files it needs. Nothing here parses it, so planning stays quick."""

import os
import re
from enum import StrEnum
from pathlib import Path
from urllib.parse import unquote


class Notation(StrEnum):
    """Each with its files' suffix."""

    ABNF = ".abnf"
    ANTLR = ".g4"
    LARK = ".lark"
    SCHEMA = ".json"


_WITH_START = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, Notation))}))#(.*)", re.IGNORECASE)
_COMMENTS: dict[Notation | None, tuple[str, ...]] = {
    None: ("#",),
    Notation.ABNF: (";",),
    Notation.ANTLR: ("//", "/*", "*"),
    Notation.LARK: ("//", "#"),
}
_ANTLR_NAMES = re.compile(r"\btokenVocab\s*=\s*'?(\w+)|\bimport\s+([\w\s,=]+);")
_LARK_IMPORT = re.compile(r"^[ \t]*%import[ \t]*\.?([\w.]+)[ \t]*(\(?)", re.MULTILINE)
_SCHEMA_REF = re.compile(r'"\$ref"\s*:\s*"([^"#]+)')


def split_start(reference: str) -> tuple[str, str]:
    """`grammar.g4#rule` as the file and the rule, which may be empty."""
    found = _WITH_START.fullmatch(reference)
    return (found[1], found[2]) if found else (reference, "")


def notation_of(reference: str | Path) -> Notation | None:
    """None for Fandango's own."""
    file = split_start(str(reference))[0].lower()
    return next((notation for notation in Notation if file.endswith(notation)), None)


def is_comment(path: str, line: str) -> bool:
    """Whether a line of a grammar says nothing to a parser."""
    return not line.strip() or line.lstrip().startswith(_COMMENTS.get(notation_of(path), ()))


def antlr_files(beside: Path, name: str) -> list[Path]:
    """Where an imported grammar may be. Maven's plugin keeps them in `imports`."""
    return [beside.parent / folder / f"{name}.g4" for folder in (".", "imports", "../imports", "..")]


def lark_files(folder: Path, name: str) -> list[Path]:
    """Where an imported grammar may be. A program's `import_paths` mostly name a folder above."""
    return [home / name for home in (folder, folder / "..", folder / "../..")]


def schema_files(beside: Path, address: str) -> list[Path]:
    """Where the document of a `$ref` may be. A web address stands for the file of its name."""
    address = unquote(address)
    is_relative = ":" not in address and not address.startswith("/")
    return [beside.parent / name for name in [address] * is_relative + [address.rpartition("/")[2]]]


def companions(path: Path, text: str) -> list[Path]:
    """The existing files that a grammar names."""
    wanted: list[list[Path]] = []
    match notation_of(path):
        case Notation.ANTLR:
            names = (name for found in _ANTLR_NAMES.findall(text) for name in re.findall(r"\w+", " ".join(found)))
            wanted = [antlr_files(path, name) for name in names]
        case Notation.LARK:
            modules = (dotted if many else dotted.rpartition(".")[0] for dotted, many in _LARK_IMPORT.findall(text))
            wanted = [lark_files(path.parent, f"{module.replace('.', '/')}.lark") for module in modules]
        case Notation.SCHEMA:
            wanted = [schema_files(path, address) for address in dict.fromkeys(_SCHEMA_REF.findall(text))]
    return [file for places in wanted for file in [place for place in places if os.path.isfile(place)][:1]]
