"""How test code calls a package: each call as an expression with one gap, where its input goes. Nothing is run."""

import ast
import builtins
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from compas_ci.languages.python import outline
from compas_ci.languages.python.folding import Value, called, values_of

GAP = "__input__"
_LONGEST_SETTING = 40
"""In characters. A longer literal is an input, not a setting."""
_WRAPPERS = ("BytesIO", "StringIO")


@dataclass(frozen=True)
class Use:
    expression: str
    """With `GAP` once, and otherwise only literals and the package's full names."""
    name: str
    """The last name of what is called."""
    inputs: tuple[bytes, ...]
    """What the test puts into the gap, as far as that is known."""


class _Finder:
    def __init__(self, package: str, tree: ast.Module) -> None:
        self._package = package
        self._star = ""
        self._defined = {getattr(node, "name", "") for node in tree.body} | set(vars(builtins))
        self._objects: ChainMap[str, ast.expr | None] = ChainMap()
        """What a variable stands for; None if that is not known."""
        self._texts: ChainMap[str, Sequence[Value]] = ChainMap()

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        origin = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            full = origin + alias.name
            if full.partition(".")[0] != self._package:
                self._objects[alias.asname or alias.name] = None
            elif alias.name == "*":
                self._star = origin
            elif origin or alias.asname:
                self._objects[alias.asname or alias.name] = ast.Name(full)
            else:
                self._objects[self._package] = ast.Name(self._package)

    def _ours(self, node: ast.expr) -> ast.expr | None:
        """The expression in full names, if it starts at the package and needs nothing of the test."""
        match node:
            case ast.Name(id=name):
                is_starred = self._star and name not in self._defined
                return self._objects.get(name, ast.Name(self._star + name) if is_starred else None)
            case ast.Attribute(value=ast.Name(id="self" | "cls")):
                return self._objects.get(f".{node.attr}")
            case ast.Attribute():
                owner = self._ours(node.value)
                return owner and ast.Attribute(owner, node.attr)
            case ast.Call():
                call = self._filled(node, None)
                return call if call and len(call.keywords) == len(node.keywords) else None
        return None

    def _setting(self, node: ast.expr) -> ast.expr | None:
        with suppress(ValueError, TypeError):
            return node if len(str(ast.literal_eval(node))) <= _LONGEST_SETTING else None
        return self._ours(node)

    def _filled(self, node: ast.Call, gap: ast.expr | None) -> ast.Call | None:
        """Keywords that only the test knows are left out."""
        function = self._ours(node.func)
        if not function:
            return None
        given = [ast.Name(GAP) if one is gap else self._setting(one) for one in node.args]
        named = {one.arg: ast.Name(GAP) if one.value is gap else self._setting(one.value) for one in node.keywords}
        if not all(given):
            return None
        keywords = [ast.keyword(name, value) for name, value in named.items() if name and value]
        return ast.Call(function, [one for one in given if one], keywords)

    def _inputs(self, node: ast.expr) -> list[bytes]:
        if isinstance(node, ast.Call) and called(node) in _WRAPPERS and node.args:
            node = node.args[0]
        values = [value for value in values_of(node, self._texts) if isinstance(value, str | bytes)]
        return [value.encode("utf-8", "surrogatepass") if isinstance(value, str) else value for value in values]

    def _use(self, node: ast.Call) -> Iterator[Use]:
        if not self._ours(node.func):
            return
        arguments = node.args or [keyword.value for keyword in node.keywords]
        open_ones = [one for one in arguments if not self._setting(one)]
        literals = [one for one in arguments if self._inputs(one)]
        gap = open_ones[0] if open_ones else max(literals, key=lambda one: len(self._inputs(one)[0]), default=None)
        call = self._filled(node, gap) if gap else None
        if gap and call and ast.unparse(call).count(GAP) == 1:
            yield Use(ast.unparse(call), called(call).rpartition(".")[2], tuple(self._inputs(gap)))

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self._objects[target.id] = self._ours(value)
            self._texts[target.id] = values_of(value, self._texts)
        elif isinstance(target, ast.Attribute) and getattr(target.value, "id", "") in ("self", "cls"):
            self._objects.maps[-1][f".{target.attr}"] = self._ours(value)

    def uses(self, node: ast.AST) -> Iterator[Use]:
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if is_function:
            self._objects = self._objects.new_child()
            self._texts = self._texts.new_child()
        for child in ast.iter_child_nodes(node):
            yield from self.uses(child)
        match node:
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.Call():
                yield from self._use(node)
            case ast.Assign(targets=[target]):
                self._assign(target, node.value)
            case ast.Name(ctx=ast.Store(), id=name) | ast.arg(arg=name):
                self._objects[name] = None
        if is_function:
            self._objects = self._objects.parents
            self._texts = self._texts.parents


def uses_in(file: Path, package: str) -> list[Use]:
    tree = outline.tree_of(file)
    try:
        return list(_Finder(package, tree).uses(tree))
    except RecursionError:
        return []
