"""Faults in C from generic operators, which know nothing of any format, map or fuzzer."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.native.peer import PLAIN, Peer
from benchmarks.native.subjects import Edit, Scratch
from benchmarks.speed.measure import Failed
from compas_ci.files import write_atomically
from compas_ci.languages.c.language import C
from compas_ci.languages.compiled.statements import CompiledSource
from compas_ci.languages.compiled.tokens import Token

READING = {
    "stb-png": ("src/stb_image.h", r"stbi__(parse_(png|zlib|huff|unc)|create_png|compute_[th]|z(build|huff|exp)).*"),
    "stb-jpeg": (
        "src/stb_image.h",
        r"stbi__(process_|jpeg_(decode|huff)|parse_entropy|decode_jpeg|build_).*|load_jpeg.*",
    ),
    "libpng": ("src/pngrutil.c", r"png_(handle_[A-Za-z]{4}|decompress_chunk|read_(IDAT_data|filter_row_.*))"),
}
"""For each subject, the file and the functions that get faults."""
_SWAPS = {
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "&&": "||",
    "||": "&&",
    "+": "-",
    "-": "+",
}


@dataclass(frozen=True)
class Fault:
    name: str
    edit: Edit


def _replacement(token: Token) -> str | None:
    return str(int(token.text) + 1) if re.fullmatch(r"0|[1-9]\d*", token.text) else _SWAPS.get(token.text)


def _shuffled(root: Path, subject: str, seed: int) -> list[Fault]:
    file, functions = READING[subject]
    text = (root / file).read_text(encoding="utf-8")
    source = C.parse(text.encode())
    assert isinstance(source, CompiledSource)
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    tokens = (token for one in source.compiled if re.fullmatch(functions, one.scope) for token in one.tokens)
    faults = []
    for token in tokens:
        if new := _replacement(token):
            before = text[: starts[token.line - 1] + token.column - 1]
            name = f"{subject}:{token.line}:{token.column} `{token.text}` to `{new}`"
            faults.append(Fault(name, Edit(file, token.text, new, before)))
    Random(seed).shuffle(faults)
    return faults


def _survives(scratch: Scratch, fault: Fault, folder: Path) -> bool:
    scratch.plant()
    peer = Peer(scratch, folder, PLAIN)
    unaltered = peer.build_head().read_bytes()
    scratch.plant(fault.edit)
    try:
        is_altered = peer.build_head().read_bytes() != unaltered
    except Failed:
        return False
    return is_altered and not peer.fails_on_seeds()


def surviving(scratch: Scratch, subject: str, seed: int, folder: Path) -> Iterator[Fault]:
    """Those that alter the machine code, and that the seeds alone do not show. Some cannot be shown at all."""
    path = folder / "survivors.json"
    known = json.loads(path.read_bytes()) if path.exists() else {}
    scratch.plant()
    for fault in _shuffled(scratch.root, subject, seed):
        if fault.name not in known:
            known[fault.name] = _survives(scratch, fault, folder)
            write_atomically(path, json.dumps(known).encode())
        if known[fault.name]:
            yield fault
