"""Unions over all that a node leads to, in a graph with cycles and in linear time."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

N = TypeVar("N", bound=Hashable)


def unions(nodes: Iterable[N], successors: Callable[[N], Iterable[N]], own: Callable[[N], int]) -> dict[N, int]:
    """By Tarjan's search: the nodes of one strong component share a mask. It recurses as deep as a path is long."""
    masks: dict[N, int] = {}
    stack: list[N] = []
    positions: dict[N, int] = {}
    """Of the nodes on the stack."""

    def visit(node: N) -> int:
        """Returns the lowest position on the stack that the node leads to."""
        position = len(stack)
        lowest = position
        positions[node] = position
        stack.append(node)
        mask = int(own(node))
        masks[node] = mask
        for successor in successors(node):
            if successor not in masks:
                lowest = min(lowest, visit(successor))
            elif successor in positions:
                lowest = min(lowest, positions[successor])
            mask |= masks[successor]
        masks[node] = mask
        if lowest == position:
            for member in stack[position:]:
                masks[member] = mask
                del positions[member]
            del stack[position:]
        return lowest

    for node in nodes:
        if node not in masks:
            visit(node)
    return masks
