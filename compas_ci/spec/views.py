"""A derivation as the spec's Python sees it: a stand-in for Fandango's `DerivationTree`.

The common operations are answered here. Any other is passed to a real tree, built on demand.
"""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from compas_ci.model.derivation import BITS, BYTES, KINDS, TEXT, Node, Path, as_bits, concatenate
from compas_ci.model.grammar import Alt, Bit, Call, Literal, Pattern, Ref, Repeat, Seq
from compas_ci.spec.parsing import Parser


@dataclass(frozen=True, slots=True)
class Symbol:
    text: str
    is_non_terminal: bool

    @property
    def is_terminal(self) -> bool:
        return not self.is_non_terminal

    def __str__(self) -> str:
        return self.text

    name = format_as_spec = __str__


@cache
def _symbol(name: str) -> Symbol:
    return Symbol(f"<{name}>", True)


def _delegate(apply: Callable[[Any, Any], Any]) -> Callable[["View", Any], Any]:
    """An operator that first turns the tree into the type of its other operand."""

    def method(self: "View", other: Any) -> Any:
        other = other.plain() if isinstance(other, View) else other
        if type(other) not in (str, bytes, int):
            raise TypeError(f"cannot combine a derivation tree with {type(other).__name__}")
        return apply(type(other)(self), other)

    return method


def _as_number(apply: Callable[..., Any]) -> Callable[..., Any]:
    """An operator that only numbers have."""
    return lambda self, *others: apply(int(self), *(int(o) if isinstance(o, View) else o for o in others))


def _reflected(apply: Callable[[Any, Any], Any]) -> Callable[["View", Any], Any]:
    return _delegate(lambda own, other: apply(other, own))


