"""What a change does to a Python file, statement by statement.

Comments, docstrings and layout are not statements, so changing them changes nothing here.
Indenting a statement into another block does.
"""

import ast
from collections.abc import Callable, Hashable, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from compas_ci.languages.source import Source, Statement, fingerprint

_PLAIN_DECORATORS = frozenset(
    "abstractmethod cached_property classmethod overload property setter staticmethod".split()
)
"""These do not read a function's annotations, as `singledispatch` and validators do."""


@dataclass
class Edits:
    old: Source
    new: Source
    added: list[Statement] = field(default_factory=list)
    """New statements, and edited ones as they are now."""
    removed: list[Statement] = field(default_factory=list)
    before: dict[Statement, Statement] = field(default_factory=dict)
    """For a statement that is unchanged or was edited in place: what it was."""
    moved: set[Statement] = field(default_factory=set)
    """The added statements that were elsewhere in their function, where other inputs got to them."""
    retyped: list[Statement] = field(default_factory=list)
    """Statements in which only type annotations changed. They count as neither added nor removed."""

    def changed_line(self, statement: Statement) -> int:
        """The first line of an added statement that is itself new."""
        old = self.before.get(statement)
        known = {self.old.text(line) for line in range(old.line, old.end + 1)} if old else set()
        lines = range(statement.line, statement.end + 1)
        return next((line for line in lines if self.new.text(line) not in known), statement.line)


def _keys(statements: Sequence[Statement]) -> dict[Statement, tuple[str, str]]:
    places: dict[Statement | None, str] = {}
    for statement in statements:
        places[statement] = f"{places.get(statement.enclosing, '')}/{statement.arm}"
    return {statement: (statement.fingerprint, places[statement]) for statement in statements}


def _text(source: Source, statements: Sequence[Statement]) -> list[str]:
    return source.lines[statements[0].line - 1 : max(s.end for s in statements)] if statements else []


def _untyped(statement: Statement) -> str:
    """The fingerprint without annotations that do nothing. Those in a class may declare its fields."""
    node = statement.node
    if isinstance(node, ast.AnnAssign) and node.value and not (statement.at_import and statement.scope):
        return fingerprint(ast.Assign([node.target], node.value))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and _PLAIN_DECORATORS.issuperset(
        ast.unparse(decorator).rpartition(".")[2] for decorator in node.decorator_list
    ):
        node = copy(node)
        node.args, node.returns = deepcopy(node.args), None
        for part in ast.walk(node.args):
            if isinstance(part, ast.arg):
                part.annotation = None
        return fingerprint(node)
    return statement.fingerprint


def _origin(statement: Statement) -> Hashable:
    node = statement.node
    return (node.module, node.level) if isinstance(node, ast.ImportFrom) else statement


def _pair(gone: Sequence[Statement], come: Sequence[Statement]) -> dict[Statement, Statement]:
    """What each of the statements that replace others was, the likest first."""
    pairs, unpaired = dict[Statement, Statement](), dict.fromkeys(gone)
    likenesses: tuple[Callable[[Statement], Hashable], ...] = (_untyped, _origin, lambda s: type(s.node).__name__)
    for likeness in likenesses if gone and come else ():
        waiting: dict[Hashable, list[Statement]] = {}
        for statement in reversed(unpaired):
            waiting.setdefault(likeness(statement), []).append(statement)
        for statement in come:
            if statement not in pairs and (alike := waiting.get(likeness(statement))):
                pairs[statement] = alike.pop()
                del unpaired[pairs[statement]]
    if len(unpaired) == 1 and len(rest := [s for s in come if s not in pairs]) == 1:
        pairs[rest[0]] = next(iter(unpaired))
    return pairs


def _compare_scope(edits: Edits, old: Sequence[Statement], new: Sequence[Statement]) -> None:
    if len(old) == len(new) and _text(edits.old, old) == _text(edits.new, new):
        edits.before.update(zip(new, old, strict=True))
        return
    old_keys, new_keys = _keys(old), _keys(new)
    added, removed = list[Statement](), list[Statement]()
    matcher = SequenceMatcher(None, [*old_keys.values()], [*new_keys.values()], autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if tag == "equal":
            edits.before.update(zip(come, gone, strict=True))
        else:
            edits.before.update(_pair(gone, come))
            removed += gone
            added += come
    taken_out = {statement.fingerprint for statement in removed}
    kept = set()
    for statement in added:
        was = edits.before.get(statement)
        if statement.fingerprint in taken_out or (was and new_keys[statement][1] != old_keys[was][1]):
            edits.moved.add(statement)
        elif was and _untyped(was) == _untyped(statement):
            edits.retyped.append(statement)
            kept |= {was, statement}
    edits.added += [statement for statement in added if statement not in kept]
    edits.removed += [statement for statement in removed if statement not in kept]


def compare(old: Source, new: Source) -> Edits:
    edits = Edits(old, new)
    for name in dict.fromkeys([*new.scopes, *old.scopes]):
        _compare_scope(edits, old.scopes.get(name, []), new.scopes.get(name, []))
    return edits
