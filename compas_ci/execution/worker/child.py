"""What a child does: call the harness on each input, and leave the outcomes in the ledger."""

import contextlib
import faulthandler
import marshal
import os
import resource
import signal
import sys
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

from . import atheris, processes
from .awaiting import result_of
from .canonical import LONGEST_ITERATOR, digest, digest_as_if_at, encode
from .errors import Rejects, judge
from .feeding import Feeder, key_of
from .hooks import HOOKS, WANTS_BLOCKS, WANTS_OPERANDS
from .instruments import CLOSE, INSTRUMENTS
from .ledger import FINISHED, LOST_TRACE, OUT_OF_MEMORY, Ledger
from .loops import SAMPLE_PAUSE, Samples
from .measuring import Profile, cpu_time
from .tracing import Tracer, guarded, joined
from .wire import CRASH, HANG, OK
from .writing import Rewriter

_QUICK = 0.002
"""In seconds. No input fills more than a few megabytes in this time, so its peak is not asked for."""
_REPEAT = 0.005
"""Seconds until a sample is asked for again. A signal that comes just before a thread blocks does not wake it."""
_USUAL_RESULTS = frozenset([dict, list, tuple, str, bytes, type(None)])


class Loaded(NamedTuple):
    harness: Callable[..., Any]
    rejects: Rejects
    tracer: Tracer
    rewriter: Rewriter | None = None
    feeder: Feeder | None = None
    start_arcs: dict[int, bytes] | None = None
    """What a slow start ran. The first trace of each process has them, as it would if it had made the start."""


class _Plain(NamedTuple):
    result: Any


def _is_plain(result: Any) -> bool:
    """Whether it is built-in data throughout, so that reading it runs none of the subject's code."""
    try:
        marshal.dumps(result)
    except ValueError:
        return False
    return True


def _peak_memory() -> int:
    """In bytes, of this process or of the largest that it has waited for."""
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) << 10


