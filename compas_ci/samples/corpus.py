"""The corpus beside a map: small inputs that reach what no sample or recipe does, as sorted text, one to a line."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import MEGABYTE, parse_json, read_text
from compas_ci.model import codec
from compas_ci.samples.structure import is_binary

FORMAT = 1
CORPUS_LIMIT = 1_000_000
"""In bytes of the file."""
_READ_LIMIT_MB = 2 * CORPUS_LIMIT // MEGABYTE + 1
"""Saving it as UTF-16 doubles it."""
_OPENING = f'{{\n "format": {FORMAT},\n "inputs": [\n'
_CLOSING = "\n ]\n}\n"
ROOM = CORPUS_LIMIT - len(_OPENING) - len(_CLOSING)
_REBUILD = "Delete it, or take either side of a merge conflict; `compas map build` writes a new one."


@dataclass(frozen=True, order=True)
class Kept:
    labels: tuple[str, ...]
    """The test or sample that it descends from, and its options."""
    data: bytes

    @property
    def line(self) -> str:
        is_text = not is_binary(self.data) and self.data.decode("utf-8", "replace").encode() == self.data
        content = {"text": self.data.decode()} if is_text else {"hex": self.data.hex()}
        return f"  {json.dumps({'labels': self.labels, **content})}"

    @property
    def stored_size(self) -> int:
        return len(self.line) + len(",\n")


@dataclass(frozen=True)
class _Line:
    labels: tuple[str, ...] = ()
    text: str = ""
    hex: str = ""


@dataclass(frozen=True)
class _File:
    inputs: tuple[_Line, ...]


def corpus_path(map_path: Path) -> Path:
    return map_path.with_suffix(".corpus")


def corpus_text(corpus: Iterable[Kept]) -> str:
    return _OPENING + ",\n".join(kept.line for kept in sorted(corpus)) + _CLOSING


def read_corpus(path: Path) -> list[Kept]:
    if not path.exists():
        return []
    try:
        stored = parse_json(read_text(path, "corpus", _READ_LIMIT_MB), path.name)
    except CompasError as error:
        raise CompasError(f"{error} {_REBUILD}") from None
    codec.check_format(stored, FORMAT, path.name)
    lines = codec.load(_File, stored, path.name).inputs
    try:
        return [Kept(line.labels, line.text.encode() + bytes.fromhex(line.hex)) for line in lines]
    except ValueError:
        raise CompasError(f"{path.name} is damaged: an input is neither text nor hexadecimal. {_REBUILD}") from None
