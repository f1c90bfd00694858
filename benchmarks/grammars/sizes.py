"""The first load of a large grammar, and how soon one beyond a limit is refused. Both are whole commands."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.grammars.cases import Shelf
from benchmarks.speed.measure import table

_RULES, _TOO_MANY, _TOO_DEEP = 1000, 30_000, 5000


def _below(rule: int, count: int) -> tuple[int, int, int]:
    """Two rules further down, and one further up, which makes the whole recursive."""
    return min(2 * rule + 1, count - 1), min(2 * rule + 2, count - 1), rule // 3


def _rules(count: int, form: str) -> str:
    return "".join(form.format(rule, *_below(rule, count)) for rule in range(count))


def _abnf(count: int) -> str:
    return _rules(count, 'r{0} = "a{0}" SP r{1} [SP r{2}] / "b{0}(" *(r{3} ",") ")" / 1*ALPHA\n')


def _antlr(count: int) -> str:
    rules = _rules(count, "r{0} : 'a{0}' r{1} r{2}? | 'b{0}' '(' (r{3} ',')* ')' | NAME ;\n")
    return f"grammar Large;\n{rules}NAME : [a-z] [a-z0-9]* ;\nWS : [ \\n]+ -> skip ;\n"


def _lark(count: int) -> str:
    rules = _rules(count, 'r{0}: "a{0}" r{1} r{2}? | "b{0}" "(" (r{3} ",")* ")" | NAME\n')
    return f'start: r0\n{rules}NAME: /[a-z][a-z0-9]*/\n%ignore " "\n'


def _schema(count: int) -> str:
    def definition(rule: int) -> dict[str, object]:
        members = {f"p{other}": {"$ref": f"#/$defs/r{other}"} for other in _below(rule, count)}
        return {"type": "object", "properties": members | {"kind": {"enum": ["a", "b"]}}}

    return json.dumps({"$ref": "#/$defs/r0", "$defs": {f"r{rule}": definition(rule) for rule in range(count)}})


_WRITERS: dict[str, Callable[[int], str]] = {".abnf": _abnf, ".g4": _antlr, ".lark": _lark, ".schema.json": _schema}
_NESTED = "(" * _TOO_DEEP + "{}" + ")" * _TOO_DEEP
_DEEP = {
    ".abnf": "a = " + _NESTED.format('"a"'),
    ".g4": "grammar Deep; a : " + _NESTED.format("'a'") + ";",
    ".lark": "start: " + _NESTED.format('"a"'),
    ".schema.json": '{"items": ' * _TOO_DEEP + "{}" + "}" * _TOO_DEEP,
}


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _generate(path: Path) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        began = _cpu_seconds()
        command = [sys.executable, "-m", "compas_ci", "generate", path.name, "-n", "1", "-d", folder]
        environment = os.environ | {"COMPAS_CACHE": folder}
        done = subprocess.run(command, cwd=path.parent, env=environment, capture_output=True, text=True)
    return [_cpu_seconds() - began, done.stderr[:150] if done.returncode else "an input"]


def report(shelf: Shelf) -> str:
    rows = []
    for suffix, write in _WRITERS.items():
        texts = {
            f"{_RULES:,} rules": write(_RULES),
            f"{_TOO_MANY:,} rules": write(_TOO_MANY),
            f"nested {_TOO_DEEP:,} deep": _DEEP[suffix],
        }
        for what, text in texts.items():
            path = shelf.folder / f"Large{suffix}"
            path.write_text(text)
            rows.append([f"{suffix}, {what}", *_generate(path)])
    for home in ("sql/postgresql", "sql/plsql"):
        path = shelf.antlr_grammar(home)
        rows.append([path.name, *_generate(path)])
    return table(["grammar", "CPU seconds", "outcome"], rows)
