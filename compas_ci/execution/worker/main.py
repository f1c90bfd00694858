"""A worker's life.

Its first process, the *keeper*, runs none of the subject's code, so it can always clean up. It forks the *loader*,
which imports the harness and forks for each batch. If the import leaves threads running, forks would lack them: the
loader then ends, and the keeper serves from children that import the harness themselves.
"""

import contextlib
import gc
import importlib
import marshal
import os
import resource
import select
import signal
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from . import loading, processes
from .awaiting import has_loop
from .child import Loaded
from .command import Refused, command_harness
from .errors import describe
from .feeding import Feeder
from .hooks import HOOKS
from .hosts import Forks, Resident, Shared
from .instruments import INSTRUMENTS
from .ledger import Ledger
from .marking import Marks
from .priming import Warmth, primed
from .server import Server
from .tracing import Tracer, joined
from .wire import receive, send
from .writing import Rewriter

_ENDINGS = (signal.SIGTERM, signal.SIGHUP)
_LOOK_PAUSE = 200
"""Milliseconds between the keeper's looks at a loader whose own children may hold its pipe open."""


def _load(setup: dict[str, Any], tracer: Tracer, scratch: str) -> tuple[Loaded, list[str]]:
    """Also returns the names in `rejects` that are no exceptions."""
    if setup["command"]:
        os.environ.update(setup["environment"])
        return Loaded(command_harness(setup["command"], scratch), (Refused,), tracer), []
    harness = loading.load_harness(*setup["harness"])
    found = {name: loading.find_exception(name) for name in setup["rejects"]}
    rejects = tuple(kind for kind in found.values() if kind)
    beside = {key: loading.load_beside(wanted, setup["harness"]) for key, wanted in setup["companions"].items()}
    rewriter = Rewriter(harness, beside["rewrite"], rejects) if "rewrite" in beside else None
    feeder = Feeder(beside["feed"], rejects) if "feed" in beside else None
    return Loaded(harness, rejects, tracer, rewriter, feeder), [name for name, kind in found.items() if not kind]


def _import(names: Iterable[str]) -> None:
    for name in names:
        with contextlib.suppress(BaseException):
            importlib.import_module(name)


def _lazy_modules(records: list[bytes]) -> list[str]:
    """What the first inputs made the subject import. No later child should have to."""
    extras = filter(None, (marshal.loads(record)[4] for record in records))
    return list(dict.fromkeys(name for names, *_ in extras for name in names))


def _silence() -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(HOOKS.complaints or nowhere, 2)


def _imported(names: list[str], tracer: Tracer, setup: dict[str, Any]) -> dict[str, Any]:
    """Imports modules, and says what that ran and what is loaded now."""
    if setup["trace_imports"]:
        tracer.start()
    _import(names)
    return {"arcs": tracer.stop(), "modules": loading.loaded_files()}


def _answer(server: Server, request: dict[str, Any]) -> dict[str, Any]:
    """A request without inputs asks for the sites of the watched functions."""
    if request["inputs"] or not request["watched"]:
        return {"records": server.run(request)}
    INSTRUMENTS.compile(request["watched"])
    return {"records": [], "sites": list(map(tuple, INSTRUMENTS.sites))}


def _serve_by_forks(shared: Shared, tracer: Tracer, scratch: str) -> Warmth | None:
    """Returns as soon as forks would lack something, such as threads; None if the harness does not load."""
    setup = shared.setup
    try:
        if setup["trace_imports"]:
            tracer.start()
        loaded, unknown = _load(setup, tracer, scratch)
    except BaseException as error:
        tracer.stop()
        send(shared.replies, {"error": describe(error)})
        return None
    send(shared.replies, {"unknown": unknown, "arcs": tracer.stop(), "modules": loading.loaded_files()})
    _silence()
    warmth = Warmth([], [], [])
    import_arcs: dict[int, bytes] = {}
    while not processes.has_threads():
        server = Server(shared, Forks(shared, loaded))  # Anew, since an import may set a signal's handler.
        while not (request := warmth.next_request(shared))["warm"]:
            send(shared.replies, _answer(server, request))
        began = time.monotonic()
        records = server.run(request)
        warmth.lazy.extend(_lazy_modules(records))
        report = _imported(warmth.lazy, tracer, setup)
        import_arcs = joined(import_arcs, report["arcs"])
        if processes.has_threads() or not warmth.finds_start(shared, server, request, records, began):
            tracer.learn(list(report["modules"].values()))
            gc.freeze()
            send(shared.replies, {"records": records, **report, "arcs": import_arcs})
            import_arcs = {}
            continue
        helpers = processes.children(os.getpid())
        loaded = primed(loaded, shared, warmth.starts[-1])
        if has_loop() or processes.children(os.getpid()) - helpers:  # Forks cannot share either.
            break
    return warmth


