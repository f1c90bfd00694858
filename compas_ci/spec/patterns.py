"""Regular expressions and character classes: what they hold, and drawing a text from them."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby
from random import Random
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from compas_ci.errors import SpecError
from compas_ci.model.grammar import Alt, Expr, Literal, Pattern
from compas_ci.model.shape import Shape

Ranges = tuple[tuple[int, int], ...]
Draw = Callable[[], str]

_CATEGORIES: dict[str, Ranges] = {
    "DIGIT": ((48, 57),),
    "SPACE": ((9, 13), (32, 32)),
    "WORD": ((48, 57), (65, 90), (95, 95), (97, 122)),
}
_SURROGATES: Ranges = ((0xD800, 0xDFFF),)
_TRIES = 200
_SHORT_TRIES = 20
"""For a short text, where the least one is a keyword or another token."""
_BACK_REFERENCE = re.compile(r"\\[1-9]|\(\?P=")
"""It may match where there is none, which only costs time."""
_BYTES = bytes(range(256))


def draw_count(random: Callable[[], float], low: int, high: int | None, mean: float) -> int:
    """How often to repeat. Both bounds come up on purpose, the upper one less if it is far."""
    roll = random()
    if high is not None:
        span = high - low
        if span <= 4:
            return low + int(roll * (span + 1))
        if roll < (0.12 if span <= 32 else 0.04 if span <= 300 else 0.004 if span <= 70_000 else 0):
            return high
    limit = low + 19 if high is None else high
    count, more = low, mean / (mean + 1)
    while count < limit and random() < more:
        count += 1
    return count


def without(ranges: Ranges, holes: Ranges) -> Ranges:
    for first, last in holes:
        pieces = (((low, min(high, first - 1)), (max(low, last + 1), high)) for low, high in ranges)
        ranges = tuple((low, high) for pair in pieces for low, high in pair if low <= high)
    return ranges


def _members(item: Any, binary: bool) -> Ranges | None:
    """The characters that one item of a parsed pattern matches, if it matches exactly one.

    In text, an open class such as `.` or `[^"]` means printable ASCII, as it does to Fandango.
    """
    op, argument = item
    universe: Ranges = ((0, 255),) if binary else ((32, 126),)
    match str(op):
        case "LITERAL":
            return ((argument, argument),)
        case "RANGE":
            return without((argument,), _SURROGATES)
        case "ANY":
            return without(universe, ((10, 10),))
        case "NOT_LITERAL":
            return without(universe, ((argument, argument),))
        case "CATEGORY":
            ranges = _CATEGORIES[str(argument).rpartition("_")[2]]
            return without(universe, ranges) if "_NOT_" in str(argument) else ranges
        case "IN":
            negated = str(argument[0][0]) == "NEGATE"
            ranges = tuple(r for part in argument[negated:] for r in _members(part, binary) or ())
            if negated:
                return without(universe, ranges) or without(((0, 0xD7FF),), ranges)
            return ranges
    return None


@cache
def _parsed(source: str | bytes) -> Any:
    return _parser.parse(source)


def width(source: str | bytes) -> tuple[int, int]:
    """The least and the greatest length of a match."""
    low, high = _parsed(source).getwidth()
    return int(low), int(high)


def least_steps(source: str | bytes) -> int:
    """The characters of a match whose repetitions are at their least; an empty item counts as one."""

    def steps(items: Any) -> int:
        total = 0
        for op, argument in items:
            if str(op).endswith("_REPEAT"):
                total += argument[0] * max(steps(argument[2]), 1)
            elif str(op) == "BRANCH":
                total += max(map(steps, argument[1]))
            elif str(op) in ("SUBPATTERN", "ATOMIC_GROUP"):
                total += steps(argument[3] if str(op) == "SUBPATTERN" else argument)
            else:
                total += 1
        return total

    return steps(_parsed(source))


def fixed_text(expr: Expr) -> str | bytes | None:
    """The text of a literal, or of a regular expression that matches only one."""
    if isinstance(expr, Literal):
        return expr.value
    if isinstance(expr, Pattern) and all(str(op) == "LITERAL" for op, _ in _parsed(expr.source)):
        points = [point for _, point in _parsed(expr.source)]
        return bytes(points) if isinstance(expr.source, bytes) else "".join(map(chr, points))
    return None


def _spelling(items: Any) -> str | None:
    text = ""
    for op, argument in items:
        forms: list[str | None] = [None]
        if str(op) == "LITERAL":
            forms = [chr(argument)]
        elif str(op) == "IN":
            forms = [chr(point) if str(kind) == "LITERAL" else None for kind, point in argument]
        elif str(op) == "SUBPATTERN":
            forms = [_spelling(argument[3])]
        elif str(op) == "BRANCH":
            forms = [_spelling(branch) for branch in argument[1]]
        if forms[0] is None or any(form is None or form.lower() != forms[0].lower() for form in forms):
            return None
        text += forms[0]
    return text


@cache
def spelled(source: str | bytes) -> str | None:
    """The one text that a pattern matches if case is ignored, as `[iI][fF]` does."""
    return _spelling(_parsed(source))


def listed_matches(source: str | bytes) -> list[bytes]:
    """For a plain text or a choice between some: each, in the order in which `pattern_drawer` has them."""
    items = _parsed(source)
    while len(items) == 1 and str(items[0][0]) == "SUBPATTERN":
        items = items[0][1][3]
    is_choice = len(items) == 1 and str(items[0][0]) == "BRANCH"
    branches = sorted(items[0][1][1], key=len) if is_choice else [items]
    if any(str(op) != "LITERAL" for branch in branches for op, _ in branch):
        return []
    encoding = "latin-1" if isinstance(source, bytes) else "utf-8"
    return ["".join(chr(point) for _, point in branch).encode(encoding, "surrogatepass") for branch in branches]


def characters(shape: Shape, expr: Expr, depth: int = 0) -> tuple[bool, Ranges] | None:
    """If the expression always gives one character: whether that is a byte, and which it can be."""
    expr = shape.resolve(expr)
    if isinstance(expr, Literal) and len(expr.value) == 1:
        return isinstance(expr.value, bytes), ((ord(expr.value), ord(expr.value)),)
    if isinstance(expr, Pattern) and not expr.unless and len(items := _parsed(expr.source)) == 1:
        binary = isinstance(expr.source, bytes)
        ranges = _members(items[0], binary)
        return (binary, ranges) if ranges else None
    if isinstance(expr, Alt) and depth < 8:
        found: list[tuple[bool, Ranges]] = []
        for item in expr.items:
            if not (one := characters(shape, item, depth + 1)) or (found and one[0] != found[0][0]):
                return None
            found.append(one)
        return found[0][0], tuple(r for _, ranges in found for r in ranges)
    return None


def is_run(source: str | bytes) -> bool:
    """Whether the pattern repeats one class, so that a match can be cut short anywhere."""
    items = _parsed(source)
    if len(items) != 1 or str(items[0][0]) != "MAX_REPEAT" or len(inner := items[0][1][2]) != 1:
        return False
    return _members(inner[0], True) is not None


def run_drawer(ranges: Ranges, rng: Random) -> Callable[[int], str]:
    """Draws so many characters. A wide range counts no more than 64 characters would."""
    random, bits = rng.random, rng.getrandbits
    if ranges == ((0, 255),):
        return lambda count: bits(8 * count).to_bytes(count, "little").decode("latin-1")
    if all(high < 256 for _, high in ranges):
        pool = b"".join(_BYTES[low : high + 1] for low, high in ranges).decode("latin-1")
        size = len(pool)
        # Random bytes, each looked up in the pool. Those past its last whole copy would be unfair, and go.
        table, unfair = (pool * (256 // size + 1))[:256].encode("latin-1"), _BYTES[256 - 256 % size :]

        def run(count: int) -> str:
            if count == 1:
                return pool[int(random() * size)]
            drawn, more = b"", count + count // 2 + 2
            while len(drawn) < count:
                drawn += bits(8 * more).to_bytes(more, "little").translate(table, unfair)
            return drawn[:count].decode("latin-1")

        if size <= 256:
            return run
    weighted = [r for r in ranges for _ in range(min(r[1] - r[0] + 1, 64))]

    def one() -> str:
        low, high = weighted[int(random() * len(weighted))]
        roll = random()
        return chr(low if roll < 0.05 else high if roll < 0.1 else low + int(random() * (high - low + 1)))

    return lambda count: "".join([one() for _ in range(count)])


class _Compiler:
    def __init__(self, binary: bool, rng: Random, least: bool, refers_back: bool) -> None:
        self.binary, self.rng, self.least, self.refers_back = binary, rng, least, refers_back
        self.groups: dict[int, str] = {}
        self.exact = True
        """False once the pattern has a condition that drawing ignores, such as a lookahead."""

    def sequence(self, items: Any) -> Draw:
        if all(str(op) == "LITERAL" for op, _ in items):
            text = "".join(chr(point) for _, point in items)
            return lambda: text
        draws: list[Draw] = []
        for is_literal, group in groupby(items, lambda item: str(item[0]) == "LITERAL"):
            alike = list(group)
            draws += [self.sequence(alike)] if is_literal else [self.item(*item) for item in alike]
        if len(draws) == 1:
            return draws[0]

        def joined() -> str:
            text = ""
            for draw in draws:
                text += draw()
            return text

        return joined

    def run(self, ranges: Ranges) -> Callable[[int], str]:
        if self.least:
            plain = (p for p in b"a01A" for low, high in ranges if low <= p <= high)
            first = chr(0 if self.binary and ranges[0][0] == 0 else next(plain, ranges[0][0]))
            return lambda count: first * count
        return run_drawer(ranges, self.rng)

    def item(self, op: Any, argument: Any) -> Draw:
        random = self.rng.random
        if ranges := _members((op, argument), self.binary):
            run = self.run(ranges)
            return lambda: run(1)
        match str(op):
            case "BRANCH":
                branches = sorted(argument[1], key=lambda branch: branch.getwidth()[0])
                draws = [self.sequence(branch) for branch in branches]
                return draws[0] if self.least else lambda: draws[int(random() * len(draws))]()
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                self.exact &= str(op) != "POSSESSIVE_REPEAT"
                return self.repeat(*argument)
            case "SUBPATTERN":
                return self.group(argument[0], self.sequence(argument[3]))
            case "ATOMIC_GROUP":
                self.exact = False
                return self.sequence(argument)
            case "GROUPREF":
                self.exact = False
                return lambda: self.groups.get(argument, "")
        self.exact = False
        return lambda: ""

    def repeat(self, low: int, limit: int, items: Any) -> Draw:
        random = self.rng.random
        high = low if self.least else None if limit == _parser.MAXREPEAT else limit
        if len(items) == 1 and (ranges := _members(items[0], self.binary)):
            run = self.run(ranges)
            return lambda: run(draw_count(random, low, high, 4))
        draw = self.sequence(items)
        return lambda: "".join([draw() for _ in range(draw_count(random, low, high, 1.5))])

    def group(self, number: int | None, draw: Draw) -> Draw:
        def remembered() -> str:
            text = self.groups[number or 0] = draw()
            return text

        return remembered if number is not None and self.refers_back else draw


def pattern_drawer(source: str | bytes, rng: Random, rule: str, least: bool = False) -> Callable[[], bytes]:
    """Draws matches of a pattern, as bytes; with `least`, a short and plain one."""
    binary = isinstance(source, bytes)
    encoding = "latin-1" if binary else "utf-8"
    compiler = _Compiler(binary, rng, least, bool(_BACK_REFERENCE.search(repr(source))))
    draw = compiler.sequence(_parsed(source))
    if compiler.exact and not _parsed(source).state.flags & re.IGNORECASE:
        return lambda: draw().encode(encoding, "surrogatepass")
    matches = re.compile(source.decode("latin-1") if isinstance(source, bytes) else source).fullmatch
    if least and not matches(draw()):
        return pattern_drawer(source, rng, rule)

    def checked() -> bytes:
        for _ in range(_TRIES):
            if matches(text := draw()):
                return text.encode(encoding, "surrogatepass")
        raise SpecError(
            f"<{rule}>: {_TRIES} draws gave no match of {source!r}. Write it without lookarounds or anchors."
        )

    return checked


@cache
def compiled_warily(source: str) -> Any:
    """For a pattern of a borrowed grammar. Those often nest repetitions, over which `re` takes exponential time."""
    import regex  # It is slow to import.

    return regex.compile(source)


def is_excluded(unless: str) -> Callable[[str], object]:
    """The test for `Pattern.unless`."""
    return compiled_warily(unless).match if unless else lambda _text: False


def site_drawer(expr: Pattern, rng: Random, rule: str, least: bool = False) -> Callable[[], bytes]:
    """Like `pattern_drawer`, but never a text that the site excludes."""
    first = pattern_drawer(expr.source, rng, rule, least)
    if not expr.unless:
        return first
    again = pattern_drawer(expr.source, rng, rule) if least else first
    excludes = is_excluded(expr.unless)

    def draw() -> bytes:
        text = first()
        for _ in range(_TRIES):
            if not excludes(text.decode("utf-8", "replace")):
                break
            text = again()
        return text

    def shortest() -> bytes:
        text = first()
        is_taken = excludes(text.decode("utf-8", "replace"))
        return min((draw() for _ in range(_SHORT_TRIES)), key=len) if is_taken else text

    return shortest if least else draw
