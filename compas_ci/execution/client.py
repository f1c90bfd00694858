"""Starting a worker for one side, proving which code it runs, and giving it inputs."""

import contextlib
import importlib.util
import math
import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypedDict, Unpack

from compas_ci.errors import CompasError
from compas_ci.execution.commands import Invocation, invocation
from compas_ci.execution.cuts import cuttings
from compas_ci.execution.layout import Layout, subject_environment
from compas_ci.execution.outcome import CRASH, HANG, Failure, Outcome, failure_of
from compas_ci.execution.worker.feeding import Given, key_of
from compas_ci.execution.worker.instruments import LIGHT, PLAIN, Watched
from compas_ci.execution.worker.limits import LOAD_LIMIT, Stopwatch
from compas_ci.execution.worker.variants import Site
from compas_ci.execution.worker.wire import receive, send
from compas_ci.files import cache_folder
from compas_ci.model.messages import from_lines
from compas_ci.spec.locate import BUILTIN

_LEAVING = 2
"""Seconds for a worker to end when it is told to."""
_CLEANING = 10
"""Seconds for it to clean up after SIGTERM, which takes that long only on a machine that is overloaded."""

_BOOT = """
import importlib.util, os, sys
if sys.version_info < (3, 10): sys.exit("it must be Python 3.10 or newer")
if not sys.path[0]: del sys.path[0]
folder, requests, replies, temporary = sys.argv[1:]
del sys.argv[1:]
spec = importlib.util.spec_from_file_location("_compas_worker", os.path.join(folder, "__init__.py"))
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
importlib.import_module("_compas_worker.main").serve(int(requests), int(replies), temporary)
"""


class Case(NamedTuple):
    """An input as a worker takes it."""

    data: bytes
    options: Mapping[str, object]
    """The harness's keyword arguments."""
    traced: bool = False


class How(TypedDict, total=False):
    """How a batch is run."""

    timeout: float | None
    """Seconds for one input, in place of the subject's own limit."""
    isolate: bool
    """Each input gets a process of its own."""
    series: int
    """Batches in a row with the same number, unless that is 0, share a process as long as it lives."""
    bare: bool
    """Only the harness is called, not `rewrite` or `feed`."""
    detail: bool
    """An outcome holds the result itself, beside its digest."""
    warm: bool
    """The worker keeps the modules that these inputs import, and what they are slow to set up."""
    everywhere: bool
    """All sources are traced."""
    hangs: float
    """The batch ends after so many."""
    deadline: float
    """The batch ends at this time of the monotonic clock."""
    level: int
    """What the watched functions report: `PLAIN` nothing, `LIGHT` their decisions, `CLOSE` their operands."""
    measure: bool
    """An outcome holds the input's cost in place of its result."""
    profile: dict[str, list[int]]
    """That cost is also given line by line, for the functions that have these lines of these files."""
    cuts: tuple[int, ...]
    """If any, `feed` gets each input cut only in this way."""


USUALLY: How = {"isolate": False, "detail": False, "warm": False, "hangs": math.inf, "deadline": math.inf}
USUALLY |= {"level": PLAIN, "measure": False, "profile": {}, "series": 0, "bare": False}


class Launch(NamedTuple):
    """How a worker's process is started."""

    command: list[str]
    environment: Mapping[str, str]
    descriptors: Sequence[int]
    output: int
    complaints: int
    setup: Mapping[str, Any] | None = None
    """The first message to it."""


class LoadFailure(CompasError):
    """The harness, or what it imports, did not load."""

    def __init__(self, layout: Layout, failure: Failure) -> None:
        self.failure = failure
        last = failure.place or (failure.frames[-1] if failure.frames else None)
        where = f" at {last.file}:{last.line}" if last else ""
        hint = ""
        if failure.exception == "ModuleNotFoundError":
            hint = f" Install it for {layout.python}, or set `pythonpath` or `python` in the config."
        what = layout.subject.harness or layout.subject.fuzzer or layout.subject.command[0]
        what += "".join(f"` or its `{key}: {function}" for key, function in layout.subject.companions.items())
        cause = f"{failure.exception}{where}: {failure.message}" if failure.exception else failure.message
        super().__init__(f"{layout.subject.name}: the harness `{what}` does not load: {cause.rstrip('.')}.{hint}")


