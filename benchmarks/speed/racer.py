"""A process in which a peer hunts a planted fault. It prints its seconds at the first difference.

The peer gets our oracle: the same harness on base and head, and the same digest of the results.
"""

import builtins
import importlib
import json
import os
import resource
import runpy
import signal
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

from compas_ci.execution.worker.canonical import digest, encode
from compas_ci.execution.worker.wire import CRASH, HANG, OK, REJECTED, receive, send

Side = Callable[[bytes], tuple[str, bytes]]
_LONGEST_CALL = 1.0
MOST_MEMORY = 3 << 30


class _Hang(BaseException):
    pass


def _hang(*_: object) -> NoReturn:
    raise _Hang


def _exception(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module) if module else builtins, attribute)


def side(request: dict[str, Any], folder: str) -> Side:
    sys.path.insert(0, folder)
    for name in [name for name in sys.modules if name.partition(".")[0] in request["packages"]]:
        del sys.modules[name]
    harness, options = runpy.run_path(request["harness"])["read"], request["options"]
    rejects = tuple(map(_exception, request["rejects"]))
    signal.signal(signal.SIGVTALRM, _hang)

    def outcome(data: bytes) -> tuple[str, bytes]:
        signal.setitimer(signal.ITIMER_VIRTUAL, _LONGEST_CALL)
        try:
            return OK, digest(encode(harness(data, **options)))
        except rejects:
            return REJECTED, b""
        except _Hang:
            return HANG, b""
        except Exception:
            return CRASH, b""
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    return outcome


def forked_side(request: dict[str, Any], folder: str) -> Side:
    (their_inputs, inputs), (outcomes, their_outcomes) = os.pipe(), os.pipe()
    if not os.fork():
        try:
            os.close(inputs)
            outcome = side(request, folder)
            while True:
                send(their_outcomes, outcome(receive(their_inputs)))
        finally:
            os._exit(0)
    os.close(their_outcomes)

    def remote(data: bytes) -> Any:
        send(inputs, data)
        return receive(outcomes)

    return remote


def race(request: dict[str, Any]) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    base, tried = forked_side(request, request["base"]), 0

    def test(data: bytes) -> None:
        nonlocal tried
        tried += 1
        old = base(data)
        is_found = old[0] in (OK, REJECTED) and head(data) != old and head(data) != old == base(data)
        if is_found or tried & (tried - 1) == 0:
            seconds = time.monotonic() - request["began"] if is_found else None
            print(json.dumps({"found": seconds, "inputs": tried}), flush=True)
        if is_found:
            os._exit(0)

    if request["peer"] == "Atheris":
        import atheris

        with atheris.instrument_imports(include=request["packages"]):
            head = side(request, request["head"])
            for module in request["modules"]:
                importlib.import_module(module)
        atheris.Setup([sys.argv[0], request["corpus"], "-seed=1", f"-artifact_prefix={request['corpus']}/"], test)
        atheris.Fuzz()
    else:
        head = forked_side(request, request["head"])
        from benchmarks.speed.peers import fuzzed, load_fandango

        for data in fuzzed(load_fandango(request["spec"])):
            test(data)


if __name__ == "__main__":
    race(json.loads(sys.argv[1]))
