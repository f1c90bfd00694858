"""What a harness returned, as a tree that is equal exactly when the results are.

`==` and `repr` both lie: NaN differs from itself, `1 == True`, equal instants hide their time
zones, sets have an order, and addresses and lazy objects say nothing. In the tree, `None`, bools,
integers, strings and bytes stand for themselves, a list is a list, and anything else is a pair of
a type's name and its content: a string, a list, or a tuple of (key, value) pairs.

Findings and users' tests store digests. So what is new in a tree must be left out where it has its usual value.
"""

import marshal
import os
import sys
from collections.abc import AsyncIterator, Coroutine, Iterable, Iterator, Mapping, Sequence, Set
from enum import Enum
from hashlib import blake2b
from itertools import islice
from operator import itemgetter, length_hint
from typing import Any

from . import objects
from .awaiting import items_of, result_of

CONTENT = ""
"""The key of what an object holds as a list, a string or the like, where it has fields too."""
DEEPEST = 4000
"""Python 3.10 needs its C stack for each level."""
LONGEST_ITERATOR = 4_000_000
"""For one that does not tell its length, and may be endless."""
_STAGE = 200
"""Levels that are kept as a tree. What lies deeper is kept as a digest, since `marshal` has a limit of its own."""
_CALLS_IN_A_STAGE = 6 * _STAGE
_KEPT_ITEMS = 1_000_000
"""Further items are kept as digests."""
_PLAIN = frozenset([type(None), bool, int, str, bytes])
_first = itemgetter(0)

Above = dict[int, type]
"""The ids and types of the objects that hold a value, outermost first."""


def digest(tree: Any) -> bytes:
    return blake2b(_dump(tree), digest_size=12).digest()


def _dump(tree: Any) -> bytes:
    return marshal.dumps(tree, 2)  # Later versions write shared objects differently from equal ones.


def digest_as_if_at(tree: Any, folder: str, other: str) -> tuple[Any, bytes]:
    """The tree and its digest, with paths into one folder leading into the other: each side has its own."""
    data = _dump(tree)
    if os.fsencode(folder) not in data:
        return tree, blake2b(data, digest_size=12).digest()
    with objects.more_recursion(_CALLS_IN_A_STAGE):
        moved = _replaced(tree, folder, other)
    return moved, digest(moved)


def _replaced(tree: Any, old: str, new: str) -> Any:
    if type(tree) is str:
        return tree.replace(old, new)
    if type(tree) is bytes:
        return tree.replace(os.fsencode(old), os.fsencode(new))
    return type(tree)([_replaced(part, old, new) for part in tree]) if type(tree) in (list, tuple) else tree


def encode(value: Any) -> Any:
    return _encode(value, {})


def _encode(value: Any, above: Above, starts_stage: bool = False) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is float:
        return "float", repr(value)
    identity = id(value)
    if identity in above:
        return "cycle", _way_back(identity, above)
    if len(above) > _STAGE and len(above) % _STAGE == 1 and not starts_stage:
        return _deeper(value, above)
    above[identity] = kind
    tree: Any
    if kind is dict:
        tree = "dict", _pairs(value, above)
    elif kind is list:
        tree = [item if type(item) in _PLAIN else _encode(item, above) for item in value]
    elif kind is tuple:
        tree = "tuple", [item if type(item) in _PLAIN else _encode(item, above) for item in value]
    else:
        traits = objects.traits(kind)  # type: ignore[arg-type]
        content, more = _content(value, traits, above)
        tree = traits.name, ((CONTENT, _as_tree(content)), *_pairs(more, above)) if more else content
    del above[identity]
    return tree


def _as_tree(content: Any) -> Any:
    return ("dict", content) if type(content) is tuple else content


def _deeper(value: Any, above: Above) -> Any:
    if len(above) > DEEPEST:
        return "too deep", ""
    with objects.more_recursion(_CALLS_IN_A_STAGE):
        return "deeper", digest(_encode(value, above, starts_stage=True)).hex()


def _way_back(identity: int, above: Above) -> str:
    """Which holder a cycle leads to. Usually it is a parent: the nearest of its type, but for the object itself."""
    holders = list(reversed(above))
    alike = [holder for holder in holders[1:] if above[holder] is above[identity]]
    return "" if not alike or alike[0] == identity else f"{holders.index(identity)} up"


def _pairs(mapping: Mapping[Any, Any], above: Above, ordered: bool = False) -> tuple[Any, ...]:
    pairs = []
    all_text = True
    for key, item in mapping.items():
        if type(key) is not str:
            key = _encode(key, above)
            all_text = False
        pairs.append((key, item if type(item) in _PLAIN else _encode(item, above)))
    if not ordered:
        pairs.sort(key=_first if all_text else _dump)
    return tuple(pairs)


def _items(values: Iterable[Any], above: Above) -> list[Any]:
    most = max(length_hint(values), LONGEST_ITERATOR)
    encoded = (
        item if type(item) in _PLAIN else _encode(item, above) for item in islice(values, min(most, sys.maxsize))
    )
    items = list(islice(encoded, _KEPT_ITEMS))
    while further := list(islice(encoded, _KEPT_ITEMS)):
        items.append(("more", digest(further).hex()))
    return items


def _content(value: Any, traits: objects.Traits, above: Above) -> tuple[Any, dict[str, Any]]:
    """What an object holds, and its fields beside that."""
    if traits.is_text:
        return objects.text_of(value), objects.beside_text(value)
    if fields := objects.record_fields(value, traits):
        return _pairs(fields, above), {}
    if isinstance(value, Enum):
        return objects.member_name(value), {}
    if isinstance(value, Coroutine):
        return [_encode(result_of(value), above)], {}
    if traits.is_future:
        return [_encode(result_of(value) if hasattr(value, "__await__") else value.result(), above)], {}
    held = _held(value, traits, above)
    if held is not None:
        return held, objects.beside_content(value, traits)
    if callable(value) and hasattr(value, "__qualname__"):
        return str(value.__qualname__), {}
    if hasattr(value, "tolist"):
        return [_encode(value.tolist(), above)], objects.beside_array(value)
    if isinstance(value, type(sys)):
        return str(value.__name__), {}
    fields = objects.fields_of(value, traits)
    return _pairs(fields, above) if fields else objects.without_addresses(repr(value)), {}


def _held(value: Any, traits: objects.Traits, above: Above) -> Any:
    """The content of a number, a text, a container or a stream; None for anything else."""
    if isinstance(value, bytes | bytearray | memoryview):
        return [bytes(value)]
    for plain in (str, int, float):
        if isinstance(value, plain):
            return plain.__repr__(value)
    if isinstance(value, Mapping):
        return _pairs(value, above, ordered=traits.is_ordered)
    if isinstance(value, Set):
        return sorted([_encode(item, above) for item in value], key=_dump)
    if hasattr(value, "getvalue"):
        return "closed" if getattr(value, "closed", False) else [_encode(value.getvalue(), above)]
    if isinstance(value, Sequence | Iterator) or traits.name in ("dict_values", "odict_values", "ValuesView"):
        return _items(value, above)
    if isinstance(value, AsyncIterator):
        return _items(items_of(value, _KEPT_ITEMS), above)
    return None
