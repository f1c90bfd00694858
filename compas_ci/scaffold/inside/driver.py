"""The harness of a trial: it lists what a package offers, and runs drafts of a harness under a guard.

It is one file with no import of ours, since the project's interpreter need not have Compás CI.
"""

import importlib
import inspect
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_EFFECTS = (
    "socket.", "subprocess.", "shutil.", "webbrowser.", "urllib.", "sqlite3.", "builtins.input", "os.system", "os.exec",
    "os.fork", "os.spawn", "os.posix_spawn", "os.kill", "os.remove", "os.rename", "os.rmdir", "os.mkdir", "os.link",
    "os.symlink", "os.truncate", "os.chmod", "os.chown",
)  # fmt: skip
"""Python's audit events for what a function that only reads its argument has no need of."""
_CACHING = ("open", "os.mkdir", "os.rename", "os.remove", "os.chmod")
"""Those by which a library may keep a parser that it has built."""
_PLAIN = (type(None), bool, int, float, str, bytes)
_DEEPEST = 30
_MOST_ITEMS = 10_000
_watched: list[tuple[bytes | None, str]] = []
"""While the guard is up: the input, and the cache folder, which the worker itself writes to."""
_tripped: list[str] = []


class Overreach(BaseException):
    """The code did more than read its argument. `scaffold.trial` knows this class by its name."""


class _ReadOnly(PermissionError):
    """A library that only wanted to keep a cache goes on without."""


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watched or not (event == "open" or event.startswith(_EFFECTS)):
        return
    data, cache_folder = _watched[0]
    path = os.fsencode(arguments[0]) if arguments and isinstance(arguments[0], str | bytes | os.PathLike) else None
    if path and path.startswith(os.fsencode(cache_folder)):
        return
    is_reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if not is_reading or (path and path == data):
        _tripped.append(event)
        raise _ReadOnly(event) if event in _CACHING else Overreach(event)


@contextmanager
def _guarded(data: bytes | None, cache_folder: str) -> Iterator[None]:
    _tripped.clear()
    _watched.append((data, cache_folder))
    try:
        yield
    finally:
        _watched.clear()
        if _tripped:  # The code may have caught the first.
            raise Overreach(_tripped[0])


def _parameters(function: Any, skipped: int = 0) -> dict[str, Any]:
    try:
        listed = list(inspect.signature(function).parameters.values())[skipped:]
    except (TypeError, ValueError):
        listed = []
    named = [one for one in listed if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    return {"parameters": [one.name for one in named], "required": sum(one.default is one.empty for one in named)}


def _methods(kind: type, package: str) -> Iterator[dict[str, Any]]:
    for name in dir(kind):
        member = inspect.getattr_static(kind, name, None)
        is_static = isinstance(member, classmethod | staticmethod)
        function = getattr(member, "__func__", member)
        if name[0] != "_" and inspect.isfunction(function) and _is_of(function, package):
            skipped = 0 if isinstance(member, staticmethod) else 1
            yield {"name": name, "is_static": is_static, **_parameters(function, skipped)}


def _is_of(value: Any, package: str) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] == package


def _home(value: Any) -> str:
    """The module whose code it is. A package may rewrite `__module__` to hide that."""
    function = inspect.unwrap(value.__init__ if inspect.isclass(value) else value)
    home = getattr(function, "__globals__", {})
    return home["__name__"] if home.get(getattr(value, "__name__", "")) is value else ""


def _offer(module: str, name: str, value: Any, package: str) -> dict[str, Any]:
    offer = {"module": module, "name": name, "home": _home(value), "own_name": getattr(value, "__name__", name)}
    if not inspect.isclass(value):
        return {**offer, **_parameters(value), "kind": "function"}
    if issubclass(value, BaseException):
        is_root = not any(_is_of(base, package) and issubclass(base, BaseException) for base in value.__mro__[1:])
        is_error = issubclass(value, Exception) and not issubclass(value, Warning | StopIteration)
        return {**offer, "kind": "error" if is_root and is_error else "other"}
    methods = list(_methods(value, package))
    is_iterable = hasattr(value, "__iter__")
    return {**offer, **_parameters(value), "kind": "class", "methods": methods, "is_iterable": is_iterable}


def _is_borrowed(value: Any, module: str, modules: Sequence[str]) -> bool:
    """The module only imports it, from another public one."""
    return value.__module__ != module and value.__module__ in modules and "._" not in value.__module__


def _survey(modules: Sequence[str], cache_folder: str) -> dict[str, Any]:
    """Each callable of the package once, under the first of the modules that has it."""
    package = modules[0]
    importlib.import_module(package)
    offers: dict[int, dict[str, Any]] = {}
    for module in modules:
        with suppress(BaseException), _guarded(None, cache_folder):
            names = dict(vars(importlib.import_module(module)))
            for name, value in names.items():
                with suppress(Exception):
                    is_new = name[0] != "_" and id(value) not in offers and callable(value) and _is_of(value, package)
                    if is_new and ("__path__" in names or not _is_borrowed(value, module, modules)):
                        offers[id(value)] = _offer(module, name, value, package)
    return {"offers": list(offers.values())}


def _is_plain(value: Any, depth: int = 0) -> bool:
    """Whether no object with fields of its own is in it."""
    if type(value) in (list, tuple, set, dict) and depth < _DEEPEST:
        return all(_is_plain(item, depth + 1) for item in (value.values() if type(value) is dict else value))
    return type(value) in _PLAIN or (not hasattr(value, "__dict__") and not hasattr(value, "__slots__"))


def _shape(result: Any) -> dict[str, Any]:
    is_lazy = isinstance(result, Iterator)
    if is_lazy:
        result = [item for item, _ in zip(result, range(_MOST_ITEMS), strict=False)]
    items = result if isinstance(result, list | tuple) else []
    for item in items:
        if isinstance(item, Iterator):
            list(zip(item, range(_MOST_ITEMS), strict=False))
    return {
        "is_lazy": is_lazy,
        "is_empty": result is None or isinstance(result, bool),
        "is_plain": _is_plain(result),
        "members": dir(type(result)),
        "item_members": dir(type(items[0])) if items else [],
    }


@cache
def _functions(draft: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(compile(draft, "<draft>", "exec"), names)
    return names


def _rewritten(draft: str, data: bytes) -> bytes:
    written = _functions(draft)["rewrite"](data)
    return written.encode() if isinstance(written, str) else bytes(memoryview(written))


def drive(
    data: bytes,
    cache_folder: str,
    modules: Sequence[str] = (),
    draft: str = "",
    whole: bool = False,
    rewritten: bool = False,
) -> Any:
    """With `modules`, what they offer, as JSON. Else the shape of the draft's result, or the `whole` result."""
    if modules:
        return json.dumps(_survey(modules, cache_folder))

    def call() -> Any:
        with _guarded(data, cache_folder):
            result = _functions(draft)["read"](_rewritten(draft, data) if rewritten else data)
            return result if whole else json.dumps(_shape(result))

    try:
        return call()
    except Overreach:
        if not set(_tripped).issubset(_CACHING):
            raise
    return call()  # What only a first call tries to write is a cache.


sys.addaudithook(_guard)
