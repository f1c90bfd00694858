"""What a Python file offers and uses, for guessing how to call and install a project. Nothing is run."""

import ast
import contextlib
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compas_ci.languages.python.language import PYTHON

_MOST_BYTES = 1 << 20
"""Of each file. A larger one is mostly generated."""


@dataclass(frozen=True)
class Function:
    """One that can be called with a single positional argument."""

    name: str
    argument: str
    hint: str
    """The annotation of that argument, if there is one."""
    options: Mapping[str, list[Any]]
    """The settings of each further argument that is a flag or a `Literal`, with its default first."""
    returns: bool


@dataclass(frozen=True)
class Class:
    name: str
    bases: tuple[str, ...]
    """Without their modules."""


def text(file: Path) -> str:
    """Empty if the file cannot be read."""
    with contextlib.suppress(OSError, SyntaxError):
        if file.is_file() and file.stat().st_size <= _MOST_BYTES:
            return PYTHON.decode(file.read_bytes())
    return ""


def tree_of(file: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text(file))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def _settings(hint: ast.expr | None, default: ast.expr | None) -> list[Any]:
    if not isinstance(default, ast.Constant):
        return []
    if isinstance(default.value, bool):
        return [default.value, not default.value]
    if isinstance(hint, ast.Subscript) and _last_name(hint.value) == "Literal" and isinstance(hint.slice, ast.Tuple):
        listed = [item.value for item in (default, *hint.slice.elts) if isinstance(item, ast.Constant)]
        return [value for value in dict.fromkeys(listed) if not isinstance(value, bytes)]
    return []


def _function(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Function | None:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    if not positional:
        return None
    defaults = dict(zip(reversed(positional), reversed(arguments.defaults), strict=False))
    defaults |= {name: value for name, value in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if value}
    first, *others = [*positional, *arguments.kwonlyargs]
    if any(other not in defaults for other in others):
        return None
    named = (other for other in others if other not in arguments.posonlyargs)
    settings = {other.arg: _settings(other.annotation, defaults[other]) for other in named}
    return Function(
        name=node.name,
        argument=first.arg,
        hint=ast.unparse(first.annotation) if first.annotation else "",
        options={name: values for name, values in settings.items() if len(values) > 1},
        returns=any(isinstance(inner, ast.Return) and inner.value for inner in ast.walk(node)),
    )


def functions(file: Path) -> list[Function]:
    nodes = (node for node in tree_of(file).body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return [function for function in map(_function, nodes) if function]


def classes(file: Path) -> list[Class]:
    nodes = (node for node in tree_of(file).body if isinstance(node, ast.ClassDef))
    return [Class(node.name, tuple(map(_last_name, node.bases))) for node in nodes]


def imports(file: Path) -> set[str]:
    """The top-level modules that it imports by name, anywhere."""
    names = []
    for node in ast.walk(tree_of(file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _calls(tree: ast.Module, name: str) -> Iterator[ast.Call]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Call) and _last_name(node.func) == name)


def atheris_target(file: Path) -> str | None:
    """The name that is given to `atheris.Setup(argv, target)`."""
    targets = (target for call in _calls(tree_of(file), "Setup") for target in call.args[1:2])
    return next((target.id for target in targets if isinstance(target, ast.Name)), None)


def setup_arguments(file: Path) -> dict[str, Any]:
    """The keywords of a `setup()` call that are literals, or names that the file sets to one."""
    tree = tree_of(file)
    assigned = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    found = {}
    for keyword in (keyword for call in _calls(tree, "setup") for keyword in call.keywords):
        with contextlib.suppress(ValueError, TypeError):
            found[keyword.arg or ""] = ast.literal_eval(assigned.get(ast.unparse(keyword.value), keyword.value))
    return found
