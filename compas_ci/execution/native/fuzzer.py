"""A worker that is the subject's fuzzer itself, with our driver as its `main`."""

import contextlib
import os
import time
from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Unpack

from compas_ci.errors import CompasError
from compas_ci.execution.client import USUALLY, Case, How, Launch, Worker
from compas_ci.execution.layout import subject_environment
from compas_ci.execution.native import records, sanitizers
from compas_ci.execution.native.binaries import Line
from compas_ci.execution.native.lines import Arcs, code_of
from compas_ci.execution.native.operands import Comparisons
from compas_ci.execution.native.records import SIZE, WANTS_COST, WANTS_VERDICT, Ending, Glance, Limits, Record
from compas_ci.execution.outcome import CRASH, HANG, OK, REJECTED, Outcome
from compas_ci.execution.worker.canonical import digest
from compas_ci.execution.worker.errors import Error
from compas_ci.execution.worker.hooks import KEPT_COMPLAINT, WANTS_BLOCKS, WANTS_OPERANDS
from compas_ci.execution.worker.instruments import CLOSE, Watched
from compas_ci.execution.worker.variants import Site
from compas_ci.files import MEGABYTE

_NO_LIMIT = 1 << 62
_DEEPEST = 250
"""The runtime keeps 256 frames. A signal with so many is a stack that has run out."""


def _read(fd: int) -> bytes:
    return os.pread(fd, os.fstat(fd).st_size, 0)


def _result(output: bytes) -> str | bytes | None:
    try:
        return output.decode() or None
    except UnicodeDecodeError:
        return output


class Ended(NamedTuple):
    record: Record
    printed: bytes
    complaint: bytes


