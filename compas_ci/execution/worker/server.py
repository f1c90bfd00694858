"""Answering a request: one record for each input, whatever becomes of the children that run them."""

import marshal
import os
import re
import time
from typing import Any

from .command import signal_name
from .errors import OWN_FOLDER, Place
from .hooks import HOOKS
from .hosts import Host, Shared
from .ledger import FINISHED, LOST_TRACE, OUT_OF_MEMORY
from .watching import End, Watch
from .wire import CRASH, HANG


def _record(status: str, error: tuple[Any, ...], arcs: Any = None) -> bytes:
    return marshal.dumps((status, b"", error, arcs, None), 4)


def _death(status: int) -> tuple[str, str]:
    if os.WIFSIGNALED(status):
        return signal_name(os.WTERMSIG(status)), "the process was killed"
    return "exit", f"the process ended with status {os.WEXITSTATUS(status)}"


class Server:
    def __init__(self, shared: Shared, host: Host) -> None:
        self._shared = shared
        self._host = host
        self._has_crashed = False
        self._too_much = f"the input needs more than `memory`, {shared.setup['memory']} MB"

    def run(self, request: dict[str, Any]) -> list[bytes]:
        """One record for each input, or fewer if time is up or too many hang."""
        inputs = request["inputs"]
        request = request | {"strict": False, "careful": False}
        records: list[bytes] = []
        hangs = 0
        while len(records) < len(inputs) and hangs < request["hangs"] and time.monotonic() < request["deadline"]:
            start = len(records)
            more, hung = self._batch(inputs[start : start + 1 if request["isolate"] else None], request)
            records += more
            hangs += hung
            if self._shared.ledger.reason() == LOST_TRACE:
                request["careful"] = True
        return records

    def _watch(self, inputs: list[Any], request: dict[str, Any]) -> tuple[End, bool]:
        """Runs a batch. Also returns whether its process was fresh."""
        ledger = self._shared.ledger
        is_apart = request["isolate"] or request["warm"] or request["sources"]
        if is_apart or not self._host.may_reuse(request, self._has_crashed):
            self._host.retire()
        is_fresh = not self._host.is_used()
        ledger.clear()
        is_sound = False
        try:
            end = Watch(self._shared, self._host.begin(inputs, request), request["timeout"]).wait()
            is_sound = end.status is None and end.overdue < 0 and ledger.reason() == FINISHED and not is_apart
            self._has_crashed = is_sound and any(marshal.loads(record)[0] == CRASH for record in ledger.records())
        finally:
            if not is_sound:
                self._host.retire()
        return end, is_fresh

    def _batch(self, inputs: list[Any], request: dict[str, Any]) -> tuple[list[bytes], bool]:
        """The records of the first inputs, and whether the last of them hung."""
        end, is_fresh = self._watch(inputs, request)
        records = self._shared.ledger.records()
        reason = self._shared.ledger.reason()
        frames = self._last_frames() if end.status else []
        remains = HOOKS.remains()
        if records and marshal.loads(records[-1])[0] == HANG:
            return records, True
        if len(records) == len(inputs) or reason in (FINISHED, LOST_TRACE):
            return records, False
        if end.is_out_of_memory or reason == OUT_OF_MEMORY:
            if records or not is_fresh:  # Earlier inputs may have used it, so this one starts the next batch.
                return records, False
            unplaced = _record(CRASH, ("MemoryError", self._too_much, frames))
            return [self._memory_error(inputs[0], request) or unplaced], False
        if end.overdue != len(records):
            if end.is_filling:  # It was aborted for an input that then ended.
                return records, False
            return [*records, _record(CRASH, (*_death(end.status or 0), frames), remains)], False
        if end.is_filling and (placed := self._memory_error(inputs[len(records)], request)):
            return [*records, placed], False
        return [*records, _record(HANG, ("", "", frames), remains)], True

    def _memory_error(self, case: Any, request: dict[str, Any]) -> bytes | None:
        """Runs an input that takes too much memory again, with a limit at which allocations fail.

        Where a look from outside catches it is chance; the allocation that fails is the same every time.
        """
        if self._shared.setup["command"]:
            return None
        self._watch([case], request | {"isolate": True, "strict": True, "careful": True})
        self._last_frames()
        HOOKS.remains()
        for record in self._shared.ledger.records():
            _, _, error, arcs, *_ = marshal.loads(record)
            if error and error[0].endswith("MemoryError"):
                return _record(CRASH, (error[0], self._too_much, *error[2:]), arcs)
        return None

    def _last_frames(self) -> list[Place]:
        """Where a child died."""
        faults = self._shared.faults
        dump = os.pread(faults, 1 << 16, 0).decode("utf-8", "replace")
        os.ftruncate(faults, 0)
        os.lseek(faults, 0, os.SEEK_SET)
        first = "".join(dump.split("Fatal Python error")[:2])  # A sanitizer aborts after a fault, which is a second.
        found = re.findall(r'File "(.*)", line (\d+) in ', first)
        places = [(file.encode().decode("unicode_escape"), int(line)) for file, line in reversed(found)]
        return [place for place in places if not place[0].startswith((OWN_FOLDER, "<string>"))]