def _harness(layout: Layout, origin: Layout, key: str = "harness") -> tuple[str, str, str]:
    """The file or the module to load, and the function. `origin` is the side whose harness is wanted."""
    harness = getattr(origin.subject, key)
    target, _, function = harness.rpartition(":")
    file = origin.file_of(harness)
    if harness.startswith(BUILTIN):
        return str(file), "", "read" if key == "harness" else key
    if file is None:
        return "", target, function
    if not file.is_file():
        raise CompasError(f"{origin.subject.place}: the {key} file {file} does not exist.")
    source = origin.keys.get(os.path.realpath(file))
    if source in layout.files:  # The harness is part of the code under test, so each side has its own.
        module = layout.module_of(layout.files[source])
        return ("", module[0], function) if module else (str(layout.files[source]), "", function)
    if layout is origin and not target.endswith(".py"):
        return "", target, function
    return (
        str(file),
        (origin.module_of(file) or (target,))[0] if (file.parent / "__init__.py").exists() else "",
        function,
    )


class Worker:
    """Starts loading at once; `ready` waits for it."""

    def __init__(
        self,
        layout: Layout,
        origin: Layout,
        traced: Mapping[str, int],
        trace_imports: bool = False,
        command: Invocation | None = None,
    ) -> None:
        """`traced` numbers the keys of the files to trace."""
        self.layout = layout
        self.timeout = layout.subject.timeout
        self._origin = origin
        self._traces = bool(traced)
        self.command = command or (invocation(layout) if layout.subject.command else Invocation([], {}))
        self.import_arcs: list[dict[int, bytes]] = []
        self.modules: dict[str, str] = {}
        self._watched: Watched = {}
        self._sent: list[list[bytes]] = []
        self._is_ready, self._parent = False, os.getpid()
        self._traces_imports = trace_imports
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        launch = self._launch(traced, their_requests, their_replies)
        self._program = launch.command[0]
        try:
            self._process = subprocess.Popen(
                launch.command,
                cwd=layout.root,
                env=launch.environment,
                stdin=subprocess.DEVNULL,
                stdout=launch.output,
                stderr=launch.complaints,
                pass_fds=launch.descriptors,
                start_new_session=True,
            )
        except OSError as error:
            raise CompasError(f"Cannot start {self._program}: {error.strerror}.") from None
        finally:
            os.close(their_requests)
            os.close(their_replies)
        if launch.setup:
            with contextlib.suppress(BrokenPipeError):
                send(self._requests, launch.setup)

    def _launch(self, traced: Mapping[str, int], requests: int, replies: int) -> Launch:
        folder = str(Path(__file__).parent / "worker")
        command = [self.layout.python, "-B", "-c", _BOOT, folder, str(requests), str(replies), tempfile.gettempdir()]
        setup = self._setup(traced) | {"trace_imports": self._traces_imports}
        streams = subprocess.DEVNULL, self._log.fileno()
        return Launch(command, subject_environment(), (requests, replies), *streams, setup)

    def _real_paths(self, traced: Mapping[str, int]) -> dict[str, int]:
        files = self.layout.files
        return {os.path.realpath(files[key]): number for key, number in traced.items() if key in files}

    def _setup(self, traced: Mapping[str, int]) -> dict[str, Any]:
        layout, subject = self.layout, self.layout.subject
        coverage = importlib.util.find_spec("coverage")
        harness = ("", "", "") if subject.command else _harness(layout, self._origin)
        beside = [Path(harness[0]).parent] if harness[0] else []
        moved = [layout.root / os.path.relpath(folder, self._origin.root) for folder in beside]
        return {
            "root": str(layout.root),
            "head": str(layout.head),
            "path": [str(folder) for folder in layout.import_path],
            "late_path": [str(folder) for folder in (layout.root, *moved, *beside)],
            "packages": {name.partition(".")[0]: str(home) for name, (_, home) in layout.modules.items()},
            "harness": harness,
            "companions": {key: _harness(layout, self._origin, key) for key in self._origin.subject.companions},
            "command": self.command.arguments,
            "environment": self.command.environment,
            "rejects": list(dict.fromkeys([*self._origin.subject.rejects, *subject.rejects])),
            "memory": subject.memory,
            "cache": str(cache_folder() / "code"),
            "coverage": os.path.dirname(coverage.origin) if coverage and coverage.origin else "",
            "traced": self._real_paths(traced),
        }

    def _said(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 300, 0))
        return self._log.read().decode("utf-8", "replace").strip()

    def _last_words(self) -> str:
        said = self._said()
        status = f" with status {self._process.wait()}" if os.getpid() == self._parent else ""
        return f"{self.layout.subject.fuzzer or self._program} ended{status}" + (f": {said}" if said else "")

    def ready(self) -> Self:
        """Raises `LoadFailure`."""
        if self._is_ready:
            return self
        layout = self.layout
        watch = Stopwatch(self._process.pid, with_itself=True)
        while not select.select([self._replies], [], [], 0.1)[0]:
            if watch.read() > LOAD_LIMIT:
                raise LoadFailure(layout, Failure(HANG, "", f"importing it took over {LOAD_LIMIT} seconds", (), None))
        try:
            self._greet()
        except EOFError:
            raise LoadFailure(layout, Failure(CRASH, "", self._last_words(), (), None)) from None
        self._is_ready = True
        return self

    def _greet(self) -> None:
        """Takes the worker's first message."""
        layout = self.layout
        reply = receive(self._replies)
        if "error" in reply:
            raise LoadFailure(layout, failure_of(Outcome(CRASH, b"", reply["error"], None, None), layout))
        if reply["unknown"] and layout.is_head:
            raise CompasError(
                f"{layout.subject.place}: `{reply['unknown'][0]}` in `rejects` is not an exception class."
                " Write it with its module, as in `tomli.TOMLDecodeError`."
            )
        self._note(reply)

    def _note(self, reply: Mapping[str, Any]) -> None:
        """Checks that each of the subject's modules came from this side's own files."""
        layout = self.layout
        self.import_arcs.append(reply["arcs"])
        self.modules = reply["modules"]
        foreign = {} if layout.is_head else self._origin.keys.keys() - layout.keys.keys()
        for name, file in self.modules.items():
            expected = layout.modules.get(name)
            if (expected or foreign) and not name.startswith("_compas_harness"):
                real = os.path.realpath(file)
                if real in foreign or (expected and real != os.path.realpath(expected[0])):
                    side = "head" if layout.is_head else "base"
                    raise CompasError(
                        f"{layout.subject.name}: on the {side}, `{name}` came from {file}, which is not that side's"
                        " code. Set `pythonpath` to the folder that holds the package, and keep the harness from"
                        " loading it by path."
                    )

    def submit(self, cases: Sequence[Case], **how: Unpack[How]) -> None:
        """Starts a batch; `collect` waits for it."""
        self.ready()
        sources = list(self.layout.keys) if how.get("everywhere") else None
        traces = self._traces or bool(how.get("everywhere"))
        subject = self._origin.subject
        self._sent = [from_lines(case.data) for case in cases] if subject.party else []
        given: Sequence[Given] = self._sent or [case.data for case in cases]
        inputs = [(one, case.options, case.traced and traces) for one, case in zip(given, cases, strict=True)]
        timeout = how.get("timeout") or self.timeout
        watched = self._watched if how.get("level") else {}
        request = {**USUALLY, **how, "inputs": inputs, "timeout": timeout, "sources": sources, "watched": watched}
        if subject.feed and not request["measure"] and not request["bare"]:
            cuts = how.get("cuts")
            in_full = bool(request["detail"])
            request["cuttings"] = {key_of(one): [cuts] if cuts else cuttings(one, in_full) for one in given}
        if subject.party:  # The replies are always needed, to see whether the spec allows them.
            request["detail"] = True
        self._send(request)

    def watch(self, watched: Watched) -> list[Site]:
        """Names the functions that report at the higher levels. Returns their places of decision."""
        self._watched = watched
        if not watched:
            return []
        self.submit([], level=LIGHT)
        return [Site(*site) for site in self._reply()["sites"]]

    def _send(self, request: dict[str, Any]) -> None:
        with contextlib.suppress(BrokenPipeError):
            send(self._requests, request)

    def _reply(self) -> Any:
        try:
            return receive(self._replies)
        except EOFError:
            raise CompasError(f"{self.layout.subject.name}: a worker was lost: {self._last_words()}.") from None

    def collect(self) -> list[Outcome]:
        reply = self._reply()
        if "modules" in reply:
            self._note(reply)
        outcomes = [Outcome.load(record) for record in reply["records"]]
        if self._sent:
            return [outcome._replace(messages=sent) for outcome, sent in zip(outcomes, self._sent, strict=False)]
        return outcomes

    def run(self, cases: Sequence[Case], **how: Unpack[How]) -> list[Outcome]:
        self.submit(cases, **how)
        return self.collect()

    def close(self) -> None:
        """Ends the worker and all that it started."""
        if self._log.closed:
            return
        self._log.close()
        with contextlib.suppress(OSError):
            os.write(self._requests, bytes(8))  # A forked lane may hold the pipe open, so it is told.
        os.close(self._requests)
        if not (self._is_ready and self._ends_within(_LEAVING)):
            self._signal(signal.SIGTERM)
            self._ends_within(_CLEANING)
        os.close(self._replies)
        self._signal(signal.SIGKILL)
        self._process.wait()

    def _ends_within(self, seconds: float) -> bool:
        """A reply that nobody waits for any more is dropped."""
        while select.select([self._replies], [], [], seconds)[0]:
            if not os.read(self._replies, 1 << 20):
                return True
        return False

    def _signal(self, number: int) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, number)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
