"""How many unsliced inputs real readers accept, beside Grammarinator and hypothesis-jsonschema. No harness helps."""

import json
import random
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.grammars.apart import apart
from benchmarks.grammars.cases import Shelf
from benchmarks.grammars.readers import Reader, is_json, is_sql, is_toml, schema_reader
from benchmarks.speed.measure import table
from compas_ci.inputs.specs import Resolved, resolve
from compas_ci.model.derivation import Node
from compas_ci.model.grammar import Ref
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load
from compas_ci.spec.notations.draft import symbol

_INPUTS, _OF_A_SCHEMA = 1000, 100
_SECONDS, _PEER_SECONDS = 60, 5
_PEER_DEPTH, _PEER_TOKENS = 30, 40
"""For Grammarinator, whose inputs otherwise grow huge. SQLite's expressions are some twenty rules deep."""


@dataclass(frozen=True)
class Drawn:
    inputs: list[bytes]
    rules: set[str]
    seconds: float
    """Without loading."""


def _rules_in(node: Node) -> Iterator[str]:
    if isinstance(node.expr, Ref):
        yield node.expr.name
    for kid in node.kids:
        yield from _rules_in(kid)


def _ours(path: Path, count: int, by_value: bool = False) -> Drawn:
    supply = Resolved(resolve(str(path)).subject, warns=False).supply()
    values = supply.model.values
    slices = [Slice((value,)) for value in random.Random(0).sample(values, len(values))] if by_value else []
    slices = slices or [Slice()]
    began = time.process_time()
    made = supply.make(Recipe(0, slices[index % len(slices)], index) for index in range(count))
    seconds = time.process_time() - began
    return Drawn([one.data for one in made], {rule for one in made for rule in _rules_in(one.tree)}, seconds)


def _grammarinator(path: Path, start: str) -> Drawn:
    from grammarinator.runtime import RuleSize, simple_space_serializer

    def rules_in(node: Any) -> Iterator[str]:
        yield symbol(getattr(node, "name", None) or "")
        for child in getattr(node, "children", ()):
            yield from rules_in(child)

    with tempfile.TemporaryDirectory() as folder:
        files = sorted(path.parent.glob("*.g4"))
        command = [sys.executable, "-m", "grammarinator.process", "--no-actions", "-o", folder, *files]
        subprocess.run(command, check=True, capture_output=True)
        (module,) = Path(folder).glob("*Generator.py")
        generator = runpy.run_path(str(module))[module.stem]
    random.seed(0)
    began = time.process_time()
    trees = [getattr(generator(limit=RuleSize(_PEER_DEPTH, _PEER_TOKENS)), start)() for _ in range(_INPUTS)]
    inputs = [simple_space_serializer(tree).encode("utf-8", "replace") for tree in trees]
    seconds = time.process_time() - began
    return Drawn(inputs, {rule for tree in trees for rule in rules_in(tree)}, seconds)


def _hypothesis(path: Path) -> Drawn | str:
    """It gets `_PEER_SECONDS`, and is judged by what it has by then."""
    from hypothesis import HealthCheck, Phase, given, seed, settings
    from hypothesis_jsonschema import from_schema

    inputs: list[bytes] = []

    def collect(value: Any) -> None:
        inputs.append(json.dumps(value).encode())
        if time.process_time() - began > _PEER_SECONDS:
            raise KeyboardInterrupt

    only_drawing = settings(
        max_examples=_OF_A_SCHEMA,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    try:
        strategy = from_schema(json.loads(path.read_bytes()))
        began = time.process_time()
        seed(0)(only_drawing(given(strategy)(collect)))()
    except KeyboardInterrupt:
        pass
    except Exception as error:
        return type(error).__name__
    return Drawn(inputs, set(), time.process_time() - began)


def _cells(drawn: Drawn | str, accepts: Reader, wanted: set[str], found: set[str] | None = None) -> list[object]:
    if isinstance(drawn, str):
        return [drawn, "", "", ""]
    accepted = sum(map(accepts, drawn.inputs))
    covered = len(wanted & (drawn.rules if found is None else found))
    rate = len(drawn.inputs) / drawn.seconds
    return [f"{accepted} of {len(drawn.inputs)}", len(set(drawn.inputs)), f"{covered} of {len(wanted)}", rate]


def grammars(shelf: Shelf) -> str:
    cases = [
        (shelf.antlr_grammar("json"), is_json, "json"),
        (shelf.antlr_grammar("sql/sqlite"), is_sql, "parse"),
        (shelf.file("toml", "toml.abnf"), is_toml, ""),
    ]
    rows = []
    for path, accepts, start in cases:
        grammar = load(str(path))
        wanted = {rule for rule, _, _ in grammar.heads if rule[0].islower()}
        tools = {"ours": partial(_ours, path, _INPUTS), "ours, value by value": partial(_ours, path, _INPUTS, True)}
        if start:
            tools["Grammarinator"] = partial(_grammarinator, path, start)
        rows += [[path.name, name, *_cells(apart(_SECONDS, tool), accepts, wanted)] for name, tool in tools.items()]
    return table(["grammar", "tool", "accepted", "different", "rules covered", "inputs/s"], rows)


def _keys(value: Any, within: str | None = None) -> Iterator[str]:
    """The names in all of a value's objects; or only in those that are the member `within` of another."""
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in members:
        if within is None and isinstance(key, str):
            yield key
        elif key == within and isinstance(inner, dict):
            yield from inner
        yield from _keys(inner, within)


def schemas(shelf: Shelf) -> str:
    rows = []
    for path in shelf.schemas():
        wanted = set(_keys(json.loads(path.read_bytes()), "properties"))
        tools = {
            "ours": apart(_SECONDS, _ours, path, _OF_A_SCHEMA),
            "ours, value by value": apart(_SECONDS, _ours, path, _OF_A_SCHEMA, True),
            "hypothesis-jsonschema": apart(2 * _PEER_SECONDS, _hypothesis, path),
        }
        for name, drawn in tools.items():
            inputs = [] if isinstance(drawn, str) else drawn.inputs
            found = {key for data in inputs if is_json(data) for key in _keys(json.loads(data))}
            rows.append([path.name, name, *_cells(drawn, schema_reader(path), wanted, found)])
    return table(["schema", "tool", "accepted", "different", "properties covered", "inputs/s"], rows)
