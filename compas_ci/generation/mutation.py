"""Near-valid inputs: one fault, put inside the part of the derivation that a feature owns.

What encloses the fault (lengths, checksums, compression) is computed again two times in three,
so that the parser gets as far as the fault. Otherwise it is left to lie.
"""

import re
from collections.abc import Callable
from random import Random

from compas_ci.features.model import FeatureModel
from compas_ci.generation.editing import Editor, drawn_kids
from compas_ci.generation.repair import Repairer
from compas_ci.model.derivation import BYTES, KINDS, Node, Path, bits_of, concatenate, node_at, own_mask, whole_bytes
from compas_ci.model.grammar import Call, Literal, Ref, Repeat
from compas_ci.spec.runtime import Discard

LARGEST = 1 << 20
"""No mutation makes a part longer than this many bytes."""
_NUMBERS = [0, 1, -1, 24, 32, 60, 99, 127, 128, 255, 256, 65535, 65536, 2**31 - 1, 2**31, 2**32, 2**63, 10**30]
_ODD = [b"\0", b"\x7f", b"\xff", b"\x80", b"\n", b"\r", b" ", b"\\", b"\x1b", "\ufffe".encode(), "é".encode()]
_WORD = re.compile(rb"[A-Za-z_][\w-]+")


class Mutant(Node):
    """The root of a mutated derivation. It keeps the valid one, whose structure the damage may hide."""

    __slots__ = ("origin",)

    def __init__(self, root: Node, parent: Node) -> None:
        # A file that was cut short is one leaf under its root, so that it still counts as a derivation.
        kids = root.kids or [_raw(kid, root.data) for kid in parent.kids if type(root.expr) is Ref]
        super().__init__(root.expr, kids, root.data, root.mask, root.choice)
        self.origin: Node = parent.origin if isinstance(parent, Mutant) else parent