class View:
    """A symbol or a terminal of a derivation, with the nodes between symbols left out."""

    __slots__ = ("_below", "_order", "_real", "node", "parent", "parser", "rule", "steps")

    def __init__(self, parser: Parser, node: Node, parent: "View | None" = None, steps: Path = ()) -> None:
        self.parser, self.node, self.parent = parser, node, parent
        self.rule = node.expr.name if type(node.expr) is Ref else ""
        self.steps = steps
        """The path from the parent's node to this one."""
        self._below: tuple[list[View], list[View]] | None = None
        self._real: Any = None
        self._order: dict[tuple[str, Any], int] | None = None

    @property
    def path(self) -> Path:
        return self.parent.path + self.steps if self.parent is not None else self.steps

    def _expand(self) -> tuple[list["View"], list["View"]]:
        if self._below is None:
            self._below = ([], [])
            for at, kid in enumerate(self.node.kids):
                self._collect(kid, (at,), self._below)
        return self._below

    def _collect(self, node: Node, steps: Path, into: tuple[list["View"], list["View"]]) -> None:
        kind = type(node.expr)
        while kind is Alt and node.kids:
            node, steps = node.kids[0], (*steps, 0)
            kind = type(node.expr)
        if kind is Ref:
            into[0].append(View(self.parser, node, self, steps))
            return
        if kind is Repeat and node.data and not node.kids:
            node = self.parser.unfold(node)
        if kind is Call and node.kids:
            into[1].extend(View(self.parser, kid, self, (*steps, at)) for at, kid in enumerate(node.kids[:-1]))
            self._collect(node.kids[-1], (*steps, len(node.kids) - 1), into)
        elif kind in (Seq, Alt, Repeat) and (node.kids or not node.data):
            for at, kid in enumerate(node.kids):
                self._collect(kid, (*steps, at), into)
        else:
            into[0].append(View(self.parser, node, self, steps))

    @property
    def children(self) -> list["View"]:
        return self._expand()[0]

    @property
    def sources(self) -> list["View"]:
        """The arguments of this symbol's generator."""
        return self._expand()[1]

    _children, _sources = children, sources

    @property
    def symbol(self) -> Symbol:
        return _symbol(self.rule) if self.rule else Symbol(repr(self.plain()), False)

    @property
    def is_non_terminal(self) -> bool:
        return type(self.node.expr) is Ref

    @property
    def is_terminal(self) -> bool:
        return isinstance(self.node.expr, Literal | Pattern | Bit)

    def find_subtrees(self, symbol: Any) -> Iterator["View"]:
        """This tree and those below it that have the symbol, breadth first, arguments included."""
        name = str(symbol).strip("<>")
        shape = self.parser.shape
        bit, symbols = shape.symbol_bit.get(name, 0), shape.symbols
        queue = [self]
        for view in queue:
            expr = view.node.expr
            if type(expr) is Ref and expr.name == name:
                yield view
                if not symbols[shape.below[expr][0]] & bit:
                    continue
            for group in view._expand():
                for kid in group:
                    if symbols.get(kid.node.expr, 0) & bit:
                        queue.append(kid)

    def find_direct_trees(self, symbol: Any) -> list["View"]:
        name, (children, sources) = str(symbol).strip("<>"), self._expand()
        return [view for view in (children + sources if sources else children) if view.rule == name]

    def get_index(self, target: Any) -> int:
        """Where the first tree like the target comes, in reading order. `is_before` rests on this."""
        if not isinstance(target, View):
            return int(self.real().get_index(target))
        if self._order is None:
            self._order, stack, count = {}, [self], 0
            while stack:
                view = stack.pop()
                self._order.setdefault((view.rule, view.node.data), count)
                stack += reversed(view.children)
                count += 1
        return self._order.get((target.rule, target.node.data), -1)

    def plain(self) -> str | bytes | int:
        """The text, in the type of the terminals that it is made of."""
        kinds = self.node.mask & KINDS
        return int(self) if kinds == BITS else bytes(self) if kinds & (BYTES | BITS) else str(self)

    def __bytes__(self) -> bytes:
        if isinstance(data := self.node.data, bytes):
            return data
        raise ValueError(f"{len(data)} bits are not whole bytes")

    def __str__(self) -> str:
        return bytes(self).decode("utf-8" if self.node.mask & KINDS == TEXT else "latin-1", "surrogatepass")

    def __int__(self) -> int:
        if self.node.mask & KINDS in (BITS, 0):
            return int(as_bits(self.node.data) or "0", 2)
        return int(str(self))

    def to_bits(self) -> str:
        return as_bits(self.node.data)

    to_bytes, to_string, to_int = __bytes__, __str__, __int__

    def __float__(self) -> float:
        return float(self.plain())

    def __len__(self) -> int:
        return len(self.children)

    def __iter__(self) -> Iterator["View"]:
        return iter(self.children)

    def __getitem__(self, index: Any) -> "View":
        index = index[0] if isinstance(index, list) and len(index) == 1 else index
        if not isinstance(index, slice):
            return self.children[operator.index(index)]
        picked = self.children[index]
        kids, mask = [view.node for view in picked], 0
        for kid in kids:
            mask |= kid.mask
        part = View(self.parser, Node(Seq(()), kids, concatenate([kid.data for kid in kids]), mask), self)
        part._below = (picked, [])
        return part

    def __eq__(self, other: object) -> bool:
        if isinstance(other, View):
            return self.rule == other.rule and bool(self.node.data == other.node.data)
        for kind in (int, str, bytes):
            if isinstance(other, kind):
                return bool(kind(self) == other)
        return bool(self.real() == other)

    def __hash__(self) -> int:
        return hash((self.rule, self.node.data))

    __lt__, __le__ = _delegate(operator.lt), _delegate(operator.le)
    __gt__, __ge__ = _delegate(operator.gt), _delegate(operator.ge)
    __add__, __radd__ = _delegate(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _delegate(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _delegate(operator.mul), _delegate(operator.mul)
    __mod__, __floordiv__ = _delegate(operator.mod), _delegate(operator.floordiv)
    __truediv__, __xor__ = _delegate(operator.truediv), _delegate(operator.xor)
    __and__, __or__ = _delegate(operator.and_), _delegate(operator.or_)
    __lshift__, __rshift__ = _delegate(operator.lshift), _delegate(operator.rshift)
    __contains__ = _delegate(operator.contains)
    __divmod__, __rdivmod__ = _delegate(divmod), _reflected(divmod)
    __rmod__, __rfloordiv__ = _reflected(operator.mod), _reflected(operator.floordiv)
    __rtruediv__, __rxor__ = _reflected(operator.truediv), _reflected(operator.xor)
    __rand__, __ror__ = _reflected(operator.and_), _reflected(operator.or_)
    __rlshift__, __rrshift__ = _reflected(operator.lshift), _reflected(operator.rshift)
    __pow__, __rpow__ = _as_number(pow), _as_number(lambda own, base: base**own)
    __neg__, __pos__ = _as_number(operator.neg), _as_number(operator.pos)
    __abs__, __invert__ = _as_number(abs), _as_number(operator.invert)
    __round__, __trunc__ = _as_number(round), _as_number(math.trunc)
    __floor__, __ceil__ = _as_number(math.floor), _as_number(math.ceil)
    __index__ = __int__

    def real(self) -> Any:
        """This tree as one of Fandango's own, with its parents."""
        if self._real is None:
            from compas_ci.spec.trees import build_real

            root = self
            while root.parent is not None:
                root = root.parent
            if root._real is None:
                build_real(root)
            if self._real is None:
                build_real(self)
        return self._real

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.real(), name)
