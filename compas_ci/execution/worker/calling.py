"""Calling a function that stands beside the harness. It may be async, and need not take all the options."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from .awaiting import result_of


def _keywords(function: Callable[..., Any]) -> set[str] | None:
    """The names that a function takes; None if it takes any."""
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return set()
    return None if any(one.kind == one.VAR_KEYWORD for one in parameters.values()) else set(parameters)


def awaited(result: Any) -> Any:
    return result_of(result) if isinstance(result, Awaitable) else result


class Companion:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._keywords = _keywords(function)

    def __call__(self, given: Any, options: dict[str, Any]) -> Any:
        taken = {name: value for name, value in options.items() if self._keywords is None or name in self._keywords}
        return awaited(self._function(given, **taken))
