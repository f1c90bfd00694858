"""From the operands of one operation to *wishes*: the value that was seen, and one that would decide otherwise.

A number that the function computed is traced back through that computation, since only its terms are in the input.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

Plain = bytes | int
Wish = tuple[Any, Any]

_LONGEST = 96
"""In bytes. The start of a longer value is enough to find it."""
_MOST_OF_A_LINE, _MOST_CHOICES, _MOST_WISHES = 24, 8, 240
_END = 24
"""In bytes. Where a long value ends tells where to cut it short."""
_MOST_MEMBERS = 256
_MOST_PADDED = 4096
_ADDRESSES = range(45, 49)
"""In bits. What `id` returns differs from process to process, and a search must not."""
_DEEPEST = 4
"""Steps of arithmetic that a wish is traced back."""
NEARBY, _COMPARED, NAMED, LOOKED_UP, LOOKED_UP_BY_THE_CHANGE = 1, 2, 6, 8, 32
"""How much a value counts as read: a variable of the function, an operand, one that the change names, a key."""
THE_CHANGE = b""
"""No value that was read is empty. Among them, this one says that a changed statement ran."""
_BORDERS = {"Eq": (0, 1), "NotEq": (0, 1), "Lt": (-1, 0), "GtE": (-1, 0), "Gt": (0, 1), "LtE": (0, 1)}
"""What to add to the right side, for a left side on each hand of the comparison."""
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "BitAnd": operator.and_,
    "BitOr": operator.or_,
    "BitXor": operator.xor,
    "RShift": operator.rshift,
}
WITH_A_CONSTANT = "!"
"""Follows the name of a comparison whose right side is one."""
_SEARCHES = frozenset([".match", ".fullmatch", ".search", ".finditer", ".findall"])
_FINDS = frozenset([".find", ".rfind", ".index", ".count", ".split", ".rsplit", ".partition", ".rpartition"])
_STRIPS = frozenset([".strip", ".lstrip", ".rstrip"])
_OF_A_CLASS = {
    ".isdigit": "7²٣",
    ".isdecimal": "7٣",
    ".isnumeric": "7½",
    ".isalpha": "aª",
    ".isalnum": "a²",
    ".isspace": " \x1c\xa0",
    ".isupper": "Aİ",
    ".islower": "aß",
    ".isascii": "aé",
}
"""For each test, a usual character that passes it, and ones that the code behind it may not expect."""
WITHOUT_ARGUMENTS = _STRIPS.union(_OF_A_CLASS)
"""The methods whose call tells something even so."""


def plain(value: Any) -> Plain | None:
    """A string or a number as it could stand in an input, without a call of the subject's code."""
    kinds = type(value).__mro__
    if str in kinds:
        return str.encode(str.__getitem__(value, slice(_LONGEST)), "utf-8", "surrogatepass")
    if bytes in kinds or bytearray in kinds:
        return bytes(memoryview(value)[:_LONGEST])
    if int in kinds and bool not in kinds and int.bit_length(value) <= 128:
        return None if int.bit_length(value) in _ADDRESSES else int.__add__(value, 0)
    if float in kinds and float.is_integer(value) and abs(float.__int__(value)) < 1 << 64:
        return float.__int__(value)
    return None


def shown(value: Plain | None, longest: int = 40) -> str:
    """Without a `b`, since a string has become bytes by now."""
    return repr(value).removeprefix("b")[:longest]


def _members(container: Any) -> Iterable[Any]:
    kinds = type(container).__mro__
    for kind in (dict, list, tuple, set, frozenset):
        if kind in kinds:
            return kind.__iter__(container)
    return (container.start - 1, container.start, container.stop - 1, container.stop) if range in kinds else ()


def _is_mapping(container: Any) -> bool:
    return not {dict, Mapping}.isdisjoint(type(container).__mro__)


def _flat(key: tuple[Any, ...]) -> list[Plain | None]:
    return [plain(part) for item in key for part in (item if type(item) is tuple else [item])]


