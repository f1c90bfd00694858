"""Giving an input to `feed` in pieces, to see whether the result is that of the whole."""

import marshal
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from .calling import Companion
from .canonical import digest, encode
from .errors import Rejects, judge
from .texts import as_stream
from .wire import CRASH, OK

Cuts = tuple[int, ...]
"""Offsets in an input, in order; for a sequence, in its messages joined."""
Given = bytes | list[bytes]
"""What a harness takes: one input, or a sequence of messages."""


def pieces(given: Given, cuts: Cuts) -> list[bytes]:
    """No piece spans two messages, since a party may wait for a reply between them."""
    found = []
    offset = 0
    for text in given if isinstance(given, list) else [given]:
        inside = [at - offset for at in cuts if 0 < at - offset < len(text)]
        found += [text[start:end] for start, end in pairwise((0, *inside, len(text)))]
        offset += len(text)
    return found


def key_of(given: Given) -> bytes | tuple[bytes, ...]:
    """Under which a request has the ways to cut it."""
    return tuple(given) if isinstance(given, list) else given


def comparable(given: Given, tree: Any) -> Any:
    """Replies are compared as one stream, since there may be one for each piece."""
    return as_stream(tree) if isinstance(given, list) else tree


def _as_is(result: Any) -> bytes | None:
    """Equal for most equal results, and far quicker to make than a canonical one."""
    try:
        return marshal.dumps(result, 2)
    except ValueError:
        return None


class Feeder:
    def __init__(self, feed: Callable[..., Any], rejects: Rejects) -> None:
        self._feed = Companion(feed)
        self._rejects = rejects

    def compare(
        self, data: Given, options: dict[str, Any], cuttings: Iterable[Cuts], whole: tuple[str, Any], detail: bool
    ) -> tuple[int, list[tuple[Any, ...]]]:
        """The fields of a `Fed`. `whole` is the harness's status and canonical result. A crash ends the tries."""
        wanted = digest(comparable(data, whole[1]))
        right = None
        agreed = 0
        misfits = []
        for cuts in cuttings:
            status, error, tree = OK, None, None
            try:
                result = self._feed(pieces(data, cuts), options)
                plain = _as_is(result)
                tree = whole[1] if plain is not None and plain == right else encode(result)
            except BaseException as raised:
                status, error = judge(raised, self._rejects)
            if status == whole[0] and (error or tree is whole[1] or digest(comparable(data, tree)) == wanted):
                agreed += 1
                right = None if error else plain
                continue
            misfits.append((cuts, status, error, tree if detail else None))
            if status == CRASH:
                break
        return agreed, misfits