class Child:
    """Made before the fork, if there is one: a fork pays for each page that it touches."""

    def __init__(self, loaded: Loaded, setup: dict[str, Any], ledger: Ledger, faults: int) -> None:
        self._harness, self._rejects, self._tracer, self._rewriter, self._feeder, self._start_arcs = loaded
        self._companions = (loaded.rewriter, loaded.feeder)
        self._ledger = ledger
        self._is_traced = False
        self._overdue: tuple[int, Samples] | None = None
        self._moved = (setup["root"], setup["head"]) if setup["root"] != setup["head"] else None
        self._cap = setup["memory"] << 20
        self._highest_peak = sys.maxsize
        signal.signal(signal.SIGUSR1, self._on_overdue)
        faulthandler.enable(faults, all_threads=False)

    def settle(self, has_loaded: bool = False) -> None:
        """In the process that runs the inputs, before the first. If that loaded the harness, it has a peak already."""
        used, reserved = processes.memory(os.getpid())
        self._ledger.set_ceilings(used + self._cap, reserved + self._cap)
        if processes.HAS_PROC:
            self._highest_peak = max(used + self._cap, _peak_memory() if has_loaded else 0)

    def _on_overdue(self, _signal: int, frame: FrameType | None) -> None:
        self._overdue = (self._ledger.done, Samples())
        signal.signal(signal.SIGALRM, self._sample)
        sys.setswitchinterval(SAMPLE_PAUSE)  # Else a busy thread makes each sample wait.
        self._sample(signal.SIGALRM, frame)

    def _sample(self, _signal: int, frame: FrameType | None) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        if not self._overdue or self._overdue[0] != self._ledger.done:  # It ended after all.
            return
        samples = self._overdue[1]
        if not samples.add(frame):
            signal.setitimer(signal.ITIMER_REAL, SAMPLE_PAUSE, _REPEAT)
            return
        arcs = self._tracer.stop() if self._is_traced else None
        self._ledger.write((HANG, b"", ("", "", samples.places()), arcs, None), time.monotonic())
        os._exit(0)

    def _attempt(self, data: bytes, options: dict[str, Any]) -> tuple[str, Any, Any, Any]:
        """The status, the error, the canonical result, and what came of rewriting.

        The result is `_Plain` if it can be made canonical with the tracer off.
        """
        try:
            result = self._harness(data, **options)
            if type(result) not in _USUAL_RESULTS and isinstance(result, Awaitable):
                result = result_of(result)
            if self._rewriter:
                tree = encode(result)
                return OK, None, tree, self._rewriter.round_trip(data, options, tree)
            return OK, None, _Plain(result) if self._is_traced and _is_plain(result) else encode(result), None
        except BaseException as raised:
            return *judge(raised, self._rejects), None, None

    def _attempt_in_pieces(self, request: dict[str, Any], data: bytes, options: dict[str, Any]) -> tuple[Any, ...]:
        """What `_attempt` returns, and what came of `feed`. A crash in pieces is the input's crash."""
        status, error, tree, written = self._attempt(data, options)
        if not self._feeder or status == CRASH:
            return status, error, tree, written, None
        if type(tree) is _Plain:
            status, error, tree = self._encoded(tree.result)
        cuttings = request["cuttings"][key_of(data)]
        agreed, misfits = self._feeder.compare(data, options, cuttings, (status, tree), request["detail"])
        if misfits and misfits[-1][1] == CRASH:
            return CRASH, misfits[-1][2], None, None, (agreed, misfits)
        return status, error, tree, written, (agreed, misfits)

    def _work(self, data: bytes, options: dict[str, Any]) -> None:
        """The subject's own work on an input, without ours on the result."""
        result = self._harness(data, **options)
        if isinstance(result, Awaitable):
            result = result_of(result)
        if isinstance(result, Iterator):
            deque(islice(result, LONGEST_ITERATOR), maxlen=0)
        if self._rewriter:
            self._rewriter.write(data, options)

    def _measure(self, inputs: list[Any], request: dict[str, Any]) -> int:
        """A record's extra is the input's CPU time, the rise of the peak memory since the batch began, and lines."""
        pid = os.getpid()
        peak = _peak_memory()
        for data, options, _ in inputs:
            profile = Profile(request["profile"])
            failure = None
            began = cpu_time()
            try:
                profile.run(partial(self._work, data, options))
            except BaseException as raised:
                failure = raised
            cost = (cpu_time() - began, _peak_memory() - peak, profile.lines)
            if os.getpid() != pid:
                os._exit(0)
            status, error = judge(failure, self._rejects) if failure is not None else (OK, None)
            now = time.monotonic()
            if not self._ledger.write((status, b"", error, None, cost), now) or now > request["deadline"]:
                break
        return FINISHED

    def _encoded(self, result: Any) -> tuple[str, Any, Any]:
        try:
            return OK, None, encode(result)
        except Exception as raised:
            return *judge(raised, self._rejects), None

    def _refuse_reservations(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
            resource.setrlimit(resource.RLIMIT_DATA, (self._ledger.ceilings()[1], hard))

    def run(self, inputs: list[Any], request: dict[str, Any]) -> None:
        """Stops early when time or room runs out."""
        self._ledger.clear()
        self._rewriter, self._feeder = (None, None) if request["bare"] else self._companions
        if request["strict"]:
            self._refuse_reservations()
        if request["careful"]:
            self._tracer.distrust()
        INSTRUMENTS.prepare(request)
        INSTRUMENTS.switch(request["level"])
        HOOKS.wants = WANTS_BLOCKS | WANTS_OPERANDS * (request["level"] == CLOSE)
        run = self._measure if request["measure"] else self._run
        self._ledger.give_reason(run(inputs, request))
        self._overdue = None

    def _run(self, inputs: list[Any], request: dict[str, Any]) -> int:
        pid = os.getpid()
        tracer = self._tracer
        detail = request["detail"]
        deadline = request["deadline"]
        known = set(sys.modules) if request["warm"] else None
        attempt = partial(self._attempt_in_pieces, request)
        began = time.monotonic()
        for data, options, traced in inputs:
            self._is_traced = traced
            used = time.process_time()
            if traced:
                tracer.start()
            status, error, tree, written, fed = guarded(attempt, data, options)
            arcs = tracer.stop() if traced else None
            if os.getpid() != pid:  # The harness forked, and this is its copy.
                os._exit(0)
            if traced and tracer.has_lost_track:
                return LOST_TRACE
            if self._start_arcs and arcs is not None:
                arcs = joined(arcs, self._start_arcs)
                self._start_arcs = None
            if type(tree) is _Plain:
                status, error, tree = self._encoded(tree.result)
            tree, digested = digest_as_if_at(tree, *self._moved) if self._moved else (tree, digest(tree))
            extra = tree if detail else None
            if known:
                imported = [name for name in list(sys.modules) if name not in known]
                extra = (imported, atheris.was_withheld(data), time.monotonic() - began)
            if written and not detail:
                written = written[:4]
            record: tuple[Any, ...]
            record = (status, b"" if error else digested, error, arcs, extra, written, fed, time.process_time() - used)
            record += INSTRUMENTS.notes.take()
            now = time.monotonic()
            if now - began > _QUICK and not request["strict"] and _peak_memory() > self._highest_peak:
                return OUT_OF_MEMORY
            if not self._ledger.write(record, now) or now > deadline:
                break
            began = now
        return FINISHED
