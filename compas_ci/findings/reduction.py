"""Making a failing input small.

Passes work on the derivation, so a valid input stays valid and its checksums stay right. Only
an input that was invalid anyway is then cut as bytes. Each pass is a generator of edits.
"""

import contextlib
import heapq
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import count

from compas_ci.generation.editing import editable
from compas_ci.generation.generator import Generator
from compas_ci.generation.least import Least
from compas_ci.generation.mutation import Mutant
from compas_ci.model.derivation import KINDS, Node, Path, assemble, node_at, whole_bytes
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Ref, Repeat
from compas_ci.model.slices import Slice
from compas_ci.spec.runtime import Discard

Test = Callable[[bytes, int], bool]
"""Whether an input, given with the mask of its values, still fails in the same way."""
Edit = Callable[[], Node | None]
_CONTEXT = 16
"""So many bytes on each side tell a place from the others in an input."""
_PLACES = 3
"""Damage is tried at so many of the likeliest places; each costs a call."""
_LONGEST_DAMAGED = 1 << 14
"""In bytes. Every place of an input is compared, so a longer one would take more time than the calls."""
_LONGEST_RECOUNTED = 256
"""In bytes. In a longer input too many bytes could be a length."""
_FRAMING = 8
"""So many bytes of a record, such as its type and checksum, may be left out of its length."""


class Spent(Exception):
    """The calls or the time for reducing are used up."""


class Budgeted:
    """A test that remembers its answers and stops when its calls or its time are up."""

    def __init__(self, test: Test, options: int, calls: int, deadline: float) -> None:
        """`options` is the mask of the values that are not in the bytes."""
        self._test = test
        self._options = options
        self._calls_left = calls
        self._deadline = deadline
        self._known: dict[tuple[bytes, int], bool] = {}

    def renew(self, calls: int, deadline: float) -> None:
        """For another task, which profits from the answers so far."""
        self._calls_left = calls
        self._deadline = deadline

    def __call__(self, data: bytes, mask: int) -> bool:
        key = data, mask & self._options
        if key not in self._known:
            if self._calls_left <= 0 or time.monotonic() > self._deadline:
                raise Spent
            self._calls_left -= 1
            self._known[key] = self._test(data, mask)
        return self._known[key]


def _without_chunks(size: int) -> Iterator[tuple[int, int]]:
    """Ranges to delete: halves, then quarters, down to single items; each width from the end."""
    width = size
    while width:
        yield from ((max(end - width, 0), end) for end in range(size, 0, -width))
        width //= 2


def _lengths(data: bytes) -> list[tuple[int, int]]:
    """The places and values of bytes that may be the low end of a binary length."""
    found = enumerate(data if len(data) <= _LONGEST_RECOUNTED else b"")
    return [(at, size) for at, size in found if 0 < size < len(data) - at and 0 in data[max(at - 1, 0) : at + 2]]


def _without_records(data: bytes) -> Iterator[bytes]:
    """Without a length, what it counts and a few bytes more, where what follows starts as they did."""
    for at, size in _lengths(data):
        for start in range(max(at - 4, 0), at + 1):
            for end in range(at + 1 + size, at + 2 + size + _FRAMING):
                if data[start : start + 3] == data[end : end + 3]:
                    yield data[:start] + data[end:]


