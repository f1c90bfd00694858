"""Python behind the interface of `languages.source`. Each fact is worked out when it is first asked for."""

import ast
import io
import re
import sys
import tokenize
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from compas_ci.languages.python import fingerprints, interpreters, tree
from compas_ci.languages.python.modules import PACKAGE_FILE, SUFFIX
from compas_ci.languages.python.reading import FACTS
from compas_ci.languages.source import Import, Position, Reads, Role, Source, Statement
from compas_ci.languages.written import Constant, Quoted

_SIDE_FILE = re.compile(r"\.pyi$|(^|/)(py\.typed|__pycache__/[^/]*)$")
_CODING_LINE = re.compile(r"#.*\bcoding[:=]")
_KEPT_SOURCES = 256
"""Both sides of a change share most files, and planning reads some twice. This holds a large package."""


class _Statement(Statement):
    def __init__(
        self, number: int, parent: Statement | None, position: Position, node: ast.AST | dict[str, Any]
    ) -> None:
        """Of a file that another interpreter has read, there is no node, but all of its facts."""
        super().__init__(number, parent, position)
        self._node = node

    def _fact(self, name: str) -> Any:
        return self._node[name] if isinstance(self._node, dict) else FACTS[name](self._node)

    @cached_property
    def role(self) -> Role:
        return Role(self._fact("role"))

    @property
    def form(self) -> str:
        return str(self._fact("form"))

    @cached_property
    def fingerprint(self) -> str:
        return str(self._fact("fingerprint"))

    @cached_property
    def code(self) -> str:
        return str(self._fact("code"))

    @cached_property
    def untyped_code(self) -> str:
        may_declare_field = self.at_import and self.scope and not self.opens
        return self.code if may_declare_field else str(self._fact("untyped_code"))

    @cached_property
    def binds(self) -> set[str]:
        return set(self._fact("binds"))

    @property
    def uses(self) -> set[str]:
        return set(self._fact("uses"))

    @cached_property
    def imports(self) -> Import | None:
        found = self._fact("imports")
        return Import(*found) if found else None

    @property
    def packages(self) -> set[str]:
        return set(self._fact("packages"))

    @property
    def docstrings_read(self) -> Reads:
        return Reads(self._fact("docstrings_read"))

    @property
    def is_decorated(self) -> bool:
        return bool(self._fact("is_decorated"))

    @property
    def settings(self) -> set[str]:
        return set(self._fact("settings"))

    @property
    def is_called_unnamed(self) -> bool:
        return bool(self._fact("has_special_name")) and self.parent is not None and self.parent.role is Role.CLASS


def tree_of(statement: Statement) -> ast.AST:
    """For the benchmarks, which plant faults in Python code of our own version."""
    assert isinstance(statement, _Statement) and isinstance(statement._node, ast.AST)
    return statement._node


def _encoding(data: bytes) -> str:
    """The one that the file declares. Whether its bytes keep to that is for the parser to say."""
    first_lines = (line.decode("utf-8", "replace").encode() for line in data.splitlines()[:2])
    return tokenize.detect_encoding(first_lines.__next__)[0]


class _Python:
    is_compiled = False

    def __init__(self, interpreter: str) -> None:
        self._interpreter = interpreter

    def run_by(self, interpreter: str) -> "_Python":
        return _Python(interpreter)

    def owns(self, path: str) -> bool:
        return path.endswith(SUFFIX)

    def is_side_file(self, path: str) -> bool:
        return bool(_SIDE_FILE.search(path))

    def passes_imports_on(self, path: str) -> bool:
        return path.endswith(PACKAGE_FILE)

    def decode(self, data: bytes) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(data), _encoding(data), "replace").read()
        except (SyntaxError, LookupError, UnicodeError):
            return ""

    def encode(self, text: str, like: bytes) -> bytes:
        return text.encode(_encoding(like), "backslashreplace")

    def parse(self, data: bytes) -> Source:
        return _parse(data, self._interpreter if interpreters.has_other_syntax(self._interpreter) else None)

    def check(self, data: bytes) -> None:
        if interpreters.has_other_syntax(self._interpreter):
            interpreters.ask(self._interpreter, "check", data)
        else:
            tree.check(data)

    def constants(self, data: bytes) -> Sequence[Constant]:
        from compas_ci.languages.python.mining import constants_in  # `select` needs neither.

        return constants_in(data)

    def literals(self, data: bytes) -> Sequence[Quoted] | None:
        from compas_ci.languages.python.mining import literals_in

        return literals_in(data)

    def line_is_code(self, line: str) -> bool:
        if _CODING_LINE.match(line):
            return True
        return bool(line.strip()) and not line.strip().startswith("#")

    def line_runs_at_import(self, line: str) -> bool:
        return not line[:1].isspace() and not re.match(r"@|(async|def|class)\b", line)

    def line_fingerprint(self, line: str) -> str | None:
        return fingerprints.line_fingerprint(line)

    def line_defines(self, line: str) -> str | None:
        found = re.search(r"\b(?:def|class) (\w+)", line)
        return found[1] if found else None


PYTHON = _Python(sys.executable)


@lru_cache(maxsize=_KEPT_SOURCES)
def _parse(data: bytes, other_interpreter: str | None) -> Source:
    rows, docstrings = interpreters.ask(other_interpreter, "rows", data) if other_interpreter else tree.rows(data)
    statements: list[Statement] = []
    for number, (node, parent_number, position) in enumerate(rows):
        parent = None if parent_number is None else statements[parent_number]
        statements.append(_Statement(number, parent, position, node))
    return Source(PYTHON, PYTHON.decode(data), statements, docstrings)
