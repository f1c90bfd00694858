"""What a Python file offers at its top level, for guessing how to call a project."""

import ast
from dataclasses import dataclass
from pathlib import Path

from compas_ci.languages.python.language import PYTHON


@dataclass(frozen=True)
class Function:
    """One that takes a positional argument."""

    name: str
    hint: str
    """The annotation of its first argument, if there is one."""


@dataclass(frozen=True)
class Class:
    name: str
    bases: tuple[str, ...]
    """Without their modules."""


def _top_level(file: Path) -> list[ast.stmt]:
    try:
        return ast.parse(PYTHON.decode(file.read_bytes())).body
    except (SyntaxError, ValueError, OSError):
        return []


def functions(file: Path) -> list[Function]:
    found = []
    for node in _top_level(file):
        if isinstance(node, ast.FunctionDef):
            for first in [*node.args.posonlyargs, *node.args.args][:1]:
                found.append(Function(node.name, ast.unparse(first.annotation) if first.annotation else ""))
    return found


def classes(file: Path) -> list[Class]:
    return [
        Class(node.name, tuple(ast.unparse(base).rpartition(".")[2] for base in node.bases))
        for node in _top_level(file)
        if isinstance(node, ast.ClassDef)
    ]