def _recounted(data: bytes) -> Iterator[bytes]:
    """With a length lowered by as much as is taken out behind it."""
    for at, size in _lengths(data):
        for width in sorted({size - 1, size // 2, 1} - {0}, reverse=True):
            for start in range(at + 1, min(at + 2 + _FRAMING, len(data) - width + 1)):
                yield data[:at] + bytes([size - width]) + data[at + 1 : start] + data[start + width :]


def reduce_bytes(data: bytes, fails: Callable[[bytes], bool]) -> bytes:
    with contextlib.suppress(Spent):
        while True:
            before, width = data, max(len(data) // 2, 1)
            while width:
                end = len(data)
                while end > 0:
                    start = max(end - width, 0)
                    if fails(shorter := data[:start] + data[end:]):
                        data, end = shorter, start
                    else:
                        end -= width if width > 3 else 1
                # Before the narrow widths, which take a call for each byte.
                while width == 4 and (found := next(filter(fails, _without_records(data)), None)):
                    data = found
                width = max(width // 2, 4) if width > 4 else width - 1
            if data == before and (data := next(filter(fails, _recounted(data)), data)) == before:
                break
    return data


def _common(first: bytes, second: bytes) -> int:
    """How many bytes the two start with alike."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(first), len(second)))


def damaged_alike(valid: bytes, damaged: bytes, other: bytes) -> list[bytes]:
    """`other` with the damage that `valid` took, at the places that look most like the one where it did."""
    start = _common(valid, damaged)
    end = len(valid) - _common(valid[start:][::-1], damaged[start:][::-1])
    old, new = valid[start:end], damaged[start : len(damaged) - len(valid) + end]
    is_cut = end == len(valid)
    before, after = valid[max(start - _CONTEXT, 0) : start][::-1], valid[start if is_cut else end :][:_CONTEXT]
    width = 0 if is_cut else len(old)

    def likeness(at: int) -> int:
        ours = other[max(at - _CONTEXT, 0) : at][::-1], other[at + width : at + width + _CONTEXT]
        return _common(before, ours[0]) + _common(after, ours[1])

    places = [at for at in range(len(other) + 1) if is_cut or other.startswith(old, at)]
    best = sorted(places, key=likeness, reverse=True)[:_PLACES]
    return [other[:at] + new + (b"" if is_cut else other[at + width :]) for at in best if old or likeness(at)]


def with_damage(mutant: Mutant, fails: Test) -> Callable[[bytes, int], bytes | None]:
    """Gives a valid input the mutant's damage, in a way that fails if there is one."""
    valid, damaged = whole_bytes(mutant.origin.data), whole_bytes(mutant.data)

    def damage(data: bytes, mask: int) -> bytes | None:
        ways = damaged_alike(valid, damaged, data) if len(valid) <= _LONGEST_DAMAGED else []
        return next((way for way in ways if fails(way, mask)), None)

    return damage


class Reducer:
    def __init__(self, generator: Generator, fails: Test, valid: bool, forbidden: tuple[str, ...] = ()) -> None:
        """New parts do without the `forbidden` values where a choice allows it."""
        self._generator, self._fails, self._valid = generator, fails, valid
        self._model, self._tools = generator.model, generator.tools(Slice((), forbidden))
        self._steering = self._tools.drawer.steering
        self.smallest = Least(self._model, self._tools.drawer).of
        self.given: Node
        self.best: Node

    def other_branch(self, node: Node, at: int, keep: bool) -> Node:
        """The least derivation of another branch; with `keep`, around the parts that both branches have."""
        assert isinstance(node.expr, Alt)
        inner = [n for _, n in editable(node) if isinstance(n.expr, Ref) and n.kids] if keep else []
        reuse = {n.expr.key: n for n in reversed(inner) if isinstance(n.expr, Ref)}
        return assemble(self._model.marks, node.expr, [self.smallest(node.expr.items[at], reuse)], at)

    def edited(self, root: Node, path: Path, edit: Edit) -> Node | None:
        """The whole derivation after an edit, or None if it is no longer one."""
        with contextlib.suppress(Discard), self._generator.batch():
            if (node := edit()) is None:
                return None
            root = self._generator.editor.replace(root, {path: node})
            if not self._generator.checker.is_needed:
                return root
            root, violations = self._tools.repairer.compute(root)
            return None if violations and self._valid else root
        return None

    def _try(self, path: Path, edit: Edit) -> bool:
        root = self.edited(self.best, path, edit)
        if root is None or _size(root) >= _size(self.best) or not self._fails(whole_bytes(root.data), root.mask):
            return False
        self.best = root
        return True

    def _hoist(self, node: Node) -> Iterator[Edit]:
        """A recursive symbol gives way to one inside it."""
        if isinstance(node.expr, Ref) and self._model.shape.recurses(self._model.shape.below[node.expr][0]):
            inner = [n for at, n in editable(node) if at and isinstance(n.expr, Ref) and n.expr.key == node.expr.key]
            for found in sorted(inner, key=_size)[:12]:
                yield partial(assemble, self._model.marks, node.expr, found.kids) if found.kids else lambda: None

    def _drop(self, node: Node) -> Iterator[Edit]:
        if isinstance(node.expr, Repeat):
            for start, end in _without_chunks(len(node.kids)):
                if len(node.kids) - (end - start) >= node.expr.low:
                    yield partial(assemble, self._model.marks, node.expr, [*node.kids[:start], *node.kids[end:]])

    def _simplify(self, node: Node) -> Iterator[Edit]:
        if not isinstance(node.expr, Ref | Literal | Bit) or (node.data and not node.kids and not self._valid):
            yield partial(self.smallest, node.expr)

    def _switch(self, node: Node) -> Iterator[Edit]:
        if isinstance(expr := node.expr, Alt) and node.kids:
            others = [at for at in self._steering.branches(expr) if at != node.choice]
            for at in sorted(others, key=lambda at: self._steering.sizes[expr.items[at]])[:6]:
                yield partial(self.other_branch, node, at, True)

    def _shorten(self, node: Node) -> Iterator[Edit]:
        is_fixed = isinstance(node.expr, Literal | Bit) and node.data == self.smallest(node.expr).data
        if node.kids or is_fixed or not isinstance(node.data, bytes):
            return
        for _, (start, end) in zip(range(40), _without_chunks(len(node.data)), strict=False):
            data = node.data[:start] + node.data[end:]
            if self._valid:
                yield partial(self._model.runtime.parse_value, node.expr, data)
            else:
                yield partial(Node, node.expr, (), data, node.mask)

    @cached_property
    def _above(self) -> dict[Expr, Expr | None]:
        """For each site, the one around it in the least input that has it. The nearest to the start come first."""
        shape, sizes, turn = self._model.shape, self._steering.sizes, count()
        above: dict[Expr, Expr | None] = {}
        queue: list[tuple[float, int, Expr, Expr | None]] = [(0, next(turn), shape.grammar.start, None)]
        while queue:
            around, _, expr, whole = heapq.heappop(queue)
            if expr not in above:
                above[expr] = whole
                parts = expr.args if isinstance(expr, Call) else shape.below[expr]
                if isinstance(expr, Alt):
                    parts = tuple(parts[at] for at in self._steering.branches(expr))
                for part in parts:
                    if sizes[part] < math.inf and not (
                        isinstance(expr, Repeat) and self._steering.counts(expr)[1] == 0
                    ):
                        rest = 0 if isinstance(expr, Alt) else max(sizes[expr] - sizes[part], 0)
                        heapq.heappush(queue, (around + rest, next(turn), part, expr))
        return above

    def _alone(self, node: Node) -> Node:
        """The least input around a rule's body, wherever in the grammar that is."""
        while whole := self._above[part := node.expr]:
            if isinstance(whole, Alt):
                node = assemble(self._model.marks, whole, [node], whole.items.index(part))
            elif isinstance(whole, Repeat):
                node = assemble(self._model.marks, whole, [node, *[self.smallest(part)] * (whole.low - 1)])
            elif isinstance(whole, Call):
                kids = [node if arg is part else self.smallest(arg) for arg in whole.args]
                node = self._model.runtime.call(whole, kids, (0, 0, 0))
            else:
                kids = [node if one is part else self.smallest(one) for one in self._model.shape.below[whole]]
                node = assemble(self._model.marks, whole, kids)
        return node

    def moves(self, root: Node, holding: int) -> Iterator[Edit]:
        """Edits of the root that keep one part alone, if it has a value of `holding` and is not its rule's least."""
        for path, node in editable(root):
            if path and isinstance(node.expr, Ref) and node.kids and node.mask & holding:
                yield partial(self._moved, node.kids[0])

    def _moved(self, body: Node) -> Node | None:
        return self._alone(body) if body.expr in self._above and body.data != self.smallest(body.expr).data else None

    def _sweep(self, passes: Sequence[Callable[[Node], Iterator[Edit]]], path: Path = ()) -> None:
        """Applies the passes at each node until none helps, from the root down."""
        while any(self._try(path, edit) for one in passes for edit in one(node_at(self.best, path))):
            pass
        node = node_at(self.best, path)
        for at in range(len(node.kids) - isinstance(node.expr, Call)):
            with contextlib.suppress(IndexError):  # Mending a computed count can take a sibling away.
                self._sweep(passes, (*path, at))

    def _from_origin(self, mutant: Mutant) -> None:
        """Where damage made one leaf of most of the input, the valid input is reduced and damaged again."""
        if all(node.kids or 2 * len(node.data) <= len(mutant.data) for _, node in editable(mutant)):
            return
        damage = with_damage(mutant, self._fails)
        origin = Reducer(self._generator, lambda *case: damage(*case) is not None, True).reduce(mutant.origin)
        if origin is not mutant.origin and (data := damage(whole_bytes(origin.data), origin.mask)) is not None:
            smaller = Mutant(Node(origin.expr, (), data, origin.mask), origin)
            self.given = self.best = min(smaller, mutant, key=_size)

    def reduce(self, root: Node, thorough: bool = True) -> Node:
        """Unless `thorough`, parts are only dropped or made least, once."""
        self.given = self.best = root
        self._generator.seed("reduce")
        with contextlib.suppress(Spent):
            if isinstance(root, Mutant):
                self._from_origin(root)
            self._sweep([self._drop, self._hoist])
            while True:
                before = self.best
                self._sweep([self._simplify, self._drop, self._hoist])
                if not thorough:
                    break
                self._sweep([self._switch, self._shorten])
                any(self._try((), edit) for edit in self.moves(self.best, ~KINDS))
                if self.best is before:
                    break
        return self.best


def _size(node: Node) -> tuple[int, int, int]:
    """Shorter first; then with fewer values and nodes, which lets a later edit shorten it."""
    return len(whole_bytes(node.data)), (node.mask & ~KINDS).bit_count(), _count(node)


def _count(node: Node) -> int:
    return 1 + sum(map(_count, node.kids))
