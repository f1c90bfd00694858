"""The part of a protocol spec's Python that some rules and clauses need. Party classes are never part of it."""

import ast
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from compas_ci.model.grammar import Grammar

_CONNECTIONS = "FandangoIO"
"""Through this class, a spec's code gets at the parties."""


class _Statement(NamedTuple):
    binds: set[str]
    uses: set[str]
    sets: set[str]
    """The module's variables that its functions assign to."""


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _bound(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.partition(".")[0]}
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Load) else {node.id}
    return set[str]().union(*map(_bound, ast.iter_child_nodes(node)))


def _statement(tree: ast.Module) -> _Statement:
    declared = {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    assigned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return _Statement(_bound(tree), _names(tree), declared & assigned)


def _party_classes(trees: Sequence[ast.Module], parties: Collection[str]) -> set[str]:
    found = {_CONNECTIONS, *parties}
    for node in (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        bases = [ast.unparse(base) for base in node.bases]
        if any(base.endswith("Party") or base in found for base in bases):
            found.add(node.name)
    return found


class Offline:
    def __init__(self, grammar: Grammar, parties: Collection[str]) -> None:
        self._sources = grammar.statements
        trees = [ast.parse(source) for source, _ in grammar.statements]
        self._statements = [_statement(tree) for tree in trees]
        self.party_classes = _party_classes(trees, parties)

    def needs(self, codes: Iterable[str]) -> set[str]:
        """The names that these expressions use, at any remove."""
        needed = set[str]().union(*(_names(ast.parse(code, mode="eval")) for code in codes))
        while True:
            more = set[str]().union(*(one.uses for one in self._statements if self._is_needed(one, needed)))
            if more <= needed:
                return needed
            needed |= more

    def _is_needed(self, statement: _Statement, needed: set[str]) -> bool:
        """A statement that binds nothing, such as `table.append(1)` or `sys.path.append(x)`, goes by what it uses."""
        if statement.binds:
            return "*" in statement.binds or bool(statement.binds & needed)
        return bool(statement.uses & {*needed, "sys"}) and not statement.uses & self.party_classes

    def variables_set(self, needed: set[str]) -> set[str]:
        """By the functions and classes of these names."""
        return set[str]().union(*(one.sets for one in self._statements if one.binds & needed))

    def cut(self, grammar: Grammar, needed: set[str]) -> Grammar:
        """The grammar with only the statements behind these names."""
        pairs = zip(self._sources, self._statements, strict=True)
        kept = tuple(source for source, statement in pairs if self._is_needed(statement, needed))
        return replace(grammar, statements=kept, python="\n".join(source for source, _ in kept))
