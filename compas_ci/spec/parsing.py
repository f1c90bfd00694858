"""Parsing a text into a derivation: for generators' outputs, computed fields and users' files.

Fandango's parser does not say which alternative it took, and is too slow to run on every input.
This one first finds where each expression can end, then builds one derivation.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, pairwise, permutations, starmap
from typing import Any

from compas_ci.model.derivation import BITS, BYTES, TEXT, Marks, Node, as_bits, assemble
from compas_ci.model.grammar import Alt, Bit, Call, Expr, Literal, Pattern, Ref, Repeat, Seq
from compas_ci.model.shape import Shape
from compas_ci.spec.patterns import characters, compiled_warily, is_run, width

STEP_LIMIT = 2_000_000
_ANNOUNCED_STEPS = 20
"""Running the spec's Python for one count takes as long as so many."""
_NOTHING: frozenset[int] = frozenset()
Bounds = Callable[[Repeat], tuple[int, int | None]]
Announced = Callable[[Repeat, Node], tuple[int, int] | None]
"""The bounds of a repetition, given the field before it. None if that cannot be told."""


class TooHard(Exception):
    """The text is too long or too ambiguous to parse within the limit."""


def terminal_kind(expr: Expr) -> int:
    if isinstance(expr, Literal | Pattern):
        return BYTES if isinstance(expr.value if isinstance(expr, Literal) else expr.source, bytes) else TEXT
    return BITS if isinstance(expr, Bit) else 0


def _is_announced(field: Expr, expr: Expr) -> bool:
    """Whether the count of a repetition depends on this field alone."""
    if not isinstance(field, Ref) or not isinstance(expr, Repeat):
        return False
    searches = [list(search.names()) for code in expr.bounds or () for _, search in code.searches]
    return bool(searches) and all(names == [field.name] for names in searches)


def _has_announced(expr: Expr) -> bool:
    return isinstance(expr, Seq) and any(starmap(_is_announced, pairwise(expr.items)))


