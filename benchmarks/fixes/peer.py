"""A process that replays a corpus on base and head, or fuzzes from it with Atheris, until they differ.

Its answer is its last line. Atheris's seconds start once the head is instrumented, as ours start with a map in hand.
"""

import contextlib
import importlib
import json
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.speed.racer import MOST_MEMORY, Side, forked_side, side
from compas_ci.execution.worker.wire import OK, REJECTED


class _Hunt:
    def __init__(self, request: dict[str, Any]) -> None:
        self._base = forked_side(request, request["base"])
        self.plain_head = forked_side(request, request["head"])
        self._tried = 0

    def test(self, data: bytes, head: Side, began: float) -> None:
        """Ends the process at a difference. Where the base crashes or hangs, the failure is old."""
        self._tried += 1
        old = self._base(data)
        if old[0] not in (OK, REJECTED) or head(data) == old:
            return
        # Instrumented code is slower and its stack deeper, so the plain head has the last word.
        new = self.plain_head(data)
        if new != old and self.plain_head(data) == new and self._base(data) == old:
            self.finish(began, found=True)

    def finish(self, began: float, found: bool) -> None:
        print(json.dumps({"found": found, "seconds": time.monotonic() - began, "inputs": self._tried}), flush=True)
        os._exit(0)


def _replay(request: dict[str, Any]) -> None:
    hunt = _Hunt(request)
    began = time.monotonic()
    for path in sorted(Path(request["corpus"]).iterdir()):
        hunt.test(path.read_bytes(), hunt.plain_head, began)
    hunt.finish(began, found=False)


def _import_all(package: str, folder: Path) -> None:
    """A module that the harness imports only when an input needs it would escape instrumentation."""
    for path in sorted((folder / package).rglob("*.py")):
        if not path.stem.startswith("__"):
            # Some are for another system, or for a dependency that is not installed.
            with contextlib.suppress(ImportError):
                importlib.import_module(".".join(path.relative_to(folder).with_suffix("").parts))


def _fuzz(request: dict[str, Any]) -> None:
    import atheris

    hunt = _Hunt(request)
    with atheris.instrument_imports(include=request["packages"]):
        head = side(request, request["head"])
        for package in request["packages"]:
            _import_all(package, Path(request["head"]))
    began = time.monotonic()

    def test(data: bytes) -> None:
        if time.monotonic() - began > request["seconds"]:
            hunt.finish(began, found=False)
        hunt.test(data, head, began)

    corpus = request["corpus"]
    atheris.Setup([sys.argv[0], corpus, "-seed=1", "-rss_limit_mb=0", f"-artifact_prefix={corpus}/"], test)
    atheris.Fuzz()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))
    {"replay": _replay, "atheris": _fuzz}[sys.argv[1]](json.loads(sys.argv[2]))
