"""Writing an accepted input again, and reading back what was written."""

from collections.abc import Callable
from typing import Any

from .calling import Companion, awaited
from .canonical import digest, encode
from .errors import Rejects, judge
from .wire import CRASH, DECLINED, OK, UNREADABLE, Part

_DEEPEST_PART = 3
"""Enough for one field of each frame or page."""
_MOST_ITEMS = 16
"""A longer list is one part."""


def _parts(tree: Any) -> dict[Any, Any] | None:
    """The items of a short list, or the entries of a dictionary with names as its keys."""
    if type(tree) is list:
        return dict(enumerate(tree)) if len(tree) <= _MOST_ITEMS else None
    if type(tree) is not tuple or tree[0] != "dict" or type(tree[1]) is not tuple:
        return None
    return dict(tree[1]) if all(type(key) is str for key, _ in tree[1]) else None


def lost_parts(before: Any, after: Any, path: Part = ()) -> tuple[Part, ...]:
    """Where two canonical results differ."""
    if digest(before) == digest(after):
        return ()
    old = _parts(before)
    new = _parts(after)
    if old is None or new is None or type(before) is not type(after) or len(path) == _DEEPEST_PART:
        return (path,)
    if type(before) is list and len(old) != len(new):
        return (path,)
    inner = (
        lost_parts(old[key], new[key], (*path, key)) if key in old and key in new else ((*path, key),)
        for key in sorted(old | new)
    )
    return tuple(part for some in inner for part in some)


class Rewriter:
    def __init__(self, read: Callable[..., Any], rewrite: Callable[..., Any], rejects: Rejects) -> None:
        self._read = read
        self._rewrite = Companion(rewrite)
        self._rejects = rejects

    def write(self, data: bytes, options: dict[str, Any]) -> bytes:
        written = self._rewrite(data, options)
        if isinstance(written, str):
            return written.encode("utf-8", "surrogatepass")
        if not isinstance(written, bytes | bytearray | memoryview):
            raise TypeError(f"`rewrite` must return bytes, not {type(written).__name__}")
        return bytes(written)

    def round_trip(self, data: bytes, options: dict[str, Any], tree: Any) -> tuple[Any, ...]:
        """The fields of a `Written`, for an input whose canonical result is `tree`. A crash is passed on."""
        written = None
        try:
            written = self.write(data, options)
            again = encode(awaited(self._read(written, **options)))
        except BaseException as raised:
            status, error = judge(raised, self._rejects)
            if status == CRASH:
                raise
            return DECLINED if written is None else UNREADABLE, digest(written), error, (), written, None
        return OK, digest(written), None, lost_parts(tree, again), written, again
