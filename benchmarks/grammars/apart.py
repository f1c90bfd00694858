"""Measuring in a process of its own, so that nothing is cached and nothing runs for ever."""

import multiprocessing
import os
import resource
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from compas_ci.errors import CompasError


def _answer(sender: Connection, seconds: int, work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["COMPAS_CACHE"] = cache
        try:
            sender.send(work(*arguments))
        except CompasError as error:
            sender.send(str(error))


def apart(seconds: int, work: Callable[..., Any], *arguments: Any) -> Any:
    """The result; or a text that says why there is none. `seconds` are CPU time."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_answer, args=(sender, seconds, work, arguments))
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return f"It crashed, or took more than {seconds} s."
    finally:
        process.join()
