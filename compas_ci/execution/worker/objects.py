"""What a user can see of an object, beyond the items that it holds."""

import re
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, Flag
from functools import cache, cached_property
from typing import Any, NamedTuple

_BY_TEXT = frozenset(["datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress", "re", "zoneinfo", "array"])
_BUILT_IN = (list, tuple, dict, set, frozenset, deque, str, bytes, bytearray, int, float)
_WRAPPERS = {"UserList": "data", "UserDict": "data", "UserString": "data", "ChainMap": "maps"}
"""Classes of `collections`, with the field in which each keeps its content."""
_CACHE = re.compile(r"_.*(cache|memo|hash)|__orig_class__", re.I)
_ADDRESS = re.compile(r"(?<=at )0x[0-9a-fA-F]{6,}|0x[0-9a-fA-F]{9,16}\b(?=[^<]*>)")
_ADDRESSES = range(1 << 40, 1 << 48)
_C_FIELDS = ("getset_descriptor", "member_descriptor", "CField")
_ELEMENTS = ("Element", "_Element")
_BY_METHOD = frozenset(["getvalue", "tolist"])
_SPECIAL = _BY_METHOD.union(
    f"__{name}__" for name in "call class getattr getattribute getitem iter next anext await len".split()
)
"""With one of these, a class may be more than its fields."""
_ONLY_MARKING = frozenset(["abc", "typing"])
_USUAL_DTYPES = ("int64", "float64", "bool")
_LONGEST_PATTERN, _LONGEST_MATCH = 200, 50
"""`re` shows so many characters of their `repr`."""


class Traits(NamedTuple):
    """Of a class."""

    name: str
    is_text: bool
    """`str` says nearly all."""
    is_ordered: bool
    is_future: bool
    slots: tuple[str, ...]
    text_base: type | None
    """A date or a number that it extends, whose value is in no field."""
    is_record: bool
    """Its objects have fields and nothing else, as most nodes of a syntax tree do."""


def _package(kind: type) -> str:
    return str(kind.__module__ or "").lstrip("_").partition(".")[0]


def _slots(kind: type) -> Iterator[str]:
    for base in kind.__mro__:
        slots = base.__dict__.get("__slots__", ())
        for name in [slots] if isinstance(slots, str) else slots:
            if not name.startswith("__"):
                yield name
            elif not name.endswith("__"):
                yield f"_{base.__name__.lstrip('_')}{name}"


def _name(kind: type) -> str:
    """Classes move, so a module counts only between namesakes in one package, of which the first keeps the name."""
    package = str(kind.__module__).partition(".")[0]
    if package.lstrip("_") in sys.stdlib_module_names or "<locals>" in kind.__qualname__:
        return kind.__name__
    own = (str(kind.__module__), kind.__qualname__)
    homes: list[Any] = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] == package]
    if "." in kind.__qualname__:
        neighbours = list(getattr(sys.modules.get(kind.__module__), "__dict__", {}).values())
        homes += [neighbour for neighbour in neighbours if type in type(neighbour).__mro__]
    found = (getattr(home, "__dict__", {}).get(kind.__name__) for home in homes)
    namesakes = [(str(other.__module__), other.__qualname__) for other in found if isinstance(other, type)]
    is_second = any(other < own and other[0].partition(".")[0] == package for other in namesakes)
    return ".".join(own) if is_second or kind.__name__ in ("dict", "tuple", "float") else kind.__name__


def _is_record(kind: type) -> bool:
    own_bases = kind.__mro__[:-1]
    is_special = any(_SPECIAL.intersection(vars(base)) for base in own_bases)
    is_own = all(_package(base) not in sys.stdlib_module_names - _ONLY_MARKING for base in own_bases)
    return is_own and not is_special and kind.__name__ not in _ELEMENTS


@cache
def traits(kind: type) -> Traits:
    bases = kind.__mro__
    texts = (base for base in bases if _package(base) in ("datetime", "decimal") or base is complex)
    return Traits(
        name=_name(kind),
        is_text=_package(kind) in _BY_TEXT or kind in (complex, range, slice),
        is_ordered=issubclass(kind, OrderedDict) or kind.__name__ == "OrderedDict",
        is_future=any(base.__name__ == "Future" and _package(base) in ("asyncio", "concurrent") for base in bases),
        slots=tuple(_slots(kind)),
        text_base=next((base for base in texts if base.__name__ != "tzinfo"), None),
        is_record=_is_record(kind),
    )


@contextmanager
def more_recursion(calls: int) -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + calls)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("0x", text)


def text_of(value: Any) -> str:
    return str(value.isoformat()) if hasattr(value, "isoformat") else without_addresses(str(value))


def beside_text(value: Any) -> dict[str, Any]:
    """What the text of a time, a zone, a pattern or a match leaves out."""
    name = type(value).__name__
    more: dict[str, Any] = {}
    if getattr(value, "fold", 0):
        more["fold"] = value.fold
    if zone := getattr(value, "tzinfo", None):
        zone_name = getattr(zone, "key", None)
        with suppress(NotImplementedError):
            zone_name = zone_name or value.tzname()
        if zone_name and not re.fullmatch(r"UTC([+-][\d:.]+)?", zone_name):  # The offset says that already.
            more["tzinfo"] = zone_name
    if name == "timezone" and not str(value).startswith("UTC"):
        more["offset"] = value.utcoffset(None)
    if isinstance(value, re.Pattern) and len(repr(value.pattern)) > _LONGEST_PATTERN:
        more["pattern"] = value.pattern
    if isinstance(value, re.Match) and (value.re.groups or len(repr(value[0])) > _LONGEST_MATCH):
        more["groups"] = (value[0], *value.groups())
    return more


