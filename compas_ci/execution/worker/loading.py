"""Importing the subject from one side's own files, whatever is installed, and loading the harness."""

import builtins
import contextlib
import hashlib
import importlib
import importlib.machinery as machinery
import importlib.util
import marshal
import os
import sys
from collections.abc import Callable, Sequence
from types import CodeType, ModuleType
from typing import Any

from .marking import Marks, marked


class _Loader(machinery.SourceFileLoader):
    """Caches compiled code by content.

    Python's own cache goes by time and size, so it can serve the code from before a quick edit.
    """

    cache = ""
    marks: Marks | None = None

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        if self.marks and (name := self.marks.name_for(self.path)):
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):  # It is traced instead.
                code = self._compiled(source, name)
                self.marks.expect(self.path)
                return code
        return self._compiled(source, "")

    def _compiled(self, source: bytes, mark: str) -> CodeType:
        key = hashlib.sha256(f"{sys.version}{sys.flags.optimize}{mark}".encode() + source).hexdigest()[:32]
        cached = os.path.join(self.cache, key)
        with contextlib.suppress(OSError, EOFError, ValueError, TypeError), open(cached, "rb") as file:
            return _moved(marshal.loads(file.read()), self.path)
        code = marked(source, self.path, mark) if mark else compile(source, self.path, "exec", dont_inherit=True)
        with contextlib.suppress(OSError):
            os.makedirs(self.cache, exist_ok=True)
            with open(draft := f"{cached}.{os.getpid()}", "wb") as out:
                out.write(marshal.dumps(code))
            os.replace(draft, cached)
        return code


def _moved(code: CodeType, path: str) -> CodeType:
    if code.co_filename == path:
        return code
    constants = tuple(_moved(c, path) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=path, co_consts=constants)


class _Finder:
    """Answers for the subject's packages before an editable install or a wheel can.

    It takes `x.py` over a compiled `x.so` beside it, which would not have the change.
    """

    def __init__(self, packages: dict[str, str]) -> None:
        self._packages = packages
        self._finders: dict[str, machinery.FileFinder] = {}

    def find_spec(self, name: str, path: Sequence[str] | None = None, _target: object = None) -> Any:
        home = self._packages.get(name.partition(".")[0])
        for folder in (path or [home]) if home else ():
            if folder not in self._finders:
                compiled = (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES)
                self._finders[folder] = machinery.FileFinder(folder, (_Loader, [".py"]), compiled)
            spec = self._finders[folder].find_spec(name)
            if spec and spec.loader:
                return spec
        return None


def install(setup: dict[str, Any], marks: Marks | None = None) -> None:
    _Loader.marks = marks
    _Loader.cache = setup["cache"]
    head, root = setup["head"], setup["root"]

    def on_this_side(entry: str) -> str:
        real = os.path.realpath(entry)
        is_source = (real + os.sep).startswith(head + os.sep) and "-packages" not in real[len(head) :]
        moved = root + real[len(head) :]
        return moved if is_source and os.path.exists(moved) else entry

    sys.path[:] = [*setup["path"], *map(on_this_side, sys.path), *setup["late_path"]]
    sys.meta_path.insert(0, _Finder(setup["packages"]))
    for name in [name for name in sys.modules if name.partition(".")[0] in setup["packages"]]:
        del sys.modules[name]


def load_harness(file: str, module_name: str, function: str, name: str = "_compas_harness") -> Callable[..., Any]:
    from .atheris import stand_in

    sys.modules["atheris"] = stand_in()
    module: ModuleType
    if file:
        spec = importlib.util.spec_from_file_location(name, file, loader=_Loader(name, file))
        assert spec and spec.loader
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        if "." in module_name:  # So that its relative imports work.
            module.__package__, module.__spec__ = module_name.rpartition(".")[0], None
        spec.loader.exec_module(module)
    else:
        module = sys.modules[name] = importlib.import_module(module_name)
    return _function(module, function)


def load_beside(wanted: Sequence[str], harness: Sequence[str]) -> Callable[..., Any]:
    """Another function of the subject's, as `load_harness` takes it. The harness's own file is not run again."""
    if wanted[:2] == harness[:2]:
        return _function(sys.modules["_compas_harness"], wanted[2])
    return load_harness(wanted[0], wanted[1], wanted[2], f"_compas_harness_{wanted[2]}".replace(".", "_"))


def _function(module: ModuleType, function: str) -> Callable[..., Any]:
    found: Any = module
    for part in function.split("."):
        found = getattr(found, part)
    if not callable(found):
        raise TypeError(f"`{function}` is not a function")
    return found  # type: ignore[no-any-return]


def find_exception(name: str) -> type[BaseException] | None:
    parts = name.split(".")
    homes: list[Any] = [(builtins, parts), (sys.modules.get("_compas_harness"), parts)]
    for cut in range(len(parts) - 1, 0, -1):
        with contextlib.suppress(ImportError, ValueError):
            homes.append((importlib.import_module(".".join(parts[:cut])), parts[cut:]))
            break
    for found, rest in homes:
        for part in rest:
            found = getattr(found, part, None)
        if isinstance(found, type) and issubclass(found, BaseException):
            return found
    return None


def is_standard(module: str) -> bool:
    """Whether importing this name of the standard library gives the library's own, and no file that shadows it."""
    spec = machinery.PathFinder.find_spec(module)
    return not spec or str(spec.origin).startswith(os.path.dirname(os.__file__) + os.sep)


def loaded_files() -> dict[str, str]:
    files = ((name, getattr(module, "__dict__", {}).get("__file__")) for name, module in list(sys.modules.items()))
    return {name: file for name, file in files if isinstance(file, str)}
