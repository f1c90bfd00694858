"""Python behind the interface of `languages.source`. Each fact is worked out when it is first asked for."""

import ast
import io
import re
import tokenize
from functools import cached_property, lru_cache

from compas_ci.files import decode
from compas_ci.languages.python import facts, fingerprints, names, tree
from compas_ci.languages.python.modules import PACKAGE_FILE, SUFFIX
from compas_ci.languages.source import Import, Position, Role, Source, Statement

_SIDE_FILE = re.compile(r"(?i)(\.pyi|\.pyc|py\.typed)$")
_KEPT_SOURCES = 256
"""Both sides of a change share most files, and planning reads some twice. This holds a large package."""


class _Statement(Statement):
    def __init__(self, number: int, parent: Statement | None, position: Position, node: ast.AST) -> None:
        super().__init__(number, parent, position)
        self._node = node

    @cached_property
    def role(self) -> Role:
        return Role(facts.role(self._node))

    @property
    def form(self) -> str:
        return type(self._node).__name__

    @cached_property
    def fingerprint(self) -> str:
        return fingerprints.fingerprint(self._node)

    @cached_property
    def untyped_fingerprint(self) -> str:
        is_in_class = self.at_import and bool(self.scope)
        return fingerprints.untyped_fingerprint(self._node, is_in_class) or self.fingerprint

    @cached_property
    def binds(self) -> set[str]:
        return names.bound(self._node)

    @property
    def uses(self) -> set[str]:
        return names.used(self._node)

    @cached_property
    def imports(self) -> Import | None:
        found = facts.imports(self._node)
        return Import(*found) if found else None

    @property
    def is_decorated(self) -> bool:
        return facts.is_decorated(self._node)

    @property
    def is_called_unnamed(self) -> bool:
        return facts.has_special_name(self._node) and self.parent is not None and self.parent.role is Role.CLASS


def tree_of(statement: Statement) -> ast.AST:
    """For the benchmarks, which plant faults in Python code."""
    assert isinstance(statement, _Statement)
    return statement._node


class _Python:
    def owns(self, path: str) -> bool:
        return path.endswith(SUFFIX)

    def is_side_file(self, path: str) -> bool:
        return bool(_SIDE_FILE.search(path))

    def passes_imports_on(self, path: str) -> bool:
        return path.endswith(PACKAGE_FILE)

    def decode(self, data: bytes) -> str:
        """By the file's own coding line, where it has one."""
        try:
            text = data.decode(tokenize.detect_encoding(io.BytesIO(data).readline)[0])
        except (SyntaxError, UnicodeDecodeError, LookupError):
            text = decode(data)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def encode(self, text: str) -> bytes:
        """As UTF-8, so a coding line is disarmed."""
        return re.sub(r"coding([:=])", r"coding \1", text, count=1).encode()

    def parse(self, data: bytes) -> Source:
        return _parse(data)

    def line_is_code(self, line: str) -> bool:
        return bool(line.strip()) and not line.strip().startswith("#")

    def line_runs_at_import(self, line: str) -> bool:
        return not line[:1].isspace() and not re.match(r"@|(async|def|class)\b", line)

    def line_fingerprint(self, line: str) -> str | None:
        return fingerprints.line_fingerprint(line)

    def line_defines(self, line: str) -> str | None:
        found = re.search(r"\b(?:def|class) (\w+)", line)
        return found[1] if found else None


PYTHON = _Python()


@lru_cache(maxsize=_KEPT_SOURCES)
def _parse(data: bytes) -> Source:
    text = PYTHON.decode(data)
    statements: list[Statement] = []
    for number, (node, parent_number, position) in enumerate(tree.rows(text)):
        parent = None if parent_number is None else statements[parent_number]
        statements.append(_Statement(number, parent, position, node))
    return Source(PYTHON, text, statements)
