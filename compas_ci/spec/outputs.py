"""A computed count in a generator's output. Only the generator writes there, so the field has to follow."""

from collections.abc import Iterator, Sequence
from typing import Any

from compas_ci.model.derivation import Node, Path, node_at
from compas_ci.model.grammar import Call, Ref


def arguments_around(root: Node, path: Path) -> dict[Path, Node] | None:
    """The arguments of the generator in whose output a place lies, if it lies in one."""
    for depth, step in enumerate(path):
        if type(root.expr) is Call and step == len(root.kids) - 1:
            return {(*path[:depth], at): argument for at, argument in enumerate(root.kids[:-1])}
        root = root.kids[step]
    return None


def _symbol(node: Node) -> str:
    return node.expr.name if isinstance(node.expr, Ref) else ""


def field_fixes(root: Node, path: Path, fields: Sequence[Path], count: int) -> Iterator[tuple[Path, Any]]:
    """Texts that may make the fields agree with a repetition: the count, or that of the argument of the same name."""
    arguments = arguments_around(root, path)
    if arguments is None:
        return
    for place in fields:
        field = node_at(root, place)
        texts: list[Any] = [node.data for node in arguments.values() if _symbol(node) == _symbol(field)]
        if place not in arguments:
            yield from ((place, text) for text in texts or [count, str(count).zfill(len(field.data))])