class Mutator:
    def __init__(self, model: FeatureModel, editor: Editor, rng: Random) -> None:
        self._model, self._editor, self._rng = model, editor, rng
        literals = (expr.value for expr in model.shape.order if isinstance(expr, Literal))
        encoded = (text if isinstance(text, bytes) else text.encode("utf-8", "replace") for text in literals)
        self._tokens = sorted({token for token in encoded if 0 < len(token) <= 32}) or _ODD
        self._byte_edits: list[Callable[[bytes], bytes]] = [
            self._cut, self._number, self._number, self._field, self._flip, self._insert, self._insert, self._erase,
        ]  # fmt: skip

    def mutate(self, root: Node, required: int, repairer: Repairer | None) -> Mutant:
        home = self._home(root, required & root.mask)
        for _ in range(12):
            path, node = self._pick(root, home)
            if not isinstance(node.data, bytes):
                continue
            try:
                mutant = self._rng.random() < 0.12 and self._clash(root, path)
                mutant = mutant or self._place(root, path, self._damage(node, root), repairer)
            except Discard:
                continue
            if mutant.data != root.data:
                return Mutant(mutant, root)
        return Mutant(_raw(root, self._insert(whole_bytes(root.data))), root)

    def _home(self, root: Node, required: int) -> Path:
        """The path to one occurrence of a slice's value."""
        if not required:
            return ()
        bit, marks, node, path = self._rng.choice(list(bits_of(required))), self._model.marks, root, list[int]()
        while not own_mask(marks, node.expr, node.kids, node.choice) & bit:
            if not (holders := [at for at, kid in enumerate(drawn_kids(node)) if kid.mask & bit]):
                break
            path.append(holders[int(self._rng.random() * len(holders))])
            node = node.kids[path[-1]]
        while path and not node_at(root, tuple(path)).data:
            path.pop()
        return tuple(path)

    def _pick(self, root: Node, home: Path) -> tuple[Path, Node]:
        """A node at or under `home`, or at times one of the few that wrap it."""
        random = self._rng.random
        if home and random() < 0.2:
            calls = [at for at in range(len(home)) if type(node_at(root, home[:at]).expr) is Call]
            home = home[: calls[-1] if calls and random() < 0.6 else max(len(home) - 2 - int(random() * 4), 0)]
        node, path = node_at(root, home), list(home)
        while kids := drawn_kids(node):
            # A generator's output is many fields in one node, and a short part is soon exhausted.
            stay = 0.25 if type(node.expr) is Call else 0 if len(kids) == 1 else 0.04 + 1.2 / (len(node.data) + 3)
            if random() < stay:
                break
            at = 0
            if len(kids) > 1:
                at = self._rng.choices(range(len(kids)), [0.3 + len(kid.data) ** 0.6 for kid in kids])[0]
            path.append(at)
            node = kids[at]
        return tuple(path), node

    def _damage(self, node: Node, root: Node) -> Node:
        rng, roll = self._rng, self._rng.random()
        kids = [] if type(node.expr) is Call else list(node.kids)
        if roll < 0.1:
            return _raw(node, b"")
        if roll < 0.17:
            return _raw(node, (node.data * rng.choice((2, 2, 2, 3, 40)))[:LARGEST])
        if roll < 0.25:
            return _raw(node, self._pick(root, ())[1].data)
        if roll < 0.55 and len(kids) > 1:
            first, second = rng.sample(range(len(kids)), 2)
            if roll < 0.35:
                kids[first], kids[second] = kids[second], kids[first]
            elif roll < 0.45:
                kids.insert(second, kids[first])
            else:
                del kids[first]
            return self._regroup(node, kids)
        if roll < 0.7 and isinstance(node.expr, Repeat) and node.data:
            return self._beyond(node, node.expr, kids)
        return _raw(node, rng.choice(self._byte_edits)(node.data))

    def _clash(self, root: Node, path: Path) -> Node | None:
        """A name is used twice. That is done in a generator's output, since it may be what keeps names apart."""
        calls = [at for at in range(len(path) + 1) if type(node_at(root, path[:at]).expr) is Call]
        path = path[: self._rng.choice(calls) if calls else self._rng.randint(0, len(path))]
        node = node_at(root, path)
        echoed = isinstance(node.data, bytes) and self._echo(node.data)
        return self._editor.replace(root, {path: _raw(node, echoed)}) if echoed else None

    def _regroup(self, node: Node, kids: list[Node]) -> Node:
        return Node(node.expr, kids, concatenate([kid.data for kid in kids]), node.mask)

    def _beyond(self, node: Node, expr: Repeat, kids: list[Node]) -> Node:
        """One repetition more than the most, or one fewer than the least."""
        size = len(kids) or len(node.data)
        count = size + 1 if expr.high is None else expr.high + 1
        if expr.low and self._rng.random() < 0.5:
            count = expr.low - 1
        count = min(count, LARGEST * size // len(node.data))
        copies = count // size + 1
        return self._regroup(node, (kids * copies)[:count]) if kids else _raw(node, (node.data * copies)[:count])

    def _place(self, root: Node, path: Path, damaged: Node, repairer: Repairer | None) -> Node:
        roll, old = self._rng.random(), node_at(root, path).data
        if roll < 0.07:  # The file ends inside the part.
            found = root.data.find(old) if isinstance(root.data, bytes) else -1
            end = found + self._rng.randint(0, len(old)) if found >= 0 else self._rng.randint(0, len(root.data))
            return _raw(root, root.data[:end])
        calls = [at for at in range(len(path)) if type(node_at(root, path[:at]).expr) is Call]
        if roll < 0.67:
            try:
                mutant = self._editor.replace(root, {path: damaged})
                return repairer.compute(mutant, keep=path)[0] if repairer else mutant
            except Discard:
                if not calls:
                    raise
        if not calls:
            return self._editor.replace(root, {path: damaged})
        # Edit the nearest generator's output behind its back.
        path = path[: calls[-1]]
        call = node_at(root, path)
        if not isinstance(call.data, bytes):
            raise Discard("the output is not whole bytes")
        if len(old) > 1 and old in call.data and isinstance(damaged.data, bytes):
            data = call.data.replace(old, damaged.data, 1)
        else:
            data = self._rng.choice(self._byte_edits)(call.data)
        return self._editor.replace(root, {path: _raw(call, data)})

    def _position(self, data: bytes) -> int:
        return int(self._rng.random() * len(data))

    def _cut(self, data: bytes) -> bytes:
        return data[: self._position(data)]

    def _erase(self, data: bytes) -> bytes:
        at = self._position(data)
        return data[:at] + data[at + self._rng.choice((1, 1, 2, 4)) :]

    def _flip(self, data: bytes) -> bytes:
        at = self._position(data)
        return data[:at] + bytes(byte ^ 1 << self._rng.randrange(8) for byte in data[at : at + 1]) + data[at + 1 :]

    def _insert(self, data: bytes) -> bytes:
        rng = self._rng
        at, token = rng.randint(0, len(data)), rng.choice(self._tokens if rng.random() < 0.6 else _ODD)
        return data[:at] + token + data[at + rng.choice((0, 0, 1, len(token))) :]

    def _echo(self, data: bytes) -> bytes | None:
        """Says something twice: one word in place of another, or a line again further on."""
        rng, head = self._rng, data[:4096]
        words = [found.span() for found in _WORD.finditer(head)]
        if len(words) < 2:
            return None
        if rng.random() < 0.3 and len(lines := data.splitlines(keepends=True)) > 1:
            lines.insert(rng.randint(1, len(lines)), rng.choice(lines))
            return b"".join(lines)[:LARGEST]
        start, end = rng.choice(words)
        # A word that is followed by the same sign most likely plays the same part.
        sign = head[end:].lstrip()[:1]
        others = [(a, b) for a, b in words if head[a:b] != head[start:end]]
        alike = [(a, b) for a, b in others if head[b : b + 8].lstrip()[:1] == sign]
        if not others:
            return None
        a, b = rng.choice(alike if alike and rng.random() < 0.5 else others)
        return data[:start] + data[a:b] + data[end:]

    def _number(self, data: bytes) -> bytes:
        """A boundary number, in digits where the part is text that has some."""
        spans = [found.span() for found in re.finditer(rb"(?<![0-9])[0-9]{1,18}(?![0-9])", data[:4096])]
        if not spans or not data[:16].isascii() or b"\0" in data[:16]:
            return self._field(data)
        start, end = self._rng.choice(spans)
        near = int(data[start:end]) + self._rng.choice((-1, 1))
        number = self._rng.choice([near, near, near, 10 ** (end - start) - 1, *_NUMBERS])
        return data[:start] + str(number).zfill(end - start).encode() + data[end:]

    def _field(self, data: bytes) -> bytes:
        """A binary number set to a boundary or off by a little, as a length that lies is."""
        rng = self._rng
        size = min(rng.choice((1, 1, 2, 2, 4, 4, 8)), len(data))
        if not size:
            return self._insert(data)
        at = 0 if rng.random() < 0.2 else rng.randint(0, len(data) - size)
        top, big = 1 << 8 * size, rng.random() < 0.5
        number = int.from_bytes(data[at : at + size], "big" if big else "little")
        number = rng.choice([0, 1, top - 1, top // 2, top // 2 - 1, number + 1, number - 1, rng.randrange(32)])
        return data[:at] + (number % top).to_bytes(size, "big" if big else "little") + data[at + size :]


def _raw(node: Node, data: bytes | str) -> Node:
    """A leaf that stands where the node did, with any text at all."""
    return Node(node.expr, (), data, node.mask & ~KINDS | BYTES)