def member_name(member: Enum) -> str:
    """With the value, where the name does not settle it."""
    is_declared = type(member).__members__.get(member.name) is member
    is_settled = is_declared or (isinstance(member, Flag) and sys.version_info >= (3, 11) and member.name is not None)
    if is_settled or (isinstance(member, Flag) and not member.value):
        return str(member.name)
    return repr(member.value) if member.name is None else f"{member.name}: {member.value!r}"


def _stored(value: Any, of: Traits) -> dict[str, Any]:
    fields = dict(getattr(value, "__dict__", ()))
    for name in of.slots:
        if hasattr(value, name):
            fields[name] = getattr(value, name)
    return fields


def record_fields(value: Any, of: Traits) -> dict[str, Any]:
    """Empty unless they are all that there is to see. That saves asking what else the object might be."""
    fields = _stored(value, of) if of.is_record else {}
    return fields if _BY_METHOD.isdisjoint(fields) else {}


def _is_state(name: str, value: Any) -> bool:
    """Whether a container's field says something new: it is no cache, and not where the items are kept."""
    kind = type(value)
    if _CACHE.match(name) or isinstance(getattr(kind, name, None), cached_property):
        return False
    if any(_WRAPPERS.get(base.__name__) == name for base in kind.__mro__):
        return False
    if not name.startswith("_") or isinstance(value, _BUILT_IN):
        return True
    return isinstance(getattr(kind, name.rpartition("__")[2].lstrip("_"), None), property)


def beside_content(value: Any, of: Traits) -> dict[str, Any]:
    """The fields of a container, a stream, or a subclass of a number or a text."""
    fields = {}
    if getattr(value, "__dict__", None) is not value and _package(type(value)) != "io":
        fields = {name: field for name, field in _stored(value, of).items() if _is_state(str(name), value)}
    if isinstance(value, defaultdict) and value.default_factory is not list:  # The usual one.
        fields["default_factory"] = value.default_factory
    elif isinstance(value, deque) and value.maxlen is not None:
        fields["maxlen"] = value.maxlen
    elif isinstance(value, memoryview) and (value.format != "B" or value.ndim != 1):
        fields.update(format=value.format, shape=value.shape)
    elif isinstance(value, tuple) and getattr(type(value), "n_fields", 0) > len(value):  # As `time.struct_time`.
        unlisted: Any = value.__reduce__()[1][1]
        fields.update((name, field) for name, field in unlisted.items() if field is not None)
    return fields


def beside_array(value: Any) -> dict[str, Any]:
    """What `tolist` leaves out. A scalar's type names its dtype."""
    more: dict[str, Any] = {}
    dtype = str(getattr(value, "dtype", _USUAL_DTYPES[0]))
    if dtype not in _USUAL_DTYPES and hasattr(value, "__len__"):
        more["dtype"] = dtype
    shape = tuple(getattr(value, "shape", ()))
    if 0 in shape[:-1]:
        more["shape"] = shape
    if hasattr(index := getattr(value, "index", None), "tolist"):
        more["index"] = index
    return more


def _is_data(value: Any) -> bool:
    """Plain, and no address. Anything else that C code hands out may be made anew each time, without end."""
    if type(value) in (list, tuple):
        return all(map(_is_data, value))
    return value not in _ADDRESSES if type(value) is int else type(value) in (str, bytes, float, bool, type(None))


def _c_fields(value: Any) -> dict[str, Any]:
    fields = {}
    for base in type(value).__mro__:
        for name, member in vars(base).items():
            if type(member).__name__ in _C_FIELDS and not name.startswith("_"):
                with suppress(Exception):
                    fields[name] = getattr(value, name)
    if hasattr(value, "hexdigest"):
        with suppress(TypeError):
            fields["hexdigest"] = value.hexdigest()
    is_struct = _package(type(value).__mro__[-2]) == "ctypes" if type(value) is not object else False
    return {name: field for name, field in fields.items() if is_struct or _is_data(field)}


def fields_of(value: Any, of: Traits) -> dict[str, Any]:
    """Of an object that is no container. Empty if its `repr` is all that there is."""
    fields = _stored(value, of)
    if isinstance(value, BaseException):
        fields["args"] = value.args
        if isinstance(value, OSError) and value.filename is not None:
            fields["filename"] = value.filename
    if type(value).__name__ in _ELEMENTS and hasattr(value, "attrib"):
        fields.update(tag=value.tag, attrib=dict(value.attrib), text=value.text, tail=value.tail, children=list(value))
    if of.text_base and (fields or type(value).__repr__ is not of.text_base.__repr__):
        fields[""] = of.text_base.__repr__(value)  # type: ignore[call-arg]
    if not fields and _ADDRESS.search(repr(value)):
        fields = _c_fields(value)
        if not fields and hasattr(value, "__iter__") and hasattr(value, "__len__"):
            fields[""] = list(value)
    return fields
