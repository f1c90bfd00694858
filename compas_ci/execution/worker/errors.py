"""What an exception says about an input: whether it is a refusal, and where it was raised."""

import contextlib
import os

from .command import Died
from .wire import CRASH, REJECTED

OWN_FOLDER = os.path.dirname(__file__)

Place = tuple[str, int]
Rejects = tuple[type[BaseException], ...]
Described = tuple[str, str, list[Place]]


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


def judge(error: BaseException, rejects: Rejects) -> tuple[str, Described]:
    """The status and the error of the outcome of a harness that raised this."""
    return REJECTED if isinstance(error, rejects) else CRASH, describe(error)