class _Keeper:
    def __init__(self, requests: int, replies: int, scratch: str) -> None:
        setup = receive(requests)
        if "hooks" in setup:
            HOOKS.attach(setup["hooks"], scratch)
        faults = os.open(os.path.join(scratch, "faults"), os.O_RDWR | os.O_CREAT)
        self._shared = Shared(setup, requests, replies, faults, Ledger())
        self._scratch = scratch
        self._tracer = (Marks if "marks" in setup else Tracer)(setup["coverage"], setup["traced"])
        self._warmth = Warmth([], [], [])
        if setup["command"]:
            _import(("shutil", "subprocess", "tempfile"))  # While no file of the subject can shadow them.
        loading.install(setup, self._tracer if isinstance(self._tracer, Marks) else None)

    def run(self) -> int:
        """Returns the loader's exit code."""
        code, handed_over = self._in_fork(self._as_loader)
        if handed_over:
            warmth, loaded_modules = handed_over
            self._warmth = Warmth(*warmth)
            _silence()
            _import(filter(self._is_inert, loaded_modules))
            self._serve_by_residents()
        return code

    def _in_fork(self, work: Callable[[], Any]) -> tuple[int, Any]:
        """The exit code of a fork that does the work, and what that returned."""
        ours, theirs = os.pipe()
        if not (pid := os.fork()):
            try:
                for number in _ENDINGS:
                    signal.signal(number, signal.SIG_DFL)
                processes.adopt_orphans()
                with contextlib.suppress(EOFError, BrokenPipeError):
                    send(theirs, work())
                os._exit(0)
            except BaseException:
                sys.excepthook(*sys.exc_info())
            finally:
                os._exit(1)
        os.close(theirs)
        try:
            return self._wait(pid, ours)
        finally:
            os.close(ours)
            processes.end_children(set())

    def _wait(self, pid: int, pipe: int) -> tuple[int, Any]:
        watched = select.poll()
        watched.register(pipe, select.POLLIN)
        watched.register(self._shared.requests, 0)  # Only for its end: the requests are the fork's to read.
        returned = None
        while True:
            ready = dict(watched.poll(_LOOK_PAUSE))
            if pipe in ready:
                with contextlib.suppress(EOFError):
                    returned = receive(pipe)
            elif ready and processes.HAS_PROC:  # Elsewhere only the fork can find its children.
                raise EOFError
            ended, status = os.waitpid(pid, 0 if ready else os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status), returned

    def _as_loader(self) -> tuple[tuple[Any, ...], list[str]] | None:
        warmth = _serve_by_forks(self._shared, self._tracer, self._scratch)
        return None if warmth is None else (tuple(warmth), list(sys.modules))

    def _is_inert(self, module: str) -> bool:
        """The standard library starts no threads, so no resident has to import it again, unless it is the subject."""
        is_shadowed = not sys.stdlib_module_names.isdisjoint(self._shared.setup["packages"])
        return not is_shadowed and module in sys.stdlib_module_names and loading.is_standard(module)

    def _load_resident(self, tracer: Tracer | None) -> Loaded:
        loaded, _ = _load(self._shared.setup, tracer or self._tracer, self._scratch)
        _import(self._warmth.lazy)
        for priming in self._warmth.starts:
            loaded = primed(loaded, self._shared, priming)
        return loaded

    def _late_imports(self) -> dict[str, Any]:
        _load(self._shared.setup, self._tracer, self._scratch)
        return _imported(self._warmth.lazy, self._tracer, self._shared.setup)

    def _serve_by_residents(self) -> NoReturn:
        server = Server(self._shared, Resident(self._shared, self._load_resident))
        while True:
            request = self._warmth.next_request(self._shared)
            began = time.monotonic()
            reply = _answer(server, request)
            if request["warm"] and self._warmth.finds_start(self._shared, server, request, reply["records"], began):
                continue
            if request["warm"] and ((lazy := _lazy_modules(reply["records"])) or self._warmth.starts):
                self._warmth.lazy.extend(lazy)
                reply |= self._in_fork(self._late_imports)[1] or {}
            send(self._shared.replies, reply)


def _remove(folder: str) -> None:
    """Without `shutil`, which may by now be the subject's."""
    for parent, folders, files in os.walk(folder, topdown=False):
        for name in (*folders, *files):
            with contextlib.suppress(OSError):  # A folder is already gone, unless it is a link.
                os.unlink(os.path.join(parent, name))
        with contextlib.suppress(OSError):
            os.rmdir(parent)


def _leave(scratch: str, code: int) -> NoReturn:
    """Ends as the loader did, with nothing left behind."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    processes.end_children(set())
    _remove(scratch)
    if code < 0:
        os.kill(os.getpid(), -code)
    os._exit(code if code >= 0 else 128 - code)


def serve(requests: int, replies: int, temporary: str) -> None:
    """`temporary` is the folder for temporary files. `tempfile` would bring `random`, which slows each fork."""
    os.set_inheritable(requests, False)
    os.set_inheritable(replies, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    processes.adopt_orphans()
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
    scratch = os.path.join(temporary, f"compas-worker-{os.urandom(8).hex()}")
    os.mkdir(scratch, 0o700)
    for number in _ENDINGS:
        signal.signal(number, lambda *_: sys.exit())
    code = 0
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDINGS)
        code = _Keeper(requests, replies, scratch).run()
    except (EOFError, BrokenPipeError):
        pass
    except Exception:
        sys.excepthook(*sys.exc_info())
        code = 1
    finally:
        _leave(scratch, code)