class FuzzerWorker(Worker):
    def _launch(self, traced: Mapping[str, int], requests: int, replies: int) -> Launch:
        layout = self.layout
        assert layout.products
        self._code = code_of(layout)
        self._arcs = Arcs(self._code, self._real_paths(traced))
        self._arcs_everywhere = Arcs(self._code, dict.fromkeys(layout.keys, 0))
        self._comparisons = Comparisons(self._code, layout, {})
        self._own_folder = os.fsencode(layout.products.folder)
        self._cases: Sequence[Case] = ()
        self._how = USUALLY
        self._files = [os.memfd_create(name) for name in ("batch", "ledger", "output", "complaints", "marks")]
        self._batch, self._ledger, self._output, self._complaints, self._marks = self._files
        descriptors = [requests, replies, *self._files]
        environment = subject_environment() | sanitizers.run_options(layout.subject.memory)
        environment |= {"COMPAS_DRIVER_DESCRIPTORS": " ".join(map(str, descriptors)), "RUST_BACKTRACE": "0"}
        program = str(layout.products.out / layout.subject.fuzzer)
        return Launch([program], environment, descriptors, self._output, self._complaints)

    def _said(self) -> str:
        said = _read(self._complaints)[-KEPT_COMPLAINT:].decode("utf-8", "replace")
        return ": ".join(sanitizers.reported(said) or [sanitizers.last_line(said)])

    def _reply(self) -> int:
        reply = os.read(self._replies, SIZE.size)
        if not reply:
            raise EOFError
        return int(SIZE.unpack(reply)[0])

    def _greet(self) -> None:
        self._reply()

    def watch(self, watched: Watched) -> list[Site]:
        self._comparisons = Comparisons(self._code, self.layout, watched)
        return []

    def _start(self, inputs: Sequence[tuple[bytes, int]], how: How, largest_block: int = 0) -> None:
        self.ready()
        hangs = int(min(how["hangs"], _NO_LIMIT))
        memory = self.layout.subject.memory * MEGABYTE
        timeout = how.get("timeout") or self.timeout
        limits = Limits(how["isolate"], hangs, memory, largest_block, timeout, how["deadline"])
        batch = records.packed_batch(inputs, limits)
        for fd in (self._batch, self._ledger, self._output, self._complaints):
            os.ftruncate(fd, 0)
            os.lseek(fd, 0, os.SEEK_SET)
        with open(self._batch, "wb", closefd=False) as file:
            file.write(batch)
        with contextlib.suppress(BrokenPipeError):
            os.write(self._requests, SIZE.pack(len(batch)))

    def _await_ledger(self) -> bytes:
        try:
            return os.pread(self._ledger, self._reply(), 0)
        except EOFError:
            raise CompasError(f"{self.layout.subject.name}: a worker was lost: {self._last_words()}.") from None

    def reset_marks(self, changed: frozenset[Line]) -> None:
        """Of the verdicts from now on. An input is near if it runs a function with code of these lines."""
        records.reset_marks(self._marks, self._code.functions_with(changed))

    def glance(self, inputs: Sequence[bytes], traced: bool, largest_block: int, **how: Unpack[How]) -> list[Glance]:
        """A cheaper way to run inputs. Only traced ones have steps and a verdict."""
        how = USUALLY | how
        wants = WANTS_VERDICT | WANTS_BLOCKS * traced
        glances: list[Glance] = []
        while len(glances) < len(inputs) and how["hangs"] > 0 and time.monotonic() < how["deadline"]:
            self._start([(data, wants) for data in inputs[len(glances) :]], how, largest_block)
            some = records.glances_in(self._await_ledger(), _read(self._output))
            how["hangs"] -= sum(result == Ending.HUNG for result, _, _ in some)
            glances += some
        return glances

    def plain(self, output: bytes) -> bytes:
        """Without the folder of the build, which `__FILE__` has."""
        return output.replace(self._own_folder, b"")

    def submit(self, cases: Sequence[Case], **how: Unpack[How]) -> None:
        self._cases = cases
        self._how = how = USUALLY | how
        traces = self._traces or bool(how.get("everywhere"))
        wants = WANTS_COST * how["measure"] | WANTS_OPERANDS * (how["level"] == CLOSE)
        self._start([(case.data, wants | WANTS_BLOCKS * (case.traced and traces)) for case in cases], how)

    def _collect_all(self) -> list[Ended]:
        """The driver ends a batch early if its files get large, and then gets the rest."""
        ended: list[Ended] = []
        while True:
            cases, how = self._cases, self._how
            some = self._collect_some()
            ended += some
            hangs = how["hangs"] - sum(one.record.ending == Ending.HUNG for one in some)
            if len(some) == len(cases) or hangs <= 0 or time.monotonic() >= how["deadline"]:
                return ended
            rest: How = {"hangs": hangs}
            self.submit(cases[len(some) :], **(how | rest))

    def _collect_some(self) -> list[Ended]:
        ledger = self._await_ledger()
        output, complaints = _read(self._output), _read(self._complaints)
        return [
            Ended(record, self.plain(output[record.output]), complaints[record.complaint])
            for record in records.records_in(ledger)
        ]

    def _outcome(self, case: Case, ended: Ended) -> Outcome:
        record = ended.record
        is_everywhere = self._how.get("everywhere")
        arcs = self._arcs_everywhere if is_everywhere else self._arcs
        trace = arcs.of(record.blocks) if case.traced and (self._traces or is_everywhere) else None
        if record.ending == Ending.RETURNED and self._how["measure"]:
            # A sanitizer holds freed memory back, so the peak says nothing.
            outcome = Outcome(REJECTED if record.is_refusal else OK, b"", None, None, (record.seconds, 0, {}))
        elif record.ending == Ending.RETURNED and not record.is_refusal:
            result = _result(ended.printed)
            outcome = Outcome(OK, digest(result), None, trace, result if self._how["detail"] else None)
        else:
            status, error = self._failure(*ended)
            outcome = Outcome(status, b"", error, trace, None)
        return self._comparisons.added(outcome, record.comparisons) if record.comparisons else outcome

    def collect(self) -> list[Outcome]:
        cases = self._cases
        return list(map(self._outcome, cases, self._collect_all()))

    def _failure(self, record: Record, printed: bytes, complaint: bytes) -> tuple[str, Error]:
        said = self.plain(complaint[-KEPT_COMPLAINT:]).decode("utf-8", "replace")
        if record.ending == Ending.RETURNED:
            reason = sanitizers.last_line(said or printed[-KEPT_COMPLAINT:].decode("utf-8", "replace"))
            return REJECTED, ("Refused", reason or "the harness returned -1", [])
        places = array("Q", record.frames)
        frames = self._code.stack(places)
        if record.ending == Ending.HUNG:
            return HANG, ("", "", frames)
        if record.ending == Ending.OUT_OF_MEMORY:
            # Where a look from outside catches it is chance, so it has no place.
            return CRASH, ("out-of-memory", f"the input needs more than `memory`, {self.layout.subject.memory} MB", [])
        kind, message = sanitizers.death(record.code, said)
        if kind == "SIGSEGV" and len(places) > _DEEPEST:
            kind = sanitizers.STACK_OVERFLOW
        return CRASH, (kind, message, frames)

    def close(self) -> None:
        super().close()
        while self._files:
            os.close(self._files.pop())
