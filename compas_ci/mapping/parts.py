"""A map build on several machines. Each shard traces an equal stretch of the survey, and stores its evidence."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.execution.layout import Layout
from compas_ci.featuremap.evidence import Evidence
from compas_ci.featuremap.store import MAP_LIMIT_MB
from compas_ci.files import parse_json, read_bytes, write_atomically
from compas_ci.model import codec
from compas_ci.model.shards import Shard, check_complete
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.locate import spec_digest

_FORMAT = 1
_SUFFIX = ".map-part.json"


@dataclass(frozen=True)
class Surveyed:
    """The whole first stage of a map build."""

    evidence: Evidence
    inputs: int
    """How many the build was planned for."""


@dataclass(frozen=True)
class _Part:
    """Sets of inputs, and masks, are in hexadecimal."""

    subject: str
    shard: tuple[int, ...]
    code: str
    inputs: int
    recipes: tuple[str, ...]
    slices: tuple[str, ...]
    """Of each recipe. The text of one that starts from a sample leaves it out."""
    sizes: tuple[int, ...]
    sets: tuple[str, ...]
    """Fresh, mutants, valid, accepted and careful."""
    having: dict[str, str]
    hits: dict[str, tuple[int, ...]]
    """The points that each set of inputs reached."""
    beside: dict[str, tuple[int, ...]]
    doubtful: tuple[int, ...]

    def evidence(self) -> Evidence:
        having = {int(bit, 16): int(inputs, 16) for bit, inputs in self.having.items()}
        fresh, mutants, valid, accepted, careful = (int(inputs, 16) for inputs in self.sets)
        pairs = zip(self.recipes, self.slices, strict=True)
        recipes = [replace(Recipe.parse(recipe), slice=Slice.of(terms.split())) for recipe, terms in pairs]
        return Evidence(
            recipes=recipes,
            sizes=list(self.sizes),
            having=having,
            hits=_by_point(self.hits),
            fresh=fresh,
            mutants=mutants,
            valid=valid,
            accepted=accepted,
            careful=careful,
            doubtful=set(self.doubtful),
            beside=_by_point(self.beside),
        )


def _by_point(by_inputs: Mapping[str, Sequence[int]]) -> dict[int, int]:
    return {point: int(inputs, 16) for inputs, points in by_inputs.items() for point in points}


def _by_inputs(hits: Mapping[int, int]) -> dict[str, tuple[int, ...]]:
    points: dict[str, list[int]] = {}
    for point, reached in sorted(hits.items()):
        points.setdefault(f"{reached:x}", []).append(point)
    return {reached: tuple(some) for reached, some in points.items()}


def stretch(recipes: Sequence[Recipe], shard: Shard, batch: int) -> Sequence[Recipe]:
    """One shard's recipes. It takes whole batches, so that they are those of a build on one machine."""
    batches = math.ceil(len(recipes) / batch)
    first = batches * (shard.part - 1) // shard.parts
    end = batches * shard.part // shard.parts
    return recipes[first * batch : end * batch]


def _code_digest(layout: Layout) -> str:
    """Of all that a map's evidence depends on."""
    digest = hashlib.sha256(spec_digest(layout.subject.spec, layout.head).encode())
    for key, path in sorted(layout.files.items()):
        digest.update(key.encode() + path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def write_part(out: Path, layout: Layout, shard: Shard, inputs: int, evidence: Evidence) -> Path:
    sets = (evidence.fresh, evidence.mutants, evidence.valid, evidence.accepted, evidence.careful)
    part = _Part(
        subject=layout.subject.name,
        shard=shard,
        code=_code_digest(layout),
        inputs=inputs,
        recipes=tuple(map(str, evidence.recipes)),
        slices=tuple(" ".join(recipe.slice.terms) for recipe in evidence.recipes),
        sizes=tuple(evidence.sizes),
        sets=tuple(f"{some:x}" for some in sets),
        having={f"{bit:x}": f"{some:x}" for bit, some in sorted(evidence.having.items())},
        hits=_by_inputs(evidence.hits),
        beside=_by_inputs(evidence.beside),
        doubtful=tuple(sorted(evidence.doubtful)),
    )
    path = out / f"{part.subject}.{shard.part}{_SUFFIX}"
    write_atomically(path, json.dumps({"format": _FORMAT} | codec.dump(part)) + "\n")
    return path


def find_parts(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """By subject."""
    found: dict[str, list[Path]] = {}
    for path in sorted(path for folder in folders for path in folder.glob(f"**/*{_SUFFIX}")):
        subject = path.name.removesuffix(_SUFFIX).rpartition(".")[0]
        found.setdefault(subject, []).append(path)
    return found


def _read_part(path: Path) -> _Part:
    stored = parse_json(read_bytes(path, "map part", MAP_LIMIT_MB), str(path))
    codec.check_format(stored, _FORMAT, str(path))
    return codec.load(_Part, stored, str(path))


def join_parts(paths: Sequence[Path], layout: Layout) -> Surveyed:
    parts = sorted(map(_read_part, paths), key=lambda part: part.shard)
    name = layout.subject.name
    check_complete([part.shard for part in parts], f"the map of {name}")
    if {(part.code, part.inputs) for part in parts} != {(_code_digest(layout), parts[0].inputs)}:
        raise CompasError(f"The parts of the map of {name} were not all made from this checkout's code and spec.")
    evidence = Evidence()
    for part in parts:
        try:
            evidence.extend(part.evidence())
        except (ValueError, TypeError):
            raise CompasError(f"Part {part.shard[0]} of the map of {name} is damaged.") from None
    return Surveyed(evidence, parts[0].inputs)