def _terms(operation: str, left: int, right: int, wanted: int) -> Iterator[Wish]:
    """What the operands would have to be for the wanted result."""
    if operation == "Add":
        yield from ((left, wanted - right), (right, wanted - left))
        yield (left, right), (wanted // 2, wanted - wanted // 2)  # Neither field may be wide enough alone.
    elif operation == "Sub":
        yield from ((left, wanted + right), (right, left - wanted))
    elif operation == "Mult":
        yield from ((one, wanted // other) for one, other in ((left, right), (right, left)) if other)
    elif operation == "FloorDiv":
        yield left, wanted * right
    elif operation == "Mod":
        yield left, left - left % right + wanted
    elif operation == "BitAnd":
        yield left, left & ~right | wanted & right
    elif operation == "BitOr":
        yield from ((left, wanted & ~right), (right, wanted & ~left))
    elif operation == "BitXor":
        yield from ((left, wanted ^ right), (right, wanted ^ left))
    elif operation == "RShift":
        yield left, wanted << right | left & (1 << right) - 1


class Wishes:
    def __init__(self) -> None:
        self.operands: dict[tuple[Any, Any, int], None] = {}
        """(seen, wanted, line). A `str` that is wanted is a regular expression."""
        self.reads: dict[Plain, int] = {}
        self.compared: dict[int, str] = {}
        """One comparison of each line, to show."""
        self.changed: set[int] = set()
        """The lines of the changed statements that ran."""
        self.symbols: Mapping[Any, int] = {}
        """The numbers that names stand for."""
        self._made: dict[int, tuple[str, int, int]] = {}
        self._measured: dict[int, bytes] = {}
        """The strings that were measured, by their length. Of a long one, only its end."""
        self._counts: Counter[int] = Counter()

    def read(self, value: Plain | None, weight: int) -> None:
        if value is not None and value != b"":
            self.reads[value] = max(self.reads.get(value, 0), weight)
        if isinstance(value, bytes) and value in self.symbols:
            self.read(self.symbols[value], min(weight, NAMED))

    def end_of(self, value: Any) -> Plain | None:
        """Of a string that is too long to be noted whole, or of the one whose length the number is."""
        if type(value) is int:
            return self._measured.get(value)
        kind = next((kind for kind in (str, bytes) if kind in type(value).__mro__), None)
        return plain(kind.__getitem__(value, slice(-_END, None))) if kind and kind.__len__(value) > _LONGEST else None

    def _is_full(self, line: int) -> bool:
        return self._counts[line] >= _MOST_OF_A_LINE or len(self.operands) >= _MOST_WISHES

    def _wish(self, seen: Any, wanted: Any, line: int, depth: int = 0) -> None:
        if seen is None or wanted is None or seen == wanted:
            return
        if seen in self.symbols and wanted in self.symbols:
            self._wish(self.symbols[seen], self.symbols[wanted], line, _DEEPEST)
        if self._is_full(line) or (seen, wanted, line) in self.operands:
            return
        self.operands[seen, wanted, line] = None
        self._counts[line] += 1
        if type(seen) is not int or type(wanted) is not int or depth == _DEEPEST:
            return
        if seen in self._measured and seen < _LONGEST and 0 <= wanted <= _MOST_PADDED:
            text = self._measured[seen]
            self._wish(text, text[:wanted].ljust(wanted, text[-1:] or b"0"), line)
        if seen in self._made:
            for term, value in _terms(*self._made[seen], wanted):
                self._wish(term, value, line, depth + 1)

    def take(self, operation: str, operands: list[Any], line: int) -> None:
        operation, is_constant, _ = operation.partition(WITH_A_CONSTANT)
        if operation in _BORDERS:
            self._comparison(operation, plain(operands[-2]), plain(operands[-1]), line, bool(is_constant))
        elif operation in ("In", "NotIn"):
            self._lookup(operands[-1], operands[-2], line)
        elif operation in _ARITHMETIC:
            self._arithmetic(operation, plain(operands[0]), plain(operands[1]), line)
        elif operation == "len()":
            text = self.end_of(operands[0]) or plain(operands[0])
            if isinstance(text, bytes):
                self._measured[len(operands[0])] = text
        elif operation in _SEARCHES and (operands[0] is re or isinstance(operands[0], re.Pattern)):
            self._search(operands, line)
        elif operation in (".startswith", ".endswith"):
            self._affix(operation, operands, line)
        elif operation in _STRIPS:
            self._strip(operation, operands, line)
        elif operation in _OF_A_CLASS:
            self._class(_OF_A_CLASS[operation], plain(operands[0]), line)
        elif operation == "range()":
            self._rounds(plain(operands[-1]), line)
        elif operation in _FINDS and plain(operands[0]) is not None:
            self._lookup(operands[0], operands[1], line)
        elif operation == "[]" or operation.startswith("."):
            self._index(operation, operands[0], operands[1], line)
        else:
            self.read(plain(operands[0]), _COMPARED)

    def _comparison(self, operation: str, left: Plain | None, right: Plain | None, line: int, is_fixed: bool) -> None:
        """If the right side `is_fixed`, it is not in the input."""
        self.read(left, _COMPARED)
        if left is None or right is None:
            return
        self.compared[line] = f"{shown(left)} with {shown(right)}"
        if isinstance(left, int) and isinstance(right, int):
            for step in _BORDERS[operation]:
                self._wish(left, right + step, line)
                self._wish(None if is_fixed else right, left - step, line)
        else:
            self._wish(left, right, line)
            self._wish(None if is_fixed else right, left, line)

    def _arithmetic(self, operation: str, left: Plain | None, right: Plain | None, line: int) -> None:
        if isinstance(left, int) and isinstance(right, int):
            self._made[_ARITHMETIC[operation](left, right)] = (operation, left, right)
            if operation == "BitAnd":  # A flag is tested without a comparison.
                self._wish(left, left ^ right, line)
            elif operation in ("FloorDiv", "Mod"):
                self._wish(right, 0, line)

    def _rounds(self, end: Plain | None, line: int) -> None:
        self.read(end, _COMPARED)
        if isinstance(end, int):
            for other in (end + 1, max(end - 1, 0), 0):
                self._wish(end, other, line)

    def _class(self, characters: str, text: Plain | None, line: int) -> None:
        self.read(text, _COMPARED)
        for character in characters:
            self._wish(text, character.encode(), line)

    def _strip(self, operation: str, operands: list[Any], line: int) -> None:
        """Wishes for something to strip."""
        start = plain(operands[0])
        signs = plain(operands[1]) if len(operands) > 1 else b" "
        if not isinstance(start, bytes) or not isinstance(signs, bytes) or not start:
            return
        sign = b" " if b" " in signs else signs[:1]
        end = self.end_of(operands[0]) or start
        if operation != ".rstrip":
            self._wish(start, sign + start, line)
        if operation != ".lstrip" and isinstance(end, bytes):
            self._wish(end, end + sign, line)

    def _lookup(self, container: Any, item: Any, line: int) -> None:
        key = plain(item)
        weight = LOOKED_UP_BY_THE_CHANGE if line in self.changed else LOOKED_UP
        self.read(key, weight if _is_mapping(container) else _COMPARED)
        if type(item) is tuple:
            self._compound(container, item, line)
        text = plain(container)
        if isinstance(text, bytes) and isinstance(key, bytes):
            self._wish(text, text + key, line)
        if self._is_full(line) and line in self.compared:
            return
        signs = [container[at : at + 1] for at in range(min(len(container), _MOST_CHOICES))] if text else []
        members = [
            found for found in map(plain, islice(signs or _members(container), _MOST_MEMBERS)) if found is not None
        ]
        if members and key is not None:
            self.compared.setdefault(line, f"{shown(key)} with {', '.join(shown(one, 16) for one in members[:3])}")
        # Another key and another line choose other members, so that a large table is got through.
        start = (len(self.operands) + len(str(key))) % max(len(members), 1)
        for member in (members[start:] + members[:start])[:_MOST_CHOICES]:
            self._wish(key, member, line)
            if key not in members:  # The key may be the code's, and the container the input's.
                self._wish(member, key, line)

    def _compound(self, container: Any, key: tuple[Any, ...], line: int) -> None:
        """Wishes for the keys of a table that differ from this one in one place."""
        ours = _flat(key)
        for member in islice(_members(container), _MOST_MEMBERS):
            theirs = _flat(member) if type(member) is tuple else []
            differing = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
            if len(theirs) == len(ours) and len(differing) == 1:
                self._wish(*differing[0], line)

    def _index(self, operation: str, container: Any, item: Any, line: int) -> None:
        kinds = type(container).__mro__
        if _is_mapping(container):
            self._lookup(container, item, line)
        elif operation == "[]" and (list in kinds or tuple in kinds):
            self._wish(plain(item), len(container), line)
        elif isinstance(plain(item), bytes):
            self.read(plain(item), _COMPARED)

    def _affix(self, operation: str, operands: list[Any], line: int) -> None:
        whole, affixes = operands[:2]
        start = operands[2] if len(operands) > 2 else 0
        for affix in islice(affixes if isinstance(affixes, tuple) else [affixes], _MOST_CHOICES):
            if operation == ".startswith":
                seen = whole[start : start + len(affix) + _MOST_CHOICES]
                wanted = [affix + seen[len(affix) :], affix + seen]
            else:
                seen = whole[-len(affix) - _MOST_CHOICES :]
                wanted = [seen[: -len(affix)] + affix, seen + affix]
            self.compared.setdefault(line, f"{shown(plain(seen))} with {shown(plain(affix))}")
            for one in wanted:
                self._wish(plain(seen), plain(one), line)

    def _search(self, operands: list[Any], line: int) -> None:
        pattern, text, *rest = operands[1:] if operands[0] is re else operands
        compiled = re.compile(pattern)
        source = compiled.pattern if isinstance(compiled.pattern, str) else compiled.pattern.decode("latin-1")
        seen = plain(text[rest[0] :] if rest else text)
        self.read(seen, _COMPARED)
        self._wish(seen, "(?x)" + source if compiled.flags & re.VERBOSE else source, line)