class Parser:
    def __init__(
        self, shape: Shape, marks: Marks, bounds: Bounds, announced: Announced, watched: int, indexed: int
    ) -> None:
        """`watched` is the mask of the symbols that clauses look at, `indexed` of those whose children they count."""
        self.shape, self.marks, self.bounds = shape, marks, bounds
        self.compile: Callable[[str], re.Pattern[str]] = compiled_warily if shape.grammar.is_borrowed else re.compile
        self.announced = announced
        self._watched, self._indexed = watched, indexed
        self._runs: dict[Expr, Any] = {}
        self.letters: dict[tuple[Expr, str, str], Node | None] = {}
        """The derivation of such a site for a character in an encoding, once it has been worked out."""
        self.unfold = lru_cache(maxsize=256)(self._unfold)
        """A plain run's leaf, as a node with a kid for each character."""

    # Many commands parse nothing, and these tables take a second for a large grammar.
    @cached_property
    def _has_announced(self) -> Mapping[Expr, int]:
        return self.shape.gather(_has_announced)

    @cached_property
    def kinds(self) -> Mapping[Expr, int]:
        return self.shape.gather(terminal_kind)

    @cached_property
    def _marked(self) -> Mapping[Expr, int]:
        return self.shape.gather(lambda expr: expr in self.marks)

    @cached_property
    def single(self) -> Mapping[Expr, bool]:
        """Whether each site always gives one character."""
        return self.shape.solve(False, self._is_single)

    def _is_single(self, expr: Expr, table: Mapping[Expr, bool]) -> bool:
        if isinstance(expr, Literal):
            return len(expr.value) == 1 and (isinstance(expr.value, bytes) or expr.value.isascii())
        if isinstance(expr, Pattern):
            return characters(self.shape, expr) is not None
        return isinstance(expr, Ref | Alt) and all(table[part] for part in self.shape.below[expr])

    def _unfold(self, run: Node) -> Node:
        return self.parse(run.expr, run.data, unfold=True) or run

    def is_plain_run(self, expr: Repeat) -> bool:
        """Whether the repetition is mere characters, which a derivation keeps as one leaf."""
        if self._marked[expr] or self.shape.symbols[expr] & self._watched:
            return False
        if self.shape.symbol_bit[self.shape.grammar.rules[self.shape.owner[expr]].name] & self._indexed:
            return False
        return characters(self.shape, expr.item) is not None

    def run_pattern(self, expr: Repeat) -> "re.Pattern[str] | None":
        """For a plain run, a pattern that matches as many of its characters as there are."""
        if expr not in self._runs:
            self._runs[expr] = self.is_plain_run(expr) and re.compile(f"(?:{self._class(expr.item)})*+")
        return self._runs[expr] or None

    def _class(self, expr: Expr) -> str:
        expr = self.shape.resolve(expr)
        if isinstance(expr, Alt):
            return "|".join(map(self._class, expr.items))
        if isinstance(expr, Literal):
            return re.escape(_latin(expr.value))
        assert isinstance(expr, Pattern)
        return re.sub(r"^\(\?([a-z]+)\)(.*)", r"(?\1:\2)", _latin(expr.source), flags=re.DOTALL)

    def parse(self, expr: Expr, data: bytes | str, unfold: bool = False) -> Node | None:
        """One derivation of the text, if it has any. `unfold` gives plain runs their nodes too.

        One whose counts agree with the fields before them is preferred. Whether they must is for the checker to say.
        """
        found = self._parse(expr, data, unfold, counts=True) if self._has_announced[expr] else None
        return found or self._parse(expr, data, unfold, counts=False)

    def _parse(self, expr: Expr, data: bytes | str, unfold: bool, counts: bool) -> Node | None:
        attempt = _Attempt(self, data, self.kinds[expr], unfold, counts)
        end = len(attempt.tape) * attempt.unit if isinstance(data, bytes) else len(data)
        if isinstance(data, str) and attempt.unit == 1:
            return None
        return attempt.whole(expr, end)

    def fitting(self, exprs: Iterable[Expr], data: bytes) -> set[Expr]:
        """Those from which the text has a derivation. The parts that they share are read once."""
        attempt = cache(lambda kinds: _Attempt(self, data, kinds, unfold=False, counts=False))
        attempts = ((expr, attempt(self.kinds[expr])) for expr in exprs)
        return {expr for expr, one in attempts if one.fits(expr, len(one.tape) * one.unit)}

    def prefixes(self, expr: Expr, data: bytes) -> list[int]:
        """The sizes of the text's beginnings that have a derivation."""
        attempt = _Attempt(self, data, self.kinds[expr] | BYTES, unfold=False, counts=True)
        ends = attempt.ends(expr, 0)
        while attempt.left_recursive and attempt.known != attempt.earlier:
            attempt.earlier = attempt.known
            attempt.known = {}
            ends = attempt.ends(expr, 0)
        return sorted(end // attempt.unit for end in ends if not end % attempt.unit)


def _latin(text: str | bytes) -> str:
    return text.decode("latin-1") if isinstance(text, bytes) else text


class _Attempt:
    """One text. Positions count characters, or bits where the expression has any."""

    def __init__(self, parser: Parser, data: bytes | str, kinds: int, unfold: bool, counts: bool) -> None:
        self.parser, self.below, self.unfold = parser, parser.shape.below, unfold
        self.counts = counts
        self.unit = 8 if kinds & BITS else 1
        self.bits = as_bits(data) if kinds & BITS else ""
        if isinstance(data, str):
            data = bytes(int(data[at : at + 8], 2) for at in range(0, len(data) - 7, 8))
        self.encoding = "utf-8" if kinds == TEXT else "latin-1"
        try:
            self.tape = data.decode(self.encoding)
        except UnicodeDecodeError:
            self.encoding = "latin-1"
            self.tape = data.decode("latin-1")
        self.known: dict[tuple[Expr, int], frozenset[int]] = {}
        self.open: set[tuple[Expr, int]] = set()
        self.earlier: dict[tuple[Expr, int], frozenset[int]] = {}
        self.left_recursive = False
        self.steps = 0

    def fits(self, expr: Expr, end: int) -> bool:
        # A left recursion reads the previous pass's answer, so passes repeat until none grows.
        while end not in self.ends(expr, 0, end):
            if not self.left_recursive or self.known == self.earlier:
                return False
            self.earlier, self.known = self.known, {}
        return True

    def whole(self, expr: Expr, end: int) -> Node | None:
        if not self.fits(expr, end):
            return None
        while self.left_recursive and self.known != self.earlier:
            self.earlier, self.known = self.known, {}
            self.ends(expr, 0)
        return self.build(expr, 0, end)

    def ends(self, expr: Expr, start: int, only: int | None = None) -> frozenset[int]:
        """Where the expression can end. With `only`, the end of the text, others may be left out."""
        if self.parser.single[expr]:
            return frozenset([start + self.unit]) if self._letter(expr, start) else _NOTHING
        key = (expr, start)
        if (found := self.known.get(key)) is not None:
            return found
        if key in self.open:
            self.left_recursive = True
            return self.earlier.get(key, _NOTHING)
        if only is not None and isinstance(leaf := self.parser.shape.resolve(expr), Pattern):
            return frozenset([only] if self.parser.compile(_latin(leaf.source)).fullmatch(self.tape) else [])
        self.open.add(key)
        found = self.known[key] = frozenset(self._ends(expr, start))
        self.open.discard(key)
        self.steps += 1 + len(found) // 16
        if self.steps > STEP_LIMIT:
            raise TooHard
        return found

    def _letter(self, expr: Expr, start: int) -> Node | None:
        at = start // self.unit
        if start % self.unit or at >= len(self.tape):
            return None
        letters, key = self.parser.letters, (expr, self.tape[at], self.encoding)
        if key not in letters:
            node = None
            if isinstance(expr, Literal | Pattern):
                node = self._leaf(expr, start, start + self.unit) if at + 1 in self._terminal_ends(expr, at) else None
            else:
                for branch, part in enumerate(self.below[expr]):
                    if kid := self._letter(part, start):
                        node = assemble(self.parser.marks, expr, (kid,), branch if isinstance(expr, Alt) else None)
                        break
            letters[key] = node
        return letters[key]

    def _ends(self, expr: Expr, start: int) -> Iterable[int]:
        if isinstance(expr, Bit):
            return [start + 1] if self.bits[start : start + 1] == str(expr.value) else []
        if isinstance(expr, Literal | Pattern):
            if start % self.unit:
                return []
            return [end * self.unit for end in self._terminal_ends(expr, start // self.unit)]
        if isinstance(expr, Alt):
            return [end for item in expr.items for end in self.ends(item, start)]
        if isinstance(expr, Seq):
            return [end for order in _orders(expr) for end in self._layers(order, start)[-1]]
        if isinstance(expr, Repeat):
            return self._repeat_ends(expr, start, *self.parser.bounds(expr))
        return self.ends(self.below[expr][-1], start)

    def _repeat_ends(self, expr: Repeat, start: int, low: int, high: int | None) -> Iterable[int]:
        if (run := self._run(expr)) and not start % self.unit:
            at = start // self.unit
            found = run.match(self.tape, at, len(self.tape) if high is None else at + high)
            return range((at + low) * self.unit, (found.end() if found else at) * self.unit + 1, self.unit)
        return [end for layer in self._rounds(expr, start, low, high)[low:] for end in layer]

    def _run(self, expr: Repeat) -> "re.Pattern[str] | None":
        return None if self.unfold else self.parser.run_pattern(expr)

    def _terminal_ends(self, expr: Literal | Pattern, at: int) -> Iterable[int]:
        if isinstance(expr, Literal):
            text = expr.value
            if isinstance(text, bytes) or self.encoding != "utf-8":
                text = _latin(text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass"))
            return [at + len(text)] if self.tape.startswith(text, at) else []
        pattern, (low, high) = self.parser.compile(_latin(expr.source)), width(expr.source)
        if is_run(expr.source):
            found = pattern.match(self.tape, at)
            return range(at + low, found.end() + 1) if found else []
        rest = self.tape[at : at + high]
        if low and "(?!" not in pattern.pattern and not pattern.match(rest):
            return []
        self.steps += len(rest) // 4
        return [at + size for size in range(low, len(rest) + 1) if pattern.fullmatch(rest, 0, size)]

    def _step(self, item: Expr, starts: Iterable[int]) -> dict[int, int]:
        """Each position that one more item reaches, with a position from which it does."""
        reached: dict[int, int] = {}
        for start in sorted(starts):
            ends = self.ends(item, start)
            self.steps += 1 + len(ends) // 16
            reached.update(dict.fromkeys(ends, start))
        return reached

    def _layers(self, items: Sequence[Expr], start: int) -> list[dict[int, int]]:
        layers = [{start: start}]
        for at, item in enumerate(items):
            if self.counts and at and isinstance(item, Repeat) and _is_announced(items[at - 1], item):
                layers.append(self._announced_step(items[at - 1], item, layers[-1]))
            else:
                layers.append(self._step(item, layers[-1]))
        return layers

    def _announced_step(self, field: Expr, expr: Repeat, fields: Mapping[int, int]) -> dict[int, int]:
        """Like `_step`. `fields` has the start of the field for each of its ends."""
        reached: dict[int, int] = {}
        for start in sorted(fields):
            node = self.build(field, fields[start], start)
            bounds = self.parser.announced(expr, node) if node else None
            ends = self._repeat_ends(expr, start, *bounds) if bounds else self.ends(expr, start)
            self.steps += _ANNOUNCED_STEPS
            reached.update(dict.fromkeys(ends, start))
        return reached

    def _rounds(self, expr: Repeat, start: int, low: int, high: int | None) -> list[dict[int, int]]:
        """The positions after 0, 1, 2... items. Past the least count each is only kept once."""
        layers, seen = [{start: start}], set[int]()
        while layers[-1] and (high is None or len(layers) <= high):
            if len(layers) > low:
                seen.update(layers[-1])
            reached = self._step(expr.item, layers[-1])
            layers.append({end: before for end, before in reached.items() if end not in seen})
        return layers

    def _leaf(self, expr: Expr, start: int, end: int) -> Node:
        data = self.tape[start // self.unit : end // self.unit].encode(self.encoding)
        return Node(expr, (), data, self.parser.kinds[expr] if data or terminal_kind(expr) else 0)

    def build(self, expr: Expr, start: int, end: int, above: frozenset[Any] = frozenset()) -> Node | None:
        """`above` holds the enclosing sites with this same span, to get out of cyclic rules."""
        if isinstance(expr, Bit):
            return Node(expr, (), str(expr.value), BITS)
        if self.parser.single[expr]:
            return self._letter(expr, start)
        if isinstance(expr, Literal | Pattern) or (isinstance(expr, Repeat) and self._run(expr)):
            return self._leaf(expr, start, end)
        if expr in above:
            return None
        above |= {expr}
        marks = self.parser.marks
        if isinstance(expr, Alt):
            for at, item in enumerate(expr.items):
                if end in self.ends(item, start) and (kid := self.build(item, start, end, above)):
                    return assemble(marks, expr, (kid,), at)
            return None
        plans: Iterable[tuple[Sequence[Expr], list[dict[int, int]]]]
        if isinstance(expr, Seq):
            plans = ((order, self._layers(order, start)) for order in _orders(expr))
        elif isinstance(expr, Repeat):
            rounds = self._rounds(expr, start, *self.parser.bounds(expr))
            counts = range(self.parser.bounds(expr)[0], len(rounds))
            plans = (([expr.item] * n, rounds[: n + 1]) for n in counts if end in rounds[n])
        else:
            kid = self.build(self.below[expr][-1], start, end, above)
            # A generator's arguments cannot be told from its output, so its node stays a leaf.
            if kid and isinstance(expr, Call):
                return Node(expr, (), kid.data, kid.mask)
            return kid and assemble(marks, expr, (kid,))
        for items, layers in plans:
            if end in layers[-1] and (kids := self._kids(items, layers, end, above)) is not None:
                return assemble(marks, expr, kids)
        return None

    def _kids(
        self, items: Sequence[Expr], layers: list[dict[int, int]], end: int, above: frozenset[Any]
    ) -> list[Node] | None:
        span, kids = (next(iter(layers[0])), end), []
        for at in reversed(range(len(items))):
            item, last = items[at], layers[at + 1][end]
            others = (s for s in layers[at] if s != last and end in self.ends(item, s))
            for start in chain([last], others):
                if kid := self.build(item, start, end, above if (start, end) == span else frozenset()):
                    break
            else:
                return None
            kids.append(kid)
            end = start
        return kids[::-1]


def _orders(expr: Seq) -> Iterable[Sequence[Expr]]:
    return permutations(expr.items) if expr.shuffled else [expr.items]
