"""What a harness returned, as a tree that is equal exactly when the results are.

`==` and `repr` both lie: NaN differs from itself, `1 == True`, equal instants hide their time
zones, sets have an order, and addresses and lazy objects say nothing. In the tree, `None`, bools,
integers, strings and bytes stand for themselves, a list is a list, and anything else is a pair of
a type's name and its content: a string, a list, or a tuple of (key, value) pairs.
"""

import marshal
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from enum import Enum
from hashlib import blake2b
from itertools import islice
from operator import itemgetter
from typing import Any

DEEPEST = 200
LONGEST_ITERATOR = 1_000_000
_PLAIN = frozenset([type(None), bool, int, str, bytes])
_BY_TEXT = frozenset(["datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress", "re", "zoneinfo", "array"])
_first = itemgetter(0)


def digest(tree: Any) -> bytes:
    return blake2b(_dump(tree), digest_size=12).digest()


def _dump(tree: Any) -> bytes:
    return marshal.dumps(tree, 2)  # Later versions write shared objects differently from equal ones.


def encode(value: Any, above: tuple[int, ...] = ()) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is float:
        return "float", repr(value)
    if id(value) in above or len(above) > DEEPEST:
        return "cycle" if id(value) in above else "too deep", ""
    above = (*above, id(value))
    if kind is dict:
        return "dict", _pairs(value, above)
    if kind is list:
        return [item if type(item) in _PLAIN else encode(item, above) for item in value]
    if kind is tuple:
        return "tuple", [item if type(item) in _PLAIN else encode(item, above) for item in value]
    return kind.__name__, _content(value, kind, above)


def _pairs(mapping: Mapping[Any, Any], above: tuple[int, ...], ordered: bool = False) -> tuple[Any, ...]:
    pairs, all_text = [], True
    for key, item in mapping.items():
        if type(key) is not str:
            key, all_text = encode(key, above), False
        pairs.append((key, item if type(item) in _PLAIN else encode(item, above)))
    if not ordered:
        pairs.sort(key=_first if all_text else _dump)
    return tuple(pairs)


def _content(value: Any, kind: type, above: tuple[int, ...]) -> Any:
    module = (kind.__module__ or "").lstrip("_").partition(".")[0]
    if module == "datetime" and hasattr(value, "isoformat"):
        return value.isoformat()
    if module in _BY_TEXT or kind in (complex, range, slice):
        return str(value)
    if isinstance(value, Enum):
        return str(value.name)
    if isinstance(value, bytes | bytearray | memoryview):
        return [bytes(value)]
    for plain in (str, int, float):
        if isinstance(value, plain):
            return plain.__repr__(value)
    if isinstance(value, Mapping):
        return _pairs(value, above, ordered=kind.__name__ == "OrderedDict")
    if isinstance(value, Set):
        return sorted((encode(item, above) for item in value), key=_dump)
    if hasattr(value, "getvalue"):
        return "closed" if getattr(value, "closed", False) else [encode(value.getvalue(), above)]
    if isinstance(value, Sequence | Iterator) or kind.__name__ == "dict_values":
        return [encode(item, above) for item in islice(value, LONGEST_ITERATOR)]
    if callable(value) and hasattr(value, "__qualname__"):
        return str(value.__qualname__)
    if hasattr(value, "tolist"):
        return [encode(value.tolist(), above)]
    if module == "builtins" and kind.__name__ == "module":
        return str(value.__name__)
    return _fields(value, kind, above)


def _fields(value: Any, kind: type, above: tuple[int, ...]) -> Any:
    fields = dict(getattr(value, "__dict__", {}))
    for base in kind.__mro__:
        slots = base.__dict__.get("__slots__", ())
        for name in [slots] if isinstance(slots, str) else slots:
            if not name.startswith("__") and hasattr(value, name):
                fields[name] = getattr(value, name)
    if isinstance(value, BaseException):
        fields["args"] = value.args
    if kind.__name__ in ("Element", "_Element") and hasattr(value, "attrib"):
        fields.update(tag=value.tag, attrib=dict(value.attrib), text=value.text, tail=value.tail, children=list(value))
    return _pairs(fields, above) if fields else re.sub(r"0x[0-9a-fA-F]{6,}", "0x", repr(value))
