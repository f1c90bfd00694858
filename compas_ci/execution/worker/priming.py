"""A slow start, such as building a parser on first use, is made once by the process that the others are forks of.

Else each fork would pay for it, and where it takes longer than the time limit, every input would hang.
"""

import marshal
import math
import signal
import time
from array import array
from statistics import median
from typing import Any, NamedTuple

from .child import Child, Loaded
from .hosts import Shared
from .ledger import Ledger
from .server import Server
from .tracing import joined
from .wire import HANG, OK, receive

_MOST_STARTS = 3
"""For one worker. A library may build several parsers, each when an input first needs it."""
_START_LIMIT = 10
"""Seconds for a first call. A harness that never returns costs this once."""
_LAST_RESORT = 300
"""Seconds after which a worker ends, should a call that returned in a fork not return in the worker itself."""
_SLOW = 0.05
"""Seconds of CPU time: dozens of forks, and half of the briefest limit that an input gets."""
_LONG_WAIT = 1
"""Seconds by the clock, which a busy machine stretches."""
_ONCE = 4
"""A start takes so many times as long as the calls after it."""

Priming = tuple[Any, dict[str, Any]]
"""An input that starts the subject, and the request that it came in."""


class _Call(NamedTuple):
    status: str
    digest: bytes
    worked: float
    lasted: float


def _call(record: bytes) -> _Call:
    fields = marshal.loads(record)
    status, digest, _, _, extra = fields[:5]
    if not extra:  # It hung, or took the process with it.
        return _Call(status, digest, 0, 0)
    return _Call(status, digest, fields[7], extra[2])


def _stands_out(call: _Call, later: list[_Call], timeout: float) -> bool:
    usual_work = median([one.worked for one in later] or [0])
    usual_wait = median([one.lasted for one in later] or [0])
    has_worked = call.worked > max(_SLOW, _ONCE * usual_work)
    return has_worked or call.lasted > max(min(_LONG_WAIT, timeout / 2), _ONCE * usual_wait)


def _suspects(request: dict[str, Any], calls: list[_Call]) -> list[Any]:
    inputs = request["inputs"]
    for at, call in enumerate(calls):
        if _stands_out(call, calls[at + 1 :], request["timeout"]):
            return [inputs[at]]
    statuses = [call.status for call in calls]
    if HANG not in statuses or OK in statuses:
        return []
    at = statuses.index(HANG)
    # Another input comes first: if that is soon accepted, the hang is real and need not be waited out.
    return [*inputs[at + 1 :][-1:], inputs[at]]


def _slow_start(server: Server, request: dict[str, Any], records: list[bytes]) -> Priming | None:
    """One of the request's inputs that is slow only the first time, and has the same outcome the second."""
    patient = request | {"timeout": max(request["timeout"], _START_LIMIT), "deadline": math.inf, "hangs": 1}
    for data, options, _ in _suspects(request, list(map(_call, records))):
        case = (data, options, False)
        first, *later = map(_call, server.run(patient | {"inputs": [case, case]}))
        is_steady = any(one.lasted and (one.status, one.digest) == (first.status, first.digest) for one in later)
        if is_steady and _stands_out(first, later, request["timeout"]):
            return case, patient | {"inputs": None}
        if first.status in (OK, HANG):
            break
    return None


class Warmth(NamedTuple):
    """What the first inputs made the subject do, and no later input should have to."""

    lazy: list[str]
    """The modules that they imported."""
    starts: list[Priming]
    unanswered: list[tuple[dict[str, Any], float]]
    """A request that is to run again after a start, with the seconds that it had."""

    def next_request(self, shared: Shared) -> Any:
        if not self.unanswered:
            return receive(shared.requests)
        request, seconds = self.unanswered.pop()
        return request | {"deadline": time.monotonic() + seconds}

    def finds_start(
        self, shared: Shared, server: Server, request: dict[str, Any], records: list[bytes], began: float
    ) -> bool:
        """Whether the records show a further slow start. Then the request comes next again."""
        is_python = not shared.setup["command"] and "hooks" not in shared.setup
        priming = _slow_start(server, request, records) if is_python and len(self.starts) < _MOST_STARTS else None
        if priming:
            self.starts.append(priming)
            self.unanswered.append((request, request["deadline"] - began))
        return priming is not None


def primed(loaded: Loaded, shared: Shared, priming: Priming) -> Loaded:
    """Makes the start in this process. What only the start ran is kept, so that traces still show it."""
    (data, options, _), request = priming
    case = (data, options, bool(shared.setup["traced"]))
    ledger = Ledger()
    child = Child(loaded._replace(start_arcs=None), shared.setup, ledger, shared.faults)
    signal.alarm(_LAST_RESORT)
    child.run([case, case], request | {"strict": False, "careful": False})
    signal.alarm(0)
    traces = [marshal.loads(record)[3] or {} for record in ledger.records()]
    first, second = [*traces, {}, {}][:2]
    arcs = {}
    for file, packed in first.items():
        if once := set(array("q", packed)).difference(array("q", second.get(file, b""))):
            arcs[file] = array("q", sorted(once)).tobytes()
    return loaded._replace(start_arcs=joined(loaded.start_arcs or {}, arcs))
