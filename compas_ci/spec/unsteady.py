"""What a spec's Python reads that no seed fixes, as far as its text shows."""

import ast
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.files import read_bytes
from compas_ci.model.grammar import Grammar
from compas_ci.spec.locate import SPEC_LIMIT_MB
from compas_ci.spec.python import SpecPython
from compas_ci.spec.steadying import order_matters

_NEVER_STEADY = (
    "time.time* time.monotonic* time.perf_counter* time.process_time* time.clock_gettime* "
    "datetime.*.now datetime.*.utcnow datetime.*.today uuid.uuid[167] os.getpid os.getppid os.times "
    "socket.gethostname tempfile.mk*temp numpy.random.* ssl.RAND_bytes *.get_random_bytes id"
).split()
_NOW_BY_DEFAULT = {"time.gmtime": 0, "time.localtime": 0, "time.ctime": 0, "time.asctime": 0, "time.strftime": 1}
"""These read the clock if they get only so many arguments."""
_STAMPING = ("gzip.compress", "gzip.GzipFile")
"""These write the time unless they get `mtime`."""
_STEADY_IN_SPEC = "random.Random random.SystemRandom os.urandom os.getrandom secrets.* uuid.uuid4 hash".split()
"""A module that the spec imports gets no stand-ins for these."""


def _imported(nodes: Sequence[ast.AST]) -> dict[str, str]:
    """The full name behind each name that an import binds."""
    names: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return names


def _unsteady_calls(nodes: Sequence[ast.AST], patterns: Sequence[str]) -> set[str]:
    imported = _imported(nodes)
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    matches = re.compile("|".join(map(translate, patterns))).match
    found = set()
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        function = call.func
        attributes: list[str] = []
        while isinstance(function, ast.Attribute):
            attributes.insert(0, function.attr)
            function = function.value
        if not isinstance(function, ast.Name) or function.id in defined:
            continue
        name = ".".join([imported.get(function.id, function.id), *attributes])
        is_stamped = name in _STAMPING and all(keyword.arg != "mtime" for keyword in call.keywords)
        is_seeded = name.endswith((".Random", ".default_rng", ".RandomState")) and call.args
        if is_stamped or _NOW_BY_DEFAULT.get(name) == len(call.args) or (matches(name) and not is_seeded):
            found.add(name)
    return found


def _in_module(path: Path) -> list[str]:
    with suppress(CompasError, SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(read_bytes(path, "module", SPEC_LIMIT_MB))))
        causes = [f"`{name}()`" for name in sorted(_unsteady_calls(nodes, _NEVER_STEADY + _STEADY_IN_SPEC))]
        causes += ["the order of a set"] * order_matters(nodes)
        return [f"{cause} in {path.name}" for cause in causes]
    return []  # It lies elsewhere, or importing it will say what is wrong.


def unsteady_warnings(grammar: Grammar, python: SpecPython) -> list[str]:
    """About the spec's own code, and the modules beside it that it imports."""
    causes = [f"`{name}()`" for name in sorted(_unsteady_calls(python.nodes(), _NEVER_STEADY))]
    for name in sorted(python.imports() - sys.stdlib_module_names):
        causes += _in_module(Path(grammar.files[0][0]).with_name(f"{name}.py"))
    if not causes:
        return []
    return [
        f"{grammar.name}: the same seed may give other inputs, because its Python uses {', '.join(causes)}."
        " Maps and shards rely on the seed. Use constants, or the functions of `random`."
    ]
