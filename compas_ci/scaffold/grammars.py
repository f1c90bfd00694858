"""Finding the grammars that a project already has."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from compas_ci.config import Subject
from compas_ci.errors import CompasError
from compas_ci.inputs.specs import Resolved
from compas_ci.model.slices import Recipe, Slice
from compas_ci.samples.files import files_below
from compas_ci.scaffold.existing import own_files
from compas_ci.spec.locate import read_spec
from compas_ci.spec.notations.kinds import Notation, companions, notation_of

_SCHEMA_NAME = re.compile(r"(?i)schemas?\b")
_SCHEMA_MARK = re.compile(r'"\$schema"\s*:\s*"https?://json-schema\.org/')
_LEXER_ALONE = re.compile(r"(?m)^\s*lexer\s+grammar\b")
_ASIDE = re.compile(r"(?i)(^|/)(_?tests?|testing|examples?|fixtures|bench\w*|vendor\w*|third.?party|build|dist)/")
_FAN_START = re.compile(r"""(?m)^(<start>\s*::=|include\s*\(\s*["']builtin:)""")
_MOST_SEEN, _MOST_READ = 20_000, 200
MOST_TRIED = 4
"""Loading a large grammar takes seconds."""
_UNSLICED, _MOST_SLICED = 60, 140


@dataclass(frozen=True)
class Drawn:
    spec: str
    inputs: list[bytes]


def _texts(root: Path) -> Iterator[tuple[str, str]]:
    for name in sorted(os.path.relpath(path, root) for path in files_below(root)):
        notation = notation_of(name)
        if notation and (notation != Notation.SCHEMA or _SCHEMA_NAME.search(name.replace("_", "."))):
            try:
                yield name, read_spec(root / name)[0]
            except CompasError:
                continue


def _is_whole(name: str, text: str) -> bool:
    if notation_of(name) == Notation.SCHEMA:
        return name.endswith(".schema.json") or bool(_SCHEMA_MARK.search(text))
    return not _LEXER_ALONE.search(text)


def grammar_files(root: Path, package: Path) -> list[str]:
    """The likeliest first: in the package, not among tests or examples, and large. Not those that another imports."""
    texts = dict(islice(_texts(root), _MOST_READ))
    imported = {file.resolve() for name, text in texts.items() for file in companions(root / name, text)}
    whole = [name for name, text in texts.items() if _is_whole(name, text)]
    tops = [name for name in whole if (root / name).resolve() not in imported] or whole

    def rank(name: str) -> tuple[bool, bool, int]:
        return bool(_ASIDE.search(name)), not (root / name).is_relative_to(package), -len(texts[name])

    return sorted(tops, key=rank)


def fan_files(root: Path) -> list[str]:
    """The project's own that have a start, the largest first. They may be in `.compas`."""
    paths = (path for path in islice(own_files(root), _MOST_SEEN) if path.suffix == ".fan")
    texts = {}
    for path in islice(paths, _MOST_READ):
        with suppress(CompasError):
            texts[os.path.relpath(path, root)] = read_spec(path)[0]
    whole = [name for name, text in texts.items() if _FAN_START.search(text) and not is_aside(name)]
    return sorted(whole, key=lambda name: -len(texts[name]))


def is_aside(spec: str) -> bool:
    return bool(_ASIDE.search(spec))


def drawn(root: Path, spec: str) -> Drawn:
    """Raises `CompasError` if the grammar does not load."""
    supply = Resolved(Subject("", str(root / spec)), warns=False).supply()
    values = supply.model.values
    recipes = [Recipe(0, Slice(), index) for index in range(_UNSLICED)]
    recipes += [Recipe(0, Slice((value,)), 0) for value in values[:: len(values) // _MOST_SLICED + 1]]
    return Drawn(spec, list(dict.fromkeys(one.data for one in supply.make(recipes))))
