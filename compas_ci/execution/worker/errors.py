"""What an exception says about an input: whether it is a refusal, and where it was raised."""

import contextlib
import os
from collections.abc import Iterator

from .command import Died
from .wire import CRASH, REJECTED

OWN_FOLDER = os.path.dirname(__file__)

Place = tuple[str, int]
Rejects = tuple[type[BaseException], ...]
Described = tuple[str, str, list[Place]]
Link = tuple[str, str, str, list[Place]]
"""How an exception stands behind the one before it, and then its description."""
Error = Described | tuple[str, str, list[Place], list[Link]]

CAUSE = "cause"
CONTEXT = "context"
"""It was being handled. Whether it is the reason takes the source to tell."""
MEMBER = "member"
REFUSING_MEMBER = "refusing member"
"""Of a group that is a refusal only because all of its members are."""
_MOST_LINKS = 12
"""A recursive parser can wrap an error at each level, and causes can form a ring."""


def frames_of(error: BaseException) -> list[Place]:
    found, trace = [], error.__traceback__
    while trace:
        if not (name := trace.tb_frame.f_code.co_filename).startswith((OWN_FOLDER, "<frozen importlib")):
            found.append((name, trace.tb_lineno or 0))
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename and str(error.filename).endswith(".py"):
        found.append((error.filename, error.lineno or 0))
    return found[-60:]


def describe(error: BaseException) -> Described:
    if isinstance(error, Died):
        return error.args[0], error.args[1], []
    message = "(its message could not be made)"
    with contextlib.suppress(Exception):
        message = str(error)[:500]
    return type(error).__name__, message, frames_of(error)


def _members(error: BaseException) -> tuple[BaseException, ...]:
    """By name, since Python 3.10 has groups only from a backport."""
    is_group = any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__)
    return tuple(getattr(error, "exceptions", ())) if is_group else ()


def _is_refusal(error: BaseException, rejects: Rejects) -> bool:
    if isinstance(error, rejects):
        return True
    members = _members(error)
    return bool(members) and all(_is_refusal(member, rejects) for member in members)


def _behind(error: BaseException, rejects: Rejects) -> tuple[str, BaseException | None]:
    if members := _members(error):
        crashes = [member for member in members if not _is_refusal(member, rejects)]
        how = MEMBER if crashes or isinstance(error, rejects) else REFUSING_MEMBER
        return how, min(crashes or members, key=frames_of)  # Tasks may fail in any order.
    if error.__cause__ is not None:
        return CAUSE, error.__cause__
    return CONTEXT, error.__context__


def _links(error: BaseException, rejects: Rejects) -> Iterator[Link]:
    for _ in range(_MOST_LINKS):
        how, earlier = _behind(error, rejects)
        if earlier is None:
            return
        yield (how, *describe(earlier))
        error = earlier


def judge(error: BaseException, rejects: Rejects) -> tuple[str, Error]:
    """The status and the error of the outcome of a harness that raised this."""
    status = REJECTED if _is_refusal(error, rejects) else CRASH
    links = list(_links(error, rejects))
    return status, (*describe(error), links) if links else describe(error)
