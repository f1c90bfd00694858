"""Putting the variants of the changed functions in the place of their code, and taking them out again."""

import builtins
import gc
import os
import warnings
from types import CodeType, FunctionType
from typing import Any

from .noting import Notes
from .variants import HOOKS, Site, variant

PLAIN, LIGHT, CLOSE = 0, 1, 2
Watched = dict[str, tuple[dict[int, int], list[int]]]
"""By real path: the functions' numbers by a line of their heads, and the first lines of the changed statements."""
_Key = tuple[str, str, int]


def _key(path: str, code: CodeType) -> _Key:
    return path, code.co_name, code.co_firstlineno


def _renamed(code: CodeType, name: str) -> CodeType:
    """Traces and tracebacks must name the file as it was imported."""
    constants = tuple(_renamed(one, name) if isinstance(one, CodeType) else one for one in code.co_consts)
    return code.replace(co_filename=name, co_consts=constants)


class Instruments:
    """One for a process. What it has prepared, its forks have too."""

    def __init__(self) -> None:
        self.notes = Notes()
        self.sites: list[Site] = []
        self._watched: Watched = {}
        self._variants: dict[_Key, tuple[CodeType, CodeType]] = {}
        self._functions: list[tuple[FunctionType, tuple[CodeType, ...]]] | None = None
        self._level = PLAIN

    def compile(self, watched: Watched) -> None:
        """A file that cannot be rewritten goes unwatched: the search then has its trace alone."""
        if watched == self._watched:
            return
        self.switch(PLAIN)
        self._watched = watched
        self._functions = None
        self._variants = {}
        self.sites = []
        for path, (functions, changed) in watched.items():
            try:
                with open(path, "rb") as file, warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    source = file.read()
                    light = variant(source, path, functions, changed, self.sites)
                    close = {_key(path, code): code for code in variant(source, path, functions, changed, None)}
            except (OSError, SyntaxError, ValueError, RecursionError):
                continue
            named = (code for code in light if not code.co_name.startswith("<"))
            self._variants |= {_key(path, code): (code, close[_key(path, code)]) for code in named}

    def _codes_for(self, code: CodeType) -> tuple[CodeType, ...]:
        variants = self._variants.get(_key(os.path.realpath(code.co_filename), code), ())
        fitting = [_renamed(one, code.co_filename) for one in variants if one.co_freevars == code.co_freevars]
        return (code, *fitting) if len(fitting) == 2 else ()

    def find(self) -> None:
        """Looks for the functions, however they are wrapped or wherever they are kept. The harness must be loaded."""
        if self._functions is not None:
            return
        was_frozen = gc.get_freeze_count()
        gc.unfreeze()
        names = {name for _, name, _ in self._variants}
        alive = [one for one in gc.get_objects() if type(one) is FunctionType and one.__code__.co_name in names]
        self._functions = [(function, codes) for function in alive if (codes := self._codes_for(function.__code__))]
        if was_frozen:
            gc.freeze()
        setattr(builtins, HOOKS, self.notes)

    def switch(self, level: int) -> None:
        if level != self._level:
            self._level = level
            for function, codes in self._functions or ():
                function.__code__ = codes[level]

    def prepare(self, request: dict[str, Any]) -> None:
        if request["watched"]:
            self.compile(request["watched"])
            self.find()
        elif request["level"]:  # The functions of an earlier change must not report.
            self.compile({})


INSTRUMENTS = Instruments()
