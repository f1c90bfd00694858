"""libFuzzer on a scratch repository, built as OSS-Fuzz would, with our sanitizers and our oracle."""

import hashlib
import os
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.native.subjects import HARNESSES, Scratch
from benchmarks.speed.measure import Failed
from compas_ci.config import SANITIZERS
from compas_ci.execution.native.sanitizers import run_options
from compas_ci.execution.native.toolchain import FILLED_STACK, sanitizing

OPTIMISED = ("-O1", "-gline-tables-only", FILLED_STACK, *sanitizing(SANITIZERS, is_clang=True))
PLAIN = ("-O0", FILLED_STACK)
"""Builds quickly."""
_MEMORY = 2048
_REPEATS = 8
"""As often as we repeat an input before it is a finding."""
_OPTIONS = ("-timeout=2", f"-rss_limit_mb={_MEMORY}", "-malloc_limit_mb=1000000", "-print_final_stats=1")
_PATIENT, _BRIEF = "-timeout=6", "-timeout=1"
"""An input that is slow on both sides must not pass for a new hang. As with us, only its first repeat is patient."""
_INPUTS = re.compile(r"number_of_executed_units: (\d+)")


@dataclass(frozen=True)
class Effort:
    found: bool
    inputs: int
    seconds: float
    cpu: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _clang(*arguments: object) -> None:
    done = subprocess.run(["clang", "-w", "-fPIC", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"clang failed: {done.stderr[-600:]}")


class Peer:
    def __init__(self, scratch: Scratch, folder: Path, flags: Sequence[str] = OPTIMISED) -> None:
        """The scratch repository must be at its base."""
        self._scratch = scratch
        self._folder = folder
        self._flags = flags
        folder.mkdir(parents=True, exist_ok=True)
        libraries = [self._library("base"), self.build_head()]
        _clang(*flags, "-c", HARNESSES / "both.c", "-o", folder / "both.o")
        _clang(*flags, "-fsanitize=fuzzer", folder / "both.o", *libraries, "-o", folder / "both")

    def _library(self, side: str, *more: str) -> Path:
        """A unit is compiled again only if it or a header has changed."""
        root = self._scratch.root
        flags = [*self._flags, *more, f"-I{root}/src", f"-DLLVMFuzzerTestOneInput=read_on_{side}"]
        headers = [path.read_bytes() for path in sorted(root.rglob("*.h"))]
        objects = []
        for unit in sorted(root.rglob("*.c")):
            digest = hashlib.sha256(repr((flags, headers, unit.read_bytes())).encode()).hexdigest()
            objects.append(self._folder / f"{digest}.o")
            if not objects[-1].exists():
                _clang(*flags, "-c", unit, "-o", objects[-1])
        library = self._folder / f"lib{side}.so"
        _clang(*flags, "-shared", "-Wl,-Bsymbolic", *objects, "-lz", "-lm", "-o", library)
        return library

    def build_head(self) -> Path:
        """Only the head gives feedback, as with us."""
        return self._library("head", *["-fsanitize=fuzzer-no-link"] * (self._flags == OPTIMISED))

    def _run(self, *arguments: object, side: str = "") -> subprocess.CompletedProcess[str]:
        environment = os.environ | run_options(_MEMORY) | ({"SIDE": side} if side else {})
        command = [str(self._folder / "both"), *_OPTIONS, *map(str, arguments)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")

    def fails_on_seeds(self) -> bool:
        return bool(self._run(f"-artifact_prefix={self._folder}/", *sorted(self._scratch.seeds.iterdir())).returncode)

    def _is_new(self, path: Path) -> bool:
        kept = f"-exact_artifact_path={path}"
        if self._run(kept, path, side="base").returncode or not self._run(kept, _PATIENT, path).returncode:
            return False
        return all(self._run(kept, _BRIEF, path).returncode for _ in range(_REPEATS - 1))

    def fuzz(self, seconds: float, side: str = "") -> Effort:
        """Until its first find. After a crash that the base has too, it starts again from its corpus."""
        inputs = 0
        spent = cpu = 0.0
        with tempfile.TemporaryDirectory() as folder:
            corpus = shutil.copytree(self._scratch.seeds, Path(folder, "corpus"))
            crash = Path(folder, "crash")
            while seconds - spent >= 1:
                crash.unlink(missing_ok=True)
                began = time.monotonic()
                cpu -= children_cpu()
                limit = f"-max_total_time={round(seconds - spent)}"
                said = self._run(
                    limit, f"-seed={inputs + 1}", f"-exact_artifact_path={crash}", corpus, side=side
                ).stderr
                cpu += children_cpu()
                spent += time.monotonic() - began
                if not (counted := _INPUTS.search(said)):
                    raise Failed(f"libFuzzer did not run: {said[-600:]}")
                inputs += int(counted[1])
                if crash.exists() and self._is_new(crash):
                    return Effort(True, inputs, spent, cpu)
        return Effort(False, inputs, spent, cpu)
